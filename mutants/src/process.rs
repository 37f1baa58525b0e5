//! Runs other programs.

use std::os::fd::{FromRawFd, OwnedFd};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use anyhow::{Context, Result, ensure};

const MEMORY_LIMIT_BYTES: u64 = 4 << 30;
/// For a deadlock, which uses no CPU.
const WALL_LIMIT_PER_CPU_LIMIT: u32 = 50;
const LOOK_MS: libc::c_int = 20;

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    TimedOut,
}

/// Runs `command` in silence. Returns the CPU time, which other load on the machine hardly changes.
///
/// The limits are kept from outside: setting them in the child takes a `fork`, which costs more
/// than most tests do.
pub fn limited(command: &mut Command, cpu_limit: Duration) -> Result<(Ending, Duration)> {
    let command = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let pid = child.id() as libc::pid_t;
    for (resource, most) in [(libc::RLIMIT_AS, MEMORY_LIMIT_BYTES), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
        // SAFETY: `limit` outlives the call, and the old value may be null.
        check(unsafe { libc::prlimit(pid, resource, &limit, ptr::null_mut()) })?;
    }
    let ended = ends_within(pid, cpu_limit)?;
    if !ended {
        child.kill()?;
    }
    // SAFETY: `rusage` holds only integers.
    let (mut status, mut usage) = (0, unsafe { mem::zeroed() });
    // SAFETY: both pointers are to locals, and nothing else waits for this child.
    check(unsafe { libc::wait4(pid, &mut status, 0, &mut usage) })?;
    let ending = match (ended, status) {
        (false, _) => Ending::TimedOut,
        (true, 0) => Ending::Passed,
        (true, _) => Ending::Failed,
    };
    Ok((ending, duration(usage.ru_utime) + duration(usage.ru_stime)))
}

fn ends_within(pid: libc::pid_t, cpu_limit: Duration) -> io::Result<bool> {
    // SAFETY: the call takes no pointer.
    let fd = check(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) } as libc::c_int)?;
    // SAFETY: it was just opened.
    let _closer = unsafe { OwnedFd::from_raw_fd(fd) };
    let (mut exit, start) = (libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, Instant::now());
    // SAFETY: `exit` is one entry.
    while check(unsafe { libc::poll(&mut exit, 1, LOOK_MS) })? == 0 {
        if cpu_time(pid) > cpu_limit || start.elapsed() > cpu_limit * WALL_LIMIT_PER_CPU_LIMIT {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Zero if the process is just ending.
fn cpu_time(pid: libc::pid_t) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both pointers are to locals.
    unsafe {
        if libc::clock_getcpuclockid(pid, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn check(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn duration(time: libc::timeval) -> Duration {
    Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)
}
