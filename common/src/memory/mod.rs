//! DMA memory, from a static or a kernel's allocator, and the shapes that drivers cut it into.
//!
//! A user needs only [`Region`] and [`Reserved`], and only when a chip's own `Storage` will not
//! do. The rest is for drivers: a [`Grant`] maps the regions once and cuts them into [`Block`]s, and a
//! block becomes a [`Table`] of descriptors, a [`Pool`] of receive buffers, a [`Stream`] of both
//! or a transmit [`Arena`].
//! Every access of the CPU through those is checked against the block, whatever index or length a
//! chip reported, so the chip crates need no `unsafe`. Where the chip is sent, and that it is not
//! writing to what is lent, rests on the driver: [`Mmio::new`](crate::platform::Mmio::new)'s caller
//! vouches for that.

mod arena;
mod block;
mod grant;
mod pool;
mod region;
mod staging;
mod stream;
mod table;

pub(crate) use arena::ALIGN as ARENA_ALIGN;
pub use arena::Arena;
pub use block::Block;
pub use grant::{Grant, Part};
pub use pool::Pool;
pub use region::{Region, Reserved};
pub use staging::Staging;
pub use stream::Stream;
pub use table::{Entry, Table, Word};
