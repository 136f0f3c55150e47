//! The contenders: each compiler's build of one source, the libraries and the limit.

use crate::kernels::{Function, LIMIT};
use crate::tools::{AVX2, Compiler, Tools, fetched, output};
use anyhow::{Context, Result, ensure};
use argminmax::ArgMinMax;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, c_char};
use std::{mem::ManuallyDrop, path::Path, process::Command, rc::Rc, slice};

/// The compilers that argvec is measured against.
pub const COMPILERS: [&str; 3] = [Compiler::Stock.name(), Compiler::Clang23.name(), Compiler::Gcc16.name()];

/// The libraries that argvec is measured against.
pub const LIBRARIES: [&str; 3] = ["argminmax", "NumPy", "OpenBLAS"];

/// The name of the min with no index.
pub const THE_LIMIT: &str = "limit";

/// One source of kernels.
#[derive(Clone)]
pub struct Contender {
    /// Its name in a table.
    pub name: &'static str,
    /// Its version, if it is a library.
    pub version: String,
    /// Its code, which is never unloaded. The argminmax crate is linked in instead.
    library: Option<Rc<ManuallyDrop<Library>>>,
}

unsafe extern "C" fn crate_argmin<T: Copy>(a: *const u8, _: *const u8, length: i64, out: *mut u64) -> i64
where
    for<'a> &'a [T]: ArgMinMax,
{
    // SAFETY: a kernel is given `length` elements of its type, and eight bytes at `out`.
    unsafe {
        let keys = slice::from_raw_parts(a.cast::<T>(), length as usize);
        let at = keys.argmin();
        out.cast::<T>().write(keys[at]);
        at as i64
    }
}

impl Contender {
    fn load(name: &'static str, file: &Path, scope: i32) -> Result<Self> {
        // SAFETY: the file was just built from this repository's kernels.
        let library = unsafe { Library::open(Some(file), RTLD_NOW | scope) }?;
        Ok(Self { name, version: String::new(), library: Some(Rc::new(ManuallyDrop::new(library))) })
    }

    /// One compiler's build of `source` for `target`.
    pub fn compiled(tools: &Tools, compiler: Compiler, source: &str, target: &str) -> Result<Self> {
        Self::load(compiler.name(), &tools.compile(compiler, source, target, &["-shared"])?, RTLD_LOCAL)
    }

    /// The min with no index.
    pub fn limit(tools: &Tools, target: &str) -> Result<Self> {
        Ok(Self::compiled(tools, Compiler::Stock, LIMIT, target)?.named(THE_LIMIT))
    }

    /// The same under another name.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// A fetched library, behind the adapter in `source`.
    fn adapted(tools: &Tools, name: &'static str, source: &str, flags: &[&str]) -> Result<Self> {
        ensure!(fetched("libraries/complete").exists(), "not fetched");
        let folder = fetched("libraries/lib").display().to_string();
        let flags = [&["-shared", "-L", &folder, "-Xlinker", "-rpath", "-Xlinker", &folder], flags].concat();
        // Python's extension modules expect to find the interpreter among the global symbols.
        let loaded = Self::load(name, &tools.compile(Compiler::Stock, source, AVX2, &flags)?, RTLD_GLOBAL)?;
        let library = loaded.library.as_ref().context("not loaded")?;
        // SAFETY: every adapter defines `start` so, and it returns null or a string.
        let version = unsafe {
            let version = library.get::<unsafe extern "C" fn() -> *const c_char>(b"start")?();
            ensure!(!version.is_null(), "it does not start");
            CStr::from_ptr(version).to_string_lossy().trim_start_matches(name).trim().to_owned()
        };
        Ok(Self { version, ..loaded })
    }

    fn numpy(tools: &Tools) -> Result<Self> {
        let ask = |tool: &str, flag| output(Command::new(fetched("libraries/bin").join(tool)).arg(flag));
        let flags = [ask("python3-config", "--includes")?, ask("numpy-config", "--cflags")?].join(" ");
        let prefix = format!("-DPREFIX={:?}", fetched("libraries"));
        let flags: Vec<&str> = flags.split_whitespace().chain([&prefix, "-lpython3.14"]).collect();
        Self::adapted(tools, "NumPy", "bench/peers/kernels/numpy.c", &flags)
    }

    /// Each of [`LIBRARIES`], or why it is missing. Python starts only once, so call this only once.
    pub fn libraries(tools: &Tools) -> [Result<Self>; 3] {
        [
            Ok(Self { name: "argminmax", version: "0.7.1".into(), library: None }),
            Self::numpy(tools),
            Self::adapted(tools, "OpenBLAS", "bench/peers/kernels/openblas.c", &["-l:libopenblas.so.0"]),
        ]
    }

    /// Its kernel of this name, if it offers one.
    pub fn function(&self, name: &str) -> Option<Function> {
        macro_rules! by_type {
            ($($key:ty)*) => { [$((concat!("argmin_", stringify!($key)), crate_argmin::<$key> as Function)),*] };
        }
        let linked = by_type!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
        match &self.library {
            // SAFETY: all kernels share one signature.
            Some(library) => unsafe { library.get(name.as_bytes()) }.ok().map(|symbol| *symbol),
            None => linked.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1),
        }
    }
}
