//! What the checks work with.

mod browser;
mod guest;
mod peer;
mod station;
mod target;

pub(super) use browser::Browser;
pub(super) use guest::Guest;
pub(super) use peer::Peer;
pub(super) use station::{Connection, Station};
pub(super) use target::Target;
pub(super) use xtask::lab::{Response, Tap};
