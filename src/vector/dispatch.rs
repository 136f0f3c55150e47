//! Gives outlined code a *version* for each [`Level`](super::level::Level), and chooses among them at run time.
//!
//! A client asks for the [`targets`] of its loop, plans for each, emits a region for those that are [`affordable`],
//! and hands them to [`call`]. All versions give the same bits: [`targets`] offers no level for code that a wider CPU would compute in
//! another way, and [`call`] keeps a version from fusing what its caller cannot.

use super::flow::Flow;
use super::level::{LEVELS, emit_rank};
use super::op::Op;
use super::rounding;
use super::target::Target;
use crate::llvm::{Block, IntPredicate, Opcode, Type, Unit, Value};
use std::iter;

/// The systems that let any code use the registers which `xgetbv` reports.
const HOSTED: [&str; 8] = ["linux", "darwin", "macos", "windows", "freebsd", "netbsd", "openbsd", "dragonfly"];

/// The float intrinsics that are instructions at every level. The others may be calls of the C library on SSE2, and
/// that need not flush denormals.
const NEVER_CALLS: [&str; 4] = ["llvm.fabs", "llvm.copysign", "llvm.sqrt", "llvm.fmuladd"];

/// The width of the vectors that most x86-64 CPUs have.
pub const USUAL_BITS: u32 = 256;
/// The bytes that the versions of one loop may take together. With the code that chooses, that is under 4 KiB.
const MOST_BYTES: u32 = 3700;

/// The odds of a branch that LLVM does not merge with the next, which would take more instructions than both.
const PREDICTABLE: u32 = 127;

/// One way to run outlined code.
pub struct Version {
    /// One of the [`targets`].
    pub target: Target,
    /// Its blocks, as [`Unit::outline`] takes them.
    pub region: Vec<Block>,
    /// Whether it can take this run, unless it takes all.
    pub applies: Option<Value>,
}

/// The targets for code that does what `blocks` do, from the narrowest. The first is the function's `own`.
pub fn targets(unit: &Unit, own: Target, blocks: &[Block]) -> Vec<Target> {
    let is_alike = |instruction: Value| is_alike_at_every_level(unit, &own, instruction);
    let dispatches = may_dispatch(unit, &own) && blocks.iter().flat_map(|block| block.instructions()).all(is_alike);
    iter::once(own).chain(LEVELS.iter().filter(|_| dispatches).filter_map(|level| own.at(unit, level))).collect()
}

fn may_dispatch(unit: &Unit, own: &Target) -> bool {
    let (function, triple) = (unit.function(), unit.triple());
    let is_hosted = triple.split('-').any(|part| HOSTED.iter().any(|system| part.starts_with(system)));
    // These are what `-ffreestanding` and a kernel's flags leave in the IR.
    let is_bare = ["no-builtins", "noredzone"].iter().any(|name| function.has_attribute(name));
    // clang names the versions of a function `f.avx2` and so on, and what chooses among them `f.resolver`.
    let has_own_versions = function.name().split('.').next().is_some_and(|f| unit.has_symbol(&format!("{f}.resolver")));
    unit.may_dispatch
        && own.family.has_levels
        && is_hosted
        && !(is_bare || unit.has_kernel_code_model() || has_own_versions || own.is_sanitized)
        && unit.provide_x86_assembler()
}

/// Whether all levels pass values of this type in the same registers, and compute them alike.
fn is_portable(ty: Type) -> bool {
    let fits = |lanes: u32| ty.scalar().is_lane() && lanes * ty.bits() <= 128;
    !ty.is_half() && ty.lanes().is_none_or(fits) && ty.parts().into_iter().all(is_portable)
}

fn is_alike_at_every_level(unit: &Unit, own: &Target, instruction: Value) -> bool {
    let types = || iter::once(instruction).chain(instruction.operands()).map(Value::ty);
    // Out of its range, a conversion to unsigned gives other bits with AVX-512.
    if !types().all(is_portable) || instruction.calls_assembly() || instruction.is(Opcode::LLVMFPToUI) {
        return false;
    }
    let intrinsic = instruction.intrinsic().filter(|_| types().any(|ty| ty.scalar().is_float()));
    let flushes = || {
        let mut modes = ["denormal-fp-math", "denormal-fp-math-f32"].into_iter();
        modes.any(|key| unit.function().string_attribute(key).is_some_and(|mode| mode != "ieee,ieee"))
    };
    let is_exact = |name: &str| NEVER_CALLS.contains(&name) || Op::of(instruction).is_some() && !flushes();
    intrinsic.is_none_or(|name| is_exact(&name)) && !rounding::depends_on_level(unit, own, instruction)
}

