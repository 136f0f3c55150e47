//! Which functions to run, and on what.

use anyhow::{Result, ensure};
use argvec::tool::check::{self, Hint, Settings};
use argvec::{llvm, tool::input::Input};
use inkwell::module::Module;

/// The options that `check` and `bench` share.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this function, by its symbol or its name in the source; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// What the function's parameters are, where the guess is wrong: _, len, width, any, end, null, 7, 1..4, f32[],
    /// mask8[], index32[]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, requires = "function")]
    args: Vec<Hint>,
    /// The second size of a nest, such as the length of each row: `check` adds it to those it tries, `bench` times it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=4096))]
    width: Option<u64>,
    /// Decides the generated inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// The symbols of the functions that go by `name`: itself, or all that the source calls so.
fn symbols(module: &Module, name: &str) -> Vec<String> {
    let defined = module.get_functions().filter(|function| function.count_basic_blocks() > 0);
    let all: Vec<String> = defined.map(|function| function.get_name().to_string_lossy().into_owned()).collect();
    if all.iter().any(|symbol| symbol == name) {
        return vec![name.to_owned()];
    }
    let is_named = |symbol: &String| {
        let full = llvm::demangle(symbol);
        // What is left without a template's result type, parameters and Rust's hash.
        let path = full.split(['(', '<']).next().unwrap_or_default().rsplit(' ').next().unwrap_or_default();
        let path = path.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(path, |(path, _)| path);
        full == name || path == name || path.ends_with(&format!("::{name}")) || symbol.strip_suffix('_') == Some(name)
    };
    all.into_iter().filter(is_named).collect()
}

impl Selection {
    pub fn settings(&self, input: &Input) -> Result<Settings> {
        let mut functions = Vec::new();
        for name in &self.function {
            let found = symbols(&input.module, name);
            ensure!(!found.is_empty(), "{}: {}", input.name, check::Error::NoFunction(name.clone()));
            functions.extend(found.into_iter().filter(|symbol| !functions.contains(symbol)).collect::<Vec<_>>());
        }
        let hints = functions.iter().map(|symbol| (symbol.clone(), self.args.clone())).collect();
        Ok(Settings { seed: self.seed, functions, hints, width: self.width, ..Settings::default() })
    }
}
