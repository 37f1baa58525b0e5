//! The example server on embassy, which has no status page to ask.

use std::io::{Read, Write};

use anyhow::{Result, ensure};
use xtask::lab::{PATIENCE, compare, connect, echo, noise};

use crate::wire::lab::Guest;

/// An interrupt is claimed only if the guest has armed the card and halted.
pub(crate) fn a_sleeping_guest_is_woken_by_its_card(guest: &mut Guest) -> Result<()> {
    let mut interrupts = |len| -> Result<u32> {
        echo(&connect(guest.port(7))?, &noise(len, len))?;
        let line = guest.machine.wait_for_line(&format!("echoed {len} bytes"), PATIENCE)?;
        Ok(line.rsplit(' ').next().unwrap_or_default().parse()?)
    };
    let before = interrupts(100)?;
    // A model's line can fall late on a busy host, which makes the guest mistrust it for a second.
    for len in 101..700 {
        // A client that never pauses would keep the guest polling.
        std::thread::sleep(std::time::Duration::from_millis(5));
        if interrupts(len)? >= before + 3 {
            return Ok(());
        }
    }
    anyhow::bail!("the card does not interrupt")
}

pub(crate) fn two_clients_outlive_a_pulled_cable(guest: &mut Guest) -> Result<()> {
    let clients = [connect(guest.port(7))?, connect(guest.port(7))?];
    guest.machine.set_link(false)?;
    guest.machine.wait_for_line("link down", PATIENCE)?;
    guest.machine.set_link(true)?;
    let line = guest.machine.wait_for_line("link up: ", PATIENCE)?;
    ensure!(line.contains("full duplex"), "{line}");
    for (n, mut client) in clients.iter().enumerate().rev() {
        let (data, mut echoed) = (noise(n, 5000), [0; 5000]);
        client.write_all(&data)?;
        client.read_exact(&mut echoed)?;
        compare(&echoed, &data)?;
    }
    Ok(())
}
