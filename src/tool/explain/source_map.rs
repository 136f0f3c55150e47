//! Where a module's files are, and where its loops end.

use super::entry::Entry;
use crate::pass::Kind;
use inkwell::llvm_sys::{core::*, prelude::LLVMValueRef};
use inkwell::values::{AsValueRef, InstructionValue};
use inkwell::{basic_block::BasicBlock, module::Module};
use rustc_hash::FxHashMap;
use std::ffi::{c_char, c_uint};
use std::path::{Path, PathBuf};
use std::{env, fs, slice};

/// What a module's line tables say before it is optimized, when the blocks of a loop still follow each other.
#[derive(Default)]
pub struct SourceMap {
    /// The folder that each file's name is relative to.
    folders: FxHashMap<String, PathBuf>,
    /// The last line of the innermost loop that starts at a file and line.
    last_lines: FxHashMap<(String, u32), u32>,
}

impl SourceMap {
    /// Reads a module.
    pub fn of(module: &Module) -> Self {
        let mut map = Self::default();
        for function in module.get_functions() {
            let blocks = function.get_basic_blocks();
            for instruction in blocks.iter().flat_map(|block| block.get_instructions()) {
                let folder = || debug_text(instruction, LLVMGetDebugLocDirectory).into();
                map.folders.entry(place(instruction).0).or_insert_with(folder);
            }
            for (header, latch) in back_edges(&blocks) {
                // The branch into a loop has the line of its keyword.
                let Some((file, first)) = blocks[header - 1].get_terminator().map(place) else { continue };
                let places = blocks[header..=latch].iter().flat_map(|block| block.get_instructions()).map(place);
                let last = places.filter(|(own, _)| *own == file).fold(first, |last, (_, line)| last.max(line));
                map.last_lines.entry((file, first)).and_modify(|known| *known = last.min(*known)).or_insert(last);
            }
        }
        map
    }

    /// Gives `entry` its last line, and a path that holds in the current folder.
    pub fn locate(&self, entry: &mut Entry) {
        let Some((file, line)) = entry.finding.file.clone().zip(entry.finding.line) else { return };
        if let Some(folder) = self.folders.get(&file) {
            entry.finding.file = Some(short_path(&folder.join(&file)).display().to_string());
        }
        if entry.finding.kind == Kind::Loop {
            entry.last_line = self.last_lines.get(&(file, line)).copied();
        }
    }
}

/// The one spelling of `path`: without links, and relative if it lies in the current folder.
pub fn short_path(path: &Path) -> PathBuf {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    env::current_dir().ok().and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned())).unwrap_or(path)
}

/// For each block that is branched back to, the last block that does so, by their indexes.
fn back_edges(blocks: &[BasicBlock]) -> FxHashMap<usize, usize> {
    let (mut earlier, mut edges) = (FxHashMap::default(), FxHashMap::default());
    for (index, block) in blocks.iter().enumerate() {
        earlier.insert(block.as_mut_ptr(), index);
        let Some(branch) = block.get_terminator().map(|branch| branch.as_value_ref()) else { continue };
        // SAFETY: `branch` is a live terminator, and is asked only for successors that it has.
        let successors = unsafe { (0..LLVMGetNumSuccessors(branch)).map(move |at| LLVMGetSuccessor(branch, at)) };
        edges.extend(successors.filter_map(|successor| Some((*earlier.get(&successor)?, index))));
    }
    edges
}

fn place(instruction: InstructionValue) -> (String, u32) {
    // SAFETY: the instruction is live. Without a location its line is 0.
    (debug_text(instruction, LLVMGetDebugLocFilename), unsafe { LLVMGetDebugLocLine(instruction.as_value_ref()) })
}

type TextGetter = unsafe extern "C" fn(LLVMValueRef, *mut c_uint) -> *const c_char;

fn debug_text(instruction: InstructionValue, get: TextGetter) -> String {
    let mut size = 0;
    // SAFETY: the instruction is live, and LLVM returns `size` bytes that its module owns.
    unsafe {
        let text = get(instruction.as_value_ref(), &mut size);
        if size == 0 {
            String::new()
        } else {
            String::from_utf8_lossy(slice::from_raw_parts(text.cast(), size as usize)).into()
        }
    }
}
