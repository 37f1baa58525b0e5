//! Linux's system calls for files, processes and time.

use core::time::Duration;

use linux_raw_sys::general::{CLOCK_MONOTONIC, O_RDONLY, O_WRONLY, SIGCHLD, SIGPIPE};
use linux_raw_sys::ioctl::TCSBRK;
use syscalls::{Errno, Sysno, syscall};

use super::console::OrFail;

pub(super) type Result<T> = core::result::Result<T, Errno>;

/// An open file or socket, closed on drop.
pub(super) struct File(pub(super) usize);

pub(super) static CONSOLE: File = File(1);

impl File {
    pub(super) fn open(path: &str) -> Result<Self> {
        Self::open_for(path, O_RDONLY)
    }

    fn open_for(path: &str, access: u32) -> Result<Self> {
        let path = text!("{path}\0");
        // SAFETY: the path is terminated.
        unsafe { syscall!(Sysno::open, path.as_ptr(), access) }.map(Self)
    }

    pub(super) fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: the kernel writes within the buffer.
        unsafe { syscall!(Sysno::read, self.0, buffer.as_mut_ptr(), buffer.len()) }
    }

    pub(super) fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            // SAFETY: the kernel reads within the slice.
            let written = unsafe { syscall!(Sysno::write, self.0, bytes.as_ptr(), bytes.len()) }?;
            bytes = &bytes[written..];
        }
        Ok(())
    }

    pub(super) fn load_as_module(&self) -> Result<()> {
        // SAFETY: the module's parameters are a terminated string.
        unsafe { syscall!(Sysno::finit_module, self.0, c"".as_ptr(), 0) }.map(drop)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours, and is not used again.
        let _ = unsafe { syscall!(Sysno::close, self.0) };
    }
}

/// Reads as much of a small file as fits.
pub(super) fn read_text<'a>(path: &str, buffer: &'a mut [u8]) -> Result<&'a str> {
    let length = File::open(path)?.read(buffer)?;
    str::from_utf8(&buffer[..length]).map_err(|_| Errno::EILSEQ)
}

/// Writes a value to a file under `/proc`.
pub(super) fn control(path: &str, value: &str) {
    File::open_for(path, O_WRONLY)
        .and_then(|file| file.write_all(text!("{value}\n").as_bytes()))
        .or_fail(&text!("cannot write {value} to {path}"));
}

pub(super) fn mount_proc() -> Result<()> {
    let (path, kind) = (c"/proc".as_ptr(), c"proc".as_ptr());
    // SAFETY: the strings are terminated.
    unsafe {
        syscall!(Sysno::mkdir, path, 0o555)?;
        syscall!(Sysno::mount, kind, path, kind, 0, 0).map(drop)
    }
}

/// Runs `work` in a process of its own.
pub(super) fn spawn(work: impl FnOnce()) -> Result<()> {
    // SAFETY: there is one thread, and the child gets a copy of all memory.
    if unsafe { syscall!(Sysno::fork) }? == 0 {
        work();
        // SAFETY: the process ends.
        let _ = unsafe { syscall!(Sysno::exit, 0) };
    }
    Ok(())
}

/// Children then need no reaping, and a client that has gone is an error like any other.
pub(super) fn ignore_signals() -> Result<()> {
    const IGNORE: [usize; 4] = [1, 0, 0, 0];
    for signal in [SIGCHLD, SIGPIPE] {
        // SAFETY: the array has the layout of the kernel's `sigaction`, with its 8-byte mask.
        unsafe { syscall!(Sysno::rt_sigaction, signal, IGNORE.as_ptr(), 0, 8) }?;
    }
    Ok(())
}

pub(super) fn sleep(time: Duration) {
    let time = [time.as_secs(), time.subsec_nanos().into()];
    // SAFETY: the array has the layout of a `timespec`.
    let _ = unsafe { syscall!(Sysno::nanosleep, time.as_ptr(), 0) };
}

pub(super) fn uptime() -> Duration {
    let mut time = [0_u64; 2];
    // SAFETY: the array has the layout of a `timespec`.
    unsafe { syscall!(Sysno::clock_gettime, CLOCK_MONOTONIC, time.as_mut_ptr()) }
        .or_fail("cannot read the clock");
    Duration::from_secs(time[0]) + Duration::from_nanos(time[1])
}

pub(super) fn micros_since(start: Duration) -> u64 {
    (uptime() - start).as_micros() as u64
}

/// Ends QEMU through its exit device, with the values that our own image uses.
pub(super) fn end_guest(success: bool) -> ! {
    const EXIT_PORT: u16 = 0xf4;
    let verdict: u8 = if success { 0x10 } else { 0x11 };
    // SAFETY: neither the calls nor the port touch memory.
    unsafe {
        // With a non-zero argument this waits until the last line has left.
        let _ = syscall!(Sysno::ioctl, CONSOLE.0, TCSBRK, 1);
        let _ = syscall!(Sysno::ioperm, EXIT_PORT, 1, 1);
        core::arch::asm!("out dx, al", "ud2", in("dx") EXIT_PORT, in("al") verdict, options(noreturn));
    }
}
