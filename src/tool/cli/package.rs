//! The plugin and the files that describe it to builds. The binary carries them (see `build.rs`), and unpacks them
//! where they are missing or stale.

use super::output;
use anyhow::{Context, Result};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io, os::unix::fs::symlink, slice};

const PLUGIN: &str = "libargvec.so";
const STAMP: &str = "argvec.stamp";

unsafe extern "C" {
    static ARGVEC_PLUGIN: [u8; 0];
    static ARGVEC_PLUGIN_SIZE: usize;
}

/// The unpacked files. Compiler caches hash flags but not plugins, so two of them put the plugin's hash into flags.
pub struct Package {
    /// The plugin, under a name that never changes.
    pub plugin: PathBuf,
    /// A link to it, with its hash in the name.
    pub hashed_plugin: PathBuf,
    /// A response file with the hash in an option that changes no code. It also serves builds that recorded their
    /// flags before an upgrade.
    pub stamp: PathBuf,
}

/// The package that matches this binary.
pub fn unpack() -> Result<Package> {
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

fn unpack_into(folder: &Path) -> Result<Package> {
    // SAFETY: `build.rs` defines the two as that many constant bytes.
    let plugin = unsafe { slice::from_raw_parts((&raw const ARGVEC_PLUGIN).cast::<u8>(), ARGVEC_PLUGIN_SIZE) };
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(plugin);
    let hashed_name = format!("libargvec-{hash:016x}.so");
    let fill = |template: &str| {
        let text = template.replace("@LLVM@", env!("ARGVEC_LLVM")).replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        text.replace("@HASHED_PLUGIN@", &hashed_name).replace("@STAMP@", STAMP).into_bytes()
    };
    let files = [
        (PLUGIN, plugin.to_vec()),
        (STAMP, format!("-mllvm -rng-seed={hash}\n").into_bytes()),
        ("argvecConfig.cmake", fill(include_str!("../../../packaging/argvecConfig.cmake.in"))),
        ("argvecConfigVersion.cmake", fill(include_str!("../../../packaging/argvecConfigVersion.cmake.in"))),
        ("argvec.pc", fill(include_str!("../../../packaging/argvec.pc.in"))),
    ];

    fs::create_dir_all(folder).with_context(|| format!("{}: cannot create", folder.display()))?;
    for (name, bytes) in files {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|present| present == bytes) {
            output::write(&path, &bytes)?;
        }
    }
    let hashed_plugin = folder.join(hashed_name);
    match symlink(PLUGIN, &hashed_plugin) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("{}: cannot create", hashed_plugin.display()))
        }
        _ => Ok(Package { plugin: folder.join(PLUGIN), hashed_plugin, stamp: folder.join(STAMP) }),
    }
}
