//! Random loops that select an extreme, valid by construction, and near misses one mutation away.

mod body;
mod source;
mod writer;

use fastrand::Rng;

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
    Key { Element, Magnitude, Widened, SumOfTwo, WideGap, WideOffset, Distance, Difference }
    Holder { Key, Element, Position, Memory }
    Update { Branch, Select, Intrinsic }
    Position { Plain, Int, Wrapping, Scaled, Pointer, Unused }
    Start { FirstElement, Worst, Loaded }
    Extra {
        Mask, MaskedKey, Positive, SkipsOne, FirstFlag, Sentinel, NanBestLoses, StopsAtNan, StopsAtZero, StopsOnceGood,
        BoundsCheck, Payload, StoredPosition, Opposite, OppositeOtherwise, RunnerUp, TieBreak, Ratio, Margin,
        CountsUpdates, Sum, Fill, Relax, RuntimeStride, BaseInMemory, LengthInMemory, NotesNegatives,
        AddsPrevious, SparseMask, IdlesWhenDone, ReportsProgress, ChecksOffset
    }
    Mutation {
        KeepsAnotherValue, ComparesAnotherValue, ConstantKey, PositionOfLosers, PositionOnTies, MixedSignedness,
        UnrelatedCompare, CounterMultiplies, ElementsOverlap, NeverKeeps, StoresAhead
    }
}

/// One loop. Its `Debug` form says all there is to know about it.
#[derive(Clone, Debug)]
pub struct Spec {
    ty: &'static str,
    signed: bool,
    /// The elements in a record, and the one that is the key.
    fields: (usize, usize),
    counter: Counter,
    first: i64,
    /// Whether the counter moves on in front of the body, so that each `continue` is a back edge.
    steps_first: bool,
    key: Key,
    wants_max: bool,
    last_wins: bool,
    nan_wins: bool,
    swaps_operands: bool,
    swaps_arms: bool,
    holder: Holder,
    update: Update,
    position: Position,
    start: Start,
    extras: Vec<Extra>,
    mutation: Option<Mutation>,
    /// How far the loop is unrolled, if its pipeline unrolls.
    unroll: u32,
}

impl Spec {
    pub fn random(rng: &mut Rng) -> Self {
        let fields = if rng.u8(..4) == 0 { rng.usize(2..=4) } else { 1 };
        let extras = rng.choice([0, 0, 1, 1, 1, 2, 2, 3]).unwrap();
        Self {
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
        }
    }

    /// Whether the loop has a float operation whose bits depend on how well the back end optimizes.
    pub fn needs_full_back_end(&self) -> bool {
        writer::is_float(self.ty) && (self.key == Key::Distance || self.update == Update::Intrinsic)
    }

    /// Whether the loop is a plain recurrence with a position, which the pass has no reason to refuse.
    pub fn must_be_rewritten(&self) -> bool {
        let multiplies_words = self.ty == "i64" && self.key == Key::Distance;
        !multiplies_words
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

    fn has(&self, extra: Extra) -> bool {
        self.extras.contains(&extra)
    }

    fn is(&self, mutation: Mutation) -> bool {
        self.mutation == Some(mutation)
    }
}

/// A module with the functions `f0`, `f1`, ..., one for each spec.
pub fn module(specs: &[Spec]) -> String {
    let functions = specs.iter().enumerate().map(|(index, spec)| {
        let unroll = format!("!{{!\"llvm.loop.unroll.count\", i32 {}}}", spec.unroll);
        format!("{}!{index} = distinct !{{!{index}, {unroll}}}\n", source::function(spec, index))
    });
    functions.collect()
}
