//! Builds random nests of searches, and near misses of them, with and without the plugin, and runs both with many
//! pairs of sizes.
//!
//! A seed decides 20 nests and the flags. For a long run, choose the seeds:
//! `ARGVEC_SEEDS=0..500 cargo test --release --test generated_columns x86 -- --nocapture`.

mod tools;

use fastrand::Rng;
use std::ops::Range;
use tools::{Shell, seeds};

const NESTS_A_SEED: usize = 20;
const PLUGIN: &str = r#"-fpass-plugin="$(argvec plugin-path)" -Rpass=argvec"#;

/// An element, the type in which sums of it cannot overflow, and its least and greatest value.
const ELEMENTS: [(&str, &str, &str, &str); 11] = [
    ("float", "float", "-__builtin_inff()", "__builtin_inff()"),
    ("float", "float", "-__FLT_MAX__", "__FLT_MAX__"),
    ("double", "double", "-__builtin_inf()", "__builtin_inf()"),
    ("unsigned char", "int", "0", "255"),
    ("unsigned char", "int", "-1", "256"),
    ("signed char", "int", "-__INT_MAX__", "__INT_MAX__"),
    ("short", "unsigned", "-32768", "32767"),
    ("unsigned short", "unsigned", "-1", "__INT_MAX__"),
    ("int", "unsigned", "-__INT_MAX__ - 1", "__INT_MAX__"),
    ("unsigned", "unsigned", "0", "-1"),
    ("long", "unsigned long", "-__LONG_MAX__", "__LONG_MAX__"),
];
/// The element that the search `i` meets at `K`.
const PLACES: [&str; 16] = [
    "a[K * stride + i]",
    "a[K * stride + i]",
    "a[K * n + i]",
    "a[K * c->stride + i]",
    "a[K * stride + (n - 1 - i)]",
    "a[K * stride + 2 * i]",
    "a[i * m + K]",
    "a[i * m + K]",
    "a[i * (m + 3) + K]",
    "a[(n - 1 - i) * m + K]",
    "a[i + K]",
    "a[3 * i + K]",
    "a[i * step + K]",
    "a[i * step + K * stride]",
    "rows[K][i]",
    "a[live[K] * stride + i]",
];
/// Each sets `key`. `AT(k)` is the element.
const KEYS: [&str; 10] = [
    "key = AT(k);",
    "key = AT(k);",
    "key = AT(k);",
    "key = (S)AT(k) + weight[k];",
    "key = AT(k) > weight[k] ? (S)AT(k) - weight[k] : (S)weight[k] - AT(k);",
    "key = (S)AT(k) * weight[k] + weight[0];",
    "key = live[k] ? AT(k) : weight[k];",
    "S sum = 0; for (I j = 0; j < dims; j++) { S d = (S)READ(a[i * dims + j]) - weight[k * dims + j]; sum += d * d; } key = sum;",
    "S sum = 0; for (I j = 0; j < dims; j++) sum += (S)READ(a[j * stride + i]) * weight[k * dims + j]; key = sum;",
    "key = READ(*walker++);",
];
/// `@` is the order.
const SELECTIONS: [&str; 22] = [
    "KEY if (!(best @= key)) { best = key, at = k; if (key != key) break; }",
    "KEY best = 0 @ 1 ? __builtin_elementwise_min(key, best) : __builtin_elementwise_max(key, best);",
    "if (AT(k) @ *chosen) chosen = &AT(k); at = chosen - a;",
    "KEY if (key @ best) best = key, at = k;",
    "KEY if (key @ best) best = key, at = k;",
    "KEY if (key @= best) best = key, at = k;",
    "KEY if (!(best @= key)) best = key, at = k;",
    "KEY if (key @ best || key != key) best = key, at = k * stride + i;",
    "KEY best = key @ best ? key : best;",
    "KEY if (!is_found || key @ best) best = key, at = k, is_found = 1;",
    "KEY if (key @ best) second = best, best = key, at = k; else if (key @ second) second = key;",
    "KEY if (key @ best) best = key, at = k, second = weight[k];",
    "if (live[k]) { KEY if (key @ best) best = key, at = k; }",
    "if (live[i + k]) { KEY if (key @ best) best = key, at = k; }",
    "if (best == best) { KEY if (!(best @= key)) best = key, at = k; }",
    "if (AT(k) @ AT(top)) at = top = k;",
    "if (AT(k) @= AT(top)) best = AT(k), at = top = k;",
    "KEY if (key @ value[i]) value[i] = key, place[i] = k;",
    "KEY if (k * n + i >= limit) return -1; if (key @ best) best = key, at = k;",
    "for (I j = 0; j < dims; j++) { key = READ(a[k * stride + i * step + j]); if (key @ best) best = key, at = k + j; }",
    "KEY if (key @ best) best = key, at = k; if (key == weight[0]) break;",
    "if (k <= i) { KEY if (key @ best) best = key, at = k; }",
];
const RESTS: [&str; 18] = [
    "value[i] = best, place[i] = at;",
    "value[i] = best, place[i] = at;",
    "place[i] = at;",
    "value[2 * i] = best, value[2 * i + 1] = second, place[n - 1 - i] = at;",
    "if (at > 0) place[i] = at; value[i] = (S)best + value[i];",
    "if (best @ value[i]) value[i] = best, place[i] = at;",
    "if (m) value[i] = AT(top), place[i] = at;",
    "count += place[i] != at, place[i] = at;",
    "if (at > 1) list[count++] = i;",
    "list[(unsigned char)at]++, value[i] = best;",
    "total += best, place[i] = at;",
    "count = at, value[i] = best;",
    "for (I j = 0; j < dims; j++) list[top + j] += at + j;",
    "value[i] = weight[top], place[i] = at;",
    "if (best @ carried) carried = best, count = i * 1000 + at;",
    "if (i + 1 < n) value[i + 1] = best;",
    "place[i] = at; if (best == weight[0]) break;",
    "place[i] = at, c->stride = stride;",
];

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A function, and its entry in the driver's table.
fn nest(random: &mut Rng, index: usize) -> (String, String) {
    let (element, sum, least, greatest) = pick(random, &ELEMENTS);
    let (order, worst) = if random.bool() { ("<", greatest) } else { (">", least) };
    let key_type = if ["-1", "-__INT_MAX__"].contains(&least) { "int" } else { element };
    let position = pick(random, &["int", "int", "long", "unsigned char", "short", "unsigned"]);
    let counter = pick(random, &["int", "long", "long", "unsigned", "unsigned long"]);
    let m = if random.u8(..3) != 0 { 0 } else { pick(random, &[2, 3, 4, 5, 8, 9, 17, 40, 130]) };
    let dims = if random.bool() { 0 } else { pick(random, &[2, 3, 4, 8]) };
    let size = |constant: u32, name: &str| if constant == 0 { format!("c->{name}") } else { constant.to_string() };
    let selection = pick(random, &SELECTIONS).replace("KEY", pick(random, &KEYS));
    let (start, first) =
        pick(random, &[(worst, 0), (worst, 0), ("m ? AT(0) : 0", 1), ("value[i]", 0), ("weight[0]", 0)]);
    let inner = match random.u8(..5) {
        0 => format!("I k = m; k-- > {first};"),
        _ => format!("I k = {first}; k < m; k++"),
    };
    let outer =
        pick(random, &["I i = 0; i < n; i++", "I i = 0; i < n; i++", "I i = 0; i < c->n; i++", "I i = n; i-- > 0;"]);
    let function = format!(
        "#undef AT
         #define AT(K) READ({})
         static long nest{index}(struct Call *c) {{
           typedef {element} T; typedef {sum} S; typedef {position} P; typedef {counter} I;
           T *a = c->a, *weight = c->weight, **rows = (T **)c->rows, *value = c->value, *walker = a;
           P *place = c->place;
           const I n = c->n, m = {}, dims = {}, stride = c->stride, step = c->step, limit = c->limit;
           unsigned char *live = c->live;
           int *list = c->list;
           long count = 0;
           double total = 0;
           {key_type} carried = {worst};
           for ({outer}) {{
             {}
             {key_type} best = {start}, second = {worst}, key;
             P at = {};
             I top = 0;
             T *chosen = m ? &AT(0) : a;
             _Bool is_found = 0;
             for ({inner}) {{ {selection} }}
             {}
           }}
           c->total = total;
           return count;
         }}\n",
        pick(random, &PLACES).replace('K', "(K)"),
        size(m, "m"),
        size(dims, "dims"),
        pick(random, &["", "", "", "", "", "", "", "value[i] = weight[0], place[i] = 7;", "if (!live[i]) continue;"]),
        pick(random, &["0", "0", "-1", "i"]),
        if selection.contains("value[i]") && random.bool() { "" } else { pick(random, &RESTS) },
    );
    let is_float = u8::from(sum == "float" || sum == "double");
    let entry = format!("{{nest{index}, sizeof({element}), {is_float}, sizeof({position}), {m}, {dims}}},");
    (function.replace('@', order), entry)
}

