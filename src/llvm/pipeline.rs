//! How LLVM reaches a pass: from a plugin's entry point, and in pipelines that the binary runs.

use super::ffi::{Argument, Slice};
use super::function::Function;
use super::outline::OUTLINED;
use inkwell::llvm_sys::{error::*, prelude::*, target_machine::LLVMTargetMachineRef};
use inkwell::{module::Module, targets::TargetMachine};
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

/// What has run before the pass, and what will.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub enum Stage {
    /// Anything may, as when it is named in `-passes=argvec`.
    Named,
    /// LLVM's vectorizers are still to come.
    BeforeVectorizers,
    /// They have run, and no pass cleans up after this one.
    AfterVectorizers,
}

/// One run of the pass in a pipeline. `ArgvecOptions`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Options {
    /// Where it runs.
    pub stage: Stage,
    /// Whether loops may be rewritten.
    pub loops: bool,
    /// Whether chains may be rewritten.
    pub chains: bool,
    /// Whether code may be added for wider CPUs, and chosen at run time.
    pub dispatches: bool,
    /// Whether LLVM's own loop vectorizer is on. A default pipeline says so itself.
    pub vectorizes: bool,
}

/// Where a default pipeline takes more passes. `ArgvecPlace`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub enum Place {
    /// In front of the vectorizers.
    VectorizerStart,
    /// At the end.
    Last,
    /// At the end of a compilation whose output goes to a full LTO link.
    LastBeforeFullLink,
    /// At the end of that link.
    LastOfFullLink,
}

/// A function pass.
pub trait Pass {
    /// What a name in a pipeline stands for.
    fn named(name: &str) -> Option<Options>;
    /// What to run at `place` of a pipeline that optimizes. `memory` lasts from one place to the next.
    fn placed(place: Place, memory: &mut bool) -> Option<Options>;
    /// Runs on one function. It must not panic.
    fn run(&mut self, function: &mut Function, options: Options);
}

/// `ArgvecCallbacks`.
#[repr(C)]
struct Callbacks {
    pass: *mut c_void,
    named: extern "C" fn(Slice<u8>, &mut Options) -> bool,
    placed: extern "C" fn(Place, &mut bool, &mut Options) -> bool,
    run: extern "C" fn(*mut c_void, *mut c_void, Options) -> bool,
    /// Equal functions with this attribute are merged at the end of a pipeline.
    mergeable: Slice<u8>,
}

impl Callbacks {
    /// Without a `pass`, each function gets a new one.
    fn of<P: Pass + Default>(pass: *mut P) -> Self {
        extern "C" fn named<P: Pass>(name: Slice<u8>, out: &mut Options) -> bool {
            // SAFETY: the name lasts for this call.
            P::named(&String::from_utf8_lossy(unsafe { name.get() })).map(|options| *out = options).is_some()
        }
        extern "C" fn placed<P: Pass>(place: Place, memory: &mut bool, out: &mut Options) -> bool {
            P::placed(place, memory).map(|options| *out = options).is_some()
        }
        extern "C" fn run<P: Pass + Default>(pass: *mut c_void, unit: *mut c_void, options: Options) -> bool {
            let mut function = Function::new(unit);
            // SAFETY: this is null or the pass of `run_pipeline`, which lends it to one pipeline on one thread.
            unsafe { pass.cast::<P>().as_mut() }.unwrap_or(&mut P::default()).run(&mut function, options);
            function.has_changed()
        }
        Self { pass: pass.cast(), named: named::<P>, placed: placed::<P>, run: run::<P>, mergeable: OUTLINED.raw() }
    }
}

unsafe extern "C" {
    fn ArgvecRegister(builder: *mut c_void, callbacks: Callbacks);
    fn ArgvecRunPipeline(
        module: LLVMModuleRef,
        machine: LLVMTargetMachineRef,
        text: Slice<u8>,
        callbacks: Callbacks,
    ) -> LLVMErrorRef;
}

/// Runs a pipeline in `opt`'s syntax as `opt` would with `pass` loaded.
pub fn run_pipeline<P: Pass + Default>(
    pass: &mut P,
    module: &Module,
    machine: Option<&TargetMachine>,
    text: &str,
) -> Result<(), String> {
    let machine = machine.map_or(ptr::null_mut(), TargetMachine::as_mut_ptr);
    // SAFETY: all arguments outlive the call, and an error is new.
    unsafe { succeeded(ArgvecRunPipeline(module.as_mut_ptr(), machine, text.raw(), Callbacks::of(pass))) }
}

/// # Safety
/// `error` must be null or not yet consumed.
pub(super) unsafe fn succeeded(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is consumed once, and its message is copied before it is freed.
    unsafe {
        let raw = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(raw);
        Err(message)
    }
}

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

impl PluginInfo {
    /// That of a plugin with the pass `P`.
    pub fn of<P: Pass + Default>(name: &'static CStr) -> Self {
        unsafe extern "C" fn register<P: Pass + Default>(builder: *mut c_void) {
            // SAFETY: LLVM passes a live `PassBuilder`.
            unsafe { ArgvecRegister(builder, Callbacks::of::<P>(ptr::null_mut())) }
        }
        Self {
            api_version: if cfg!(feature = "llvm22") { 2 } else { 1 },
            name: name.as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register: register::<P>,
            #[cfg(feature = "llvm22")]
            before_code_generation: ptr::null(),
        }
    }
}
