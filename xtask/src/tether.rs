//! Child processes that cannot outlive us.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;

/// A child process that is killed on drop and, on Linux, when this process dies in any way.
#[derive(Debug)]
pub struct Tethered {
    child: Child,
    _parent_thread: mpsc::Sender<()>,
}

impl Tethered {
    /// Starts `command` in the calling thread's network namespace.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);
        let (report, outcome) = mpsc::channel();
        let (keep_alive, released) = mpsc::channel();
        // Linux signals the child when the thread that started it ends, so it gets one of its own.
        thread::spawn(move || {
            let child = command.spawn();
            // This closes our copies of what the child inherited.
            drop(command);
            let _ = report.send(child);
            let _ = released.recv();
        });
        let child = outcome.recv().map_err(io::Error::other)??;
        Ok(Self { child, _parent_thread: keep_alive })
    }

    /// The process, for its id, its pipes and its status.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    /// Kills the process and waits until it has gone.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(target_os = "linux")]
fn die_with_parent(command: &mut Command) {
    let parent = std::process::id();
    let arm = move || {
        // SAFETY: this request takes a signal's number and touches no memory.
        os_result(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) })?;
        // The parent may have died before the request was made.
        if std::os::unix::process::parent_id() == parent {
            Ok(())
        } else {
            Err(io::ErrorKind::Interrupted.into())
        }
    };
    // SAFETY: the closure only makes system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(arm) };
}

/// Lets `command` inherit `descriptor`, and returns the number that it will have there.
pub fn hand_over(command: &mut Command, descriptor: impl Into<OwnedFd>) -> RawFd {
    let descriptor = descriptor.into();
    let number = descriptor.as_raw_fd();
    // SAFETY: the closure owns the descriptor, so it is open.
    let keep_open =
        move || os_result(unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_SETFD, 0) });
    // SAFETY: the closure only makes a system call; it neither allocates nor locks.
    unsafe { command.pre_exec(keep_open) };
    number
}

/// Reads the outcome of a C function that fails with -1.
pub(crate) fn os_result(outcome: libc::c_int) -> io::Result<()> {
    if outcome == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
