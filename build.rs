//! Compiles the C++ bridge, links LLVM into everything but the plugin, which takes its host's, and puts a copy of the
//! plugin into the binary.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process::Command};

const LLVM: u32 = if cfg!(feature = "llvm19") { 19 } else { 22 };

fn fail(message: &str) -> ! {
    println!("cargo::error={message}");
    std::process::exit(1)
}

fn llvm_config(flag: &str) -> String {
    let program = format!("llvm-config-{LLVM}");
    match Command::new(&program).arg(flag).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        _ => fail(&format!("cannot run {program}; on Debian or Ubuntu: apt-get install llvm-{LLVM}-dev")),
    }
}

fn compile_bridge() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/llvm/bridge");
    let mut sources = Vec::new();
    for entry in fs::read_dir("src/llvm/bridge")? {
        sources.push(entry?.path());
    }
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-isystem")
        .flag(llvm_config("--includedir"))
        .flags(["-fno-rtti", "-fno-exceptions", "-fvisibility-inlines-hidden"])
        .define("NDEBUG", None)
        .debug(false)
        .opt_level(1)
        .files(sources)
        .compile("argvec_bridge");
    println!("cargo::rerun-if-changed=src/tool/check/runner.c");
    cc::Build::new().opt_level(2).file("src/tool/check/runner.c").compile("argvec_runner");
    Ok(())
}

fn link_llvm() {
    println!("cargo::rustc-env=ARGVEC_LLVM={LLVM}");
    println!("cargo::rustc-env=ARGVEC_LLVM_BINDIR={}", llvm_config("--bindir"));
    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir"));
    for kind in ["bins", "tests", "benches"] {
        println!("cargo::rustc-link-arg-{kind}=-lLLVM-{LLVM}");
    }
    // In the wrong LLVM the plugin must load far enough to say so.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
}

/// `cargo install` installs only binaries. Cargo links the plugin before the binary, so the binary's link can take it
/// in, and nothing is compiled twice.
fn embed_plugin(out: &Path) -> io::Result<()> {
    // Where Cargo puts it in a checkout. Saying so keeps a hash out of its name when the crate comes from a registry.
    let deps = out.ancestors().nth(3).map(|profile| profile.join("deps")).filter(|deps| deps.is_dir());
    let plugin = deps.as_deref().unwrap_or(out).join("libargvec.so").display().to_string();
    println!("cargo::rustc-link-arg-cdylib=-o{plugin}");

    let quoted = plugin.replace('\\', r"\\").replace('"', r#"\""#);
    let assembly = out.join("plugin.s");
    let lines = [
        ".section .note.GNU-stack,\"\",%progbits",
        ".section .rodata.argvec_plugin,\"a\"",
        ".globl ARGVEC_PLUGIN, ARGVEC_PLUGIN_SIZE",
        &format!("ARGVEC_PLUGIN: .incbin \"{quoted}\""),
        "1: .balign 8",
        "ARGVEC_PLUGIN_SIZE: .quad 1b - ARGVEC_PLUGIN\n",
    ];
    fs::write(&assembly, lines.join("\n"))?;
    println!("cargo::rustc-link-arg-bins={}", assembly.display());
    Ok(())
}

fn main() -> io::Result<()> {
    if cfg!(feature = "llvm19") == cfg!(feature = "llvm22") {
        fail("choose one LLVM: 22 is the default, and 19 takes --no-default-features --features llvm19");
    }
    compile_bridge()?;
    link_llvm();
    embed_plugin(&PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?))
}
