//! What became of a loop or a chain.

use super::refusal::Refusal;
use serde::{Deserialize, Serialize};

/// Whether a candidate was rewritten.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    /// It was.
    Rewritten {
        /// What the code does, such as "first minimum of u8".
        recognized: String,
        /// How it now runs, such as "scan".
        strategy: String,
        /// Elements in one vector.
        lanes: u32,
        /// Numbers of elements at which the new code takes another path: thresholds, blocks and windows.
        boundaries: Vec<u64>,
    },
    /// It was left as it is.
    Refused {
        /// Why, in words that the code's author can act on.
        reason: String,
    },
}

impl From<&Refusal> for Verdict {
    fn from(refusal: &Refusal) -> Self {
        Self::Refused { reason: refusal.to_string() }
    }
}
