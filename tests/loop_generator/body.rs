//! One iteration of a generated loop.

use super::source::{Source, State};
use super::spec::{Extra, Holder, Key, Mutation, Spec, Update};
use super::writer::{Place, Val, is_float, number, val};

impl Source<'_> {
    /// Everything in front of the compare. Returns the iteration's raw key.
    fn prelude(&mut self, state: &State, index: &Val) -> Val {
        let spec = self.spec;
        if spec.has(Extra::Fill) || spec.has(Extra::Relax) || spec.is(Mutation::StoresAhead) {
            let (element, second) = (self.element(index), self.second(index).1);
            let lower = self.w.binary(&spec.better(spec.ty, false, false, false), &second, &element);
            let target = self.w.binary("add nsw", index, &number("i64", spec.is(Mutation::StoresAhead).into()));
            let (place, least) = (self.field(&target, spec.fields.1), self.w.select(&lower, &second, &element));
            self.w.when(&if spec.has(Extra::Relax) { lower } else { val("i1", "true") }, |w| w.set(&place, &least));
        }
        if spec.has(Extra::ReportsProgress) {
            let progress = self.out("i64", 1);
            self.w.set(&progress, index);
        }
        if spec.has(Extra::IdlesWhenDone) {
            let is_done = self.w.get(&state.is_done);
            self.w.leave_if(&is_done, "next");
        }
        if spec.has(Extra::ChecksOffset) {
            let offset = self.w.binary("mul", index, &val("i64", "%stride"));
            let outside = self.w.binary("icmp uge", &offset, &val("i64", "%n"));
            self.w.leave_if(&outside, "exit");
        }
        if spec.has(Extra::SkipsOne) {
            let skips = self.w.binary("icmp eq", index, &number("i64", 77));
            self.w.leave_if(&skips, "next");
        }
        let is_masked = spec.has(Extra::Mask) || spec.has(Extra::SparseMask);
        let masked = (is_masked || spec.has(Extra::MaskedKey)).then(|| {
            let byte = self.w.element("i8", "%mask", if spec.has(Extra::SparseMask) { "i16" } else { "i8" }, index);
            let byte = self.w.get(&byte);
            self.is_zero(&byte)
        });
        if let Some(masked) = masked.as_ref().filter(|_| is_masked) {
            self.w.leave_if(masked, "next");
        }
        if spec.has(Extra::SecondGuards) {
            let second = self.second(index).1;
            let is_off = self.is_zero(&second);
            self.w.leave_if(&is_off, "next");
        }
        if spec.has(Extra::BoundsCheck) {
            let outside = self.w.binary("icmp uge", index, &number("i64", 1000));
            self.w.leave_if(&outside, "exit");
        }
        let (held, loaded) = (self.w.var(&number(spec.ty, 100)), self.w.name());
        masked.inspect(|masked| self.w.leave_if(masked, &loaded));
        let raw = self.raw(index);
        self.w.set(&held, &raw);
        self.w.line(format!("br label %{loaded}"));
        self.w.label(&loaded);
        let raw = self.w.get(&held);
        self.side_effects(state, &raw);
        let previous = self.w.get(&state.previous);
        self.w.set(&state.previous, &raw);
        if spec.has(Extra::AddsPrevious) { self.w.arithmetic("add", &raw, &previous) } else { raw }
    }

    fn side_effects(&mut self, state: &State, raw: &Val) {
        let spec = self.spec;
        if spec.has(Extra::StopsAtZero) || spec.has(Extra::StopsAtNan) {
            let stops = if is_float(raw.ty) && spec.has(Extra::StopsAtNan) {
                self.w.binary("fcmp uno", raw, raw)
            } else {
                self.is_zero(raw)
            };
            self.w.leave_if(&stops, "exit");
        }
        if spec.has(Extra::StopsBelowZero) {
            let stops = self.w.binary(if is_float(raw.ty) { "fcmp olt" } else { "icmp slt" }, raw, &number(raw.ty, 0));
            self.w.leave_if(&stops, "exit");
        }
        for exit in (0..spec.many as i64).filter(|_| spec.has(Extra::ManyExits)) {
            let code = number(raw.ty, if raw.ty == "i8" { -1 - exit % 128 } else { 81 + 97 * exit });
            let leaves = self.w.binary(if is_float(raw.ty) { "fcmp oeq" } else { "icmp eq" }, raw, &code);
            self.w.when(&leaves, |w| w.set(&state.tally, &number("i64", exit + 2)));
            self.w.leave_if(&leaves, "exit");
        }
        let is_positive = self.w.binary(&spec.better(raw.ty, true, false, false), raw, &number(raw.ty, 0));
        let is_not_positive = self.w.not(&is_positive);
        if spec.has(Extra::Sum) {
            let addend = if is_float(raw.ty) {
                self.w.cast("zext", &is_positive, "i32")
            } else {
                self.w.cast(if raw.ty == "i64" { "trunc" } else { "sext" }, raw, "i32")
            };
            let sum = self.w.get(&state.sum);
            let sum = self.w.binary("add", &sum, &addend);
            self.w.set(&state.sum, &sum);
        }
        if spec.has(Extra::NotesNegatives) {
            self.w.when(&is_not_positive, |w| w.set(&state.tally, &number("i64", 1)));
        }
        if spec.has(Extra::Positive) {
            self.w.leave_if(&is_not_positive, "next");
        }
    }

    /// The compare in one of its spellings.
    fn beats(&mut self, key: &Val, best: &Val) -> Val {
        let spec = self.spec;
        let (left, right) = if spec.swaps_operands { (best, key) } else { (key, best) };
        let predicate = spec.better(
            key.ty,
            spec.wants_max ^ spec.swaps_operands ^ spec.swaps_arms,
            spec.last_wins ^ spec.swaps_arms,
            spec.nan_wins ^ spec.swaps_arms,
        );
        let compare = self.w.binary(&predicate, left, right);
        if spec.swaps_arms { self.w.not(&compare) } else { compare }
    }

    fn best(&mut self, state: &State) -> Val {
        let held = match self.spec.holder {
            Holder::Key | Holder::Memory => return self.w.get(&state.best),
            Holder::Element => self.w.get(&state.best),
            Holder::Position => {
                let index = self.w.get(&state.index);
                self.raw(&index)
            }
        };
        self.key(&held)
    }

    /// Whether the iteration wins.
    fn wins(&mut self, state: &State, index: &Val, key: &Val) -> Val {
        let spec = self.spec;
        let (wins, decided) = (self.w.var(&val("i1", "true")), self.w.name());
        let at = self.w.get(&state.index);
        if spec.has(Extra::Sentinel) {
            let is_unset = self.w.binary("icmp slt", &at, &number("i64", 0));
            self.w.leave_if(&is_unset, &decided);
        }
        if spec.has(Extra::FirstFlag) {
            let is_first = self.w.get(&state.is_first);
            self.w.leave_if(&is_first, &decided);
        }
        let (mut key, mut best) = (key.clone(), self.best(state));
        if spec.is(Mutation::ComparesAnotherValue) {
            let second = self.second(index).1;
            key = self.key(&second);
        }
        if spec.has(Extra::Margin) {
            best = self.w.arithmetic("sub", &best, &number(best.ty, 2));
        }
        if spec.has(Extra::Ratio) {
            let [mine, theirs] = [index, &at].map(|index| self.second(index).1).map(|weight| self.key(&weight));
            (key, best) = (self.w.arithmetic("mul", &key, &theirs), self.w.arithmetic("mul", &best, &mine));
        }
        let beats = self.beats(&key, &best);
        self.w.leave_if(&beats, &decided);
        if spec.has(Extra::NanBestLoses) && is_float(key.ty) {
            let (best_is_nan, key_is_number) =
                (self.w.binary("fcmp uno", &best, &best), self.w.binary("fcmp ord", &key, &key));
            let replaces = self.w.binary("and", &best_is_nan, &key_is_number);
            self.w.leave_if(&replaces, &decided);
        }
        self.w.set(&wins, &val("i1", "false"));
        if spec.has(Extra::TieBreak) {
            let differs = self.w.binary(if is_float(key.ty) { "fcmp une" } else { "icmp ne" }, &key, &best);
            self.w.leave_if(&differs, &decided);
            let [mine, theirs] = [index, &at].map(|index| self.second(index).1);
            let breaks = self.w.binary(&spec.better(spec.ty, true, false, false), &mine, &theirs);
            self.w.set(&wins, &breaks);
        }
        self.w.line(format!("br label %{decided}"));
        self.w.label(&decided);
        self.w.get(&wins)
    }

    /// When the position is updated, if not exactly on a win.
    fn moves_position(&mut self, state: &State, index: &Val, key: &Val, wins: &Val) -> Val {
        let spec = self.spec;
        let other_rule = match spec.mutation {
            Some(Mutation::PositionOfLosers) => return self.w.not(wins),
            Some(Mutation::UnrelatedCompare) => {
                let second = self.second(index).1;
                return self.is_zero(&second);
            }
            Some(Mutation::PositionOnTies) => Spec { last_wins: !spec.last_wins, ..spec.clone() },
            Some(Mutation::MixedSignedness) => Spec { signed: !spec.signed, nan_wins: !spec.nan_wins, ..spec.clone() },
            _ => return wins.clone(),
        };
        let best = self.w.get(&state.best);
        let best = if best.ty == key.ty { best } else { self.key(&best) };
        self.w.binary(&other_rule.better(key.ty, spec.wants_max, other_rule.last_wins, other_rule.nan_wins), key, &best)
    }

    fn assign_if(&mut self, condition: &Val, place: &Place, value: &Val) {
        if self.spec.update == Update::Branch {
            return self.w.when(condition, |w| w.set(place, value));
        }
        let old = self.w.get(place);
        let new = self.w.select(condition, value, &old);
        self.w.set(place, &new);
    }

    pub fn body(&mut self, state: &State, index: &Val) {
        let spec = self.spec;
        let raw = self.prelude(state, index);
        let raw = if spec.is(Mutation::ConstantKey) { number(raw.ty, 5) } else { raw };
        let key = self.key(&raw);
        let wins = self.wins(state, index, &key);
        let (moves, position) = (self.moves_position(state, index, &key, &wins), self.position(index, Some(state)));
        self.second_contest(state, index, &key, &wins);

        let mut kept = if spec.holder == Holder::Element { raw } else { key.clone() };
        if spec.is(Mutation::KeepsAnotherValue) {
            kept = self.w.arithmetic("mul", &kept, &number(kept.ty, 3));
        }
        let is_plain_pick = spec.holder == Holder::Key && !(spec.has(Extra::FirstFlag) || spec.has(Extra::Sentinel));
        if spec.is(Mutation::NeverKeeps) {
            self.w.set(&state.best, &kept);
        } else if spec.update == Update::Intrinsic && is_plain_pick {
            // Of the float intrinsics, these leave the back end no choice between the zeros.
            let name = match (is_float(kept.ty), spec.wants_max) {
                (true, true) => "maximumnum".into(),
                (true, false) => "minimumnum".into(),
                (false, wants_max) => {
                    format!("{}{}", if spec.signed { 's' } else { 'u' }, if wants_max { "max" } else { "min" })
                }
            };
            let best = self.w.get(&state.best);
            let best = self.w.call(&name, &if spec.swaps_operands { [&best, &kept] } else { [&kept, &best] });
            self.w.set(&state.best, &best);
        } else {
            self.assign_if(&wins, &state.best, &kept);
        }
        self.assign_if(&wins, &state.index, index);
        self.assign_if(&moves, &state.position, &position);
        self.w.set(&state.is_first, &val("i1", "false"));
        self.after_win(state, index, &key, &wins);
    }

    fn second_contest(&mut self, state: &State, index: &Val, key: &Val, wins: &Val) {
        let (spec, (other_key, other_index)) = (self.spec, &state.other);
        let is_opposite = spec.has(Extra::Opposite) || spec.has(Extra::OppositeOtherwise);
        if !is_opposite && !spec.has(Extra::RunnerUp) {
            return;
        }
        let held = self.w.get(other_key);
        let mut takes =
            self.w.binary(&spec.better(key.ty, spec.wants_max ^ is_opposite, spec.swaps_arms, false), key, &held);
        if !spec.has(Extra::Opposite) {
            takes = self.w.select(wins, &val("i1", "false"), &takes);
        }
        self.assign_if(&takes, other_key, key);
        self.assign_if(&takes, other_index, index);
        if !is_opposite && spec.holder == Holder::Key {
            let (best, at) = (self.w.get(&state.best), self.w.get(&state.index));
            self.assign_if(wins, other_key, &best);
            self.assign_if(wins, other_index, &at);
        }
    }

    fn after_win(&mut self, state: &State, index: &Val, key: &Val, wins: &Val) {
        let (spec, loses) = (self.spec, self.w.not(wins));
        self.w.leave_if(&loses, "next");
        if spec.has(Extra::Payload) {
            let payload = self.w.element("i64", "%indirect", "i64", index);
            let payload = if spec.has(Extra::BaseInMemory) { index.clone() } else { self.w.get(&payload) };
            self.w.set(&state.tally, &payload);
        }
        for output in 0..spec.outputs() {
            let neighbour = self.w.binary("add nsw", index, &number("i64", output as i64));
            let neighbour = self.element(&neighbour);
            self.w.set(&Place { ty: spec.ty, address: format!("%out{output}") }, &neighbour);
        }
        if spec.key == Key::Product {
            // A second use keeps the back end from fusing this product where it sees that use.
            let product = self.w.get(&self.product.clone().unwrap());
            self.w.set(&state.kept_product, &product);
        }
        if spec.has(Extra::CountsUpdates) {
            let tally = self.w.get(&state.tally);
            let tally = self.w.binary("add", &tally, &number("i64", 1));
            self.w.set(&state.tally, &tally);
        }
        let is_perfect = self.is_zero(key);
        self.w.set(&state.is_done, &is_perfect);
        if spec.has(Extra::StopsOnceGood) {
            self.w.leave_if(&is_perfect, "exit");
        }
    }
}
