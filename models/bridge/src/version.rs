//! Which QEMUs can take the bridge.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The proxy device came with 6.0. From 8.2 on it calls into KVM even under TCG.
const WORKING: Range<(u32, u32)> = (6, 0)..(8, 2);

/// Checks, before anything is started, that the bridge can work with this QEMU.
///
/// # Errors
/// One line that says why it cannot.
pub fn check_qemu(program: &Path) -> Result<()> {
    let ask = |arguments: &[&str]| {
        let output = Command::new(program).args(arguments).output();
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        anyhow::Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    check_version(&ask(&["--version"])?)?;
    ensure!(
        ask(&["-device", "help"])?.contains("\"x-pci-proxy-dev\""),
        "modelled cards need QEMU's x-pci-proxy-dev, which {} lacks; only x86 builds for Linux have it",
        program.display()
    );
    Ok(())
}

fn check_version(banner: &str) -> Result<()> {
    let first_line = banner.lines().next().unwrap_or_default();
    let version @ (major, minor) = parse(first_line)
        .with_context(|| format!("cannot find QEMU's version in {first_line:?}"))?;
    let why = if version < WORKING.start {
        "has no PCI proxy device"
    } else {
        "crashes in its PCI proxy device without KVM"
    };
    ensure!(
        WORKING.contains(&version),
        "modelled cards need QEMU 6.0 to 8.1; QEMU {major}.{minor} {why}"
    );
    Ok(())
}

fn parse(line: &str) -> Option<(u32, u32)> {
    let mut numbers = line.split_once(" version ")?.1.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_versions_with_a_working_proxy_pass() {
        let verdict = |version| {
            check_version(&format!("QEMU emulator version {version}\nCopyright"))
                .map_err(|error| error.to_string())
        };
        assert_eq!(verdict("7.2.22 (Debian 1:7.2+dfsg-7)"), Ok(()));
        assert_eq!(verdict("8.1.5"), Ok(()));
        assert!(verdict("5.2.0").unwrap_err().ends_with("QEMU 5.2 has no PCI proxy device"));
        assert!(verdict("8.2.0").unwrap_err().contains("QEMU 8.2 crashes"));
        assert!(verdict("10.0.2").unwrap_err().contains("QEMU 10.0 crashes"));
        assert!(verdict("unknown").unwrap_err().contains("cannot find QEMU's version"));
    }
}
