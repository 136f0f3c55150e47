//! What the pass knows about the machine that a function is compiled for.

use super::level::{BASELINE_NAME, Level};
use super::op::Order;
use super::refusal::Refusal;
use crate::llvm::{Block, Fusion, Subtarget, Unit, Variant};
use target_lexicon::{Aarch64Architecture, Architecture, Triple};

/// No page is smaller.
pub const PAGE: u32 = 4096;
/// The aligned bytes that share a memory tag.
pub const TAG_GRANULE: u32 = 16;

/// The facts that LLVM's cost model does not give.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The widest vectors that are used.
    pub widest_bits: u32,
    /// The most vectors in a block of a scan: enough to hide the work done once a block.
    pub block_vectors: u32,
    /// Whether the one-instruction float min returns NaN for a NaN, where x86's returns its second operand.
    pub float_min_keeps_nan: bool,
    /// Whether a min that is made of a compare and a blend costs more than any two other instructions, and yet more if
    /// it is unsigned.
    pub compares_poorly: bool,
    /// The `asm` constraint for a vector register.
    pub vector_register: char,
    /// The feature without which there are no vectors of a fixed width.
    pub vector_feature: &'static str,
    /// The features that bring a fused multiply-add.
    pub fusing_features: &'static [&'static str],
    /// The features under which a product is fused into its sum even if it has another use.
    pub sharing_features: &'static [&'static str],
    /// Whether LLVM vectorizes a float sum in its order, which unfuses the products in its vectors but not in the rest.
    pub unfuses_sums: bool,
    /// Whether the instruction that adds neighbouring lanes is slower than two shuffles and a sum.
    pub adds_pairs_slowly: bool,
    /// Whether a program may switch memory tags on as it starts, with no trace in its code.
    pub may_tag_memory: bool,
    /// Whether one instruction gathers a bit from each lane, and vectors of two narrow lanes stay whole.
    pub handles_masks: bool,
    /// Whether code may be added for each [`Level`].
    pub has_levels: bool,
}

const FAMILIES: [(Architecture, Family); 3] = [
    (Architecture::X86_64, X86),
    (Architecture::X86_64h, X86),
    (
        Architecture::Aarch64(Aarch64Architecture::Aarch64),
        Family {
            widest_bits: 128,
            block_vectors: 16,
            float_min_keeps_nan: true,
            compares_poorly: false,
            vector_register: 'w',
            vector_feature: "+neon",
            fusing_features: &["+fp-armv8"],
            sharing_features: &["+aggressive-fma"],
            unfuses_sums: true,
            adds_pairs_slowly: false,
            may_tag_memory: true,
            handles_masks: false,
            has_levels: false,
        },
    ),
];
const X86: Family = Family {
    widest_bits: 512,
    block_vectors: 8,
    float_min_keeps_nan: false,
    compares_poorly: true,
    vector_register: 'x',
    vector_feature: "+sse2",
    fusing_features: &["+fma", "+fma4"],
    sharing_features: &[],
    unfuses_sums: false,
    adds_pairs_slowly: true,
    may_tag_memory: false,
    handles_masks: true,
    has_levels: true,
};

/// Function attributes under which nothing is rewritten. The sanitizers follow values, and would lose the skipped ones.
const HANDS_OFF: [&str; 8] = [
    "optnone",
    "minsize",
    "optsize",
    "strictfp",
    "noimplicitfloat",
    "sanitize_memory",
    "sanitize_numerical_stability",
    "sanitize_type",
];

/// Function attributes under which no byte is read that the original does not read. They miss faults in the middle of
/// an access of more than 128 bits.
const SANITIZERS: [&str; 4] = ["sanitize_address", "sanitize_hwaddress", "sanitize_thread", "sanitize_memtag"];

/// One function's target, or a wider one that rounds as that does.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The architecture's facts.
    pub family: Family,
    /// The level that the CPU must be found to have. The function's own target has none.
    pub level: Option<&'static Level>,
    /// What LLVM knows of that level.
    pub(super) subtarget: Option<Subtarget>,
    /// The width of a vector.
    pub vector_bits: u32,
    /// The cost of a min of two vectors of 8, 16, 32 and 64 bits, unsigned and signed. One instruction costs 1.
    pub min_costs: [[u32; 2]; 4],
    /// Whether every read is checked.
    pub is_sanitized: bool,
    /// Whether `llvm.fmuladd` rounds once.
    pub fuses: bool,
    /// Whether a product with another use may be fused.
    pub fuses_shared: bool,
    /// Whether the level can fuse, which the function cannot.
    pub(super) must_unfuse: bool,
}

impl Target {
    /// The target of `unit`'s function, from its subtarget, or why the function must be left alone.
    pub fn of(unit: &Unit) -> Result<Self, Refusal> {
        let (triple, function) = (unit.triple(), unit.function());
        // Only the architecture matters, and LLVM knows vendors and systems that `Triple` does not.
        let name = triple.split('-').next().filter(|name| !name.is_empty());
        let architecture = name.and_then(|name| name.parse::<Triple>().ok()).map(|triple| triple.architecture);
        let known = FAMILIES.iter().find(|family| Some(family.0) == architecture && unit.is_little_endian_64());
        let &(_, family) = known
            .ok_or_else(|| Refusal::Architecture(if name.is_some() { triple.clone() } else { "not stated".into() }))?;
        if let Some(attribute) = HANDS_OFF.into_iter().find(|attribute| function.has_attribute(attribute)) {
            return Err(Refusal::Attribute(attribute));
        }
        let is_sanitized = SANITIZERS.iter().any(|attribute| function.has_attribute(attribute));
        let vector_bits = unit.vector_bits().min(if is_sanitized { 128 } else { family.widest_bits });
        let is_soft = function.string_attribute("use-soft-float").is_some_and(|value| value == "true");
        if vector_bits < 128 || is_soft || !unit.has_feature(None, family.vector_feature) {
            return Err(Refusal::NoVectors);
        }
        let has_any = |features: &[&str]| features.iter().any(|name| unit.has_feature(None, name));
        Ok(Self {
            family,
            level: None,
            subtarget: None,
            vector_bits,
            min_costs: min_costs(unit, None, vector_bits),
            is_sanitized,
            fuses: unit.fusion() != Fusion::Never && has_any(family.fusing_features),
            fuses_shared: has_any(family.sharing_features),
            must_unfuse: false,
        })
    }

