//! Writing files and printing users' text safely.

use anyhow::{Context, Result};
use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::{fmt::Display, path::Path};

/// The exit code for bad input or usage, which clap uses too.
pub const BAD_INPUT: u8 = 2;

/// Prints one line on standard error.
pub fn complain(message: impl Display) {
    // There is nowhere left to report a failure of this.
    let _ = writeln!(io::stderr(), "argvec: {}", printable(message.to_string().trim_end()));
}

/// Whether writing to `path` would write to a terminal.
pub fn is_terminal(path: &Path) -> bool {
    if is_stdout(path) {
        return io::stdout().is_terminal();
    }
    let is_device = fs::metadata(path).is_ok_and(|file| file.file_type().is_char_device());
    is_device && File::options().write(true).open(path).is_ok_and(|device| device.is_terminal())
}

fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes `bytes` to standard output.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).context("<stdout>: cannot write")
}

/// Writes `bytes` to `path`, or to standard output for `-`. A file is replaced whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stdout(path) {
        return print(bytes);
    }
    replace(path, bytes).with_context(|| format!("{}: cannot write", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match fs::metadata(path) {
        // Renaming would put a file in place of a device or a pipe.
        Ok(existing) if !existing.is_file() => return File::options().write(true).open(path)?.write_all(bytes),
        Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        // Renaming would replace a dangling link itself.
        Err(_) if path.is_symlink() => return replace(&path.with_file_name(fs::read_link(path)?), bytes),
        Err(_) => (std::path::absolute(path)?, None),
    };
    let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
    let draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    // The draft's own errors would name it, and its name means nothing to the user.
    let draft = draft.map_err(|error| error.kind())?;
    let mut file = draft.as_file();
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

/// `text` with control characters escaped, so that it stays on one line and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
