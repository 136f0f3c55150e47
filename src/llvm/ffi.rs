//! How values cross the bridge, and the one place where the pass calls across it.

use inkwell::llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, LLVMTypeKind};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{borrow::Cow, ffi::c_void, slice};

/// Declares functions of the bridge or the C API as safe ones: `fn name(parameters) -> Result = Symbol if kind;`.
/// The `if` states what kind of value the callee casts to. A C string in brackets is passed as the last argument.
macro_rules! bridge {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)?
        = $symbol:ident $([$label:expr])? $(if $kind:expr)?;)*) => {$(
        $(#[$doc])*
        $visibility fn $name($($parameter: $ty),*) $(-> $result)? {
            use $crate::llvm::ffi::*;
            #[allow(clashing_extern_declarations, reason = "handles of several kinds are the same pointer")]
            unsafe extern "C" {
                fn $symbol($(_: <$ty as Argument>::Raw,)* $(_: bridge!(@text $label))?) -> <bridge!(@result $($result)?) as Returned>::Raw;
            }
            #[cfg(test)]
            faults::inject();
            $(assert!($kind, concat!(stringify!($name), " needs ", stringify!($kind)));)?
            // SAFETY: handles are live, their kinds were just checked, and what is borrowed outlives the call.
            unsafe { Returned::own($symbol($($parameter.raw(),)* $($label.as_ptr())?)) }
        }
    )*};
    (@result) => { () };
    (@result $result:ty) => { $result };
    (@text $label:expr) => { *const std::ffi::c_char };
}
pub(super) use bridge;

/// What can be passed.
pub trait Argument {
    type Raw;
    fn raw(self) -> Self::Raw;
}

/// What can be returned.
pub trait Returned {
    type Raw;
    /// # Safety
    /// `raw` must be what the bridge has just returned.
    unsafe fn own(raw: Self::Raw) -> Self;
}

/// Lets types cross as they are.
macro_rules! plain {
    ($($ty:ty),*) => {$(
        impl $crate::llvm::ffi::Argument for $ty {
            type Raw = Self;
            fn raw(self) -> Self {
                self
            }
        }
        impl $crate::llvm::ffi::Returned for $ty {
            type Raw = Self;
            unsafe fn own(raw: Self) -> Self {
                raw
            }
        }
    )*};
}
pub(super) use plain;
plain!((), bool, i32, u32, i64, u64, usize, LLVMOpcode, LLVMTypeKind, LLVMIntPredicate, LLVMRealPredicate, Callback);

/// `ArrayRef`, `ArgvecText` and `ArgvecList`.
#[repr(C)]
pub struct Slice<T>(*const T, usize);

impl<T> Slice<T> {
    /// # Safety
    /// The elements must stay as they are for `'a`.
    pub unsafe fn get<'a>(&self) -> &'a [T] {
        // SAFETY: the caller vouches for the elements. Without any, the pointer may be null.
        if self.1 == 0 { &[] } else { unsafe { slice::from_raw_parts(self.0, self.1) } }
    }
}

impl<T> Argument for &[T] {
    type Raw = Slice<T>;
    fn raw(self) -> Slice<T> {
        Slice(self.as_ptr(), self.len())
    }
}

impl Argument for &str {
    type Raw = Slice<u8>;
    fn raw(self) -> Slice<u8> {
        self.as_bytes().raw()
    }
}

impl<T> Argument for &mut T {
    type Raw = *mut T;
    fn raw(self) -> *mut T {
        self
    }
}

/// Only for text that is never freed.
impl Returned for Cow<'static, str> {
    type Raw = Slice<u8>;
    unsafe fn own(raw: Slice<u8>) -> Self {
        // SAFETY: such text is a constant of LLVM.
        String::from_utf8_lossy(unsafe { raw.get() })
    }
}

impl Returned for String {
    type Raw = Slice<u8>;
    unsafe fn own(raw: Slice<u8>) -> Self {
        // SAFETY: the text is copied at once.
        String::from_utf8_lossy(unsafe { raw.get() }).into_owned()
    }
}

impl<T: Returned<Raw: Copy>> Returned for Vec<T> {
    type Raw = Slice<T::Raw>;
    unsafe fn own(raw: Self::Raw) -> Self {
        // SAFETY: the bridge has filled the list with what it would return, in memory from `malloc` that is now ours.
        unsafe {
            let items = raw.get().iter().map(|&item| T::own(item)).collect();
            libc::free(raw.0.cast_mut().cast());
            items
        }
    }
}

/// `ArgvecClosure`: what the bridge calls back.
#[repr(C)]
pub struct Callback {
    closure: *mut c_void,
    call: extern "C" fn(*mut c_void, *mut c_void),
}

/// Runs `bridge`, which calls `body` once. A panic in `body` goes on only when the bridge has cleaned up and returned.
pub fn call_back<T>(bridge: impl FnOnce(Callback), body: impl FnOnce(*mut c_void) -> T) -> T {
    extern "C" fn call(closure: *mut c_void, argument: *mut c_void) {
        // SAFETY: this is the closure below, which lives until `bridge` returns.
        unsafe { (*closure.cast::<&mut dyn FnMut(*mut c_void)>())(argument) }
    }
    let (mut body, mut result) = (Some(body), None);
    let mut closure: &mut dyn FnMut(*mut c_void) =
        &mut |argument| result = body.take().map(|body| catch_unwind(AssertUnwindSafe(|| body(argument))));
    bridge(Callback { closure: (&raw mut closure).cast(), call });
    result.expect("the bridge calls back").unwrap_or_else(|fault| resume_unwind(fault))
}

/// Panics on demand, at any call across the bridge.
#[cfg(test)]
pub mod faults {
    thread_local! {
        /// Counts the calls down. The one that reaches zero panics.
        pub static COUNTDOWN: std::cell::Cell<i64> = const { std::cell::Cell::new(0) };
    }

    pub(in crate::llvm) fn inject() {
        if COUNTDOWN.replace(COUNTDOWN.get() - 1) == 1 {
            std::panic::resume_unwind(Box::new("an injected fault"));
        }
    }
}
