//! Cuts a command line, or a file as any editor saves it, into `key=value` words.

use core::iter;

/// More than any setting needs.
const MAX_LEN: usize = 64;
/// The keys whose values differ by their case.
const CASED_KEYS: [&[u8]; 2] = [b"format=", b"download="];

/// One word, as far as it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    bytes: [u8; MAX_LEN],
    len: usize,
}

impl Word {
    pub(crate) const EMPTY: Self = Self { bytes: [0; _], len: 0 };

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.min(MAX_LEN)]
    }

    /// In lower case, unless it was too long.
    pub(crate) fn folded(&self) -> Option<Self> {
        let mut word = *self;
        let cased = CASED_KEYS.iter().find(|key| word.bytes[..key.len()].eq_ignore_ascii_case(key));
        word.bytes[..cased.map_or(MAX_LEN, |key| key.len())].make_ascii_lowercase();
        (word.len <= MAX_LEN).then_some(word)
    }

    fn push(&mut self, byte: u8) {
        if let Some(place) = self.bytes.get_mut(self.len) {
            *place = byte;
        }
        self.len += 1;
    }
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = Word> {
    let mut bytes = plain(text).filter(|&byte| byte != b'"').peekable();
    iter::from_fn(move || {
        let mut word = Word::EMPTY;
        while let Some(byte) = bytes.next() {
            match byte {
                b'#' => while bytes.next_if(|&byte| byte != b'\n').is_some() {},
                b' ' | b'\n' if word.len == 0 => {}
                b' ' if matches!(bytes.peek(), Some(b' ' | b'=')) => {}
                b' ' if word.bytes().ends_with(b"=") => {}
                b' ' | b'\n' => break,
                _ => word.push(byte),
            }
        }
        (word.len > 0).then_some(word)
    })
}

/// The text in single bytes, with a space for every blank and a newline for every line's end.
fn plain(mut text: &[u8]) -> impl Iterator<Item = u8> {
    let utf16: Option<fn([u8; 2]) -> u16> = match text {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    };
    iter::from_fn(move || {
        let (byte, len) = match (utf16, text) {
            (_, []) => return None,
            // The byte-order mark and the no-break space, in each encoding.
            (Some(unit), &[first, second, ..]) => match unit([first, second]) {
                0xfeff | 0xa0 => (b' ', 2),
                unit => (u8::try_from(unit).unwrap_or(b'?'), 2),
            },
            (None, [0xef, 0xbb, 0xbf, ..]) => (b' ', 3),
            (None, [0xc2, 0xa0, ..]) => (b' ', 2),
            (_, &[byte, ..]) => (byte, 1),
        };
        text = &text[len..];
        Some(match byte {
            // 0x1a is DOS's end of file.
            0 | b'\r' | 0x0c | 0x1a => b'\n',
            b'\t' => b' ',
            _ => byte,
        })
    })
}
