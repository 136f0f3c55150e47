//! The one Rust face of inkwell, LLVM's C API and the C++ bridge. All IR-facing `unsafe` lives here.
//!
//! The handles are plain pointers into the host's module. They are handed out by a [`Unit`], stay valid until the
//! pass returns or erases what they point to, and own nothing: inkwell's owning types would free the host's IR, and
//! its typed accessors panic on the metadata and token operands that ordinary inlined code has.

mod block;
mod builder;
mod ffi;
pub mod harness;
mod horizon;
mod jit;
mod loops;
mod outline;
mod pipeline;
mod scev;
mod slots;
mod straight;
mod target;
mod types;
mod undo;
mod unit;
mod value;

pub use block::Block;
pub use builder::Builder;
pub use inkwell::llvm_sys::LLVMOpcode as Opcode;
pub use inkwell::{FloatPredicate, IntPredicate};
pub use jit::Jit;
pub use loops::{Location, Loop};
pub use outline::{OUTLINED, Region};
pub use pipeline::{Options, Stage, run_pipeline};
pub use scev::{Predicate, Scev};
pub use straight::Metadata;
pub use target::{demangle, has_feature, initialize, knows_cpu};
pub use types::Type;
pub use unit::{Fusion, Unit};
pub use value::{FastMath, Value};
