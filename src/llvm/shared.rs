//! What the functions of a module share: a *routine*, which takes no arguments and is rarely called, and its variable.

use super::builder::Builder;
use super::ffi::bridge;
use super::handles::{Block, Type, Unit, Value};
use super::outline::inherit;
use inkwell::llvm_sys::LLVMOpcode::*;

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
    /// uses, so that its callers need not.
    pub fn add_routine(&self, name: &str, result: Type, cpu: &str) -> Value {
        let end = self.add_bare_routine(name, result);
        let routine = function_of(end.block().expect("the routine has a body"));
        inherit(routine, 0);
        ["cold", "minsize", "optsize"].into_iter().for_each(|name| routine.add_attribute(name));
        routine.set_string_attribute("target-cpu", cpu);
        routine.set_string_attribute("target-features", "");
        end
    }
}

impl Builder {
    bridge! {
        /// Calls the routine that starts at `entry`. LLVM is told that it changes nothing that the caller can see.
        pub fn call_routine(self: &Builder, entry: Block) -> Value = ArgvecBuildRoutineCall;
        /// An `asm` that is neither moved nor dropped.
        pub fn assembly(self: &Builder, text: &str, constraints: &str, result: Type, arguments: &[Value]) -> Value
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

bridge! {
    fn function_of(block: Block) -> Value = LLVMGetBasicBlockParent;
}