fn module((functions, table): (String, String)) -> String {
    format!("#include \"column_driver.h\"\n{functions}const struct Nest TABLE[] = {{{table} {{0}}}};")
}

/// Builds what is the same for all nests. Emulators get fewer rounds.
fn prepare(target: &str, rounds: u32) -> Shell {
    let shell = Shell::new();
    shell.ok(&format!(
        "cp $ROOT/tests/kernels/column_driver.* .; clang {target} -O2 -DROUNDS={rounds} -c column_driver.c"
    ));
    shell
}

fn same_results(target: &str, cpus: &[&str], runner: &str, seeds: Range<u64>) {
    let (shell, mut rewritten) = (prepare(target, if runner.is_empty() { 150 } else { 50 }), 0);
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        shell.write("nests.c", module((0..NESTS_A_SEED).map(|index| nest(&mut random, index)).collect()));
        let flags =
            pick(&mut random, &["-O2", "-O3", "-O2 -fwrapv", "-O2 -fno-strict-aliasing", "-O3 -ffp-contract=off -g"]);
        let clang = format!("clang {target} {} {flags} -w -c nests.c", cpus[seed as usize % cpus.len()]);
        let outcome = shell.run(&format!(
            "{clang} -DTABLE=traced -DTRACED -O0 -o traced.o; {clang} -DTABLE=stock -o stock.o
             {clang} -DTABLE=rewritten {PLUGIN} -Rpass-missed=argvec -fno-caret-diagnostics -fverify-intermediate-code -o new.o
             clang {target} column_driver.o traced.o stock.o new.o -lm; {runner} ./a.out"
        ));
        let has_failed = outcome.code != Some(0) || !outcome.stdout.is_empty() || outcome.stderr.contains("internal");
        let source = || String::from_utf8(shell.read("nests.c")).unwrap();
        assert!(!has_failed, "{}\n{}\nseed {seed}: {clang}\n{}", source(), outcome.stderr, outcome.stdout);
        rewritten += outcome.stderr.matches("(side by side").count();
    }
    let all = NESTS_A_SEED * seeds.count();
    println!("{rewritten} of {all} nests were rewritten");
    assert!(5 * rewritten > all, "{rewritten} of {all}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x86() {
    let baseline = "-march=x86-64 -mllvm -opt-disable=argvec-dispatch";
    same_results("", &["-march=x86-64-v3", baseline, "-march=x86-64-v3", "-march=x86-64-v2"], "", seeds(0..4));
}

#[test]
fn aarch64() {
    same_results("--target=aarch64-linux-gnu -static", &[""], "qemu-aarch64", seeds(1000..1002));
}
