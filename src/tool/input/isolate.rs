//! Runs code that may crash, hang or exhaust memory in a copy of this process.

use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::{fs, panic, ptr};

/// Runs `job` with time and memory in proportion to `input_size`, and returns its result if it lived to give one.
pub fn run<T: Serialize + DeserializeOwned>(input_size: u64, job: impl FnOnce() -> T) -> io::Result<Option<T>> {
    let (mut reader, mut writer) = io::pipe()?;
    let silence = fs::File::create("/dev/null")?;
    let seconds = 2 + (input_size >> 19);
    let limits =
        [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_CPU, seconds), (libc::RLIMIT_DATA, (4 << 30) + 200 * input_size)];
    // SAFETY: the child runs only `job`, and leaves without unwinding or running exit handlers.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: the calls get a live descriptor and live limits, and change only this process.
        unsafe {
            libc::dup2(silence.as_raw_fd(), libc::STDERR_FILENO);
            for (resource, limit) in limits {
                // This fails only where a lower limit is in force.
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
            }
            // A job that is stuck on a lock uses no processor time.
            libc::alarm(4 * seconds as u32);
            let report = panic::AssertUnwindSafe(|| writer.write_all(&serde_json::to_vec(&job())?));
            libc::_exit(i32::from(panic::catch_unwind(report).is_err()));
        }
    }
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    drop(writer);
    let mut report = Vec::new();
    let outcome = reader.read_to_end(&mut report);
    // SAFETY: `child` is ours, and no status is stored.
    unsafe { libc::waitpid(child, ptr::null_mut(), 0) };
    outcome.map(|_| serde_json::from_slice(&report).ok())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    #[test]
    fn a_job_that_spins_is_given_up() {
        assert_eq!(super::run(0, || (0..u64::MAX).map(std::hint::black_box).max()).unwrap(), None);
    }

    #[test]
    fn a_job_that_blocks_is_given_up() {
        let start = Instant::now();
        assert_eq!(super::run(0, || std::thread::sleep(Duration::from_secs(60))).unwrap(), None);
        assert!(start.elapsed() < Duration::from_secs(30));
    }
}
