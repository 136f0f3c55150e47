//! Times the core kernels as stock LLVM compiles them, and with the pass, for this machine's CPU.

use argvec::bench::{Bench, Data, Side};
use argvec::check::{Effort, Settings};
use argvec::input::{self, Request};
use criterion::{BenchmarkId, Criterion, Throughput};
use inkwell::{context::Context, targets::TargetMachine};
use std::time::Duration;

const LENGTHS: [u64; 2] = [256, 4096];

fn main() -> anyhow::Result<()> {
    let brief =
        Criterion::default().warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(400));
    let mut criterion = brief.sample_size(20).nresamples(2000).configure_from_args();
    let context = Context::create();
    // By its name, so that a compiler for another machine takes it too, as under qemu.
    let cpu = cfg!(target_arch = "aarch64").then(|| TargetMachine::get_host_cpu_name().to_string());
    let kernels = Request::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels/core.c"));
    let input = input::load(&context, &Request { cpu, ..kernels })?;
    let (reports, bench) = Bench::new(&input, &Settings { effort: Effort::Quick, ..Settings::default() })?;
    let mut bench = bench.ok_or_else(|| anyhow::anyhow!("nothing can be timed: {reports:#?}"))?;
    for (function, name) in bench.functions().into_iter().enumerate() {
        let mut group = criterion.benchmark_group(name);
        for length in LENGTHS {
            let Some(loaded) = bench.load(function, Some(length), Data::Random)? else { continue };
            group.throughput(Throughput::Elements(length));
            for (label, side) in [("before", Side::Before), ("after", Side::After)] {
                group.bench_function(BenchmarkId::new(label, length), |bencher| {
                    bencher.iter_custom(|calls| bench.time(loaded, side, calls).expect("checked code returns"));
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
