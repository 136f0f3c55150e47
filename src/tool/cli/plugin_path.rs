//! `argvec plugin-path`.

use super::{output, package};
use anyhow::Result;
use std::process::ExitCode;

/// Prints where the plugin is; the CMake and pkg-config files lie beside it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opt -load-pass-plugin=\"$(argvec plugin-path)\" -passes=argvec in.bc -o out.bc
  cmake -B build -Dargvec_DIR=\"$(dirname \"$(argvec plugin-path)\")\"")]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    output::print(&[package::unpack()?.plugin.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    Ok(ExitCode::SUCCESS)
}
