//! Moves a region of new blocks into a function of its own, so that the code around it stays as it was.

use super::builder::Builder;
use super::ffi::bridge;
use super::handles::{Block, Outlined, Unit, Value, Variant};
use inkwell::llvm_sys::LLVMOpcode as Opcode;
use std::borrow::Cow;

/// The string attribute of such a function. Its value is the name of its [`Variant`], if it is one.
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

impl Unit {
    /// Whether a function may be added for a part of this one. A walk over the call graph would not know it, a call
    /// from a funclet would have to name that, and one amid SME state would have to save that.
    pub fn may_add_function(&self, may_be_in_walk: bool) -> bool {
        let mut keys = (0..attribute_count(self.function())).map(|index| attribute_key(self.function(), index));
        let has_sme_state = keys.any(|key| key.starts_with("aarch64_"));
        !(may_be_in_walk && has_call_graph(self) || has_funclets(self) || has_sme_state)
    }

    /// Has `blocks`, which nothing leads into and which end in `ret`s, run in place of `result`, a
    /// [`Builder::placeholder`]. They stay in line where no function may be added.
    pub fn outline(&self, blocks: Vec<Block>, result: Value, vector_bits: u32, may_be_in_walk: bool) {
        let stays_apart = self.may_add_function(may_be_in_walk);
        self.queue(Outlined { blocks, result, vector_bits, stays_apart, variant: None });
    }

    /// The same for blocks that are compiled for another CPU, and so are never in line.
    pub fn outline_variant(&self, blocks: Vec<Block>, result: Value, vector_bits: u32, variant: Variant) {
        assert!(self.may_dispatch);
        self.queue(Outlined { blocks, result, vector_bits, stays_apart: true, variant: Some(variant) });
    }

    fn queue(&self, region: Outlined) {
        let Outlined { blocks, result, .. } = &region;
        assert!(result.is_volatile_or_atomic() && !result.block().is_some_and(|block| blocks.contains(&block)));
        self.pending.borrow_mut().outlined.push(region);
    }

    /// Returns the new function, if it may not stay.
    pub(super) fn move_out(
        &self,
        &Outlined { ref blocks, result, vector_bits, stays_apart, ref variant }: &Outlined,
    ) -> Option<Value> {
        let instructions = || blocks.iter().copied().flat_map(Block::instructions);
        let is_outside = |value: &Value| value.block().map_or(value.is_parameter(), |block| !blocks.contains(&block));
        let mut inputs = Vec::new();
        for input in instructions().flat_map(Value::uses).filter(is_outside) {
            inputs.extend((!inputs.contains(&input)).then_some(input));
        }
        let writes = instructions().any(|value| value.has_side_effects() && value.intrinsic().is_none());
        // LLVM may have noted that the address of some global is never passed on, and trusts that for pointers only.
        let is_hidden = |input: Value| writes && input.ty().is_pointer();
        let builder = Builder::before(result, result.location());
        let pass = |&input: &Value| if is_hidden(input) { builder.resize(input, builder.word) } else { input };
        let suffix = variant.as_ref().map_or(".argvec".into(), |variant| format!(".argvec.{}", variant.name));
        let call = outline(self, blocks, &inputs.iter().map(pass).collect::<Vec<_>>(), result, &suffix);
        let function = call.callee().expect("the call is direct");
        builder.locate(None);
        builder.move_to_start(blocks[0]);
        for (&input, parameter) in inputs.iter().zip(parameters(function)) {
            let own =
                if is_hidden(input) { builder.cast(Opcode::LLVMIntToPtr, parameter, input.ty()) } else { parameter };
            instructions().for_each(|user| user.replace_operand(input, own));
        }
        inherit(function, vector_bits);
        function.set_string_attribute(OUTLINED, variant.as_ref().map_or("", |variant| variant.name));
        for (key, value) in variant.iter().flat_map(|variant| &variant.attributes) {
            function.set_string_attribute(key, value);
        }
        if !writes {
            set_only_reads(function);
        }
        (!stays_apart).then_some(function)
    }
}

/// Leaves `function` those of its caller's attributes that hold for it, and adds its own.
fn inherit(function: Value, vector_bits: u32) {
    let starts_with = |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    for index in (0..attribute_count(function)).rev() {
        let is_inherited = match &*attribute_kind(function, index) {
            "" => !starts_with(&attribute_key(function, index), &NOT_INHERITED),
            kind => starts_with(kind, &INHERITED),
        };
        if !is_inherited {
            remove_attribute(function, index);
        }
    }
    ["noinline", "nounwind", "norecurse"].into_iter().for_each(|name| function.add_attribute(name));
    let legal = function.string_attribute("min-legal-vector-width").and_then(|bits| bits.parse::<u32>().ok());
    if legal.is_some_and(|bits| bits < vector_bits) {
        function.set_string_attribute("min-legal-vector-width", &vector_bits.to_string());
    }
}

bridge! {
    fn has_call_graph(unit: &Unit) -> bool = ArgvecHasCallGraph;
    fn has_funclets(unit: &Unit) -> bool = ArgvecHasFunclets;
    fn outline(unit: &Unit, blocks: &[Block], arguments: &[Value], result: Value, suffix: &str) -> Value = ArgvecOutline;
    fn parameters(function: Value) -> Vec<Value> = ArgvecParameters;
    fn attribute_count(function: Value) -> u32 = ArgvecAttributeCount;
    fn attribute_kind(function: Value, index: u32) -> Cow<'static, str> = ArgvecAttributeKind;
    fn attribute_key(function: Value, index: u32) -> String = ArgvecAttributeKey;
    fn remove_attribute(function: Value, index: u32) = ArgvecRemoveAttribute;
    fn set_only_reads(function: Value) = ArgvecSetOnlyReads;
}
