//! A modelled machine for a driver to run on, inside an ordinary test.

mod counts;
mod grant;
mod handle;
pub(crate) mod harness;
mod hazards;
mod machine;
mod memory;
mod options;
mod platform;
mod posted;
mod stores;
mod transit;
mod views;
mod world;

pub use counts::{Access, Counts};
pub use handle::Handle;
pub use hazards::Hazards;
pub use options::{Costs, Options};
pub use platform::{HostDelay, HostDma, HostPci, HostPciPlatform, HostPlatform, HostRegisters};

use self::world::World;
