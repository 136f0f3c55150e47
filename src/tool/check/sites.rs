//! Finds the code that a rewrite added, so that no verdict is given on code that never ran.
//!
//! A *site* is one rewritten loop or chain. It is reached when one of its new loads or stores runs.

use super::access;
use crate::llvm::harness::{self, Symbol};
use crate::llvm::{Block, Type, Value};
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

/// The accesses of a function. The type is part of each, because an erased instruction's address may be used again.
pub fn accesses(function: Symbol) -> impl Iterator<Item = (Value, Type)> {
    function.instructions().filter_map(|instruction| Some((instruction, moved(instruction)?)))
}

fn first_in(block: Block, is_new: impl Fn(Value, Type) -> bool) -> Option<Value> {
    block.instructions().find(|&instruction| moved(instruction).is_some_and(|ty| is_new(instruction, ty)))
}

/// The sites of a function that the pass has rewritten, given its accesses from before.
pub fn of_rewrite(function: Symbol, old: &HashSet<(Value, Type)>) -> Vec<Site> {
    let is_new = |instruction, ty| !old.contains(&(instruction, ty));
    // A rewrite holds copies of the scalar code too, and those prove nothing.
    let old_types: HashSet<Type> = old.iter().map(|&(_, ty)| ty).collect();
    let is_wide = |access, ty: Type| is_new(access, ty) && (ty.lanes().is_some() || !old_types.contains(&ty));
    let (added, kept): (Vec<Block>, Vec<Block>) =
        function.blocks().partition(|&block| harness::block_name(block).starts_with("argvec."));
    let mut neighbours: HashMap<Block, Vec<Block>> = added.iter().map(|&block| (block, Vec::new())).collect();
    for &block in &added {
        for next in block.terminator().successors() {
            if let Some(back) = neighbours.get_mut(&next) {
                back.push(block);
                neighbours.entry(block).or_default().push(next);
            }
        }
    }
    // Added blocks that hang together belong to one rewrite.
    let mut sites: Vec<Site> = Vec::new();
    for &start in &added {
        let (mut pending, mut site) = (vec![start], Site::new());
        while let Some(block) = pending.pop() {
            if let Some(next) = neighbours.remove(&block) {
                pending.extend(next);
                site.extend(first_in(block, is_wide));
            }
        }
        sites.extend((!site.is_empty()).then_some(site));
    }
    sites.extend(kept.into_iter().filter_map(|block| first_in(block, is_wide)).map(|access| vec![access]));
    if sites.is_empty() {
        // Lanes may be gathered one by one, and a chain may become an integer of a width that was there before.
        let any: Site = function.blocks().filter_map(|block| first_in(block, is_new)).collect();
        sites.extend((!any.is_empty()).then_some(any));
    }
    sites
}

/// The one site of a function from elsewhere: its vector accesses of types that the original has none of.
pub fn of_stranger(original: Symbol, function: Symbol) -> Vec<Site> {
    let old: HashSet<Type> = accesses(original).map(|(_, ty)| ty).collect();
    let is_new = |_, ty: Type| ty.lanes().is_some() && !old.contains(&ty);
    let site: Site = function.blocks().filter_map(|block| first_in(block, is_new)).collect();
    if site.is_empty() { Vec::new() } else { vec![site] }
}
