//! What `bench` needs of a Linux host.

use std::fs::File;

use anyhow::Result;

use crate::tether::os_result;

pub(super) fn open_tap(name: &str) -> Result<File> {
    barewire_bridge::open_tap(name).map(File::from)
}

/// Keeps this thread, and every thread and process that it starts, on its present core.
pub(super) fn stay_on_one_core() -> Result<()> {
    // SAFETY: all zeros is an empty set, which the kernel only reads.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu().try_into()?, &mut cores);
        Ok(os_result(libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores))?)
    }
}

/// Lets `thread` run only when nothing else wants its core.
pub(super) fn run_last(thread: i32) -> Result<()> {
    // SAFETY: all zeros is the one parameter that this policy takes, and the kernel only reads it.
    Ok(os_result(unsafe {
        libc::sched_setscheduler(thread, libc::SCHED_IDLE, &std::mem::zeroed())
    })?)
}
