//! Runs of stores, from `%from` to `%to`, which overlap at random.

use super::ir::{Body, Lane, pick};
use fastrand::Rng;

/// An expression that is computed for each element.
enum Formula {
    /// A load from a base, at an element that is a multiple of the position plus a constant.
    Load(&'static str, i64, i64),
    Argument,
    /// One for each element.
    Constants(Vec<String>),
    Binary(&'static str, Box<Self>, Box<Self>),
    Shift(&'static str, Box<Self>, i64),
    /// The first if it compares so with the second, and else the second.
    Choice(&'static str, Box<Self>, Box<Self>),
}

/// How elements are stored, and the type that they are computed in.
#[derive(Clone, Copy)]
struct Types {
    stored: Lane,
    computed: Lane,
    extension: &'static str,
}

impl Formula {
    fn any(rng: &mut Rng, types: Types, count: i64, depth: u32) -> Self {
        let ty = types.computed;
        let operand = |rng: &mut Rng| Box::new(Self::any(rng, types, count, depth - 1));
        let constant =
            |rng: &mut Rng| if ty == types.stored { ty.constant(rng) } else { rng.i32(-130..260).to_string() };
        match rng.u32(..if depth == 0 { 12 } else { 40 }) {
            0..=4 => Self::Load("%from", 1, 0),
            5 | 6 => Self::Load("%to", 1, 0),
            7 | 8 => {
                let (step, first) = pick(rng, &[(1, 1), (1, -1), (0, 2), (2, 0), (3, 1), (-1, count - 1)]);
                Self::Load(pick(rng, &["%from", "%from", "%to"]), step, first)
            }
            9 => Self::Argument,
            10 => Self::Constants(vec![constant(rng); count as usize]),
            11 => Self::Constants((0..count).map(|_| constant(rng)).collect()),
            12..=15 if !ty.is_float => {
                Self::Shift(pick(rng, &["shl", "lshr", "ashr"]), operand(rng), rng.i64(0..ty.bits.min(18)))
            }
            16..=19 => {
                let tests: &[_] = if ty.is_float { &["fcmp olt", "fcmp uge"] } else { &["icmp slt", "icmp ugt"] };
                // Against a constant, AArch64's back end may pick an instruction that differs for a signalling NaN.
                let [left, right] = ["%from", "%to"]
                    .map(|base| if ty.is_float { Box::new(Self::Load(base, 1, 0)) } else { operand(rng) });
                Self::Choice(pick(rng, tests), left, right)
            }
            _ if ty.is_float => Self::Binary(pick(rng, &["fadd", "fsub", "fmul"]), operand(rng), operand(rng)),
            _ => {
                let names = ["add", "sub", "mul", "xor", "and", "or", "llvm.smax", "llvm.umin", "llvm.usub.sat"];
                Self::Binary(pick(rng, &names), operand(rng), operand(rng))
            }
        }
    }

    fn write(&self, body: &mut Body, types: Types, at: i64) -> String {
        let Types { stored, computed, extension } = types;
        let mut both = |left: &Self, right: &Self| (left.write(body, types, at), right.write(body, types, at));
        let element = match self {
            Self::Load(base, step, first) => body.load(stored, base, (step * at + first) * stored.bytes()),
            Self::Argument => "%x".into(),
            Self::Constants(values) => return values[at as usize].clone(),
            Self::Shift(name, operand, count) => {
                let operand = operand.write(body, types, at);
                return body.binary(name, computed, &operand, &count.to_string());
            }
            Self::Binary(name, left, right) => {
                let (left, right) = both(left, right);
                return body.binary(name, computed, &left, &right);
            }
            Self::Choice(test, left, right) => {
                let (left, right) = both(left, right);
                let condition = body.binary(test, computed, &left, &right);
                return body.select(&condition, computed, &left, &right);
            }
        };
        if stored == computed { element } else { body.value(format!("{extension} {stored} {element} to {computed}")) }
    }
}

/// The order in which `count` elements are stored, sometimes with one left out or stored twice.
fn order(rng: &mut Rng, count: i64) -> Vec<i64> {
    let mut order: Vec<i64> = (0..count).collect();
    match rng.u32(..8) {
        0 | 1 => order.reverse(),
        2 => rng.shuffle(&mut order),
        _ => {}
    }
    match rng.u32(..12) {
        0 => drop(order.remove(rng.usize(..order.len()))),
        1 => order.insert(rng.usize(..order.len()), rng.i64(0..count)),
        _ => {}
    }
    order
}

/// Now and then, an access that is no part of the chain.
fn intrude(rng: &mut Rng, body: &mut Body, ty: Lane, odds: u32, reach: i64) {
    if rng.u32(..odds) != 0 {
        return;
    }
    let (base, offset) = (pick(rng, &["%from", "%to"]), rng.i64(-2..reach / ty.bytes() + 2) * ty.bytes());
    if rng.bool() {
        let seen = body.load(ty, base, offset);
        // Arithmetic tells the comparison that the NaN may be a computed one.
        let seen = if ty.is_float { body.binary("fadd", ty, &seen, "1.0") } else { seen };
        body.store(ty, &seen, "%out", rng.i64(0..2) * 8);
    } else {
        body.store(ty, &ty.constant(rng), base, offset);
    }
}

/// An element-wise run, or two that are interleaved. Returns the bytes that it spans.
pub fn element_wise(rng: &mut Rng, body: &mut Body, stored: Lane) -> i64 {
    let count = pick(rng, &[4, 5, 7, 8, 8, 12, 16, 16, 16, 19, 32, 70]);
    let computed = if stored.bits < 32 && rng.bool() { Lane::int(32) } else { stored };
    let types = Types { stored, computed, extension: pick(rng, &["zext", "sext"]) };
    let bases = pick(rng, &[&["%to"][..], &["%to"], &["%to"], &["%to", "%from"]]);
    let depth = rng.u32(..3);
    let formulas: Vec<Formula> = bases.iter().map(|_| Formula::any(rng, types, count, depth)).collect();
    let (odds, reach) = (pick(rng, &[1000, 1000, 1000, 16]), count * stored.bytes());
    for at in order(rng, count) {
        let values: Vec<String> = formulas.iter().map(|formula| formula.write(body, types, at)).collect();
        intrude(rng, body, if stored.is_float { stored } else { Lane::int(8) }, odds, reach);
        for (mut value, base) in values.into_iter().zip(bases) {
            if computed != stored {
                value = body.value(format!("trunc {computed} {value} to {stored}"));
            }
            body.store(stored, &value, base, at * stored.bytes());
            if rng.u32(..odds * 4) == 0 {
                body.store(stored, &value, "%out", 16);
            }
        }
    }
    reach
}

/// The pieces of one or two integers, from either end, and now and then one that does not belong.
pub fn slices(rng: &mut Rng, body: &mut Body, _: Lane) -> i64 {
    let piece = Lane::int(pick(rng, &[8, 8, 16, 32]));
    let (mut stores, odds) = (Vec::new(), pick(rng, &[1000, 1000, 8]));
    for source in 0..rng.i64(1..3) {
        let narrow = Lane::int(pick(rng, &[16, 32, 64, 64]).max(2 * piece.bits));
        let ty = Lane::int(narrow.bits * rng.i64(1..3));
        let mut whole = body.load(narrow, "%from", 8 * source);
        if ty != narrow {
            whole = body.value(format!("{} {narrow} {whole} to {ty}", pick(rng, &["zext", "sext"])));
        }
        let first = pick(rng, &[0, 0, 0, 3, piece.bits]).min(ty.bits - piece.bits - 1);
        let mut shifts: Vec<i64> =
            (first..ty.bits).step_by(piece.bits as usize).take(pick(rng, &[2, 3, 4, 8, 16])).collect();
        if rng.bool() {
            shifts.reverse();
        }
        stores.extend(shifts.into_iter().map(|shift| (ty, whole.clone(), shift)));
    }
    let reach = stores.len() as i64 * piece.bytes();
    for at in order(rng, stores.len() as i64) {
        let (ty, mut value, shift) = stores[at as usize].clone();
        let shift = if rng.u32(..24) == 0 { rng.i64(0..ty.bits) } else { shift };
        value = body.binary(pick(rng, &["lshr", "lshr", "ashr"]), ty, &value, &shift.to_string());
        if rng.u32(..8) == 0 {
            value =
                body.binary("and", ty, &value, &(pick(rng, &[1, 2, 2]) * (1i64 << (piece.bits - 1)) - 1).to_string());
        }
        let value = body.value(format!("trunc {ty} {value} to {piece}"));
        intrude(rng, body, Lane::int(8), odds, reach);
        body.store(piece, &value, "%to", at * piece.bytes());
    }
    reach
}

/// Fields of mixed types that are set to constants, to `%x`, to fields of `%from` or to parts of a vector.
pub fn fields(rng: &mut Rng, body: &mut Body, lane: Lane) -> i64 {
    let (usual, loads_first, odds) = (rng.u32(..4), rng.bool(), pick(rng, &[1000, 8]));
    let whole = format!("<16 x {lane}>");
    let vector = if usual == 2 { body.load(&whole, "%from", 0) } else { String::new() };
    let (mut fields, mut offset, mut element) = (Vec::new(), 0, rng.i64(0..3));
    for _ in 0..rng.u32(2..12) {
        let kind = if rng.u32(..6) == 0 { pick(rng, &[0, 1, 4]) } else { usual };
        let (own, lanes) = match kind {
            2 => (lane, pick(rng, &[1, 1, 2, 4])),
            3 => (lane, pick(rng, &[2, 4])),
            4 => (lane, 1),
            _ => (if rng.bool() { Lane::any(rng) } else { Lane::int(pick(rng, &[8, 16])) }, 1),
        };
        let ty = if lanes == 1 { own.to_string() } else { format!("<{lanes} x {own}>") };
        let mask: Vec<String> = (0..lanes).map(|lane| format!("i32 {}", (element + lane) % 16)).collect();
        let value = match kind {
            0 => Some(own.constant(rng)),
            2 if lanes == 1 => Some(body.value(format!("extractelement {whole} {vector}, {}", mask[0]))),
            2 => Some(body.value(format!(
                "shufflevector {whole} {vector}, {whole} poison, <{lanes} x i32> <{}>",
                mask.join(", ")
            ))),
            4 => Some("%x".into()),
            _ => loads_first.then(|| body.load(&ty, "%from", offset)),
        };
        fields.push((ty, value, offset));
        offset += own.bytes() * lanes + i64::from(rng.u32(..16) == 0);
        element += lanes;
    }
    for field in order(rng, fields.len() as i64) {
        let (ty, value, at) = &fields[field as usize];
        let value = value.clone().unwrap_or_else(|| body.load(ty, "%from", *at));
        intrude(rng, body, Lane::int(8), odds, offset);
        body.store(ty, &value, "%to", *at);
    }
    offset
}
