//! What the functions of a module share: a *routine*, which takes no arguments and is rarely called, and its variable.

use super::builder::Builder;
use super::ffi::bridge;
use super::handles::{Block, Type, Unit, Value};
use inkwell::llvm_sys::LLVMOpcode::*;

/// A routine is small, and nothing is added to it that would call out or touch a vector register.
const ROUTINE: [&str; 9] = [
    "cold",
    "disable_sanitizer_instrumentation",
    "minsize",
    "noimplicitfloat",
    "noinline",
    "noprofile",
    "nosanitize_coverage",
    "nounwind",
    "optsize",
];

impl Unit {
    bridge! {
        /// Whether the module has a function or a variable of that name.
        pub fn has_symbol(self: &Unit, name: &str) -> bool = ArgvecHasSymbol;
        /// Has the host's back end understand an `asm` for x86, and returns whether it does.
        pub fn provide_x86_assembler(self: &Unit) -> bool = ArgvecProvideX86Assembler;
        /// The entry of the module's routine of that name.
        pub fn find_routine(self: &Unit, name: &str, result: Type) -> Option<Block> = ArgvecFindRoutine;
        /// The address of a new variable of the module, which starts as zero.
        pub fn add_variable(self: &Unit, name: &str, ty: Type) -> Value = ArgvecAddVariable if ty.is_int();
        fn add_bare_routine(self: &Unit, name: &str, result: Type) -> Value = ArgvecAddRoutine if result.is_int();
    }

    /// Adds a routine for `cpu`, and returns the `ret` that is its whole body. It saves the integer registers that it
    /// uses, but for `r11` and its result's.
    pub fn add_routine(&self, name: &str, result: Type, cpu: &str) -> Value {
        let end = self.add_bare_routine(name, result);
        let routine = end.block().expect("the routine has a body").function();
        ROUTINE.into_iter().for_each(|name| routine.add_attribute(name));
        routine.set_string_attribute("target-cpu", cpu);
        routine.set_string_attribute("target-features", "");
        end
    }
}

impl Builder {
    bridge! {
        /// An `asm` that is not speculated, and touches no memory that other code relies on. If it `calls`, its
        /// function keeps nothing below the stack pointer.
        pub fn assembly(self: &Builder, text: &str, constraints: &str, result: Type, arguments: &[Value], calls: bool) -> Value
            = ArgvecBuildAssembly;
    }
}

impl Value {
    bridge! {
        /// Lets a load or store race with others and keeps it in its place, without ordering anything else.
        pub fn make_racing(self: Value) = ArgvecMakeRacing if self.is(LLVMLoad) || self.is(LLVMStore);
        /// Keeps a call a call.
        pub fn forbid_inlining(self: Value) = ArgvecForbidInlining if self.is(LLVMCall) || self.is(LLVMInvoke);
        /// Whether this is an `asm`.
        pub fn calls_assembly(self: Value) -> bool = ArgvecCallsAssembly;
    }
}

impl Block {
    bridge! {
        /// The function that it is in.
        pub fn function(self: Block) -> Value = LLVMGetBasicBlockParent;
    }
}
