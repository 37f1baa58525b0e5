//! Runs other programs.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{io, mem, ptr};

use anyhow::{Context, Result, ensure};

const MEMORY_LIMIT_BYTES: u64 = 4 << 30;
/// For a deadlock, which uses no CPU.
const WALL_LIMIT_PER_CPU_LIMIT: u32 = 50;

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
pub fn limited(command: &mut Command, cpu_limit: Duration) -> Result<(Ending, Duration)> {
    let limit = move || {
        for (timer, span) in [
            (libc::ITIMER_PROF, cpu_limit),
            (libc::ITIMER_REAL, cpu_limit * WALL_LIMIT_PER_CPU_LIMIT),
        ] {
            let once =
                libc::itimerval { it_interval: timeval(Duration::ZERO), it_value: timeval(span) };
            // SAFETY: `once` outlives the call, and the old value may be null.
            check(unsafe { libc::setitimer(timer, &once, ptr::null_mut()) })?;
        }
        for (resource, most) in [(libc::RLIMIT_AS, MEMORY_LIMIT_BYTES), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
            // SAFETY: `limit` outlives the call.
            check(unsafe { libc::setrlimit(resource, &limit) })?;
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(limit) };
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // SAFETY: `rusage` holds only integers.
    let (mut status, mut usage) = (0, unsafe { mem::zeroed() });
    // SAFETY: both pointers are to locals, and nothing else waits for this child.
    check(unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) })?;
    let ending = match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        Some(libc::SIGPROF | libc::SIGALRM) => Ending::TimedOut,
        _ if status == 0 => Ending::Passed,
        _ => Ending::Failed,
    };
    Ok((ending, duration(usage.ru_utime) + duration(usage.ru_stime)))
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn timeval(span: Duration) -> libc::timeval {
    libc::timeval { tv_sec: span.as_secs() as _, tv_usec: span.subsec_micros().into() }
}

fn duration(time: libc::timeval) -> Duration {
    Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000)
}
