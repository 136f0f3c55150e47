//! Builds random searches over rows, and near misses of them, with and without the plugin, and runs both.
//!
//! A seed decides 25 nests and the flags. For a long run, choose the seeds:
//! `ARGVEC_SEEDS=0..800 cargo test --release --test generated_rows x86 -- --nocapture`.

mod differential;
mod tools;

use differential::{Family, PLUGIN, pick};
use fastrand::Rng;
use tools::{Shell, seeds};

const ROWS: Family = Family {
    driver: "row_driver",
    generate: nest,
    remarks: &[("a row", 25), ("over a row (scan", 3), ("the extreme of a row", 1), ("an early exit", 1), ("work", 1)],
};

/// The types of an element and of a sum. Integers are summed unsigned, so that they may wrap.
const TYPES: [(&str, &str); 9] = [
    ("float", "float"),
    ("float", "float"),
    ("float", "float"),
    ("double", "double"),
    ("double", "double"),
    ("float", "double"),
    ("short", "unsigned"),
    ("unsigned char", "unsigned"),
    ("unsigned", "unsigned long"),
];
const STEPS: [&str; 16] = [
    "sum += (x - y) * (x - y); if ((K)sum > best) break;",
    "sum += (S)x * y; if (!((K)sum < best)) { sum = -1; break; }",
    "sum += __builtin_elementwise_abs((D)(x - y)); if ((K)sum >= best) goto next;",
    "S far = __builtin_elementwise_abs((D)(x - y)); if (far > sum) sum = far;",
    "sum = sum < (S)x * y ? sum : (S)x * y;",
    "sum += (x - y) * (x - y);",
    "sum += (x - y) * (x - y);",
    "sum += (x - y) * (x - y);",
    "sum += (S)x * y;",
    "sum += __builtin_elementwise_abs((D)(x - y));",
    "sum += (S)weight[j] * (x - y) * (x - y);",
    "sum += x;",
    "sum += (S)x * previous[j];",
    "sum -= (S)x * y;",
    "sum += (S)x * x - 2 * (S)x * y;",
    "sum = sum * weight[j] + x;",
];
const KEYS: [&str; 13] = [
    "sum",
    "sum",
    "sum",
    "sum",
    "__builtin_elementwise_sqrt((R)sum)",
    "sum * weight[0]",
    "sum * weight[k]",
    "sum + weight[k]",
    "weight[k] - 2 * sum",
    "(R)sum / weight[k]",
    "-sum",
    "(R)(float)sum",
    "sum * sum",
];
const SELECTIONS: [&str; 12] = [
    "if (key @ best) best = key, at = k;",
    "if (key @ out[2]) { __builtin_memmove(out + 1, out + 2, 8 * (k & 1)); out[2] = key, at = k; }",
    "for (int slot = 1; slot < 2 + (dims & 1); slot++) if (key @ out[slot]) { out[slot] = key, at = k; break; }",
    "if (key @ best) best = key, at = k;",
    "if (key @= best) best = key, at = k;",
    "if (!(best @= key)) best = key, at = k;",
    "if (key @ best) second = best, best = key, at = k; else if (key @ second) second = key;",
    "if (weight[k] > 0 && key @ best) best = key, at = k;",
    "if (key @ out[2]) out[2] = key, at = k;",
    "if (key @ best) best = key, at = k, query[0] = dims ? row[0] : 0;",
    "if (at < 0 || key @ best) best = key, at = k, second = sum;",
    "if (key @ best) { best = key, at = k; if (weight[k] < 0) break; }",
];

