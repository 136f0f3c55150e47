//! The `argvec` command.

use anyhow::{Context as _, Result, anyhow};
use clap::Parser;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target};
use inkwell::{OptimizationLevel, context::Context, memory_buffer::MemoryBuffer};
use std::path::PathBuf;

#[derive(Parser)]
enum Command {
    /// Rewrites a module.
    Rewrite {
        input: PathBuf,
        #[arg(short)]
        output: PathBuf,
        #[arg(short = 'S')]
        text: bool,
    },
}

fn main() -> Result<()> {
    let Command::Rewrite { input, output, text } = Command::parse();
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_file(&input).map_err(|error| anyhow!("{error}"))?;
    let module = context.create_module_from_ir(buffer).map_err(|error| anyhow!("{error}"))?;
    Target::initialize_x86(&InitializationConfig::default());
    Target::initialize_aarch64(&InitializationConfig::default());
    let triple = module.get_triple();
    let machine = Target::from_triple(&triple).ok().and_then(|target| {
        target.create_target_machine(&triple, "", "", OptimizationLevel::Default, RelocMode::PIC, CodeModel::Default)
    });
    argvec::llvm::run_pipeline(&module, machine.as_ref(), "argvec").map_err(|error| anyhow!(error))?;
    if text {
        module.print_to_file(&output).map_err(|error| anyhow!("{error}"))
    } else {
        module.write_bitcode_to_path(&output).then_some(()).context("cannot write the output")
    }
}
