//! What every chart starts from. `xtask` includes this file too.

use svg::Document;
use svg::node::element::{Rectangle, Text};

pub(super) const MARGIN: i32 = 20;

pub(super) fn label(x: i32, y: i32, words: impl Into<String>) -> Text {
    Text::new(words).set("x", x).set("y", y)
}

/// A white sheet with a title.
pub(super) fn sheet(width: i32, height: i32, title: &str) -> Document {
    Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("font-family", "sans-serif")
        .set("font-size", 13)
        .add(Rectangle::new().set("width", width).set("height", height).set("fill", "white"))
        .add(label(MARGIN, 30, title).set("font-size", 17).set("font-weight", "bold"))
}
