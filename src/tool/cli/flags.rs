//! `argvec flags`.

use super::{output, package};
use anyhow::Result;
use std::process::ExitCode;

/// Prints the flags that load the plugin into a compiler or a linker
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  clang -O2 $(argvec flags clang) -c kernel.c
  clang -O2 -flto=thin $(argvec flags lld) main.o kernel.o
  RUSTFLAGS=\"$(argvec flags rustc)\" cargo build --release")]
pub struct Args {
    host: Host,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Host {
    /// For compiling with clang or clang++
    Clang,
    /// For compiling with flang
    Flang,
    /// For linking with LTO through clang or flang
    Lld,
    /// For stable Rust, where the plugin runs in the linker
    Rustc,
    /// For nightly Rust, where the plugin runs in the compiler
    RustcNightly,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let package = package::unpack()?;
    let (plugin, stamp) = (package.hashed_plugin.display(), package.stamp.display());
    // The key of lld's ThinLTO cache has the `-mllvm` options, but not even the plugin's name.
    let lld = ["-fuse-ld=lld".into(), format!("-Wl,--load-pass-plugin={plugin},@{stamp}")];
    let flags = match args.host {
        Host::Clang | Host::Flang => format!("-fpass-plugin={plugin}"),
        Host::Lld => lld.join(" "),
        Host::Rustc => {
            let link = lld.map(|flag| format!("-Clink-arg={flag}")).join(" ");
            format!("-Clinker-plugin-lto -Clinker=clang-{} {link}", env!("ARGVEC_LLVM"))
        }
        Host::RustcNightly => format!("-Zllvm-plugins={plugin}"),
    };
    output::print((flags + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
