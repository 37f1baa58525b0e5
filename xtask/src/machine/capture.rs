//! Writes a pcap stream to a file, in whole frames and up to a limit.

use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read, Write};
use std::path::Path;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};

pub(crate) const LIMIT_MIB: usize = 256;

const FILE_HEADER: usize = 24;
const RECORD_HEADER: usize = 16;
/// Where a record's header has the number of bytes that follow it.
const RECORD_LENGTH: std::ops::Range<usize> = 8..12;

pub(super) fn start(stream: PipeReader, path: &Path) -> Result<JoinHandle<Result<()>>> {
    let problem = format!("cannot write the capture {}", path.display());
    let mut file = File::create(path).context(problem.clone())?;
    Ok(thread::spawn(move || {
        let mut stream = BufReader::new(stream);
        let outcome = copy(&mut stream, &mut file, LIMIT_MIB << 20);
        if let Ok(End::Full) = outcome {
            eprintln!("The capture has reached {LIMIT_MIB} MiB; later frames are left out");
        }
        // QEMU stands still unless the pipe is emptied.
        io::copy(&mut stream, &mut io::sink())?;
        outcome.map(drop).context(problem)
    }))
}

#[derive(Debug, PartialEq)]
enum End {
    Closed,
    Full,
}

fn copy(stream: &mut impl Read, file: &mut impl Write, mut room: usize) -> io::Result<End> {
    let mut piece = vec![0; FILE_HEADER];
    let mut outcome = stream.read_exact(&mut piece);
    while outcome.is_ok() {
        let Some(left) = room.checked_sub(piece.len()) else {
            return Ok(End::Full);
        };
        room = left;
        file.write_all(&piece)?;
        outcome = read_record(stream, &mut piece);
    }
    Ok(End::Closed)
}

fn read_record(stream: &mut impl Read, record: &mut Vec<u8>) -> io::Result<()> {
    record.resize(RECORD_HEADER, 0);
    stream.read_exact(record)?;
    let length = u32::from_ne_bytes(record[RECORD_LENGTH].try_into().expect("four bytes"));
    record.resize(RECORD_HEADER + length as usize, 0);
    stream.read_exact(&mut record[RECORD_HEADER..])
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORD: usize = RECORD_HEADER + 60;

    fn three_frames() -> Vec<u8> {
        let mut record = [7; RECORD];
        record[RECORD_LENGTH].copy_from_slice(&60_u32.to_ne_bytes());
        [&[1; FILE_HEADER][..], &record.repeat(3)].concat()
    }

    #[test]
    fn the_limit_falls_between_frames() {
        let (stream, mut file) = (three_frames(), Vec::new());
        assert_eq!(copy(&mut &stream[..], &mut file, stream.len() - 1).unwrap(), End::Full);
        assert_eq!(file, stream[..FILE_HEADER + 2 * RECORD]);
    }

    #[test]
    fn a_frame_that_was_cut_short_is_left_out() {
        let (stream, mut file) = (three_frames(), Vec::new());
        assert_eq!(copy(&mut &stream[..stream.len() - 1], &mut file, 1000).unwrap(), End::Closed);
        assert_eq!(file, stream[..FILE_HEADER + 2 * RECORD]);
    }
}
