//! One suite that every barewire driver passes against the model of its chip.
//!
//! A driver joins with a module of [`chips`] that implements [`Subject`], and a test file that
//! names each of its chips:
//!
//! ```text
//! barewire_conformance::suite!(rtl8168h: Gigabit(Revision::Rtl8168H));
//! ```
//!
//! That makes a module with one test for each case. No case is skipped: where a chip's [`Claims`]
//! lack a feature, the case checks that the driver refuses it or does the work in software.
//!
//! Cases see a driver only as a [`Nic`], so they are compiled once for all chips. Unless a case
//! says otherwise, it runs on the harshest machine that the models have: descriptor stores hide
//! until a barrier, buffers lie behind a cache that the card does not snoop, and memory starts
//! dirty. Any breach of the model's rules fails it, and so does a write beside the DMA memory.
//!
//! Tests of what only one chip has use the same [`Rig`] and [`Network`].

mod bench;
#[doc(hidden)]
pub mod cases;
pub mod chips;
mod dice;
mod embassy;
pub mod frames;
mod meddling;
#[cfg(doctest)]
mod misuse;
pub mod network;
mod nic;
pub mod packets;
mod platform;
mod rig;
pub mod soak;
mod subject;
mod window;

pub use bench::{Bench, Chip, Setup};
pub use embassy::Parts;
pub use network::Network;
pub use nic::{Fill, Handler, How, Nic, Path, Read, Received, Spend};
pub use platform::{Allocator, ForgetfulDma, Platform};
pub use rig::Rig;
pub use subject::{Claims, Exceptions, Fault, Reach, Refusal, Size, Subject};
pub use window::Window;
