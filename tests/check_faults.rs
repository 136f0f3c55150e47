//! `argvec check --against` catches planted faults, and raises no alarm over what may differ.

mod tools;

use argvec::tool::check::{self, Effort, Report, Settings, Verdict};
use argvec::tool::input::{self, Request};
use inkwell::context::Context;
use tools::{CPU, Shell};

/// Compares two texts of a file called `name`, and returns the verdicts in the order of the functions.
fn compare(name: &str, texts: [&str; 2], target: Option<&str>, effort: Effort) -> Vec<Report> {
    let (shell, context) = (Shell::new(), Context::create());
    let [original, other] = texts.map(|text| {
        shell.write(name, text);
        let cpu = (target.is_none() && name.ends_with(".c")).then(|| CPU.into());
        input::load(&context, &Request { target: target.map(Into::into), cpu, ..Request::new(shell.path(name)) })
            .unwrap()
    });
    let settings = Settings { effort, ..Settings::default() };
    check::compare(&original.module, &other.module, &original.machine, &settings).unwrap()
}

/// A name, a function's text with `$` for the name, a part of that, and what the fault makes of the part.
type Fault = (&'static str, &'static str, &'static str, &'static str);

#[track_caller]
fn assert_caught(faults: &[Fault], target: Option<&str>, effort: Effort) -> Vec<Report> {
    let mut texts = [(); 2].map(|()| String::from("#include <math.h>\n#include <stdint.h>\n#include <string.h>\n"));
    for (name, text, right, wrong) in faults {
        assert!(text.contains(right), "{name}");
        texts[0] += &text.replace('$', name);
        texts[1] += &text.replacen(right, wrong, 1).replace('$', name);
    }
    let reports = compare("faults.c", [&texts[0], &texts[1]], target, effort);
    assert_eq!(reports.len(), faults.len());
    let missed: Vec<_> = reports.iter().filter(|report| !report.differs()).map(Report::to_string).collect();
    assert!(missed.is_empty(), "{missed:#?}");
    reports
}

const INTEGERS: &str = "long $(const int *a, long n) { int best = INT32_MAX; long at = -1;
    for (long i = 0; i < n; i++) if (a[i] < best) best = a[i], at = i;
    return at; }\n";
const FLOATS: &str = "long $(const float *a, long n, float *out) { float best = INFINITY; long at = -1;
    for (long i = 0; i < n; i++) if (a[i] < best) best = a[i], at = i;
    *out = best; return at; }\n";
const WIDE: &str = "long $(const uint64_t *a, long n) { uint64_t best = -1; long at = -1;
    for (long i = 0; i < n; i++) if (a[i] < best) best = a[i], at = i;
    return at; }\n";
const MASKED: &str = "long $(const short *a, const char *use, long n) { int best = 1 << 20; long at = -1;
    for (long i = 0; i < n; i++) if (use[i] && a[i] < best) best = a[i], at = i;
    return at; }\n";
const COPY: &str = "void $(const char *from, char *to) { to[0] = from[0]; to[1] = from[1]; to[3] = from[3]; }\n";
const GLOBAL: &str =
    "int $_data[90], $_at; void $(void) { for (int i = 0; i < 90; i++) if ($_data[i] < 0) $_at = i; }\n";

const PLAIN: [Fault; 5] = [
    ("ties", INTEGERS, "a[i] < best", "a[i] <= best"),
    ("unordered", FLOATS, "a[i] < best", "!(a[i] >= best)"),
    ("unsigned_compare", INTEGERS, "a[i] < best", "(unsigned)a[i] < (unsigned)best"),
    ("one_too_few", INTEGERS, "i < n", "i < n - 1"),
    ("one_too_many", INTEGERS, "i < n", "i <= n"),
];

#[test]
fn the_usual_slips_are_caught_on_both_targets_and_shrunk() {
    for target in [None, Some("aarch64-linux-gnu")] {
        for report in assert_caught(&PLAIN, target, Effort::Quick) {
            let Verdict::Differs { input, .. } = &report.verdict else { unreachable!() };
            assert!(["arg2 = 0", "arg2 = 1", "arg2 = 2"].contains(&input[0].as_str()), "{report}");
        }
    }
}

