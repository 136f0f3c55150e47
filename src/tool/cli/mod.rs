//! Arguments and printing. Each subcommand has a file with its `Args` and its `run`.

mod bench;
mod check;
mod command;
mod completions;
mod explain;
mod fatal;
mod flags;
mod listing;
mod options;
mod output;
mod package;
mod plugin_path;
mod project;
mod rewrite;
mod selection;
mod summary;

pub use command::main;
