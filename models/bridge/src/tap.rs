//! Opening a tap device that already exists.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use anyhow::{Context, Result};

/// Attaches to the tap device `name`, which then carries whole frames without a header.
///
/// # Errors
/// If there is no such device, or it may not be opened.
pub fn open(name: &str) -> Result<OwnedFd> {
    // For root, attaching would create a missing device, connected to nothing.
    let c_name = CString::new(name).ok().filter(|c_name| {
        // SAFETY: the name is a C string that outlives the call.
        name.len() < libc::IFNAMSIZ && unsafe { libc::if_nametoindex(c_name.as_ptr()) } != 0
    });
    let c_name = c_name.with_context(|| format!("there is no tap device {name:?}"))?;
    let file = File::options()
        .read(true)
        .write(true)
        .open("/dev/net/tun")
        .context("cannot open /dev/net/tun")?;

    // SAFETY: all zeros is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    for (to, &from) in request.ifr_name.iter_mut().zip(c_name.as_bytes()) {
        *to = from as libc::c_char;
    }
    request.ifr_ifru.ifru_flags = (libc::IFF_TAP | libc::IFF_NO_PI) as libc::c_short;
    // An earlier user may have left offloads on, and a card takes only finished frames.
    // SAFETY: TUNSETIFF takes an `ifreq`, and TUNSETOFFLOAD a number.
    let failed = unsafe {
        libc::ioctl(file.as_raw_fd(), libc::TUNSETIFF, &raw mut request) < 0
            || libc::ioctl(file.as_raw_fd(), libc::TUNSETOFFLOAD, 0 as libc::c_ulong) < 0
    };
    if failed {
        return Err(io::Error::last_os_error())
            .with_context(|| format!("cannot attach to {name:?} as a tap device"));
    }
    Ok(file.into())
}