#[test]
fn faults_that_need_one_particular_input_are_caught() {
    let faults = [
        ("one_lane", INTEGERS, "a[i] < best", "(n < 300 || i != 211) && a[i] < best"),
        ("tie_across_blocks", INTEGERS, "a[i] < best", "a[i] < best || (a[i] == best && i == 256 && at == 255)"),
        ("one_length", INTEGERS, "i < n", "i < n - (n == 129)"),
        ("short_index", INTEGERS, "return at", "return at < 0 ? at : (uint16_t)at"),
        ("start_value", INTEGERS, "best = INT32_MAX", "best = INT32_MAX - 1"),
        ("low_half", WIDE, "a[i] < best", "n > 100 && at >= 0 ? a[i] >> 32 < best >> 32 : a[i] < best"),
        ("sign_of_zero", FLOATS, "*out = best", "*out = n > 64 ? best + 0.0f : best"),
        ("nan_in_one_lane", FLOATS, "a[i] < best", "i == 77 ? !(a[i] >= best) : a[i] < best"),
        ("signalling_nan", FLOATS, "a[i] < best", "a[i] < best || (i > 40 && __builtin_issignaling(a[i]))"),
        ("denormal", FLOATS, "a[i] < best", "(a[i] > 0 && a[i] < 1e-38f ? 0 : a[i]) < best"),
        ("empty_mask", MASKED, "return at", "return n > 100 && at < 0 ? 0 : at"),
        ("global_result", GLOBAL, "i < 90", "i < 89"),
    ];
    assert_caught(&faults, None, Effort::Thorough);
}

#[test]
fn faults_that_change_no_result_of_an_ordinary_call_are_caught() {
    let faults = [
        ("byte_behind", INTEGERS, "return at", "if (n > 50) (void)*(volatile char *)(a + n); return at"),
        ("byte_before", INTEGERS, "return at", "if (n > 50) (void)((volatile char *)a)[-1]; return at"),
        ("load_past_the_guard", MASKED, "use[i] && a[i] < best", "((volatile short *)a)[i] < best && use[i]"),
        ("overlap", COPY, "to[0] = from[0]; to[1] = from[1];", "memmove(to, from, 2);"),
        ("gap_written_back", COPY, "to[3] =", "*(volatile char *)(to + 2) = to[2]; to[3] ="),
        ("alignment", COPY, "to[0] =", "(void)*(volatile short *)from; to[0] ="),
        ("hang", INTEGERS, "return at", "for (volatile long spin = n == 0; spin;) {} return at"),
    ];
    assert_caught(&faults, None, Effort::Quick);
}

const ROWS: &str =
    "int $(const float *a, const float *point, int n, int dims, int pitch) { float best = INFINITY; int at = -1;
    for (int k = 0; k < n; k++) { float sum = 0;
        for (int j = 0; j < dims; j++) sum += fabsf(a[k * pitch + j] - point[j]);
        if (sum < best) best = sum, at = k; }
    return at; }\n";
const COLUMNS: &str = "int $_planes; void $(const float *a, int *label, long n) { const int planes = $_planes;
    for (long p = 0; p < n; p++) { float best = a[p]; int top = 0;
        for (int c = 1; c < planes; c++) if (a[c * n + p] > best) best = a[c * n + p], top = c;
        label[p] = top; } }\n";
const HEAP: &str = "__attribute__((noinline)) static void $_push(float *top, int *label, int k, float key, int at) {
        for (; --k > 0 && key < top[k - 1];) top[k] = top[k - 1], label[k] = label[k - 1];
        top[k] = key, label[k] = at; }
    void $(const float *a, int n, int k, float *top) { if (k < 1 || k > 32) return;
        for (int i = 0; i < n; i++) if (a[i] < top[k - 1]) $_push(top, (int *)(top + 32), k, a[i], i); }\n";
const BITMAP: &str = "long $(const int *a, const uint8_t *valid, long n) { int best = INT32_MAX; long at = -1;
    for (long i = 0; i < n; i++) if (valid[i / 8] >> i % 8 & 1 && a[i] < best) best = a[i], at = i;
    return at; }\n";
const GATHER: &str = "long $(const float *a, const float *b, const int *open, long n) { float best = 0; long at = -1;
    for (long i = 0; i < n; i++) if (a[open[i]] / b[open[i]] > best) best = a[open[i]] / b[open[i]], at = i;
    return at; }\n";

