//! DMA memory from a linker section or a kernel's allocator, for a chip's `Storage::place`.
//!
//! A plain static `Storage` needs none of this.

pub(crate) mod arena;
pub(crate) mod block;
pub(crate) mod grant;
pub(crate) mod pool;
mod region;
pub(crate) mod staging;
mod storage;
pub(crate) mod stream;
pub(crate) mod table;

pub(crate) use arena::{ALIGN as ARENA_ALIGN, Arena};
use block::Block;
pub use region::{Region, Reserved};
pub(crate) use staging::Staging;
