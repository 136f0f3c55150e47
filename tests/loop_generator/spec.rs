//! The axes along which generated loops vary.

use super::writer;
use fastrand::Rng;

/// The elements of a constant table.
pub const TABLE: i64 = 1002;

macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name { $($choice),* }
        impl $name {
            fn any(rng: &mut Rng) -> Self {
                rng.choice([$(Self::$choice),*]).unwrap()
            }
        }
    )*};
}

choices! {
    Counter { Up, UpByInt, UpByUnsigned, Down, ByPointer }
    Key { Element, Magnitude, Widened, SumOfTwo, WideGap, WideOffset, Distance, Difference, CounterBonus, TableBonus, Affine, Product, Frozen }
    FastMath { Off, Contracts, FiniteFlags, FiniteAttributes, Fast }
    Holder { Key, Element, Position, Memory }
    Update { Branch, Select, Intrinsic }
    Position { Plain, Int, Wrapping, Scaled, Pointer, Unused }
    Start { FirstElement, Worst, Loaded }
    Extra {
        Mask, MaskedKey, Positive, SkipsOne, FirstFlag, Sentinel, NanBestLoses, StopsAtNan, StopsAtZero, StopsOnceGood,
        BoundsCheck, Payload, StoredPosition, Opposite, OppositeOtherwise, RunnerUp, TieBreak, Ratio, Margin,
        CountsUpdates, Sum, Fill, Relax, RuntimeStride, BaseInMemory, LengthInMemory, NotesNegatives,
        AddsPrevious, SparseMask, IdlesWhenDone, ReportsProgress, ChecksOffset, SecondGuards, StopsBelowZero, ManyExits, ManyOutputs
    }
    Mutation {
        KeepsAnotherValue, ComparesAnotherValue, ConstantKey, PositionOfLosers, PositionOnTies, MixedSignedness,
        UnrelatedCompare, CounterMultiplies, ElementsOverlap, NeverKeeps, StoresAhead
    }
}

/// One loop. Its `Debug` form says all there is to know about it.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(super) ty: &'static str,
    pub(super) signed: bool,
    /// The elements in a record, and the one that is the key.
    pub(super) fields: (usize, usize),
    pub(super) counter: Counter,
    pub(super) first: i64,
    /// Whether the counter moves on in front of the body, so that each `continue` is a back edge.
    pub(super) steps_first: bool,
    pub(super) key: Key,
    pub(super) wants_max: bool,
    pub(super) last_wins: bool,
    pub(super) nan_wins: bool,
    pub(super) swaps_operands: bool,
    pub(super) swaps_arms: bool,
    pub(super) holder: Holder,
    pub(super) update: Update,
    pub(super) position: Position,
    pub(super) start: Start,
    pub(super) extras: Vec<Extra>,
    pub(super) mutation: Option<Mutation>,
    /// How far the loop is unrolled, if its pipeline unrolls.
    pub(super) unroll: u32,
    /// The length, if it is a constant.
    pub(super) length: Option<i64>,
    pub(super) fast_math: FastMath,
    /// How many exits or outputs are many.
    pub(super) many: usize,
}

