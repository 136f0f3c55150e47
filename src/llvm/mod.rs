//! The one Rust face of LLVM's C API and of the C++ bridge. All IR-facing `unsafe` lives here.
//!
//! It is sound because a handle cannot outlive what it points to. Handles are only had in a [`Function::step`], they
//! cannot leave it, and nothing is freed before it ends. A method that needs one kind of value checks that it has one.
//! The [`harness`] works on modules that the binary owns, and gives its reasons call by call.
//!
//! inkwell's own types would not do: they free the host's IR, and panic on the metadata operands of ordinary code.

mod block;
mod builder;
mod cleanup;
mod ffi;
mod function;
mod handles;
pub mod harness;
mod instruction;
mod jit;
mod loops;
mod nest;
mod outline;
mod pipeline;
mod scev;
mod shared;
mod target;
mod types;
mod unit;
mod value;

pub use block::Branch;
pub use builder::Builder;
#[cfg(test)]
pub use ffi::faults;
pub use function::Function;
pub use handles::{Block, Location, Loop, Metadata, Predicate, Scev, Subtarget, Type, Unit, Value, Variant};
pub use inkwell::llvm_sys::LLVMOpcode as Opcode;
pub use inkwell::{FloatPredicate, IntPredicate};
pub use instruction::FastMath;
pub use jit::Jit;
pub use outline::OUTLINED;
pub use pipeline::{Options, Pass, Place, PluginInfo, Stage, run_pipeline};
pub use scev::NoWrap;
pub use target::{demangle, has_feature, initialize, knows_cpu};
pub use unit::{Fusion, Remark};
