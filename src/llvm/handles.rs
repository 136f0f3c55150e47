//! Pointers into the host's module and its analyses. They own nothing and are not `Send`, which keeps them in their
//! step.

use super::ffi::{Argument, Returned};
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMMetadataRef, LLVMTypeRef, LLVMValueRef};
use std::{cell::RefCell, ffi::c_void, ptr};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident($raw:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name(pub(super) $raw);

        impl Argument for $name {
            type Raw = $raw;
            fn raw(self) -> $raw {
                self.0
            }
        }
        impl Argument for Option<$name> {
            type Raw = $raw;
            fn raw(self) -> $raw {
                self.map_or(ptr::null_mut(), $name::raw)
            }
        }
        impl Returned for $name {
            type Raw = $raw;
            unsafe fn own(raw: $raw) -> Self {
                assert!(!raw.is_null(), concat!("LLVM has no such ", stringify!($name)));
                Self(raw)
            }
        }
        impl Returned for Option<$name> {
            type Raw = $raw;
            unsafe fn own(raw: $raw) -> Self {
                (!raw.is_null()).then_some($name(raw))
            }
        }
    )*};
}

handles! {
    /// Any LLVM value.
    Value(LLVMValueRef);
    /// A type. Equal types are the same handle.
    Type(LLVMTypeRef);
    /// A basic block.
    Block(LLVMBasicBlockRef);
    /// A source location.
    Location(LLVMMetadataRef);
    /// A metadata node. Equal nodes are the same handle.
    Metadata(LLVMMetadataRef);
    /// A natural loop.
    Loop(*mut c_void);
    /// A symbolic integer or address. Equal expressions are the same handle.
    Scev(*mut c_void);
    /// Something about a loop, such as "this counter does not wrap", that can be tested before it starts.
    Predicate(*mut c_void);
    /// A CPU other than the function's own, with its costs.
    Subtarget(*mut c_void);
}

/// One function and LLVM's analyses of it, for the length of one step. The analyses are computed on first use.
pub struct Unit {
    pub(super) raw: *mut c_void,
    pub(super) pending: RefCell<Pending>,
    /// Whether the function may get code for other CPUs than its own.
    pub may_dispatch: bool,
    /// Whether LLVM's own loop vectorizer is on.
    pub vectorizes: bool,
}

impl Argument for &Unit {
    type Raw = *mut c_void;
    fn raw(self) -> *mut c_void {
        self.raw
    }
}

/// The edits that free something, and so wait for the end of the step.
#[derive(Default)]
pub(super) struct Pending {
    pub has_changed: bool,
    pub erased: Vec<Value>,
    pub unused: Vec<Value>,
    pub slots: Vec<Value>,
    pub promotes_all: bool,
    pub simplified: Vec<Block>,
    pub regions: Vec<Vec<Block>>,
    pub outlined: Vec<Outlined>,
}

/// Blocks that nothing leads into and that end in `ret`s.
pub(super) struct Outlined {
    /// The blocks, from the entry.
    pub blocks: Vec<Block>,
    /// What stands for their result, where they are to run.
    pub result: Value,
    pub vector_bits: u32,
    pub stays_apart: bool,
    pub variant: Option<Variant>,
}

/// How a part of a function is compiled for another CPU.
pub struct Variant {
    /// What its name ends in.
    pub name: &'static str,
    /// The string attributes that it has in place of the function's.
    pub attributes: Vec<(&'static str, String)>,
}
