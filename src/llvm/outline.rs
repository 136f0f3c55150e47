//! Moves a region of new blocks into a function of its own, so that the code around it stays as it was.

use super::ffi::Text;
use super::{Block, Builder, Opcode, Stage, Unit, Value};
use inkwell::llvm_sys::core::*;

unsafe extern "C" {
    fn ArgvecOutline(
        unit: &Unit,
        blocks: *const Block,
        count: usize,
        arguments: *const Value,
        passed: usize,
        before: Value,
    ) -> Value;
    fn ArgvecKeepAttributes(function: Value, keeps: extern "C" fn(Text, bool) -> bool);
    fn ArgvecSetOnlyReads(function: Value);
    fn ArgvecInline(unit: &Unit, call: Value);
    fn ArgvecHasCallGraph(unit: &Unit) -> bool;
    fn ArgvecHasFunclets(unit: &Unit) -> bool;
}

/// The string attribute of such a function.
pub const OUTLINED: &str = "argvec-outlined";

/// The attributes that say how to compile a function, and so hold for a part of it. The others say what it does.
const INHERITED: [&str; 14] = [
    "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern",
    "nocf_check",
    "noprofile",
    "noredzone",
    "nosanitize_",
    "null_pointer_is_valid",
    "safestack",
    "sanitize_",
    "shadowcallstack",
    "speculative_load_hardening",
    "ssp",
    "uwtable",
    "vscale_range",
];

/// The string attributes that do not hold for a part. Lanes that the original never reads may be NaN.
const NOT_INHERITED: [&str; 9] = [
    "aarch64_",
    "alloc-",
    "dontcall",
    "instrument-function",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "thunk",
    "unsafe-fp-math",
];

extern "C" fn is_inherited(name: Text, is_string: bool) -> bool {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.to_str().starts_with(prefix));
    if is_string { !is_among(&NOT_INHERITED) } else { is_among(&INHERITED) }
}

/// Blocks that nothing leads into and that end in `ret`s.
pub struct Region {
    /// The blocks, from the entry.
    pub blocks: Vec<Block>,
    /// What stands for their result, where they are to run.
    pub result: Value,
    /// The width of their vectors.
    pub vector_bits: u32,
}

impl Region {
    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The parameters and instructions from outside that it uses.
    fn inputs(&self) -> Vec<Value> {
        let is_outside = |value: &Value| {
            value.block().map_or(unsafe { !LLVMIsAArgument(value.0).is_null() }, |block| !self.blocks.contains(&block))
        };
        let mut inputs = Vec::new();
        for input in self.instructions().flat_map(Value::operands).filter(is_outside) {
            inputs.extend((!inputs.contains(&input)).then_some(input));
        }
        inputs
    }
}

impl Unit {
    /// Whether a function may be added. A walk over the call graph would not know it, and a call from a funclet needs
    /// to say which.
    pub fn can_outline(&self, stage: Stage) -> bool {
        unsafe { !(stage == Stage::Named && ArgvecHasCallGraph(self)) && !ArgvecHasFunclets(self) }
    }

    /// Makes `region` run in place of its result: in a new function, or else in line.
    pub fn outline(&self, region: &Region, stays_apart: bool) {
        let inputs = region.inputs();
        let is_store = |value: Value| value.has_side_effects() && value.intrinsic().is_none();
        let writes = region.instructions().any(is_store);
        // LLVM may have noted that the address of some global is never passed on, and trusts that for pointers only.
        let builder = Builder::before(region.result, region.result.location());
        let pass = |&input: &Value| {
            if writes && input.ty().is_pointer() { builder.resize(input, builder.word) } else { input }
        };
        let arguments: Vec<Value> = inputs.iter().map(pass).collect();
        let call = unsafe {
            ArgvecOutline(
                self,
                region.blocks.as_ptr(),
                region.blocks.len(),
                arguments.as_ptr(),
                inputs.len(),
                region.result,
            )
        };
        let function = call.callee().expect("the call is direct");
        let entry = Builder::before(region.blocks[0].instructions().next().expect("a block is not empty"), None);
        for (&input, index) in inputs.iter().zip(0..) {
            let parameter = Value(unsafe { LLVMGetParam(function.0, index) });
            let own = if parameter.ty() == input.ty() {
                parameter
            } else {
                entry.cast(Opcode::LLVMIntToPtr, parameter, input.ty())
            };
            region.instructions().for_each(|user| user.replace_operand(input, own));
        }
        region.result.replace_with(call);
        region.result.erase();

        unsafe { ArgvecKeepAttributes(function, is_inherited) };
        ["noinline", "nounwind", "norecurse"].into_iter().for_each(|name| function.add_attribute(name));
        if !writes {
            unsafe { ArgvecSetOnlyReads(function) };
        }
        function.set_string_attribute(OUTLINED, "");
        let legal = function.string_attribute("min-legal-vector-width").and_then(|bits| bits.parse::<u32>().ok());
        if legal.is_some_and(|bits| bits < region.vector_bits) {
            function.set_string_attribute("min-legal-vector-width", &region.vector_bits.to_string());
        }
        if !stays_apart {
            unsafe { ArgvecInline(self, call) };
        }
    }
}