#[test]
fn faults_that_need_both_sizes_of_a_nest_are_caught() {
    let faults = [
        ("tail_of_a_row", ROWS, "j < dims", "j < dims - (n > 64 && dims == 17)"),
        ("padding", ROWS, "k * pitch", "k * (n > 64 && dims > 8 && pitch > dims ? dims : pitch)"),
        ("tie_of_long_rows", ROWS, "sum < best", "sum < best || (sum == best && n > 64 && dims > 30)"),
        ("position_in_a_byte", COLUMNS, "= top;", "= n > 32 ? (uint8_t)top : top;"),
        ("last_plane", COLUMNS, "c < planes", "c < planes - (n > 32 && planes == 9)"),
    ];
    assert_caught(&faults, None, Effort::Thorough);
}

#[test]
fn faults_behind_a_call_a_bitmap_or_a_gather_are_caught() {
    let faults = [
        ("work_left_out", HEAP, "if (a[i] <", "if ((k != 10 || i != 21) && a[i] <"),
        ("last_bits", BITMAP, "valid[i / 8] >>", "(n > 100 && i >= (n & ~7) ? 255 : valid[i / 8]) >>"),
        ("repeated_index", GATHER, "> best)", "> best || (i > 64 && at >= 0 && open[i] == open[at]))"),
    ];
    assert_caught(&faults, None, Effort::Thorough);
}

#[test]
fn a_missing_panic_is_caught() {
    let text = "#include <stdlib.h>\nint f(const float *a, int n) { for (int i = 0; i < n; i++) if (a[i] != a[i]) abort(); return n; }";
    let report = &compare("f.c", [text, &text.replace("abort();", ";")], None, Effort::Quick)[0];
    assert!(report.to_string().contains("the original panics or aborts, but the new code returns"), "{report}");
}

/// Whether `@f` with this signature is the same with either body.
fn is_same(signature: &str, bodies: [&str; 2]) -> bool {
    let texts = bodies.map(|body| format!("define {signature} {{\n{}\n}}", body.replace("; ", "\n")));
    let report = &compare("f.ll", [&texts[0], &texts[1]], None, Effort::Quick)[0];
    assert!(report.is_same() || report.differs(), "{report}");
    report.is_same()
}

#[test]
fn only_nans_from_arithmetic_may_change_their_bits() {
    let other_nan =
        "%nan = fcmp uno float %r, %r; %s = select i1 %nan, float 0x7FF8000020000000, float %r; ret float %s";
    for (first, is_free) in [("%r = fadd float %x, %y", true), ("%r = fneg float %x", false)] {
        let bodies = [format!("{first}; ret float %r"), format!("{first}; {other_nan}")];
        assert_eq!(is_same("float @f(float %x, float %y)", [&bodies[0], &bodies[1]]), is_free, "{first}");
    }
}

#[test]
fn undefined_results_are_not_compared_but_those_beside_them_are() {
    let option = |tag: &str, payload: &str| {
        format!(
            "%some = icmp sgt i64 %x, 0; %p = select i1 %some, i64 %x, i64 {payload}; %t = select i1 %some, i64 1, i64 {tag}; \
            %a = insertvalue {{i64, i64}} poison, i64 %t, 0; %b = insertvalue {{i64, i64}} %a, i64 %p, 1; ret {{i64, i64}} %b"
        )
    };
    let signature = "{i64, i64} @f(i64 %x)";
    assert!(is_same(signature, [&option("0", "undef"), &option("0", "77")]));
    assert!(!is_same(signature, [&option("0", "undef"), &option("2", "77")]));
    assert!(!is_same(signature, [&option("0", "5"), &option("0", "77")]));
    assert!(is_same("{i64, i64} @f()", ["ret {i64, i64} {i64 0, i64 undef}", "ret {i64, i64} {i64 0, i64 9}"]));
}

#[test]
fn inputs_that_break_a_promise_of_the_original_raise_no_alarm() {
    let grows = |flag| format!("%y = add {flag} i8 %x, 100; %c = icmp sgt i8 %y, %x; ret i1 %c");
    assert!(is_same("i1 @f(i8 %x)", [&grows("nsw"), "ret i1 true"]));
    assert!(!is_same("i1 @f(i8 %x)", [&grows(""), "ret i1 true"]));

    let copies = [
        "store i32 1, ptr %b; %x = load i32, ptr %a; ret i32 %x",
        "%x = load i32, ptr %a; store i32 1, ptr %b; ret i32 %x",
    ];
    assert!(is_same("i32 @f(ptr noalias %a, ptr %b)", copies));
    assert!(!is_same("i32 @f(ptr %a, ptr %b)", copies));

    let converts =
        ["%i = fptosi float %x to i32; ret i32 %i", "%i = call i32 @llvm.fptosi.sat.i32.f32(float %x); ret i32 %i"];
    assert!(is_same("i32 @f(float %x)", converts));
}

