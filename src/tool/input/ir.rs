//! Parses and verifies LLVM text and bitcode.

use super::{error::Fault, isolate};
use inkwell::{context::Context, memory_buffer::MemoryBuffer, module::Module};

/// Parses a module. LLVM's readers trust their input, so a child process tries it first.
pub fn parse<'ctx>(context: &'ctx Context, bytes: &[u8], name: &str) -> Result<Module<'ctx>, Fault> {
    let is_bitcode = match bytes {
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => true,
        [0x7F, b'E', b'L', b'F', ..] => return Err("an object file, not LLVM IR; compile with -emit-llvm".into()),
        _ if bytes.contains(&0) => return Err("binary data, neither LLVM text nor bitcode".into()),
        _ => false,
    };
    let read = || {
        let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, name);
        context.create_module_from_ir(buffer).map_err(|report| parse_fault(&report.to_string_lossy(), name, is_bitcode))
    };
    let trial = isolate::run(bytes.len() as u64, || {
        let module = read()?;
        verify(&module)?;
        if is_bitcode {
            // Some damage gets past the verifier and only brings down the writers.
            drop((module.write_bitcode_to_memory(), module.print_to_string()));
        }
        Ok(())
    })?;
    match trial {
        Some(verdict) => verdict.and_then(|()| read()),
        None if is_bitcode => Err("corrupt bitcode: LLVM's reader gave up on it".into()),
        None => Err("LLVM's parser gave up on this text; is it nested very deeply?".into()),
    }
}

/// Takes apart LLVM's `name:line:column: error: cause`, which goes on to quote the line.
fn parse_fault(report: &str, name: &str, is_bitcode: bool) -> Fault {
    let report = report.strip_prefix(name).unwrap_or(report);
    let (place, cause) = report.split_once("error: ").unwrap_or(("", report));
    let cause = cause.lines().next().unwrap_or_default();
    if is_bitcode {
        return format!("bitcode that is truncated, corrupt or from a newer LLVM: {cause}").into();
    }
    let mut numbers = place.split(':').filter_map(|number| number.parse().ok());
    Fault { position: numbers.next().zip(numbers.next()), cause: cause.into() }
}

fn verify(module: &Module) -> Result<(), Fault> {
    let Err(report) = module.verify() else { return Ok(()) };
    // The rule that was broken, and the first thing that breaks it.
    let report = report.to_string_lossy();
    let cause = report.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ");
    let culprit = module.get_functions().find(|function| function.count_basic_blocks() > 0 && !function.verify(false));
    let place = culprit.map(|function| format!(" in function {}", function.get_name().to_string_lossy()));
    Err(format!("invalid IR{}: {cause:.300}", place.unwrap_or_default()).into())
}
