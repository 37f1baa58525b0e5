//! One line of console text.

use core::fmt::{self, Write};

/// Formatted text that is sure to be one line: control characters become spaces, and what passes
/// [`Line::MAX_LEN`] bytes is cut off.
#[derive(Debug)]
pub struct Line(heapless::String<{ Self::MAX_LEN }>);

impl Line {
    /// The longest line, in bytes.
    pub const MAX_LEN: usize = 512;

    /// Formats `text`.
    pub fn new(text: fmt::Arguments<'_>) -> Self {
        let mut line = Self(heapless::String::new());
        // An error says only that the line is full.
        let _ = line.write_fmt(text);
        line
    }

    /// The text, without a line ending.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars()
            .map(|character| if character.is_control() { ' ' } else { character })
            .try_for_each(|character| self.0.push(character).map_err(|_| fmt::Error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_on_one_line_and_is_cut_between_characters() {
        assert_eq!(Line::new(format_args!("a\r\nready {}", 1)).as_str(), "a  ready 1");
        let long = "é".repeat(Line::MAX_LEN);
        assert_eq!(Line::new(format_args!("x{long}")).as_str().len(), Line::MAX_LEN - 1);
    }
}
