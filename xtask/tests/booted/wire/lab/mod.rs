//! What the checks work with.

mod audit;
mod browser;
mod guest;
mod peer;
mod station;
mod tap;
mod target;

pub(super) use browser::Browser;
pub(super) use guest::{Guest, Response};
pub(super) use peer::Peer;
pub(super) use station::{Connection, Station};
pub(super) use tap::Tap;
pub(super) use target::Target;
