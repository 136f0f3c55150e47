//! `argvec bench`.

use super::summary::{NOT_EXERCISED, NOTHING_REWRITTEN, Summary};
use super::{options::InputArgs, output, selection::Selection};
use anyhow::{Context as _, Result, anyhow, ensure};
use argvec::tool::bench::{self, Bench, Data, Row, Table};
use argvec::{llvm, tool::input};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use inkwell::context::Context;
use std::{path::PathBuf, process::ExitCode};

/// Checks each rewritten function, then times it against what stock LLVM makes of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  argvec bench kernel.c
  argvec bench kernel.c --function pick --plot pick.svg -- -O3
  argvec bench nearest.c --width 64
  argvec bench kernel.c --target aarch64-linux-gnu --cpu neoverse-v2")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw speed-up against length
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

fn title(symbol: &str) -> String {
    output::printable(&llvm::demangle(symbol))
}

fn cost(value: f64, is_modelled: bool) -> String {
    match value {
        _ if is_modelled => format!("{value:.3}"),
        ..1e3 => format!("{value:.1} ns"),
        ..1e6 => format!("{:.1} us", value / 1e3),
        _ => format!("{:.1} ms", value / 1e6),
    }
}

fn speedup(Row { figures: row, .. }: &Row) -> String {
    let ratio = |ratio: f64| format!("{ratio:.*}", if ratio < 9.995 { 2 } else { 1 });
    let spread = row.spread.map(|[low, high]| format!("({}-{})", ratio(low), ratio(high)));
    format!("{:>6}x {:<11}", ratio(row.speedup), spread.unwrap_or_default())
}

fn text(table: &Table) -> String {
    let has_length = table.rows.iter().any(|row| row.length.is_some());
    let unit = match &table.modelled_for {
        Some(cpu) => format!(
            "cycles {}, modelled by llvm-mca for {cpu}, not measured",
            if has_length { "an element" } else { "a call" }
        ),
        None => "time a call on random data, and speed-up with its quartiles".to_owned(),
    };
    let orders = Data::ALL.map(|data| format!("{:<19}", format!("  {}", data.name()))).join(" ");
    let mut lines = vec![format!("\n{}: {unit}", title(&table.function))];
    let arguments = output::printable(&table.arguments.join(", "));
    lines.extend((!arguments.is_empty()).then(|| format!("called with {arguments}")));
    lines.push(format!("{:>9} {:>10} {:>10} {orders}", "length", "before", "after"));
    for rows in table.rows.chunk_by(|a, b| a.length == b.length) {
        let of = |data| rows.iter().find(|row| row.data == data);
        let costs = of(Data::Random)
            .map(|row| [row.figures.before, row.figures.after].map(|value| cost(value, table.modelled_for.is_some())));
        let [before, after] = costs.unwrap_or_default();
        let speedups = Data::ALL.map(|data| of(data).map_or(format!("{:<19}", "     -"), speedup)).join(" ");
        let length = rows[0].length.map_or("fixed".into(), |length| length.to_string());
        lines.push(format!("{length:>9} {before:>10} {after:>10} {speedups}"));
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        args.plot.as_deref().is_none_or(|path| path.as_os_str() != "-"),
        "--plot needs a file: the table goes to standard output"
    );
    let (context, request) = (Context::create(), args.input.request()?);
    let input = input::load(&context, &request)?;
    let settings = args.selection.settings(&input)?;
    // The bar draws itself only on a terminal.
    let progress = ProgressBar::new(1).with_style(ProgressStyle::with_template("{bar:30} {wide_msg}")?);
    let progress = progress.with_finish(ProgressFinish::AndClear);
    progress.set_message("checking");
    let print = |text: String| if args.json { Ok(()) } else { progress.suspend(|| output::print(text.as_bytes())) };
    let (reports, bench) = Bench::new(&input, &settings).with_context(|| input.name.clone())?;
    let summary = Summary::new(&reports, &request, &settings, &[]);
    print(summary.text(NOTHING_REWRITTEN))?;

    let (mut tables, mut is_idle) = (Vec::new(), false);
    if let Some(mut bench) = bench {
        let functions = bench.functions();
        progress.set_length(
            (0..functions.len()).map(|function| bench.lengths(function).len() * Data::ALL.len()).sum::<usize>() as u64,
        );
        for (function, name) in functions.iter().enumerate() {
            progress.set_message(title(name));
            let table = bench
                .table(function, || progress.inc(1))
                .with_context(|| format!("{}: {}", input.name, title(name)))?;
            if settings.width.is_some() && table.width.is_none() {
                let why = "--width has no effect: no second size was found; name it with `width` in --args";
                progress.suspend(|| output::complain(format_args!("{}: {why}", title(name))));
            }
            if !table.idle.is_empty() {
                let orders = table.idle.iter().map(|data| data.name()).collect::<Vec<_>>().join(" or ");
                let arguments = table.arguments.iter().map(|argument| format!(", {argument}")).collect::<String>();
                let why = format!("the loop did not run to its length on {orders} data{arguments}; try --args");
                progress.suspend(|| output::complain(format_args!("{}: not timed: {why}", title(name))));
                is_idle = true;
            }
            if !table.rows.is_empty() {
                print(text(&table))?;
                tables.push(table);
            }
        }
    }
    progress.finish_and_clear();
    let (mut verdict, mut code) = summary.verdict();
    if code == ExitCode::SUCCESS && (is_idle || tables.is_empty()) {
        if !is_idle {
            output::complain("nothing could be timed: the original does not return on random or sorted data");
        }
        (verdict, code) = ("not-exercised", NOT_EXERCISED.into());
    }
    if args.json {
        let json = serde_json::json!({ "verdict": verdict, "seed": settings.seed, "functions": summary.entries, "tables": tables });
        output::print(format!("{json:#}\n").as_bytes())?;
    }
    if let Some(path) = args.plot.filter(|_| !tables.is_empty()) {
        output::write(
            &path,
            bench::plot(&tables, title).map_err(|cause| anyhow!("{}: {cause}", path.display()))?.as_bytes(),
        )?;
    }
    Ok(code)
}
