//! Why an input cannot be used.

use std::fmt;

/// Why an input cannot be used. It prints as one line.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    pub(super) name: String,
    pub(super) fault: Fault,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fault.position {
            Some((line, column)) => write!(out, "{}:{line}:{column}: {}", self.name, self.fault.cause),
            None => write!(out, "{}: {}", self.name, self.fault.cause),
        }
    }
}

/// An [`Error`] without the input's name.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Fault {
    pub position: Option<(u32, u32)>,
    pub cause: String,
}

impl<Cause: fmt::Display> From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { position: None, cause: cause.to_string() }
    }
}