    /// The same function's target at `level`, unless it has that already or its author has ruled it out.
    pub(super) fn at(self, unit: &Unit, level: &'static Level) -> Option<Self> {
        let preferred = unit.function().string_attribute("prefer-vector-width").and_then(|bits| bits.parse().ok());
        if unit.has_feature(None, level.main_feature) || preferred.is_some_and(|bits: u32| bits < level.vector_bits) {
            return None;
        }
        let wider = Self { level: Some(level), vector_bits: level.vector_bits, ..self };
        let subtarget = Some(unit.subtarget(&wider.variant(unit)?)?);
        let can_fuse = |subtarget| self.family.fusing_features.iter().any(|name| unit.has_feature(subtarget, name));
        unit.has_feature(subtarget, level.features).then(|| Self {
            subtarget,
            min_costs: min_costs(unit, subtarget, level.vector_bits),
            must_unfuse: can_fuse(subtarget) && !can_fuse(None),
            ..wider
        })
    }

    /// The name of its level.
    pub fn level_name(&self) -> &'static str {
        self.level.map_or(BASELINE_NAME, |level| level.name)
    }

    /// How code for its level is compiled, if it has one.
    pub(super) fn variant(&self, unit: &Unit) -> Option<Variant> {
        let &Level { name, features, tuning, vector_bits, .. } = self.level?;
        // The function's own features come last, so that one which is turned off stays off, with all that needs it.
        let features = format!("{features},{}", unit.named_features()).trim_end_matches(',').into();
        let mut attributes = vec![("target-features", features), ("tune-cpu", tuning.into())];
        attributes.extend(["prefer-vector-width", "min-legal-vector-width"].map(|key| (key, vector_bits.to_string())));
        Some(Variant { name, attributes })
    }

    /// Whether neither the author nor a profile has asked for `block` to stay as it is.
    pub fn permits(unit: &Unit, block: Block) -> Result<(), Refusal> {
        let is_turned_off = unit.loops_around(block).next().is_some_and(|around| {
            around.property("llvm.loop.vectorize.width") == Some(1)
                || around.property("llvm.loop.vectorize.enable") == Some(0)
        });
        match () {
            () if is_turned_off => Err(Refusal::TurnedOff),
            () if unit.is_cold(block) => Err(Refusal::Cold),
            () => Ok(()),
        }
    }

    /// The registers that `lanes` lanes of `bits` take.
    pub fn registers(&self, bits: u32, lanes: u32) -> u32 {
        (bits * lanes).div_ceil(self.vector_bits)
    }

    /// The order in which integer keys are best compared. The other one is a flipped sign bit away.
    pub fn cheaper_order(&self, order: Order, bits: u32) -> Order {
        let other = match order {
            Order::Float => return order,
            Order::Signed => Order::Unsigned,
            Order::Unsigned | Order::Either => Order::Signed,
        };
        let [own, flipped] = [order, other].map(|order| self.min_cost(order, bits));
        let needs_compare = own > 1 && own == flipped && self.family.compares_poorly;
        if flipped < own || needs_compare && other == Order::Signed { other } else { order }
    }

    /// Whether a min of integers takes no more than a compare and a blend.
    pub fn has_min(&self, bits: u32) -> bool {
        self.min_cost(Order::Signed, bits) <= 2
    }

    /// Whether a min of 64-bit integers is one instruction.
    pub fn has_native_long_min(&self) -> bool {
        self.min_cost(Order::Signed, 64) <= 1
    }

    /// The cost of a min or max of two vectors.
    pub fn min_cost(&self, order: Order, bits: u32) -> u32 {
        match order {
            Order::Float => 1 + u32::from(self.family.float_min_keeps_nan),
            _ => self.min_costs[bits.ilog2() as usize - 3][usize::from(order == Order::Signed)],
        }
    }
}

/// What [`Target::min_costs`] holds.
fn min_costs(unit: &Unit, subtarget: Option<Subtarget>, vector_bits: u32) -> [[u32; 2]; 4] {
    let costs = [8, 16, 32, 64].map(|bits| {
        let vector = unit.function().ty().int(bits).vector(vector_bits / bits);
        ["llvm.umin", "llvm.smin"]
            .map(|name| unit.intrinsic_cost(subtarget, name, vector, &[vector; 2]).try_into().unwrap_or(u32::MAX))
    });
    let cheapest = costs.as_flattened().iter().copied().min().unwrap_or(1).max(1);
    // The back end lends SVE's 64-bit min to NEON's vectors, which the cost model does not know.
    if unit.has_scalable_vectors() { [[1; 2]; 4] } else { costs.map(|pair| pair.map(|cost| cost / cheapest)) }
}
