//! Unrolled scans of `%from`, and near misses of them. Results go to `%out`.

use super::ir::{Body, Lane, pick};
use fastrand::Rng;

/// How the best so far is spelled.
#[derive(Clone, Copy, PartialEq)]
enum Best {
    Select,
    Min,
    /// The key is computed again from the winning element.
    Element,
    /// The element is loaded again through the position.
    Reload,
}

/// What goes wrong in one step.
#[derive(Clone, Copy, PartialEq)]
enum Slip {
    Predicate,
    StaleBest,
    OtherMin,
    OtherElement,
    OddPosition,
    Store,
    Escape,
    SwappedArms,
}

const SLIPS: [Slip; 8] = {
    use Slip::*;
    [Predicate, StaleBest, OtherMin, OtherElement, OddPosition, Store, Escape, SwappedArms]
};
const INT_TESTS: [&str; 8] = ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_TESTS: [&str; 8] = ["olt", "ole", "ogt", "oge", "ult", "ule", "ugt", "uge"];

/// The key of an element.
fn key(body: &mut Body, form: u32, lane: Lane, element: &str) -> String {
    let extend = |body: &mut Body, name, value| body.value(format!("{name} {lane} {value} to i32"));
    match form {
        1 if lane.is_float => body.value(format!("call {lane} @llvm.fabs({lane} {element})")),
        2 if lane.is_float => body.binary("fsub", lane, element, "%x"),
        1 | 2 => body.binary(if form == 1 { "xor" } else { "sub" }, lane, element, "%x"),
        3 => extend(body, "zext", element),
        4 => extend(body, "sext", element),
        5 | 6 => {
            let (left, right) = (extend(body, "zext", element), extend(body, "zext", "%x"));
            let difference = body.binary("sub", Lane::int(32), &left, &right);
            if form == 5 { difference } else { body.value(format!("call i32 @llvm.abs(i32 {difference}, i1 false)")) }
        }
        _ => element.into(),
    }
}

/// Whether `key` beats `best`. With `skips_nan`, a NaN gives way to any number, as in Fortran.
fn wins(body: &mut Body, ty: Lane, test: &str, skips_nan: bool, key: &str, best: &str) -> String {
    let wins = body.binary(&format!("{} {test}", if ty.is_float { "fcmp" } else { "icmp" }), ty, key, best);
    if !skips_nan {
        return wins;
    }
    let (is_nan, is_number) = (body.binary("fcmp uno", ty, best, "0.0"), body.binary("fcmp ord", ty, key, "0.0"));
    let replaces = body.binary("and", Lane::int(1), &is_nan, &is_number);
    body.binary("or", Lane::int(1), &wins, &replaces)
}

/// One scan. Returns the bytes that it spans.
pub fn scan(rng: &mut Rng, body: &mut Body, lane: Lane) -> i64 {
    let count = if rng.bool() { pick(rng, &[8, 8, 16, 16, 32, 64, 65, 80]) } else { rng.i64(7..50) };
    let form = if rng.bool() { 0 } else { rng.u32(..if lane.bits < 32 { 7 } else { 3 }) };
    let ty = if form >= 3 { Lane::int(32) } else { lane };
    let tests = if lane.is_float { FLOAT_TESTS } else { INT_TESTS };
    let (test, skips_nan) = (pick(rng, &tests), lane.is_float && rng.u32(..4) == 0);
    let (stride, descends) = (pick(rng, &[1, 1, 1, 1, 2, 3]), rng.u32(..4) == 0);
    let index = |step: i64| stride * if descends { count - 1 - step } else { step };
    let spelling =
        pick(rng, &[Best::Select, if lane.is_float { Best::Select } else { Best::Min }, Best::Element, Best::Reload]);
    let (slip, slip_step) = (pick(rng, &SLIPS), if rng.u32(..3) == 0 { rng.i64(1..count) } else { -1 });
    let has_seed = matches!(spelling, Best::Select | Best::Min) && rng.bool();

    let mut element = body.load(lane, "%from", index(0) * lane.bytes());
    let mut best = match has_seed {
        true if rng.bool() => ty.constant(rng),
        true => body.load(ty, "%out", 64),
        false => key(body, form, lane, &element),
    };
    let (mut at, mut pointer) = (if has_seed { -1 } else { index(0) }.to_string(), "%from".to_owned());
    let mut table = "5".to_owned();
    for step in i64::from(!has_seed)..count {
        let slips = |kind| step == slip_step && slip == kind;
        if slips(Slip::Store) {
            body.store(lane, "%x", "%from", index(rng.i64(0..count)) * lane.bytes());
        }
        let address = body.address("%from", (index(step) + i64::from(slips(Slip::OtherElement))) * lane.bytes());
        let candidate = body.load(lane, &address, 0);
        let challenger = key(body, form, lane, &candidate);
        if spelling == Best::Reload {
            let address = body.value(format!("getelementptr {lane}, ptr %from, i64 {at}"));
            element = body.load(lane, &address, 0);
        }
        if matches!(spelling, Best::Element | Best::Reload) {
            best = key(body, form, lane, &element);
        }
        let own_test = if slips(Slip::Predicate) { pick(rng, &tests) } else { test };
        let wins = wins(body, ty, own_test, skips_nan, &challenger, &best);
        if !slips(Slip::StaleBest) {
            element = body.select(&wins, lane, &candidate, &element);
            best = if spelling == Best::Min {
                let test = if slips(Slip::OtherMin) { pick(rng, &tests) } else { test };
                let name = format!("llvm.{}{}", &test[..1], if test.contains('l') { "min" } else { "max" });
                body.binary(&name, ty, &challenger, &best)
            } else {
                body.select(&wins, ty, &challenger, &best)
            };
        }
        let position = if slips(Slip::OddPosition) { index(0) } else { index(step) }.to_string();
        let (yes, no) = if slips(Slip::SwappedArms) { (&at, &position) } else { (&position, &at) };
        at = body.select(&wins, "i64", yes, no);
        pointer = body.select(&wins, "ptr", &address, &pointer);
        table = body.select(&wins, "i8", &(step * step % 100).to_string(), &table);
        if slips(Slip::Escape) {
            body.store(ty, &best, "%out", 48);
        }
    }
    let ends = [&pointer[..], "%from"].map(|pointer| body.value(format!("ptrtoint ptr {pointer} to i64")));
    let distance = body.binary("sub", Lane::int(64), &ends[0], &ends[1]);
    let results = [(Lane::int(64), at), (ty, best), (lane, element), (Lane::int(64), distance), (Lane::int(8), table)];
    let surely = rng.usize(..2);
    for (number, (ty, value)) in results.into_iter().enumerate() {
        if number == surely || rng.u32(..3) == 0 {
            body.store(ty, &value, "%out", 8 * number as i64);
        }
    }
    count * stride * lane.bytes()
}