/// A function, and its entry in the driver's table.
fn nest(random: &mut Rng, index: usize) -> (String, String) {
    let (element, sum) = pick(random, &TYPES);
    let is_float = !sum.starts_with("unsigned");
    let (difference, real) = if is_float { (sum, sum) } else { ("long", "double") };
    let (step, key, selection) = (pick(random, &STEPS), pick(random, &KEYS), pick(random, &SELECTIONS));
    let step = if is_float { step.into() } else { step.replace("(x - y) *", "(S)(x - y) *") };
    let key_type = if key.contains("(R)") { real } else { sum };
    let (order, start) = match (random.bool(), is_float || key_type == real) {
        (true, true) => ("<", "__builtin_inf()"),
        (false, true) => (">", "-__builtin_inf()"),
        (true, false) => ("<", "-1"),
        (false, false) => (">", "0"),
    };
    let is_following = selection.contains("query");
    let dims = if random.bool() && !is_following { 0 } else { pick(random, &[2, 3, 4, 5, 8, 9, 12, 16, 23, 32, 64]) };
    let length = if dims == 0 { "dims".into() } else { dims.to_string() };
    let (row, padding) = pick(
        random,
        &[
            ("a + k * LENGTH", 0),
            ("(a += LENGTH) - LENGTH", 0),
            ("a + k * (LENGTH + 3)", 3),
            ("a + k", 0),
            ("rows[k]", 0),
            ("rows[k]; if (!row) continue", 0),
        ],
    );
    // One that walks along each row, and on into the next.
    let (row, element_of_row) =
        if padding == 0 && row.contains("LENGTH") && random.bool() { ("a", "*a++") } else { (row, "row[j]") };
    let turns = pick(random, &["long k = 0; k < n; k++", "int k = 0; k < n; k++", "long k = n - 1; k >= 0; k--"]);
    let function = format!(
        "static long nest{index}(void *all, void *asked, const void *weights, void **rows, long n, int dims, double *out) {{
           typedef {element} T; typedef {sum} S; typedef {difference} D; typedef {real} R; typedef {key_type} K;
           T *a = all, *query = asked; const T *weight = weights, *previous = query;
           {key_type} best = {start}, second = best;
           long at = -1;
           out[1] = out[2] = best;
           for ({turns}) {{
             const T *row = {};
             {}
             S sum = {};
             for (int j = 0; j < {length}; j++) {{ T x = {element_of_row}, y = query[j]; {step} }}
             {key_type} key = {key};
             {}
             next: previous = row;
           }}
           out[0] = best, out[1] = second;
           return at;
         }}\n",
        row.replace("LENGTH", &length),
        pick(random, &["", "", "", "", "if (weight[k] < (T)-0.2) continue;", "if (k == dims + 40) continue;", "if (k > 3 * dims + 50) return -2;"]),
        pick(random, &["0", "0", "0", "weight[k]", "1"]),
        selection.replace('@', order),
    );
    let flags = [is_float, row == "a + k", row.contains("!row")].map(u8::from);
    (
        function,
        format!("{{nest{index}, sizeof({element}), {}, {dims}, {padding}, {}, {}}},", flags[0], flags[1], flags[2]),
    )
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x86() {
    ROWS.agrees_on_x86(seeds(0..8));
}

#[test]
fn aarch64() {
    ROWS.agrees_on_aarch64(seeds(1000..1003));
}

#[test]
fn a_margin_that_is_too_small_is_caught() {
    let shell = Shell::new();
    let function = "long nearest(float *a, float *query, void *weight, void *rows, long n, int dims, double *out) {
        float best = __builtin_inf();
        long at = -1;
        for (long k = 0; k < n; k++) {
          float sum = 0;
          for (int j = 0; j < dims; j++) sum += a[k * dims + j] * query[j];
          if (sum < best) best = sum, at = k;
        }
        *out = best;
        return at;
      }";
    shell.write("nests.c", ROWS.module((format!("static {function}"), "{nearest, 4, 1},".into())));
    shell.ok(&format!(
        "clang -O2 -c $ROOT/tests/kernels/row_driver.c; cp $ROOT/tests/kernels/row_driver.h .
         clang -O2 -c nests.c -DTABLE=stock; clang -O2 nests.c -DTABLE=rewritten {PLUGIN} -S -emit-llvm -o new.ll"
    ));
    // The factor of the margin, 2^-22, as it is and as 2^-38.
    for (factor, differs) in [("0x3E90000000000000", false), ("0x3D90000000000000", true)] {
        let script = format!(
            "sed s/0x3E90000000000000/{factor}/g new.ll > planted.ll; clang row_driver.o nests.o planted.ll -lm; ./a.out"
        );
        assert_eq!(shell.ok(&script).stdout.contains("nest 0"), differs);
    }
}
