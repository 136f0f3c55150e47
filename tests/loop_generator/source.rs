//! The frame of a generated loop: its keys, variables and counter.

use super::writer::{Place, Val, Writer, bytes, is_float, number, val};
use super::{Counter, Extra, Holder, Key, Mutation, Position, Spec, Start};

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
}

pub struct Source<'s> {
    pub spec: &'s Spec,
    pub w: Writer,
}

pub fn function(spec: &Spec, index: usize) -> String {
    let mut source = Source { spec, w: Writer::default() };
    // Packed floats that overlap would show which NaN a sum of two gives, and that is not fixed.
    let is_packed = spec.is(Mutation::ElementsOverlap) || !is_float(spec.ty) && spec.unroll.is_multiple_of(2);
    source.w.alignment = if is_packed { ", align 1" } else { "" };
    source.whole(index);
    source.w.finish(&format!(
        "i64 @f{index}(ptr %a, ptr %b, ptr %mask, i64 %n, i64 %stride, ptr %start, ptr %indirect, ptr %out)"
    ))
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

    fn declare(&mut self) -> State {
        let (spec, zero) = (self.spec, number("i64", 0));
        let raw = match spec.start {
            Start::FirstElement => self.raw(&zero),
            Start::Loaded => self.w.get(&Place { ty: spec.ty, address: "%start".into() }),
            Start::Worst if is_float(spec.ty) => {
                val(spec.ty, if spec.wants_max { "0xFFF0000000000000" } else { "0x7FF0000000000000" })
            }
            Start::Worst if spec.signed => {
                val(spec.ty, (if spec.wants_max { i64::MIN } else { i64::MAX }) >> (64 - 8 * bytes(spec.ty)))
            }
            Start::Worst => number(spec.ty, if spec.wants_max { 0 } else { -1 }),
        };
        let (key, position) = (self.key(&raw), self.position(&zero, None));
        let best = match spec.holder {
            Holder::Element => self.w.var(&raw),
            Holder::Memory => self.out(key.ty, 0),
            Holder::Key | Holder::Position => self.w.var(&key),
        };
        State {
            best,
            index: self.w.var(&number("i64", if spec.has(Extra::Sentinel) { -1 } else { 0 })),
            position: if spec.has(Extra::StoredPosition) && position.ty != "ptr" {
                self.out(position.ty, 1)
            } else {
                self.w.var(&position)
            },
            is_first: self.w.var(&val("i1", "true")),
            other: (self.w.var(&key), self.w.var(&zero)),
            tally: self.w.var(&zero),
            sum: self.w.var(&number("i32", 0)),
            power: self.w.var(&number("i64", 1)),
            previous: self.w.var(&raw),
            is_done: self.w.var(&val("i1", "false")),
        }
    }

    fn whole(&mut self, id: usize) {
        let spec = self.spec;
        let is_empty = self.w.binary("icmp slt", &val("i64", "%n"), &number("i64", 1));
        self.w.leave_if(&is_empty, "empty");
        let length = self.out("i64", 2);
        if spec.has(Extra::LengthInMemory) {
            self.w.set(&length, &val("i64", "%n"));
            self.w.line("fence seq_cst");
        }
        let state = self.declare();
        let (start, add, goes_on) = match spec.counter {
            Counter::Down => (self.w.binary("add nsw", &val("i64", "%n"), &number("i64", -1)), "sub nsw", "icmp sge"),
            Counter::UpByInt => (number("i32", spec.first), "add nsw", "icmp slt"),
            Counter::UpByUnsigned => (number("i32", spec.first), "add", "icmp ult"),
            Counter::Up => (number("i64", spec.first), "add nsw", "icmp slt"),
            Counter::ByPointer => (number("i64", 0), "add nsw", "icmp ne"),
        };
        let (counter, pointer) = (self.w.var(&start), self.w.var(&val("ptr", "%mask")));
        self.w.line("br label %top");
        self.w.label("top");
        let count = self.w.get(&counter);
        let end = if spec.has(Extra::LengthInMemory) { self.w.get(&length) } else { val("i64", "%n") };
        let more = match spec.counter {
            Counter::Down => self.w.binary(goes_on, &count, &number("i64", spec.first)),
            Counter::ByPointer => {
                let (at, end) = (self.w.get(&pointer), self.w.element("i8", "%mask", "i8", &end));
                self.w.binary(goes_on, &at, &val("ptr", end.address))
            }
            _ => {
                let end = self.w.cast("trunc", &end, count.ty);
                self.w.binary(goes_on, &count, &end)
            }
        };
        let done = self.w.not(&more);
        self.w.leave_if(&done, "exit");
        let index = self.w.cast(if spec.counter == Counter::UpByUnsigned { "zext" } else { "sext" }, &count, "i64");
        let step = |source: &mut Self| {
            let w = &mut source.w;
            let next = w.binary(add, &count, &number(count.ty, 1));
            w.set(&counter, &next);
            let (at, power) = (w.get(&pointer), w.get(&state.power));
            let (at, power) =
                (w.element("i8", &at.text, "i8", &number("i64", 1)), w.binary("mul", &power, &number("i64", 3)));
            w.set(&pointer, &val("ptr", at.address));
            w.set(&state.power, &power);
        };
        let again = format!("br label %top, !llvm.loop !{id}");
        if spec.steps_first {
            step(self);
        }
        self.body(&state, &index);
        self.w.line(if spec.steps_first { &again } else { "br label %next" });
        self.w.label("next");
        if !spec.steps_first {
            step(self);
        }
        self.w.line(again);
        self.w.label("exit");
        self.report(&state);
        self.w.line("ret i64 0");
        self.w.label("empty");
        self.w.line("ret i64 -1");
    }

    fn report(&mut self, state: &State) {
        let mut results = vec![&state.best, &state.other.0, &state.other.1, &state.tally, &state.sum];
        results.extend((self.spec.position != Position::Unused).then_some(&state.position));
        results.extend((self.spec.holder == Holder::Position).then_some(&state.index));
        for (slot, place) in (3..).zip(results) {
            let (value, out) = (self.w.get(place), self.out(place.ty, slot));
            self.w.set(&out, &value);
        }
    }
}
