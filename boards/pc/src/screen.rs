//! Lines of text on a screen that is only ever written, since reading video memory is slow.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

const MAX_COLUMNS: usize = 160;
const MAX_ROWS: usize = 64;
const GLYPH_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
const GLYPH_HEIGHT: usize = RasterHeight::Size16.val();
/// Text grows by its own size for each of these in the screen's height.
const PIXELS_PER_SCALE: u32 = 720;

/// A screen of 32-bit pixels. The text is grey, so the order of the colours does not matter.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Framebuffer {
    /// The physical address of the first pixel.
    pub address: u64,
    /// The visible pixels in a row.
    pub width: u32,
    /// The rows.
    pub height: u32,
    /// The pixels from one row to the next.
    pub stride: u32,
}

impl Framebuffer {
    fn scale(&self) -> usize {
        (self.height / PIXELS_PER_SCALE).max(1) as usize
    }

    /// The columns and rows of text that fit.
    pub fn cells(&self) -> (usize, usize) {
        let width = self.width.min(self.stride) as usize;
        (width / (GLYPH_WIDTH * self.scale()), self.height as usize / (GLYPH_HEIGHT * self.scale()))
    }

    /// Calls `set` with the index and the colour of each pixel of a cell.
    pub fn draw(&self, column: usize, row: usize, letter: u8, mut set: impl FnMut(usize, u32)) {
        let glyph = get_raster(letter.into(), FontWeight::Regular, RasterHeight::Size16);
        let (width, height) = (GLYPH_WIDTH * self.scale(), GLYPH_HEIGHT * self.scale());
        let scale = self.scale();
        for y in 0..height {
            let first = (row * height + y) * self.stride as usize + column * width;
            for x in 0..width {
                let grey = glyph.as_ref().and_then(|glyph| glyph.pixel(x / scale, y / scale));
                set(first + x, u32::from(grey.unwrap_or(0)) * 0x01_0101);
            }
        }
    }
}

/// What a screen shows, so that only cells that change are drawn. It starts out blank.
pub struct Text {
    /// A blank is 0.
    cells: [[u8; MAX_COLUMNS]; MAX_ROWS],
    columns: usize,
    rows: usize,
    next_row: usize,
}

impl Text {
    /// For a screen of this many columns and rows, of which 160 and 64 are used at most.
    pub fn new((columns, rows): (usize, usize)) -> Option<Self> {
        let (columns, rows) = (columns.min(MAX_COLUMNS), rows.min(MAX_ROWS));
        (columns > 0 && rows > 0).then_some(Self { cells: [[0; _]; _], columns, rows, next_row: 0 })
    }

    /// Adds a line, which wraps. `draw` takes a column, a row and an ASCII character.
    pub fn print(&mut self, line: &str, mut draw: impl FnMut(usize, usize, u8)) {
        let mut letters = line.chars().peekable();
        loop {
            if self.next_row == self.rows {
                self.scroll(&mut draw);
            }
            let mut cells = [0; MAX_COLUMNS];
            for (cell, letter) in cells[..self.columns].iter_mut().zip(&mut letters) {
                *cell = match letter {
                    ' ' => 0,
                    '!'..='~' => letter as u8,
                    _ => b'?',
                };
            }
            self.replace(self.next_row, cells, &mut draw);
            self.next_row += 1;
            if letters.peek().is_none() {
                return;
            }
        }
    }

    /// By several rows, since the card waits while the whole screen is drawn.
    fn scroll(&mut self, draw: &mut impl FnMut(usize, usize, u8)) {
        let step = self.rows.div_ceil(8);
        for row in 0..self.rows {
            self.replace(row, self.cells.get(row + step).copied().unwrap_or([0; _]), draw);
        }
        self.next_row -= step;
    }

    fn replace(
        &mut self,
        row: usize,
        cells: [u8; MAX_COLUMNS],
        draw: &mut impl FnMut(usize, usize, u8),
    ) {
        for column in (0..self.columns).filter(|&at| cells[at] != self.cells[row][at]) {
            draw(column, row, cells[column].max(b' '));
        }
        self.cells[row] = cells;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_wrap_and_scroll() {
        let (mut text, mut shown) = (Text::new((4, 3)).unwrap(), [*b"    "; 3]);
        for line in ["gone", "", "1 µs long"] {
            text.print(line, |column, row, letter| shown[row][column] = letter);
        }
        assert_eq!(shown, [*b"1 ?s", *b" lon", *b"g   "]);
    }

    #[test]
    fn the_last_cell_lies_inside_any_screen() {
        for (width, height, stride) in [(640, 480, 640), (1366, 768, 1376), (3840, 2160, 3840)] {
            let screen = Framebuffer { address: 0, width, height, stride };
            let ((columns, rows), mut lit) = (screen.cells(), 0);
            assert!(columns >= 80 && rows >= 25);
            screen.draw(columns - 1, rows - 1, b'W', |index, colour| {
                assert!(index as u32 % stride < width && index as u32 / stride < height);
                lit += usize::from(colour != 0);
            });
            assert!(lit > 20);
        }
    }
}
