//! The values of a generated loop: its variables, elements and keys.

use super::spec::{Extra, Key, Mutation, Position, Spec};
use super::writer::{Place, Val, Writer, bytes, is_float, number, tenth, val};

/// The variables that outlive an iteration.
pub struct State {
    pub best: Place,
    /// The winner's index, which is valid to load from unless it is a sentinel.
    pub index: Place,
    pub position: Place,
    pub is_first: Place,
    /// A second key and position, for the extras that need them.
    pub other: (Place, Place),
    pub tally: Place,
    pub sum: Place,
    pub power: Place,
    pub previous: Place,
    pub is_done: Place,
    pub kept_product: Place,
}

pub struct Source<'s> {
    pub spec: &'s Spec,
    pub w: Writer,
    /// The product in the last key, if keys have one.
    pub product: Option<Place>,
}

impl Spec {
    /// The predicate under which a key is better, or as good if `or_equal`.
    pub fn better(&self, ty: &str, wants_max: bool, or_equal: bool, unordered: bool) -> String {
        let order = match (is_float(ty), unordered, self.signed) {
            (true, true, _) => "fcmp u",
            (true, false, _) => "fcmp o",
            (false, _, true) => "icmp s",
            (false, _, false) => "icmp u",
        };
        format!("{order}{}{}", if wants_max { 'g' } else { 'l' }, if or_equal { 'e' } else { 't' })
    }

    fn extension(&self) -> &'static str {
        if is_float(self.ty) {
            "fpext"
        } else if self.signed {
            "sext"
        } else {
            "zext"
        }
    }
}

impl Source<'_> {
    pub fn out(&mut self, ty: &'static str, slot: i64) -> Place {
        self.w.element(ty, "%out", "i64", &number("i64", slot))
    }

    pub fn field(&mut self, index: &Val, field: usize) -> Place {
        let spec = self.spec;
        let mut base = "%a".to_string();
        if spec.has(Extra::BaseInMemory) {
            base = self.w.get(&Place { ty: "ptr", address: "%indirect".into() }).text;
        }
        let index = if spec.has(Extra::RuntimeStride) {
            self.w.binary("mul nsw", index, &val("i64", "%stride"))
        } else {
            index.clone()
        };
        let size = spec.fields.0 * bytes(spec.ty) - usize::from(spec.is(Mutation::ElementsOverlap));
        let record = self.w.element(spec.ty, &base, &format!("[{size} x i8]"), &index);
        self.w.element(spec.ty, &record.address, spec.ty, &number("i64", field as i64))
    }

    pub fn element(&mut self, index: &Val) -> Val {
        let place = self.field(index, self.spec.fields.1);
        self.w.get(&place)
    }

    pub fn second(&mut self, index: &Val) -> (Place, Val) {
        let place = self.w.element(self.spec.ty, "%b", self.spec.ty, index);
        let value = self.w.get(&place);
        (place, value)
    }

    pub fn is_zero(&mut self, value: &Val) -> Val {
        self.w.binary(if is_float(value.ty) { "fcmp oeq" } else { "icmp eq" }, value, &number(value.ty, 0))
    }

    /// How far a frozen key is shifted, and whether that is too far.
    pub fn shift(&mut self, index: &Val) -> (Val, Val) {
        let (second, bits) = (self.second(index).1, 8 * bytes(self.spec.ty) as i64);
        let count = self.w.binary("and", &second, &number(second.ty, bits + 1));
        let is_far = self.w.binary("icmp uge", &count, &number(count.ty, bits));
        (count, is_far)
    }

    /// What a key is computed from: everything that the key loads.
    pub fn raw(&mut self, index: &Val) -> Val {
        let element = self.element(index);
        let (other, op) = match self.spec.key {
            Key::SumOfTwo => (self.second(index).1, "add"),
            Key::Difference => {
                let next = self.w.binary("add nsw", index, &number("i64", 1));
                (self.element(&next), "sub")
            }
            Key::Distance => {
                let other = self.field(index, (self.spec.fields.1 + 1) % self.spec.fields.0);
                let other = self.w.get(&other);
                if is_float(other.ty) {
                    return self.w.call("fmuladd", &[&other, &other, &element]);
                }
                (self.w.arithmetic("mul", &other, &other), "add")
            }
            Key::CounterBonus | Key::TableBonus | Key::Affine => {
                let (ty, is_float) = (element.ty, is_float(element.ty));
                let (factor, addend) = match self.spec.key {
                    Key::CounterBonus if is_float => {
                        let count = self.w.cast("trunc", index, "i32");
                        (self.w.cast("sitofp", &count, ty), element)
                    }
                    Key::CounterBonus => (self.w.cast("trunc", index, ty), element),
                    Key::TableBonus => {
                        let entry = self.w.element(ty, &format!("@table.{ty}"), ty, index);
                        (self.w.get(&entry), element)
                    }
                    _ => (element, number(ty, 3)),
                };
                let scale = if is_float { tenth(ty) } else { number(ty, 3) };
                if is_float {
                    return self.w.call("fmuladd", &[&factor, &scale, &addend]);
                }
                let product = self.w.arithmetic("mul", &factor, &scale);
                return self.w.arithmetic("add", &product, &addend);
            }
            Key::Product => {
                let second = self.second(index).1;
                let product = self.w.arithmetic("mul", &second, &second);
                self.product.as_ref().inspect(|place| self.w.set(place, &product));
                (product, "add")
            }
            Key::Frozen => {
                let (count, _) = self.shift(index);
                let shifted = self.w.binary("lshr", &element, &count);
                return self.w.op(shifted.ty, format!("freeze {} {}", shifted.ty, shifted.text));
            }
            _ => return element,
        };
        self.w.arithmetic(op, &element, &other)
    }

    pub fn key(&mut self, raw: &Val) -> Val {
        match (self.spec.key, raw.ty) {
            (Key::Magnitude, "float" | "double") => self.w.call("fabs", &[raw]),
            (Key::Magnitude, _) => self.w.call("abs", &[raw, &val("i1", "false")]),
            (Key::Widened, "float") => self.w.cast("fpext", raw, "double"),
            (Key::Widened, "i8" | "i16") => self.w.cast(self.spec.extension(), raw, "i32"),
            (Key::WideGap | Key::WideOffset, "i8" | "i16") => {
                let wide = self.w.cast(self.spec.extension(), raw, "i32");
                let offset = self.w.binary("sub", &wide, &number("i32", 100));
                if self.spec.key == Key::WideGap { self.w.call("abs", &[&offset, &val("i1", "false")]) } else { offset }
            }
            _ => raw.clone(),
        }
    }

    pub fn position(&mut self, index: &Val, state: Option<&State>) -> Val {
        if let Some(state) =
            state.filter(|_| self.spec.is(Mutation::CounterMultiplies) && self.spec.position == Position::Plain)
        {
            return self.w.get(&state.power);
        }
        match self.spec.position {
            Position::Plain | Position::Unused => index.clone(),
            Position::Int => self.w.cast("trunc", index, "i32"),
            Position::Wrapping => self.w.cast("trunc", index, "i8"),
            Position::Scaled => {
                let scaled = self.w.binary("mul", index, &number("i64", -3));
                self.w.binary("add", &scaled, &number("i64", 7))
            }
            Position::Pointer => val("ptr", self.w.element("i8", "%mask", "i8", index).address),
        }
    }
}
