//! Writes the text of one function.

use fastrand::Rng;
use std::fmt::{self, Display, Write};

/// The type of an element.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane {
    pub bits: i64,
    pub is_float: bool,
}

impl Lane {
    pub const fn int(bits: i64) -> Self {
        Self { bits, is_float: false }
    }

    pub fn any(rng: &mut Rng) -> Self {
        let (bits, is_float) = pick(rng, &[(8, false), (16, false), (32, false), (64, false), (32, true), (64, true)]);
        Self { bits, is_float }
    }

    pub fn bytes(self) -> i64 {
        self.bits / 8
    }

    /// A constant: often one at which something special happens.
    pub fn constant(self, rng: &mut Rng) -> String {
        if self.is_float {
            let value = pick(rng, &[0.0, -0.0, 1.0, -2.5, 100.0, f64::INFINITY, f64::NEG_INFINITY]);
            return format!("0x{:016X}", value.to_bits());
        }
        let (least, any) = (i64::MIN >> (64 - self.bits), rng.i64(..) >> (64 - self.bits));
        pick(rng, &[0, 1, -1, 3, 100, least, !least, any]).to_string()
    }
}

impl Display for Lane {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_float, self.bits) {
            (true, 32) => out.write_str("float"),
            (true, _) => out.write_str("double"),
            (false, bits) => write!(out, "i{bits}"),
        }
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// The instructions so far.
#[derive(Default)]
pub struct Body {
    pub text: String,
    /// What every access claims, if it is more than a byte.
    pub alignment: Option<i64>,
    values: usize,
}

impl Body {
    /// Adds an instruction, and returns the name of its value.
    pub fn value(&mut self, instruction: impl Display) -> String {
        self.values += 1;
        writeln!(self.text, "  %v{} = {instruction}", self.values).unwrap();
        format!("%v{}", self.values)
    }

    pub fn address(&mut self, base: &str, offset: i64) -> String {
        self.value(format!("getelementptr i8, ptr {base}, i64 {offset}"))
    }

    pub fn load(&mut self, ty: impl Display, base: &str, offset: i64) -> String {
        let address = self.address(base, offset);
        self.value(format!("load {ty}, ptr {address}, align {}", self.alignment.unwrap_or(1)))
    }

    pub fn store(&mut self, ty: impl Display, value: &str, base: &str, offset: i64) {
        let address = self.address(base, offset);
        writeln!(self.text, "  store {ty} {value}, ptr {address}, align {}", self.alignment.unwrap_or(1)).unwrap();
    }

    /// An operator such as `add`, or an intrinsic such as `llvm.smin`.
    pub fn binary(&mut self, name: &str, ty: Lane, left: &str, right: &str) -> String {
        if name.starts_with("llvm.") {
            self.value(format!("call {ty} @{name}({ty} {left}, {ty} {right})"))
        } else {
            self.value(format!("{name} {ty} {left}, {right}"))
        }
    }

    pub fn select(&mut self, condition: &str, ty: impl Display, yes: &str, no: &str) -> String {
        self.value(format!("select i1 {condition}, {ty} {yes}, {ty} {no}"))
    }
}
