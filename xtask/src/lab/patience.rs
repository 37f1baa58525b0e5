//! Waiting for a condition.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// How long anything may take. Only a check that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks `is_done` until it says yes. `awaited` completes "gave up waiting for".
pub fn wait_until(awaited: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !is_done()? {
        ensure!(Instant::now() < deadline, "gave up waiting for {awaited}");
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
