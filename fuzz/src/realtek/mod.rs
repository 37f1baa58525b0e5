//! Realtek's chips.

mod descriptors;
mod registers;

pub use descriptors::{Descriptors, Family, Piece};
pub use registers::{BOUND, CR, CR_RESET, RegisterFile};