#[test]
fn cheap_code_generation_reads_no_more_than_the_ir() {
    let chooses = |load| {
        format!(
            "%c = fcmp olt float %x, 1.0; %y = {load} float, ptr %a; %r = select i1 %c, float %y, float %x; ret float %r"
        )
    };
    let cpu = if cfg!(target_arch = "x86_64") { r#""target-features"="+avx""# } else { "" };
    let compares_last =
        "%y = load float, ptr %a; %c = fcmp olt float %x, 1.0; %r = select i1 %c, float %y, float %x; ret float %r";
    for body in [&chooses("load"), compares_last] {
        assert!(is_same(&format!("float @f(ptr %a, float %x) {cpu}"), [&chooses("load volatile"), body]));
    }
}

#[test]
fn outlined_code_is_part_of_the_new_code() {
    let original = "define void @f(ptr noalias %a, ptr noalias %to, i32 range(i32 0, 2) %mode) {
        %x = load i64, ptr %a, align 1
        store i64 %x, ptr %to, align 1
        ret void }";
    let outlined = r#"define void @f(ptr %a, ptr %to, i32 %mode) {
        %slot = alloca i64
        call void @f.argvec(ptr %a, ptr %to, i32 %mode, ptr %slot)
        %x = load i64, ptr %slot
        store i64 %x, ptr %to, align 1
        ret void }
        define private void @f.argvec(ptr %a, ptr %to, i32 %mode, ptr %slot) noinline "argvec-outlined" {
        %x = load i64, ptr %a, align 1
        store i64 %x, ptr %slot
        %is_wide = icmp eq i32 %mode, 1
        br i1 %is_wide, label %wide, label %done
        wide: %v = load <2 x i32>, ptr %a, align 1
        store <2 x i32> %v, ptr %slot
        br label %done
        done: ret void }"#;
    for (part, changed, verdict) in [
        ("", "", "f: same"),
        ("%mode, 1", "%mode, 2", "the vector code never ran"),
        ("%v, ptr %slot", "%v, ptr %a, align 1", "writes a byte that the original does not"),
    ] {
        let other = outlined.replace(part, changed);
        let report = &compare("f.ll", [original, &other], None, Effort::Quick)[0];
        assert!(report.to_string().contains(verdict), "{report}");
    }
}

#[test]
fn poison_excuses_a_difference_only_where_it_decides_something() {
    let shifts = "%far = icmp ugt i32 %x, 31; %y = shl i32 1, %x; %z = add i32 %y, 1";
    let masks = "%m = and i32 %x, 31; %y = shl i32 1, %m; %z = add i32 %y, 1; ret i32 %z";
    for (rest, is_excused) in [
        ("%r = select i1 %far, i32 0, i32 %z; ret i32 %r", false),
        ("br i1 %far, label %b, label %a; a: br label %b; b: %r = phi i32 [0, %0], [%z, %a]; ret i32 %r", false),
        (
            "%c = icmp eq i32 %z, 0; %f = freeze i1 %c; %o = or i1 %far, %f; %r = select i1 %o, i32 0, i32 %z; ret i32 %r",
            false,
        ),
        ("%r = select i1 %far, i32 %y, i32 %z; ret i32 %r", true),
        ("%f = freeze i32 %y; %r = select i1 %far, i32 %f, i32 %z; ret i32 %r", true),
        (
            "%c = icmp eq i32 %z, 0; br i1 %c, label %a, label %b; a: ret i32 7; b: %r = select i1 %far, i32 0, i32 %z; ret i32 %r",
            true,
        ),
    ] {
        assert_eq!(is_same("i32 @f(i32 %x)", [&format!("{shifts}; {rest}"), masks]), is_excused, "{rest}");
    }
}

