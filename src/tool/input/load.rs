//! Reads, compiles, parses and retargets an input.

use super::error::{Error, Fault};
use super::{build_flags, ir, request::Request, source::Language, target};
use crate::llvm;
use encoding_rs_io::DecodeReaderBytesBuilder;
use inkwell::{context::Context, module::Module, passes::PassBuilderOptions, targets::TargetMachine};
use std::fs::File;
use std::io::{self, Read};

/// The largest input, in bytes.
pub const SIZE_LIMIT: u64 = 1 << 30;

/// A verified module that has a triple and a data layout.
pub struct Input<'ctx> {
    /// What to call it in messages.
    pub name: String,
    /// The module.
    pub module: Module<'ctx>,
    /// A source file as its front end left it, if `module` has been simplified since.
    pub unoptimized: Option<Module<'ctx>>,
    /// The machine for its triple. A function's attributes take precedence over the machine's CPU.
    pub machine: TargetMachine,
    /// The optimization level that a source file was compiled at; 2 for IR.
    pub level: u8,
    /// Whether it was compiled from a source file.
    pub is_source: bool,
}

/// Loads an input, ready for the pass: a source file is simplified, but neither vectorized nor unrolled.
pub fn load<'ctx>(context: &'ctx Context, request: &Request) -> Result<Input<'ctx>, Error> {
    let mut input = load_unoptimized(context, request)?;
    if input.is_source {
        input.unoptimized = Some(input.module.clone());
        let simplify = format!("thinlto-pre-link<O{}>", input.level);
        let outcome = input.module.run_passes(&simplify, &input.machine, PassBuilderOptions::create());
        outcome.map_err(|cause| Error { name: request.name(), fault: cause.to_string().into() })?;
    }
    Ok(input)
}

/// Loads an input, and leaves a source file as its front end hands it to LLVM.
pub fn load_unoptimized<'ctx>(context: &'ctx Context, request: &Request) -> Result<Input<'ctx>, Error> {
    llvm::initialize();
    let load = || -> Result<Input<'ctx>, Fault> {
        let language = Language::of(&request.path);
        let request = &match (&request.compilation, language) {
            (Some(compilation), Some(language)) => build_flags::apply(request, compilation, language)?,
            _ => request.clone(),
        };
        let choice = target::Choice::new(request)?;
        let mut bytes = read(request)?;
        let mut level = 2;
        match language {
            Some(language) => (bytes, level) = language.compile(request, &choice, &bytes)?,
            None if request.flags.is_empty() => {}
            None => return Err("flags after `--` are for source files, and this is not one".into()),
        }
        let module = ir::parse(context, &bytes, &request.name())?;
        // A compiler has applied the options already, and its flags may have refined them.
        let machine = if language.is_some() { target::Choice::default() } else { choice }.apply(&module)?;
        llvm::harness::configure_back_end(
            &machine,
            level,
            language.is_some_and(|language| language.fuses(&request.flags)),
        );
        Ok(Input { name: request.name(), module, unoptimized: None, machine, level, is_source: language.is_some() })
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
