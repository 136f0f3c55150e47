//! Times the core kernels as stock LLVM compiles them, and with the pass, for this machine's CPU.

use argvec::tool::bench::{Bench, Data, Side};
use argvec::tool::check::{Effort, Settings};
use argvec::tool::input::{self, Input, Request};
use criterion::{BenchmarkId, Criterion, Throughput};
use inkwell::{context::Context, targets::TargetMachine};
use std::time::Duration;

const LENGTHS: [u64; 2] = [256, 4096];

fn build(input: &Input, name: &str) -> Bench {
    let settings = Settings { functions: vec![name.into()], effort: Effort::Quick, ..Settings::default() };
    let (reports, bench) = Bench::new(input, &settings).unwrap();
    bench.unwrap_or_else(|| panic!("{name} cannot be timed: {reports:#?}"))
}

fn main() -> anyhow::Result<()> {
    let brief =
        Criterion::default().warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(400));
    let mut criterion = brief.sample_size(20).nresamples(2000).configure_from_args();
    let context = Context::create();
    // By its name, so that a compiler for another machine takes it too, as under qemu.
    let cpu = cfg!(target_arch = "aarch64").then(|| TargetMachine::get_host_cpu_name().to_string());
    let kernels = Request::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels/core.c"));
    let input = input::load(&context, &Request { cpu, ..kernels })?;
    for function in input.module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        let name = function.get_name().to_str()?;
        // A kernel is checked and built only if the filter lets it run.
        let mut built = None;
        let mut group = criterion.benchmark_group(name);
        for length in LENGTHS {
            let mut inputs = None;
            group.throughput(Throughput::Elements(length));
            for (label, side) in [("before", Side::Before), ("after", Side::After)] {
                group.bench_function(BenchmarkId::new(label, length), |bencher| {
                    let bench = built.get_or_insert_with(|| build(&input, name));
                    let load = || bench.load(0, Some(length), Data::Random).unwrap().expect("the kernel returns");
                    let loaded = *inputs.get_or_insert_with(load);
                    bencher.iter_custom(|calls| bench.time(loaded, side, calls).unwrap());
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
