//! Turns the guest's serial port into lines.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use defmt_decoder::{DecodeError, Table};

/// A longer line is cut into pieces.
const LONGEST_LINE: u64 = 16 * 1024;

pub(super) fn defmt_table(elf: &[u8]) -> Result<Table> {
    Table::parse(elf)?.context("the image holds no defmt strings")
}

/// Delivers each line with its time of arrival, until the port closes.
pub(super) fn read_lines(
    port: impl Read + Send + 'static,
    defmt: Option<Table>,
) -> Receiver<(Instant, String)> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut decoder = defmt.as_ref().map(Table::new_stream_decoder);
        // rzCOBS ends each frame with a zero.
        let end = if decoder.is_some() { 0 } else { b'\n' };
        let mut port = BufReader::new(port);
        let mut piece = Vec::new();
        // Firmware's text may come before the zero that the first frame starts with.
        let mut has_frames = false;
        while let Ok(1..) = port.by_ref().take(LONGEST_LINE).read_until(end, &mut piece) {
            let text = match decoder.as_mut().filter(|_| has_frames) {
                None => String::from_utf8_lossy(&piece).into_owned(),
                Some(decoder) => {
                    decoder.received(&piece);
                    match decoder.decode() {
                        Ok(frame) => frame.display_message().to_string(),
                        Err(DecodeError::UnexpectedEof) => String::new(),
                        Err(DecodeError::Malformed) => "(a malformed defmt frame)".into(),
                    }
                }
            };
            has_frames |= piece.ends_with(&[0]);
            piece.clear();
            for line in text.lines() {
                let plain = without_controls(line);
                if line.is_empty() || !plain.is_empty() {
                    let _ = sender.send((Instant::now(), plain));
                }
            }
        }
    });
    receiver
}

/// Neither firmware nor what the guest quotes from the wire may steer the user's terminal.
fn without_controls(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    // A control sequence ends with its first letter.
    let rests = pieces.filter_map(|piece| Some(piece.split_once(char::is_alphabetic)?.1));
    let text = [first].into_iter().chain(rests).flat_map(str::chars);
    text.filter(|&c| !c.is_control() || c == '\t').collect()
}

/// The error that `line` reports, if it is a guest's last word.
pub(super) fn failure(line: &str) -> Option<anyhow::Error> {
    let is_panic = line.starts_with("panic: ") || line.contains("] Kernel panic - ");
    let cause = line.strip_prefix("error: ").or(is_panic.then_some(line))?;
    Some(anyhow!("the guest failed: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_their_ends_and_control_characters() {
        let port = &b"one\r\n\x1b[2Jtwo\xff\nunfinished"[..];
        let lines: Vec<_> = read_lines(port, None).iter().map(|(_, line)| line).collect();
        assert_eq!(lines, ["one", "two\u{fffd}", "unfinished"]);
    }
}