/// Keeps those of `plans` that are worth their code. Each comes with its target and its bytes, from the narrowest. The
/// version that most CPUs run always stays. Wider ones come next, since few CPUs are left that need a narrower one.
pub fn affordable<T>(plans: Vec<(T, Target, u32)>) -> Vec<T> {
    let usual = plans.iter().rposition(|(_, target, _)| target.vector_bits <= USUAL_BITS).unwrap_or(0);
    let (mut spent, mut is_kept) = (0, vec![false; plans.len()]);
    for index in (usual..plans.len()).chain((0..usual).rev()) {
        is_kept[index] = index == usual || spent + plans[index].2 <= MOST_BYTES;
        spent += if is_kept[index] { plans[index].2 } else { 0 };
    }
    plans.into_iter().zip(is_kept).filter_map(|((plan, ..), is_kept)| is_kept.then_some(plan)).collect()
}

/// Goes to `otherwise` unless the CPU can run code for `target`.
pub fn require(flow: &Flow, target: &Target, otherwise: Block) {
    if let Some(is_there) = has_level(flow, target, &mut None) {
        flow.goto_unless(is_there, otherwise);
    }
}

/// Whether the CPU has the target's level, if that is one. `rank` holds what an earlier test has found out.
fn has_level(flow: &Flow, target: &Target, rank: &mut Option<Value>) -> Option<Value> {
    let level = target.level?;
    let rank = *rank.get_or_insert_with(|| emit_rank(flow.unit, flow, |name| flow.label(name)));
    Some(flow.compare(IntPredicate::UGE, rank, rank.ty().constant(level.rank.into())))
}

/// Goes to `otherwise` unless the CPU has one of `versions` that applies.
fn require_any(flow: &Flow, versions: &[Version], rank: &mut Option<Value>, otherwise: Block) {
    // One that takes all runs leaves nothing for the wider ones to add.
    let last = versions.iter().position(|version| version.applies.is_none()).unwrap_or(versions.len() - 1);
    let can_run = |Version { target, applies, .. }: &Version| {
        has_level(flow, target, rank).into_iter().chain(*applies).reduce(|left, right| flow.and(left, right))
    };
    let Some(tests) = versions[..=last].iter().rev().map(can_run).collect::<Option<Vec<Value>>>() else { return };
    let runs = flow.label("runs");
    tests.into_iter().for_each(|test| flow.goto_if(test, runs).weigh_branch(PREDICTABLE, 1));
    flow.goto(otherwise);
    flow.place(runs);
}

/// Outlines `versions`, which are listed from the narrowest, calls the widest that the CPU has and that applies, and
/// returns its `result`. If there is none, it goes to `otherwise`. Without that, the first version runs untested.
///
/// With `may_be_in_walk`, the pass may be running inside a walk over the call graph.
pub fn call(
    flow: &Flow,
    versions: Vec<Version>,
    result: Type,
    otherwise: Option<Block>,
    may_be_in_walk: bool,
) -> Value {
    let mut rank = None;
    // The way back comes in front of all the calls, or else the stack frame that they need would be set up for it too.
    otherwise.into_iter().for_each(|otherwise| require_any(flow, &versions, &mut rank, otherwise));
    let (done, mut results) = (flow.label("called"), Vec::new());
    for (index, Version { target, region, applies }) in versions.into_iter().enumerate().rev() {
        let next = (index != 0).then(|| flow.label("narrower"));
        if let Some(next) = next {
            let is_there = has_level(flow, &target, &mut rank);
            // It is short runs that a taken branch costs.
            applies.into_iter().for_each(|test| flow.goto_if(flow.not(test), next).weigh_branch(PREDICTABLE, 1));
            is_there.into_iter().for_each(|test| flow.goto_unless(test, next));
        }
        let returned = flow.placeholder(result);
        results.push((returned, flow.block()));
        flow.goto(done);
        next.into_iter().for_each(|next| flow.place(next));
        match target.variant(flow.unit) {
            Some(variant) => {
                keep_rounding(flow.unit, &target, &region);
                flow.unit.outline_variant(region, returned, target.vector_bits, variant);
            }
            None => flow.unit.outline(region, returned, target.vector_bits, may_be_in_walk),
        }
    }
    flow.place(done);
    if let [(only, _)] = results[..] {
        return only;
    }
    let chosen = flow.phi(result);
    results.into_iter().for_each(|(returned, from)| chosen.add_incoming(returned, from));
    chosen
}

/// Makes `region`, which is for a level, round as the function does.
fn keep_rounding(unit: &Unit, target: &Target, region: &[Block]) {
    for instruction in region.iter().flat_map(|block| block.instructions()).collect::<Vec<_>>() {
        let is_call = instruction.is(Opcode::LLVMCall) || instruction.is(Opcode::LLVMInvoke);
        // A callee that a linker inlined would be compiled for the level too.
        if is_call && instruction.intrinsic().is_none() && !instruction.calls_assembly() {
            instruction.forbid_inlining();
        } else if target.must_unfuse {
            rounding::unfuse(unit, instruction);
        }
    }
}
