//! Finds the code that a rewrite added, so that no verdict is given on code that never ran.
//!
//! A *site* is one rewritten loop or chain. It is reached when one of its new loads or stores runs, in the function
//! itself or, if the pass has moved the long path out of line, there. Where a good key starts a call, the copies of that
//! work are a second site.

use super::access;
use crate::llvm::harness::{self, Symbol};
use crate::llvm::{Block, Opcode, Type, Value};
use std::collections::{HashMap, HashSet};

/// The instructions in front of which reaching one site is recorded.
pub type Site = Vec<Value>;

/// The type that `instruction` moves to or from memory. A masked access counts too.
fn moved(instruction: Value) -> Option<Type> {
    let masked = instruction.intrinsic().is_some_and(|name| name.starts_with("llvm.masked."));
    let vector =
        || [instruction].into_iter().chain(instruction.operands()).map(Value::ty).find(|ty| ty.lanes().is_some());
    if masked { vector() } else { access::accesses(instruction).first().map(|access| access.ty) }
}

/// The accesses of a function.
pub fn accesses(function: Symbol) -> impl Iterator<Item = (Value, Type)> {
    function.instructions().filter_map(|instruction| Some((instruction, moved(instruction)?)))
}

/// Where a function puts scalars into vectors.
fn insertions(function: Symbol) -> impl Iterator<Item = Value> {
    function.instructions().filter(|lane| lane.is(Opcode::LLVMInsertElement))
}

/// `function` and every function that it names, directly or not, through those that `follows` accepts.
pub fn with_callees(function: Symbol, follows: impl Fn(Symbol) -> bool) -> Vec<Symbol> {
    let (mut all, mut seen, mut next) = (vec![function], HashSet::from([function]), 0);
    while let Some(&caller) = all.get(next) {
        all.extend(caller.blocks().flat_map(callees).filter(|&callee| follows(callee) && seen.insert(callee)));
        next += 1;
    }
    all
}

fn callees(block: Block) -> impl Iterator<Item = Symbol> {
    let named = |user: Value| user.operands().chain(harness::called(user).map(|(callee, _)| callee));
    block.instructions().flat_map(named).filter_map(Symbol::of).filter(|callee| callee.is_function())
}

/// Whether the pass made this function, for the long path of a loop.
pub fn is_outlined(function: Symbol) -> bool {
    function.0.string_attribute("argvec-outlined").is_some()
}

/// The first access of each block that `counts`.
fn accesses_in(blocks: &[Block], counts: impl Fn(Value, Type) -> bool) -> Site {
    let counts = |&instruction: &Value| moved(instruction).is_some_and(|ty| counts(instruction, ty));
    blocks.iter().filter_map(|block| block.instructions().find(counts)).collect()
}

/// The vector code that `blocks` call, or else their own accesses that are wide. Clones for other CPUs count as one.
fn site(blocks: &[Block], is_wide: impl Fn(Value, Type) -> bool) -> Option<Site> {
    let called = blocks.iter().copied().flat_map(callees).filter(|&callee| is_outlined(callee));
    let outlined: Vec<Block> =
        called.flat_map(|callee| with_callees(callee, is_outlined)).flat_map(Symbol::blocks).collect();
    // Lanes may be gathered one by one.
    let gathers = |block: &Block| block.instructions().find(|lane| lane.is(Opcode::LLVMInsertElement));
    let vectors = accesses_in(&outlined, |_, ty| ty.lanes().is_some());
    let choices = [vectors, outlined.iter().filter_map(gathers).collect(), accesses_in(blocks, is_wide)];
    choices.into_iter().find(|site| !site.is_empty())
}