#[test]
fn every_flag_that_makes_poison_is_known() {
    for (flagged, is_kept) in [
        ("lshr exact i32 %x, 1", "%l = and i32 %x, 1; %kept = icmp eq i32 %l, 0"),
        ("sdiv exact i32 %x, 3", "%l = srem i32 %x, 3; %kept = icmp eq i32 %l, 0"),
        ("call i32 @llvm.cttz(i32 %x, i1 true)", "%kept = icmp ne i32 %x, 0"),
        ("trunc nuw i64 %w to i32", "%kept = icmp ult i64 %w, 4294967296"),
    ] {
        let plain = flagged.replace("exact", "").replace("nuw", "").replace("true", "false");
        let other = format!("%y = {plain}; {is_kept}; %r = select i1 %kept, i32 %y, i32 77; ret i32 %r");
        for (first, is_excused) in [(flagged, true), (&plain, false)] {
            let bodies = [&format!("%y = {first}; ret i32 %y")[..], &other];
            assert_eq!(is_same("i32 @f(i32 %x, i64 %w)", bodies), is_excused, "{first}");
        }
    }
}

#[test]
fn a_counter_that_breaks_its_promise_raises_no_alarm() {
    let counts = |flag, result| {
        format!(
            "br label %a; a: %i = phi i64 [5, %0], [%j, %a]; %j = add {flag} i64 %i, -1; %c = icmp eq i64 %j, 0; \
            br i1 %c, label %b, label %a; b: %r = select i1 %x, i64 0, i64 {result}; ret i64 %r"
        )
    };
    assert!(is_same("i64 @f(i1 %x)", [&counts("nuw", 0), &counts("", 1)]));
    assert!(!is_same("i64 @f(i1 %x)", [&counts("nsw", 0), &counts("", 1)]));
}

#[test]
fn a_call_that_only_the_new_code_makes_is_a_difference() {
    let fault = ("prints", INTEGERS, "return at", "int puts(const char *); if (n > 40) puts(\"\"); return at");
    let report = &assert_caught(&[fault], None, Effort::Quick)[0];
    assert!(report.to_string().contains("the new code calls out of the module"), "{report}");
}

#[test]
fn constants_are_compared_by_what_they_hold() {
    let texts = [
        r#"const char *f(int x) { return x > 5 ? "big" : "small"; }
        const void *g(int x) { static const char *const a[] = {"p", "q"}, *const b[] = {"r", "s"}; return x ? a : b; }
        const char *h(int x) { return x > 5 ? "high" : "low"; }"#,
        r#"const char *f(int x) { return x <= 5 ? "small" : "big"; }
        const void *g(int x) { static const char *const a[] = {"r", "s"}, *const b[] = {"p", "q"}; return x ? b : a; }
        const char *h(int x) { return x > 5 ? "low" : "high"; }"#,
    ];
    let reports = compare("f.c", texts, None, Effort::Quick);
    assert!(reports[0].is_same() && reports[1].is_same() && reports[2].differs(), "{reports:#?}");
}

#[test]
fn a_difference_that_only_the_shipped_builds_have_is_caught() {
    let (shell, context) = (Shell::new(), Context::create());
    // No two builds agree on the address of a function.
    let [mut input, planted] = ["return at", "return n > 99 ? (long)f : at"].map(|end| {
        shell.write("f.c", format!("#include <stdint.h>\n{}", INTEGERS.replace('$', "f").replace("return at", end)));
        let request = Request { cpu: Some(CPU.into()), flags: vec!["-O3".into()], ..Request::new(shell.path("f.c")) };
        input::load(&context, &request).unwrap()
    });
    let settings = Settings { effort: Effort::Quick, ..Settings::default() };
    let report = &check::check_shipped(&input, &settings).unwrap().reports[0];
    assert!(
        matches!(report.verdict, Verdict::Same { inputs, through_new_code, .. } if through_new_code < inputs),
        "{report}"
    );
    input.unoptimized = planted.unoptimized;
    let report = &check::check(&input, &settings).unwrap().reports[0];
    assert!(report.to_string().contains("differs: after -O3, the result was"), "{report}");
}

#[test]
fn pages_between_those_that_the_original_reads_may_be_unmapped() {
    let text = "long $(const float *a, const char *use, long n) { float best = 0; long at = -1, last = n - 1;
        while (last > 0 && !use[last]) last--;
        for (long i = 0, seen = 0; i <= last; i++) { seen |= use[i]; if (use[i] && a[i] > best) best = a[i], at = i; }
        return at; }\n";
    let fault = ("holes", text, "seen |= use[i];", "if ((seen |= use[i])) (void)((volatile float *)a)[i];");
    for target in [None, Some("aarch64-linux-gnu")] {
        for report in assert_caught(&[fault], target, Effort::Thorough) {
            assert!(report.to_string().contains("whole pages unmapped"), "{report}");
        }
    }
}