impl Spec {
    pub fn random(rng: &mut Rng) -> Self {
        let fields = if rng.u8(..4) == 0 { rng.usize(2..=4) } else { 1 };
        let extras = rng.choice([0, 0, 1, 1, 1, 2, 2, 3]).unwrap();
        let mut spec = Self {
            ty: rng.choice(["i8", "i16", "i32", "i64", "float", "float", "double"]).unwrap(),
            signed: rng.bool(),
            fields: (fields, rng.usize(..fields)),
            counter: Counter::any(rng),
            first: rng.choice([0, 1, 3]).unwrap(),
            steps_first: rng.u8(..4) == 0,
            key: if rng.bool() { Key::Element } else { Key::any(rng) },
            wants_max: rng.bool(),
            last_wins: rng.bool(),
            nan_wins: rng.u8(..4) == 0,
            swaps_operands: rng.bool(),
            swaps_arms: rng.bool(),
            holder: if rng.bool() { Holder::Key } else { Holder::any(rng) },
            update: Update::any(rng),
            position: Position::any(rng),
            start: Start::any(rng),
            extras: (0..extras).map(|_| Extra::any(rng)).collect(),
            mutation: (rng.u8(..5) == 0).then(|| Mutation::any(rng)),
            unroll: rng.u32(2..=9),
            length: (rng.u8(..6) == 0).then(|| rng.choice([40, 64, 131, 256, 1000]).unwrap()),
            fast_math: if rng.bool() { FastMath::Off } else { FastMath::any(rng) },
            many: rng.choice([3, 4, 6, 9, 12, 20, 50, 300]).unwrap(),
        };
        let is_float = writer::is_float(spec.ty);
        if spec.key == Key::TableBonus {
            spec.length.get_or_insert(TABLE - 2);
        }
        if spec.key == Key::Frozen && is_float {
            spec.key = Key::CounterBonus;
        } else if spec.key == Key::Frozen {
            // Only of a plain loop is it known what it leaves, whatever each `freeze` picks.
            (spec.extras, spec.mutation, spec.holder) = (Vec::new(), None, Holder::Key);
        }
        // `fast` leaves the result of any arithmetic open.
        let computes = !matches!(spec.key, Key::Element | Key::Magnitude)
            || spec.mutation.is_some()
            || [Extra::Ratio, Extra::Margin, Extra::AddsPrevious].iter().any(|&extra| spec.has(extra));
        spec.fast_math = match spec.fast_math {
            _ if !is_float => FastMath::Off,
            FastMath::Fast if computes => FastMath::FiniteFlags,
            other => other,
        };
        if spec.rules_out_nans() && rng.bool() {
            spec.extras.push(
                rng.choice([Extra::StopsBelowZero, Extra::StopsBelowZero, Extra::Mask, Extra::SecondGuards]).unwrap(),
            );
        }
        spec
    }

    /// Whether the loop has a float operation whose bits depend on how well the back end optimizes.
    pub fn needs_full_back_end(&self) -> bool {
        let multiplies =
            matches!(self.key, Key::Distance | Key::CounterBonus | Key::TableBonus | Key::Affine | Key::Product);
        writer::is_float(self.ty) && (multiplies || self.update == Update::Intrinsic || self.fast_math != FastMath::Off)
    }

    pub(super) fn rules_out_nans(&self) -> bool {
        !matches!(self.fast_math, FastMath::Off | FastMath::Contracts)
    }

    /// Whether the loop could make a careless pass blow up.
    pub fn is_large(&self) -> bool {
        self.has(Extra::ManyExits) || self.has(Extra::ManyOutputs)
    }

    /// The pointers that a win stores to.
    pub(super) fn outputs(&self) -> usize {
        if self.has(Extra::ManyOutputs) { self.many.min(50) } else { 0 }
    }

    /// Whether the loop is a plain recurrence with a position, which the pass has no reason to refuse.
    pub fn must_be_rewritten(&self) -> bool {
        let multiplies_words = self.ty == "i64" && self.key == Key::Distance;
        // Where rounding or a `freeze` is open, or the length is known, refusing may be right.
        let is_open =
            matches!(self.key, Key::CounterBonus | Key::TableBonus | Key::Affine | Key::Product | Key::Frozen);
        !multiplies_words
            && !is_open
            && self.length.is_none()
            && self.fast_math == FastMath::Off
            && self.extras.is_empty()
            && self.mutation.is_none()
            && self.position != Position::Unused
            && self.fields.0 == 1
    }

    /// Whether the loop is one that no scan can be right for.
    pub fn must_not_be_scanned(&self) -> bool {
        let is_plain = self.extras.is_empty() && self.position != Position::Unused && self.holder == Holder::Key;
        is_plain && matches!(self.mutation, Some(Mutation::KeepsAnotherValue | Mutation::PositionOfLosers))
    }

    pub(super) fn has(&self, extra: Extra) -> bool {
        self.extras.contains(&extra)
    }

    pub(super) fn is(&self, mutation: Mutation) -> bool {
        self.mutation == Some(mutation)
    }
}
