//! One line of the listing.

use crate::{llvm, pass::Finding};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A finding, and what the tool knows about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// What the pass said.
    #[serde(flatten)]
    pub finding: Finding,
    /// The function's name, demangled.
    pub name: String,
    /// The symbols of other functions that have the same finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<String>,
    /// Where the loop ends in the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<u32>,
    /// Its part of a profile.
    #[serde(flatten)]
    pub share: Option<Share>,
}

/// A part of a profile.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    /// From 0 to 1.
    #[serde(rename = "share")]
    pub fraction: f64,
    /// Whose samples were counted.
    #[serde(rename = "share_of")]
    pub scope: Scope,
}

/// How closely a profile places its samples.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// In the candidate's own code.
    Candidate,
    /// Only in the function around it.
    Function,
}

impl Entry {
    /// A finding of which nothing more is known yet.
    pub fn new(finding: Finding) -> Self {
        Self { name: llvm::demangle(&finding.function), finding, also_in: Vec::new(), last_line: None, share: None }
    }

    /// The symbols of all functions that have the finding.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        [&self.finding.function].into_iter().chain(&self.also_in)
    }
}

/// Keeps one of the entries that say the same about the same line, and sorts them by place.
pub fn merge(entries: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    let mut merged: BTreeMap<_, Entry> = BTreeMap::new();
    for entry in entries {
        let Finding { function, file, line, .. } = entry.finding.clone();
        let key = (file, line, line.is_none().then(|| function.clone()), entry.finding.to_string());
        let kept = merged.entry(key).or_insert(entry);
        if !kept.functions().any(|known| *known == function) {
            kept.also_in.push(function);
        }
    }
    merged.into_values().collect()
}
