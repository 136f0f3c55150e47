//! The frame of a generated loop: its module, its function, its counter and its results.

use super::source::{Source, State};
use super::spec::{Counter, Extra, FastMath, Holder, Key, Mutation, Position, Spec, Start, TABLE};
use super::writer::{Place, Writer, bytes, is_float, number, val};

/// A module with the functions `f0`, `f1`, ..., one for each spec.
pub fn module(specs: &[Spec]) -> String {
    let functions = specs.iter().enumerate().map(|(index, spec)| {
        let unroll = format!("!{{!\"llvm.loop.unroll.count\", i32 {}}}", spec.unroll);
        format!("{}!{index} = distinct !{{!{index}, {unroll}}}\n", function(spec, index))
    });
    let tables = ["i8", "i16", "i32", "i64", "float", "double"].map(|ty| {
        let entries: Vec<_> =
            (0..TABLE).map(|at| format!("{ty} {}", number(ty, at * 37 % 101 + at / 40).text)).collect();
        format!("@table.{ty} = private constant [{TABLE} x {ty}] [{}]\n", entries.join(", "))
    });
    functions.chain(tables).collect()
}

fn function(spec: &Spec, index: usize) -> String {
    let mut source = Source { spec, w: Writer::default(), product: None };
    // Packed floats that overlap would show which NaN a sum of two gives, and that is not fixed.
    let is_packed = spec.is(Mutation::ElementsOverlap) || !is_float(spec.ty) && spec.unroll.is_multiple_of(2);
    source.w.alignment = if is_packed { ", align 1" } else { "" };
    source.w.flags = match spec.fast_math {
        FastMath::Off | FastMath::FiniteAttributes => "",
        FastMath::Contracts => "contract",
        FastMath::FiniteFlags => "nnan ninf",
        FastMath::Fast => "fast",
    };
    let excluded: &[&str] = match spec.fast_math {
        FastMath::FiniteAttributes => &["nans", "infs"],
        FastMath::Fast => &["nans", "infs", "signed-zeros"],
        _ => &[],
    };
    let attributes: String = excluded.iter().map(|kind| format!(r#" "no-{kind}-fp-math"="true""#)).collect();
    let outputs: String = (0..spec.outputs()).map(|output| format!(", ptr %out{output}")).collect();
    let (n, arrays) = (if spec.length.is_some() { "%unused" } else { "%n" }, "ptr %a, ptr %b, ptr %mask");
    spec.length.inspect(|length| source.w.line(format!("%n = add i64 {length}, 0")));
    source.whole(index);
    source.w.finish(&format!(
        "i64 @f{index}({arrays}, i64 {n}, i64 %stride, ptr %start, ptr %indirect, ptr %out{outputs}) {attributes}"
    ))
}

impl Source<'_> {
    fn declare(&mut self) -> State {
        let (spec, zero) = (self.spec, number("i64", 0));
        self.product = Some(self.w.var(&number(spec.ty, 0)));
        let raw = match spec.start {
            Start::FirstElement => self.raw(&zero),
            Start::Loaded => self.w.get(&Place { ty: spec.ty, address: "%start".into() }),
            Start::Worst if spec.rules_out_nans() => number(spec.ty, if spec.wants_max { -1 } else { 1 } << 40),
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
            kept_product: self.w.var(&number(spec.ty, 0)),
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
        if spec.key == Key::Frozen {
            self.report_beaten(&state);
        } else {
            self.report(&state);
        }
        self.w.line("ret i64 0");
        self.w.label("empty");
        self.w.line("ret i64 -1");
    }

    /// Whatever each `freeze` picks, no key that was no poison beats the best. Reports if one does.
    fn report_beaten(&mut self, state: &State) {
        let (spec, at) = (self.spec, self.w.var(&number("i64", 3)));
        let (position, beaten) = (self.w.get(&state.position), self.out("i64", 3));
        // The position depends on the picks, but the loop must have one.
        self.w.line(format!(r#"call void asm sideeffect "", "r"({} {})"#, position.ty, position.text));
        self.w.line("br label %verify");
        self.w.label("verify");
        let index = self.w.get(&at);
        let is_done = self.w.binary("icmp sge", &index, &val("i64", "%n"));
        self.w.leave_if(&is_done, "verified");
        let next = self.w.binary("add", &index, &number("i64", 1));
        self.w.set(&at, &next);
        let ((count, is_far), element) = (self.shift(&index), self.element(&index));
        self.w.leave_if(&is_far, "verify");
        let (key, best) = (self.w.binary("lshr", &element, &count), self.w.get(&state.best));
        let beats = self.w.binary(&spec.better(key.ty, spec.wants_max, false, false), &key, &best);
        self.w.when(&beats, |w| w.line(format!("store volatile i64 1, ptr {}{}", beaten.address, w.alignment)));
        self.w.line("br label %verify");
        self.w.label("verified");
    }

    fn report(&mut self, state: &State) {
        let mut results =
            vec![&state.best, &state.other.0, &state.other.1, &state.tally, &state.sum, &state.kept_product];
        results.extend((self.spec.position != Position::Unused).then_some(&state.position));
        results.extend((self.spec.holder == Holder::Position).then_some(&state.index));
        for (slot, place) in (3..).zip(results) {
            let (value, out) = (self.w.get(place), self.out(place.ty, slot));
            self.w.set(&out, &value);
        }
    }
}
