//! Turns what a user names on the command line into a verified module and its target, or into a one-line error.

mod ir;
mod isolate;
mod source;
mod target;

pub use source::Language;
pub use target::{architecture, host_triple, machine};

use encoding_rs_io::DecodeReaderBytesBuilder;
use inkwell::{context::Context, module::Module, passes::PassBuilderOptions, targets::TargetMachine};
use std::io::{self, Read};
use std::{ffi::OsString, fmt, fs::File, path::PathBuf};

/// The largest input, in bytes.
pub const SIZE_LIMIT: u64 = 1 << 30;

/// An input and the options that go with it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// LLVM text or bitcode, `-` for either on standard input, or a source file.
    pub path: PathBuf,
    /// A triple that replaces the module's.
    pub target: Option<String>,
    /// A CPU that replaces that of every function, or `native`.
    pub cpu: Option<String>,
    /// Flags for the compiler of a source file.
    pub flags: Vec<OsString>,
}

impl Request {
    /// The file at `path`, with no options.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// What to call the input in messages.
    pub fn name(&self) -> String {
        if self.is_stdin() { "<stdin>".into() } else { self.path.display().to_string() }
    }

    fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }
}

/// A verified module that has a triple and a data layout.
pub struct Input<'ctx> {
    /// What to call it in messages.
    pub name: String,
    /// The module.
    pub module: Module<'ctx>,
    /// The machine for its triple. A function's attributes take precedence over the machine's CPU.
    pub machine: TargetMachine,
    /// The optimization level that a source file was compiled at; 2 for IR.
    pub level: u8,
    /// Whether it was compiled from a source file.
    pub is_source: bool,
}

/// Why an input cannot be used. It prints as one line.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    name: String,
    fault: Fault,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault.position {
            Some((line, column)) => write!(out, "{}:{line}:{column}: {}", self.name, self.fault.cause),
            None => write!(out, "{}: {}", self.name, self.fault.cause),
        }
    }
}

/// An [`Error`] without the input's name.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
struct Fault {
    position: Option<(u32, u32)>,
    cause: String,
}

impl<Cause: fmt::Display> From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { position: None, cause: cause.to_string() }
    }
}

/// Loads an input, ready for the pass: a source file is simplified, but neither vectorized nor unrolled.
pub fn load<'ctx>(context: &'ctx Context, request: &Request) -> Result<Input<'ctx>, Error> {
    let input = load_unoptimized(context, request)?;
    if input.is_source {
        let simplify = format!("thinlto-pre-link<O{}>", input.level);
        let outcome = input.module.run_passes(&simplify, &input.machine, PassBuilderOptions::create());
        outcome.map_err(|cause| Error { name: request.name(), fault: cause.to_string().into() })?;
    }
    Ok(input)
}

/// Loads an input, and leaves a source file as its front end hands it to LLVM.
pub fn load_unoptimized<'ctx>(context: &'ctx Context, request: &Request) -> Result<Input<'ctx>, Error> {
    crate::llvm::initialize();
    let load = || -> Result<Input<'ctx>, Fault> {
        let choice = target::Choice::new(request)?;
        let mut bytes = read(request)?;
        let language = Language::of(&request.path);
        let mut level = 2;
        match language {
            Some(language) => (bytes, level) = language.compile(request, &choice, &bytes)?,
            None if request.flags.is_empty() => {}
            None => return Err("flags after `--` are for source files, and this is not one".into()),
        }
        let module = ir::parse(context, &bytes, &request.name())?;
        // A compiler has applied the options already, and its flags may have refined them.
        let machine = if language.is_some() { target::Choice::default() } else { choice }.apply(&module)?;
        Ok(Input { name: request.name(), module, machine, level, is_source: language.is_some() })
    };
    load().map_err(|fault| Error { name: request.name(), fault })
}

/// The input's bytes, with text that has a byte-order mark turned into plain UTF-8.
fn read(request: &Request) -> Result<Vec<u8>, Fault> {
    let too_large = || format!("larger than the limit of {} GiB", SIZE_LIMIT >> 30).into();
    let stream: Box<dyn Read> = if request.is_stdin() {
        Box::new(io::stdin())
    } else {
        let file = File::open(&request.path)?;
        if file.metadata()?.len() > SIZE_LIMIT {
            return Err(too_large());
        }
        Box::new(file)
    };
    let mut bytes = Vec::new();
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
    if decoded.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(too_large());
    }
    Ok(bytes)
}
