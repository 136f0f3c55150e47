//! Builds random searches with work, bitmaps, gathers, conditional stores and counters that may wrap, with and without
//! the plugin, and runs both.
//!
//! A seed decides 25 loops and the flags. For a long run, choose the seeds:
//! `ARGVEC_SEEDS=0..400 cargo test --release --test generated_work x86 -- --nocapture`.

mod differential;
mod tools;

use differential::{Family, pick};
use fastrand::Rng;
use tools::seeds;

const WORK: Family = Family {
    driver: "work_driver",
    generate: search,
    remarks: &[("", 40), ("work", 20), ("a bitmap", 5), ("a gather", 1), ("element-wise stores", 2)],
};

const TYPES: [&str; 8] = ["float", "float", "double", "int", "unsigned", "short", "unsigned char", "long"];
const COUNTERS: [&str; 6] = [
    "long i = 0; i < LENGTH; i++",
    "long i = 0; i < LENGTH; i++",
    "int i = 0; i < LENGTH; i++",
    "unsigned i = 0; i < LENGTH; i++",
    "int i = 0; i < LENGTH; i = (unsigned)i + 1",
    "long i = LENGTH - 1; i >= 0; i--",
];
const GUARDS: [&str; 8] = [
    "1",
    "1",
    "1",
    "1",
    "parent[i] == 1",
    "((const unsigned char *)bits)[i / 8] & 1 << i % 8",
    "((const unsigned *)bits)[(from + i) >> 5] >> ((from + i) & 31) & 1",
    "!(((const unsigned long *)bits)[i / 64] & 1ul << i % 64)",
];
const FLOAT_KEYS: [&str; 3] =
    ["other[order[i]] / KEYS[i]", "KEYS[i] < 0 ? 0 : KEYS[i] / other[order[i]]", "KEYS[i] / other[i]"];
const BESIDE: [&str; 9] = [
    "",
    "",
    "",
    "",
    "",
    "job->progress = i;",
    "count += KEYS[i] > 5;",
    "if (other[i] < KEYS[i]) parent[i] = 7;",
    "if (other[i] < KEYS[i]) KEYS[i] = other[i], parent[i] = 7 + from;",
];
const SELECTIONS: [&str; 12] = [
    "if (key == 2 || key != key) CALL; if (key @ best) best = key, at = i;",
    "if (key @ best) best = key, at = i;",
    "if (key @= best) best = key, at = i;",
    "if (key @ best) best = key, at = i;",
    "if (key @ best) best = key, at = i, CALL;",
    "if (key @ TOP[k - 1]) CALL;",
    "if (!(TOP[k - 1] @= key)) CALL, at = i;",
    "if (i < k || key @ TOP[k - 1]) CALL;",
    "if (used < k || key @ TOP[k - 1]) used += used < k, CALL;",
    "if (key @ TOP[k - 1]) { int j = k - 1; for (; j > 0 && key @ TOP[j - 1]; j--) TOP[j] = TOP[j - 1]; TOP[j] = key; at = i; }",
    "int j = k; for (; j > 0 && key @ TOP[j - 1]; j--) if (j < k) TOP[j] = TOP[j - 1]; if (j < k) TOP[j] = key, at = i;",
    "for (int j = 0; j < k; j++) if (key @ TOP[j]) { CALL, at = j; break; }",
];

/// A function, and its entry in the driver's table.
fn search(random: &mut Rng, index: usize) -> (String, String) {
    let (element, counter, reloads) = (pick(random, &TYPES), pick(random, &COUNTERS), random.u8(..3) == 0);
    let is_float = ["float", "double"].contains(&element);
    let key = match is_float && random.bool() {
        true => pick(random, &FLOAT_KEYS),
        false => pick(random, &["KEYS[i]", "KEYS[i]", "KEYS[i]", "KEYS[i] - other[i]"]),
    };
    let passed = if counter.starts_with("long") && random.bool() { "&i" } else { "0" };
    let (keys, top, length) =
        if reloads { ("((T *)job->keys)", "((T *)job->top)", "job->length") } else { ("keys", "top", "n") };
    let function = format!(
        "static long search{index}(struct Job *job) {{
           typedef {element} T;
           T *keys = job->keys, *other = job->other, *top = job->top, best = *top;
           long n = job->length, from = job->from, at = -1, count = 0;
           int k = job->k, used = 0, *parent = job->parent;
           const unsigned *order = job->order;
           const void *bits = job->bits;
           for ({counter}) {{
             if ({}) {{ {} T key = {key}; {} }}
             {}
           }}
           return at + 4096 * count;
         }}\n",
        pick(random, &GUARDS),
        pick(random, &BESIDE),
        pick(random, &SELECTIONS).replace('@', pick(random, &["<", ">"])),
        pick(random, &["", "", "", "", "job->progress = i;"]),
    );
    // Which NaN a division gives is not promised.
    let call = format!("work(job, &(T){{key == key ? key : 0}}, i, {passed})");
    let names = [("KEYS", keys), ("TOP", top), ("LENGTH", length), ("CALL", &call)];
    let flags = [is_float, reloads, counter.contains("--")].map(u8::from);
    (
        names.iter().fold(function, |text, (name, value)| text.replace(name, value)),
        format!("{{search{index}, sizeof({element}), {}, {}, {}}},", flags[0], flags[1], flags[2]),
    )
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x86() {
    WORK.agrees_on_x86(seeds(0..8));
}

#[test]
fn aarch64() {
    WORK.agrees_on_aarch64(seeds(1000..1003));
}
