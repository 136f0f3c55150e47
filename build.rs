//! Compiles the C++ bridge and links LLVM into everything but the plugin, which takes its host's.

use std::{env, fs, process::Command};

const LLVM: u32 = 22;

fn llvm_config(flag: &str) -> String {
    let program = format!("llvm-config-{LLVM}");
    match Command::new(&program).arg(flag).output() {
        Ok(output) if output.status.success() => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        _ => {
            println!("cargo::error=cannot run {program}; on Debian or Ubuntu: apt-get install llvm-{LLVM}-dev");
            std::process::exit(1);
        }
    }
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=src/bridge");
    let mut sources = Vec::new();
    for entry in fs::read_dir("src/bridge")? {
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

    let libdir = llvm_config("--libdir");
    println!("cargo::rustc-link-search=native={libdir}");
    println!("cargo::rustc-env=ARGVEC_LLVM_BINDIR={}", llvm_config("--bindir"));
    let root = env::var("CARGO_MANIFEST_DIR").map_err(std::io::Error::other)?;
    for (kind, source) in [("bins", "src"), ("tests", "tests")] {
        if fs::exists(format!("{root}/{source}"))? {
            println!("cargo::rustc-link-arg-{kind}=-lLLVM-{LLVM}");
        }
    }
    Ok(())
}
