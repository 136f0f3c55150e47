//! Starts the child process that runs compiled code, and talks to it.
//!
//! Code for this machine is linked by the JIT and run in a fork. Foreign code is linked with `runner.c` by a cross
//! compiler and run under qemu. Either way one process serves every function of a module.

use super::error::Error;
use super::input::{Arena, Input};
use super::protocol::{self, Command, End, Outcome, Side};
use crate::llvm::Jit;
use std::ffi::{OsString, c_void};
use std::io::{self, BufReader, Write};
use std::ops::{Range, RangeInclusive};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::{fs, process, ptr, time::Duration};
use tempfile::TempDir;

unsafe extern "C" {
    fn argvec_serve(tables: *const *const c_void) -> !;
    fn argvec_stop();
    fn argvec_require();
    fn argvec_touch();
    fn argvec_write();
    static argvec_marks: u8;
    static argvec_undefined: u8;
    static argvec_poisoned: u8;
}

/// How many buffers an input may have.
pub const MOST_BUFFERS: usize = 64;

/// How many sites a module may have.
pub const MOST_SITES: usize = 1 << 20;

enum Linked {
    Native { _code: Jit, tables: Vec<*const c_void> },
    Foreign { folder: TempDir, emulator: String, environment: Vec<(&'static str, OsString)> },
}

struct Child {
    id: libc::pid_t,
    channel: BufReader<UnixStream>,
}

impl Drop for Child {
    fn drop(&mut self) {
        // SAFETY: the process is this one's child, and has not been waited for.
        unsafe {
            libc::kill(self.id, libc::SIGKILL);
            libc::waitpid(self.id, ptr::null_mut(), 0);
        }
    }
}

/// Linked code and the process that runs it.
pub struct Runner {
    child: Option<Child>,
    linked: Linked,
    /// The address space that inputs must fit in.
    pub arena: Arena,
    request: Vec<u8>,
}

fn link_native(objects: &[Vec<u8>]) -> Result<Linked, String> {
    let symbols = [
        (c"argvec_stop", argvec_stop as *const c_void),
        (c"argvec_require", argvec_require as *const c_void),
        (c"argvec_touch", argvec_touch as *const c_void),
        (c"argvec_write", argvec_write as *const c_void),
        (c"argvec_marks", (&raw const argvec_marks).cast()),
        (c"argvec_undefined", (&raw const argvec_undefined).cast()),
        (c"argvec_poisoned", (&raw const argvec_poisoned).cast()),
    ];
    let code = Jit::new(objects, &symbols)?;
    let sides = [Side::Traced, Side::After, Side::Before].into_iter().take(objects.len());
    let mut tables: Vec<_> = sides.map(|side| code.address(side.table())).collect::<Result<_, _>>()?;
    tables.resize(3, ptr::null());
    Ok(Linked::Native { _code: code, tables })
}

fn link_foreign(objects: &[Vec<u8>], architecture: &str) -> Result<Linked, Error> {
    let folder = tempfile::tempdir()?;
    let compiler = format!("{architecture}-linux-gnu-gcc");
    let mut link = process::Command::new(&compiler);
    link.current_dir(&folder).args(["-O1", "-static", "-DARGVEC_STANDALONE", "-o", "runner", "runner.c"]);
    fs::write(folder.path().join("runner.c"), include_str!("runner.c"))?;
    for (index, object) in objects.iter().enumerate() {
        let name = format!("{index}.o");
        fs::write(folder.path().join(&name), object)?;
        link.arg(name);
    }
    let package = format!("gcc-{}-linux-gnu", architecture.replace('_', "-"));
    let output = link.arg("-lm").output().map_err(|cause| Error::Tool { tool: compiler, package, cause })?;
    if !output.status.success() {
        return Err(Error::Build(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(Linked::Foreign { folder, emulator: format!("qemu-{architecture}"), environment: Vec::new() })
}

impl Runner {
    /// Links one object for each side, in their order, and starts the process.
    pub fn new(objects: &[Vec<u8>], foreign: Option<&str>, arena: Arena) -> Result<Self, Error> {
        let linked = match foreign {
            Some(architecture) => link_foreign(objects, architecture)?,
            None => link_native(objects).map_err(Error::Build)?,
        };
        let mut runner = Self { child: None, linked, arena, request: Vec::new() };
        runner.child = Some(runner.start()?);
        Ok(runner)
    }

    /// Whether the code runs under an emulator.
    pub fn is_emulated(&self) -> bool {
        matches!(self.linked, Linked::Foreign { .. })
    }

    /// The program that the emulator runs.
    pub fn executable(&self) -> Option<PathBuf> {
        let Linked::Foreign { folder, .. } = &self.linked else { return None };
        Some(folder.path().join("runner"))
    }

    /// Makes the emulator write a line to `log` for each instruction that it executes at `addresses`.
    pub fn log_instructions(&mut self, addresses: RangeInclusive<u64>, log: &Path) {
        let Linked::Foreign { environment, .. } = &mut self.linked else { return };
        *environment = vec![
            ("QEMU_LOG", "exec,nochain".into()),
            ("QEMU_LOG_FILENAME", log.into()),
            ("QEMU_DFILTER", format!("{:#x}..{:#x}", addresses.start(), addresses.end()).into()),
            // One switch, under its names before and since qemu 8.1.
            ("QEMU_SINGLESTEP", "1".into()),
            ("QEMU_ONE_INSN_PER_TB", "1".into()),
        ];
        self.child = None;
    }

    fn start(&self) -> Result<Child, Error> {
        let (ours, theirs) = UnixStream::pair()?;
        let id = match &self.linked {
            // SAFETY: the child takes no lock but the C library's, which `fork` resets, and never returns.
            Linked::Native { tables, .. } => unsafe {
                match libc::fork() {
                    -1 => return Err(io::Error::last_os_error().into()),
                    0 => {
                        libc::dup2(theirs.as_raw_fd(), libc::STDIN_FILENO);
                        libc::dup2(theirs.as_raw_fd(), libc::STDOUT_FILENO);
                        libc::close(ours.as_raw_fd());
                        libc::syscall(libc::SYS_close_range, libc::STDERR_FILENO, u32::MAX, 0);
                        argvec_serve(tables.as_ptr())
                    }
                    id => {
                        drop(theirs);
                        id
                    }
                }
            },
            Linked::Foreign { folder, emulator, environment } => process::Command::new(emulator)
                .envs(environment.iter().cloned())
                .arg(folder.path().join("runner"))
                .stdin(OwnedFd::from(theirs.try_clone()?))
                .stdout(OwnedFd::from(theirs))
                .stderr(process::Stdio::null())
                .spawn()
                .map_err(|cause| Error::Tool { tool: emulator.clone(), package: "qemu-user".into(), cause })?
                .id() as libc::pid_t,
        };
        let mut child = Child { id, channel: BufReader::with_capacity(1 << 16, ours) };
        let mut greeting = Vec::new();
        protocol::put(&mut greeting, &[self.arena.slot_bits.into(), self.arena.slots as i64]);
        let greeted =
            child.channel.get_ref().write_all(&greeting).and_then(|()| protocol::get::<1>(&mut child.channel));
        greeted.map_err(|_| Error::Start)?;
        Ok(child)
    }

    /// Sends a request and reads its reply. A process that fails to answer is replaced for the next request.
    fn ask<Reply>(
        &mut self,
        header: [i64; 5],
        body: impl FnOnce(&mut Vec<u8>),
        read: impl FnOnce(&mut BufReader<UnixStream>) -> io::Result<Reply>,
    ) -> Result<Reply, Error> {
        let mut child = self.child.take().map_or_else(|| self.start(), Ok)?;
        self.request.clear();
        protocol::put(&mut self.request, &header);
        protocol::put(&mut self.request, &[0]);
        let start = self.request.len();
        body(&mut self.request);
        let size = (self.request.len() - start).to_ne_bytes();
        self.request[start - size.len()..start].copy_from_slice(&size);
        let sent = child.channel.get_ref().write_all(&self.request);
        let reply = sent.and_then(|()| read(&mut child.channel)).map_err(|_| Error::Died)?;
        self.child = Some(child);
        Ok(reply)
    }

    /// Runs both versions of a function on each input, up to the first that times out.
    pub fn compare(&mut self, function: usize, sites: Range<usize>, inputs: &[Input]) -> Result<Vec<Outcome>, Error> {
        let header = [Command::Compare as usize, function, sites.start, sites.len(), inputs.len()];
        let body = |bytes: &mut Vec<u8>| inputs.iter().for_each(|input| protocol::put_input(bytes, input));
        self.ask(header.map(|word| word as i64), body, |channel| {
            let mut outcomes: Vec<Outcome> = Vec::new();
            for input in inputs {
                if outcomes.last().is_none_or(|last| last.after != End::TimedOut) {
                    outcomes.push(protocol::get_outcome(channel, input.buffers.len(), sites.len())?);
                }
            }
            Ok(outcomes)
        })
    }

    /// Keeps for timing the inputs on which the original returns. Each is kept `copies` times. Gives their number.
    pub fn load(&mut self, function: usize, inputs: &[Input], copies: usize) -> Result<u64, Error> {
        let header = [Command::Load as i64, function as i64, 0, 0, inputs.len() as i64];
        let body = |bytes: &mut Vec<u8>| {
            protocol::put(bytes, &[copies as i64]);
            inputs.iter().for_each(|input| protocol::put_input(bytes, input));
        };
        Ok(self.ask(header, body, protocol::get::<1>)?[0] as u64)
    }

    /// Times `calls` calls that take the loaded inputs in turn. First, if asked, one round warms the caches
    /// up, and earlier writes to the inputs are undone.
    pub fn time(
        &mut self,
        function: usize,
        side: Side,
        calls: u64,
        [warm_up, restore]: [bool; 2],
    ) -> Result<Duration, Error> {
        let header = [Command::Time as i64, function as i64, 0, 0, calls as i64];
        let body = |bytes: &mut Vec<u8>| protocol::put(bytes, &[side as i64, warm_up.into(), restore.into()]);
        let [end, nanoseconds] = self.ask(header, body, protocol::get)?;
        match End::from_word(end)? {
            End::Returned => Ok(Duration::from_nanos(nanoseconds as u64)),
            end => Err(Error::Timing(end.describe())),
        }
    }
}
