//! Builds a module of random functions with and without the plugin, and has a driver in C run both.

use crate::tools::Shell;
use fastrand::Rng;
use std::ops::Range;

const FUNCTIONS_A_SEED: usize = 25;
pub const PLUGIN: &str = r#"-fpass-plugin="$(argvec plugin-path)" -Rpass=argvec"#;

/// One kind of function.
pub struct Family {
    /// The driver's name in `tests/kernels`. Its header has the same.
    pub driver: &'static str,
    /// A function with a number, and its entry in the driver's table.
    pub generate: fn(&mut Rng, usize) -> (String, String),
    /// Remarks, each with how many in a hundred functions must get it.
    pub remarks: &'static [(&'static str, usize)],
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Family {
    pub fn module(&self, (functions, table): (String, String)) -> String {
        format!("#include \"{}.h\"\n{functions}const struct Entry TABLE[] = {{{table} {{0}}}};", self.driver)
    }

    #[cfg(target_arch = "x86_64")]
    pub fn agrees_on_x86(&self, seeds: Range<u64>) {
        let without_dispatch = "-march=x86-64-v2 -mllvm -opt-disable=argvec-dispatch";
        let counts =
            self.agrees("", &["-march=x86-64-v3", "-march=x86-64", "-march=x86-64-v3", without_dispatch], "", seeds);
        for (&(remark, least), percent) in self.remarks.iter().zip(counts) {
            assert!(percent >= least, "{percent}% have {remark}");
        }
    }

    pub fn agrees_on_aarch64(&self, seeds: Range<u64>) {
        let percent = self.agrees("--target=aarch64-linux-gnu -static", &[""], "qemu-aarch64", seeds)[0];
        assert!(3 * percent >= self.remarks[0].1, "{percent}%");
    }

    /// Returns how many in a hundred functions got each remark.
    fn agrees(&self, target: &str, cpus: &[&str], runner: &str, seeds: Range<u64>) -> Vec<usize> {
        let (shell, mut counts, all) =
            (Shell::new(), vec![0; self.remarks.len()], FUNCTIONS_A_SEED * seeds.clone().count());
        shell.ok(&format!("clang {target} -O2 -c $ROOT/tests/kernels/{}.c -o driver.o", self.driver));
        for seed in seeds {
            let mut random = Rng::with_seed(seed);
            let functions = (0..FUNCTIONS_A_SEED).map(|index| (self.generate)(&mut random, index));
            shell.write("module.c", self.module(functions.collect()));
            let flags =
                ["-O2", "-O3", "-O2 -fno-math-errno -fwrapv", "-O2 -ffp-contract=off", "-O3 -ffp-contract=off -g"];
            let (cpu, flags) = (cpus[seed as usize % cpus.len()], pick(&mut random, &flags));
            let clang = format!("clang {target} {cpu} {flags} -I$ROOT/tests/kernels -c module.c");
            let outcome = shell.run(&format!(
                "{clang} -DTABLE=stock -o stock.o
                 {clang} -DTABLE=rewritten {PLUGIN} -Rpass-missed=argvec -fverify-intermediate-code -o new.o
                 clang {target} driver.o stock.o new.o -lm; {runner} ./a.out"
            ));
            let has_failed =
                outcome.code != Some(0) || !outcome.stdout.is_empty() || outcome.stderr.contains("internal");
            let source = || String::from_utf8(shell.read("module.c")).unwrap();
            assert!(!has_failed, "{}\n{}\nseed {seed}: {clang}\n{}", source(), outcome.stderr, outcome.stdout);
            for (count, (remark, _)) in counts.iter_mut().zip(self.remarks) {
                *count += outcome
                    .stderr
                    .lines()
                    .filter(|line| line.contains("loop rewritten") && line.contains(remark))
                    .count();
            }
        }
        self.remarks.iter().zip(&counts).for_each(|((remark, _), count)| println!("{count} of {all}: {remark}"));
        counts.into_iter().map(|count| 100 * count / all).collect()
    }
}