/// The work in `blocks`, if they call both outlined code and other functions: those calls, and the stores beside them.
/// A call alone may be out of reach, as one that allocates is.
fn work(blocks: &[Block]) -> Option<Site> {
    let is_routine = |callee: Symbol| {
        is_outlined(callee)
            || access::is_harmless(&callee.name())
            || callee.0.has_attribute("noreturn")
            || callee.name().starts_with("argvec.")
    };
    let is_work = |instruction: &Value| {
        harness::called(*instruction)
            .is_some_and(|(callee, _)| !instruction.calls_assembly() && !Symbol::of(callee).is_some_and(is_routine))
    };
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    let is_effect = |store: &Value| store.is(Opcode::LLVMStore) && !store.operand(1).is(Opcode::LLVMAlloca);
    let skips = blocks.iter().copied().flat_map(callees).any(is_outlined);
    (skips && instructions().any(|call| is_work(&call)))
        .then(|| instructions().filter(|instruction| is_work(instruction) || is_effect(instruction)).collect())
}

/// What a function was made of before the pass ran. An erased object's address may be used again, so each comes with
/// something else to know it by.
pub struct Snapshot {
    accesses: HashSet<(Value, Type)>,
    blocks: HashSet<(Block, String)>,
    insertions: HashSet<Value>,
}

impl Snapshot {
    pub fn of(function: Symbol) -> Self {
        let blocks = function.blocks().map(|block| (block, harness::block_name(block))).collect();
        Self { accesses: accesses(function).collect(), blocks, insertions: insertions(function).collect() }
    }

    /// The sites that the function has gained.
    pub fn sites(&self, function: Symbol) -> Vec<Site> {
        let is_new = |instruction, ty| !self.accesses.contains(&(instruction, ty));
        // A rewrite holds copies of the scalar code too, and those prove nothing.
        let old_types: HashSet<Type> = self.accesses.iter().map(|&(_, ty)| ty).collect();
        let is_wide = |access, ty: Type| is_new(access, ty) && (ty.lanes().is_some() || !old_types.contains(&ty));
        let blocks: Vec<Block> = function.blocks().collect();
        let is_added = |block: Block| !self.blocks.contains(&(block, harness::block_name(block)));
        let of_cluster = |blocks: &Vec<Block>| [site(blocks, is_wide), work(blocks)].into_iter().flatten();
        let sites: Vec<Site> = clusters(&blocks, is_added).iter().flat_map(of_cluster).collect();
        // Lanes may be gathered one by one, and a chain may become an integer of a width that was there before.
        if !sites.is_empty() {
            return sites;
        }
        let gathered: Site = insertions(function).filter(|lane| !self.insertions.contains(lane)).collect();
        site(&blocks, is_new).or((!gathered.is_empty()).then_some(gathered)).into_iter().collect()
    }
}

/// Added blocks that hang together belong to one rewrite. Every other block stands alone.
fn clusters(blocks: &[Block], is_added: impl Fn(Block) -> bool) -> Vec<Vec<Block>> {
    let mut neighbours: HashMap<Block, Vec<Block>> = blocks.iter().map(|&block| (block, Vec::new())).collect();
    for &block in blocks.iter().filter(|&&block| is_added(block)) {
        for next in block.successors().filter(|&next| is_added(next)) {
            neighbours.entry(next).or_default().push(block);
            neighbours.entry(block).or_default().push(next);
        }
    }
    let cluster = |&start: &Block| {
        let (mut pending, mut cluster) = (vec![start], Vec::new());
        while let Some(block) = pending.pop() {
            cluster.extend(neighbours.remove(&block).map(|next| pending.extend(next)).map(|()| block));
        }
        cluster
    };
    blocks.iter().map(cluster).collect()
}

/// The one site of a function from another build: its outlined code, or vector accesses of types that `original` lacks.
pub fn of_stranger(original: Symbol, function: Symbol) -> Option<Site> {
    let old: HashSet<Type> = accesses(original).map(|(_, ty)| ty).collect();
    site(&function.blocks().collect::<Vec<_>>(), |_, ty| ty.lanes().is_some() && !old.contains(&ty))
}
