//! The Tigon 2's firmware, which is the user's to supply.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tigon2::Firmware;

use crate::Chip;
use crate::chip::TIGON2;

/// More than any file that fits the card's SRAM, in any form.
const MAX_BYTES: u64 = 4 << 20;

/// What our image is to hold: the user's file, once it is checked; otherwise the placeholder for
/// the model, and nothing for other chips.
pub(crate) fn for_image(given: Option<&Path>, chip: &Chip) -> Result<Vec<u8>> {
    match given {
        Some(path) => read(path).with_context(|| format!("--firmware {}", path.display())),
        None if chip.name == TIGON2.name => Ok(Firmware::PLACEHOLDER.to_vec()),
        None => Ok(Vec::new()),
    }
}

/// A line that says what `file` is, unless it is nothing.
pub(crate) fn describe(file: &[u8]) -> Option<String> {
    let firmware = Firmware::parse(file).ok()?;
    Some(match firmware.is_placeholder() {
        true => format!("warning: {} Supply it with --firmware.", Firmware::PLACEHOLDER_WARNING),
        false => format!("The image holds Tigon 2 firmware {firmware}. Do not redistribute it."),
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let found = match File::open(path).and_then(|it| it.take(MAX_BYTES).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => false,
        outcome => outcome.map(|_| true).context("cannot read it")?,
    };
    ensure!((bytes.len() as u64) < MAX_BYTES, "no firmware is as long as 4 MiB");
    Firmware::require(found.then_some(&bytes))?;
    Ok(bytes)
}
