//! How strings and lists cross the bridge. Each module declares the bridge functions that it wraps.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{borrow::Cow, ffi::c_void, marker::PhantomData, slice};

/// `ArgvecText`: a borrowed string.
#[repr(C)]
pub struct Text<'a> {
    data: *const u8,
    size: usize,
    owner: PhantomData<&'a str>,
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { data: text.as_ptr(), size: text.len(), owner: PhantomData }
    }
}

impl<'a> Text<'a> {
    pub fn to_str(&self) -> Cow<'a, str> {
        unsafe { text(self.data.cast(), self.size) }
    }
}

/// Borrows a string that LLVM owns.
pub unsafe fn text<'a>(data: *const std::ffi::c_char, size: usize) -> Cow<'a, str> {
    if size == 0 {
        Cow::Borrowed("")
    } else {
        String::from_utf8_lossy(unsafe { slice::from_raw_parts(data.cast(), size) })
    }
}

/// `ArgvecList`: where the bridge appends pointers.
#[repr(C)]
pub struct List {
    vec: *mut c_void,
    push: unsafe extern "C" fn(*mut c_void, *mut c_void),
}

/// Runs `fill` and wraps each pointer that it appended.
pub fn collect<Raw, Handle>(wrap: fn(*mut Raw) -> Handle, fill: impl FnOnce(List)) -> Vec<Handle> {
    unsafe extern "C" fn push(vec: *mut c_void, item: *mut c_void) {
        unsafe { (*vec.cast::<Vec<*mut c_void>>()).push(item) }
    }
    let mut items: Vec<*mut c_void> = Vec::new();
    fill(List { vec: (&raw mut items).cast(), push });
    items.into_iter().map(|item| wrap(item.cast())).collect()
}

/// Wraps a pointer that may be null.
pub fn optional<Raw, Handle>(wrap: fn(*mut Raw) -> Handle, raw: *mut Raw) -> Option<Handle> {
    (!raw.is_null()).then(|| wrap(raw))
}

/// `ArgvecClosure`: what the bridge calls back.
#[repr(C)]
pub struct Callback {
    closure: *mut c_void,
    call: unsafe extern "C" fn(*mut c_void, *mut c_void),
}

/// Runs `bridge`, which calls `body` once. A panic in `body` goes on only when the bridge has cleaned up and returned.
pub fn call_back<T>(bridge: impl FnOnce(Callback), body: impl FnOnce(*mut c_void) -> T) -> T {
    unsafe extern "C" fn call(closure: *mut c_void, argument: *mut c_void) {
        unsafe { (*closure.cast::<&mut dyn FnMut(*mut c_void)>())(argument) }
    }
    let (mut body, mut result) = (Some(body), None);
    let mut closure: &mut dyn FnMut(*mut c_void) =
        &mut |argument| result = body.take().map(|body| catch_unwind(AssertUnwindSafe(|| body(argument))));
    bridge(Callback { closure: (&raw mut closure).cast(), call });
    result.expect("the bridge calls back").unwrap_or_else(|fault| resume_unwind(fault))
}
