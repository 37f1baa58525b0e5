//! Pulling the cable.

use std::io::{Read, Write};

use anyhow::Result;
use xtask::lab::{PATIENCE, compare, connect, noise, read_source};

use super::tcp::echo_is_alive;
use crate::wire::lab::Guest;

pub(crate) fn a_connection_outlives_a_pulled_cable(guest: &mut Guest) -> Result<()> {
    let changes = guest.count(&["link_changes"])?;
    let mut echo = connect(guest.port(7))?;
    for round in 0..2 {
        // The source is sending when the link goes.
        let source = connect(guest.port(19))?;
        guest.machine.set_link(false)?;
        guest.machine.wait_for_line("link down", PATIENCE)?;
        let data = noise(round, 5000);
        echo.write_all(&data)?;

        guest.machine.set_link(true)?;
        guest.machine.wait_for_line("link up: ", PATIENCE)?;
        let mut echoed = vec![0; data.len()];
        echo.read_exact(&mut echoed)?;
        compare(&echoed, &data)?;
        read_source(&source, guest.target.volume / 4)?;
    }
    assert_eq!(guest.count(&["link_changes"])? - changes, 4);
    assert_eq!(guest.count(&["restarts", "tx_timeouts"])?, 0);
    echo_is_alive(guest)
}
