//! Whether a tap device can be used, found out before the long steps.

use std::ffi::CString;
use std::fs::File;
use std::io::ErrorKind;

use anyhow::{Result, bail, ensure};

const CLONE_DEVICE: &str = "/dev/net/tun";

pub(crate) fn interface_index(name: &str) -> Option<u32> {
    let name = CString::new(name).ok()?;
    // SAFETY: the pointer is to a terminated string that outlives the call.
    Some(unsafe { libc::if_nametoindex(name.as_ptr()) }).filter(|&index| index != 0)
}

/// Refuses a name that no device has. As root, QEMU would create it, connected to nothing.
pub(crate) fn check(name: &str) -> Result<()> {
    ensure!(
        interface_index(name).is_some(),
        "there is no tap device {name:?}; make one with `sudo ip tuntap add NAME mode tap user $USER`"
    );
    check_access()
}

/// Every tap device is made and opened through one node, which not even a user namespace unlocks.
pub(crate) fn check_access() -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let Err(error) = File::options().read(true).write(true).open(CLONE_DEVICE) else {
        return Ok(());
    };
    let cure = match error.kind() {
        ErrorKind::PermissionDenied => {
            format!("run as root, or give it its usual mode with `sudo chmod 666 {CLONE_DEVICE}`")
        }
        _ => {
            format!("try `sudo modprobe tun`, or start a container with `--device {CLONE_DEVICE}`")
        }
    };
    bail!("a tap device needs {CLONE_DEVICE}: {error}; {cure}")
}
