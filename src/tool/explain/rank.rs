//! Gives each entry its share of a profile.

use super::entry::{Entry, Scope, Share};
use super::profile::{Frame, Profile, Spot};
use super::source_map::short_path;
use crate::pass::Kind;
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::path::Path;

/// Sets each entry's share, and puts the largest first.
pub fn rank(entries: &mut [Entry], profile: &Profile) {
    let mut shares = vec![Share { fraction: 0.0, scope: Scope::Candidate }; entries.len()];
    let index = Index::new(entries);
    for spot in &profile.0 {
        let (owners, scope) = index.owners(spot);
        for owner in owners {
            shares[owner].fraction += spot.fraction;
            if scope == Scope::Function {
                shares[owner].scope = scope;
            }
        }
    }
    for (entry, share) in entries.iter_mut().zip(shares) {
        entry.share = Some(share);
    }
    let weight = |entry: &Entry| match entry.share {
        // A function's time says little about a few instructions in it.
        Some(share) if share.scope == Scope::Candidate || entry.finding.kind == Kind::Loop => share.fraction,
        _ => 0.0,
    };
    entries.sort_by(|first, second| weight(second).total_cmp(&weight(first)));
}

/// Finds entries, by their positions.
struct Index<'a> {
    entries: &'a [Entry],
    by_function: FxHashMap<&'a str, Vec<usize>>,
    by_file_name: FxHashMap<Option<&'a OsStr>, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(entries: &'a [Entry]) -> Self {
        let mut index = Self { entries, by_function: FxHashMap::default(), by_file_name: FxHashMap::default() };
        for (at, entry) in entries.iter().enumerate() {
            entry.functions().for_each(|function| index.by_function.entry(function).or_default().push(at));
            index.by_file_name.entry(file(entry).file_name()).or_default().push(at);
        }
        index
    }

    /// The entries that a spot's samples count for.
    fn owners(&self, spot: &Spot) -> (Vec<usize>, Scope) {
        // Compilers name the parts and clones of a function with suffixes, as in `f.argvec` and `f.constprop.0`.
        let mut names = std::iter::successors(Some(spot.symbol.as_str()), |name| Some(name.rsplit_once('.')?.0));
        let in_function = names.find_map(|name| self.by_function.get(name)).cloned().unwrap_or_default();
        let mut on_line: Vec<usize> = spot.frames.iter().flat_map(|frame| self.on_line(frame)).collect();
        on_line.sort_unstable();
        on_line.dedup();
        // Instances of a template share their lines. But another build may have inlined the loop elsewhere.
        if on_line.iter().any(|at| in_function.contains(at)) {
            on_line.retain(|at| in_function.contains(at));
        }
        if !on_line.is_empty() {
            return (on_line, Scope::Candidate);
        }
        if spot.symbol.contains(".argvec") {
            let is_vector_loop = |entry: &Entry| entry.finding.kind == Kind::Loop && entry.finding.is_rewritten();
            let loops: Vec<usize> = in_function.into_iter().filter(|&at| is_vector_loop(&self.entries[at])).collect();
            return match loops.len() {
                1 => (loops, Scope::Candidate),
                _ if spot.frames.is_empty() => (loops, Scope::Function),
                _ => (Vec::new(), Scope::Candidate),
            };
        }
        let has_no_lines = |&at: &usize| spot.frames.is_empty() || self.entries[at].finding.line.is_none();
        (in_function.into_iter().filter(has_no_lines).collect(), Scope::Function)
    }

    fn on_line(&self, frame: &Frame) -> Vec<usize> {
        let covers = |&at: &usize| {
            let entry = &self.entries[at];
            entry.finding.line.is_some_and(|first| (first..=entry.last_line.unwrap_or(first)).contains(&frame.line))
                // Of a program that was built in another place, only the files' names hold here.
                && (!frame.file_name.exists() || short_path(&frame.file_name) == file(entry))
        };
        self.by_file_name.get(&frame.file_name.file_name()).into_iter().flatten().copied().filter(covers).collect()
    }
}

fn file(entry: &Entry) -> &Path {
    Path::new(entry.finding.file.as_deref().unwrap_or_default())
}
