//! The text that `argvec explain` prints.

use super::output;
use argvec::pass::Kind;
use argvec::tool::explain::{Entry, Scope, Share};

/// Chains far outnumber loops in most programs.
const MOST_CHAINS: usize = 10;

/// A line for each entry in turn, but only for the first chains unless `has_all_chains`, and then the totals.
pub fn text(entries: &[Entry], has_all_chains: bool) -> String {
    let (mut lines, mut chains) = (Vec::new(), 0);
    for entry in entries {
        chains += usize::from(entry.finding.kind == Kind::Chain);
        if entry.finding.kind == Kind::Loop || has_all_chains || chains <= MOST_CHAINS {
            lines.push(output::printable(&line(entry)));
        }
    }
    if lines.len() < entries.len() {
        lines.push(format!("{MOST_CHAINS} of {chains} chains are listed; --chains lists all"));
    }
    let rewritten = entries.iter().filter(|entry| entry.finding.is_rewritten()).count();
    lines.push(format!("{rewritten} rewritten, {} refused", entries.len() - rewritten));
    lines.join("\n")
}

fn line(Entry { finding, name, also_in, share, .. }: &Entry) -> String {
    let place = finding.file.as_ref().zip(finding.line).map(|(file, line)| format!("{file}:{line}: "));
    let share = share.map(|share| format!("{}: ", percentage(share)));
    let others = if also_in.is_empty() { String::new() } else { format!(" and {} more", also_in.len()) };
    format!("{}{}{name}{others}: {finding}", place.unwrap_or_default(), share.unwrap_or_default())
}

fn percentage(share: Share) -> String {
    let scope = if share.scope == Scope::Function { " in its function" } else { "" };
    match 100.0 * share.fraction {
        0.0 => "no samples".into(),
        ..0.1 => format!("under 0.1% of samples{scope}"),
        percent => format!("{percent:.*}% of samples{scope}", usize::from(percent < 9.95)),
    }
}
