//! `argvec plugin-path`. The binary carries the plugin (see `build.rs`), and unpacks it where it is missing or stale.

use super::output;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, fs, process::ExitCode, slice};

const PLUGIN: &str = "libargvec.so";

unsafe extern "C" {
    static ARGVEC_PLUGIN: [u8; 0];
    static ARGVEC_PLUGIN_SIZE: usize;
}

/// Prints where the plugin is; the CMake package lies beside it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opt -load-pass-plugin=\"$(argvec plugin-path)\" -passes=argvec in.bc -o out.bc
  cmake -B build -Dargvec_DIR=\"$(dirname \"$(argvec plugin-path)\")\"")]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    output::print(&[unpack()?.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    Ok(ExitCode::SUCCESS)
}

/// The path of a plugin that matches this binary.
pub fn unpack() -> Result<PathBuf> {
    let binary = env::current_exe().context("cannot find the argvec binary")?;
    let bin = binary.parent().unwrap_or(&binary);
    let is_build_folder = bin.join(PLUGIN).exists();
    let own = if is_build_folder { bin.to_owned() } else { bin.with_file_name("lib").join("argvec") };
    unpack_into(&own).or_else(|error| match env::home_dir() {
        // Another user installed the binary.
        Some(home) => unpack_into(&home.join(".local/lib/argvec")),
        None => Err(error),
    })
}

fn unpack_into(folder: &Path) -> Result<PathBuf> {
    // SAFETY: `build.rs` defines the two as that many constant bytes.
    let plugin = unsafe { slice::from_raw_parts((&raw const ARGVEC_PLUGIN).cast::<u8>(), ARGVEC_PLUGIN_SIZE) };
    let fill = |text: &str| text.replace("@LLVM@", env!("ARGVEC_LLVM")).replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    let config = fill(include_str!("../../../packaging/argvecConfig.cmake.in"));
    let version = fill(include_str!("../../../packaging/argvecConfigVersion.cmake.in"));
    let files = [
        (PLUGIN, plugin),
        ("argvecConfig.cmake", config.as_bytes()),
        ("argvecConfigVersion.cmake", version.as_bytes()),
    ];

    fs::create_dir_all(folder).with_context(|| format!("{}: cannot create", folder.display()))?;
    for (name, bytes) in files {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|present| present == bytes) {
            output::write(&path, bytes)?;
        }
    }
    Ok(folder.join(PLUGIN))
}
