//! A pcap file of limited size.

use std::fs::File;
use std::io::{self, Write};
use std::time::SystemTime;

/// The magic number, version 2.4, no time zone or accuracy, the snap length, and Ethernet.
const HEADER: [u32; 6] = [0xa1b2_c3d4, 0x0004_0002, 0, 0, 0x4_0000, 1];

/// Writes whole frames to a pcap file as they pass, until the next would pass the limit.
#[derive(Debug)]
pub struct Capture {
    file: File,
    /// `None` once it is full.
    room: Option<u64>,
}

impl Capture {
    /// Starts a capture of at most `limit` bytes.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn new(file: File, limit: u64) -> io::Result<Self> {
        let mut capture = Self { file, room: Some(limit) };
        capture.append(&HEADER, &[])?;
        Ok(capture)
    }

    pub(crate) fn record(&mut self, frame: &[u8]) -> io::Result<()> {
        let (time, length) =
            (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), frame.len() as u32);
        self.append(&[time.as_secs() as u32, time.subsec_micros(), length, length], frame)
    }

    fn append(&mut self, words: &[u32], bytes: &[u8]) -> io::Result<()> {
        let Some(room) = self.room else { return Ok(()) };
        let mut record: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        record.extend_from_slice(bytes);
        self.room = room.checked_sub(record.len() as u64);
        if self.room.is_none() {
            eprintln!("bridge: the capture is full; later frames are left out");
            return Ok(());
        }
        self.file.write_all(&record)
    }
}
