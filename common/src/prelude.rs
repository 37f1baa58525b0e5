//! The names that most programs use. Each chip's crate has them at its root too.

pub use crate::memory::Region;
pub use crate::platform::{Coherent, DelayNs, Platform, SpinDelay};
pub use crate::{
    Config, Counter, Counters, Driver, Error, Instant, Link, MacAddress, SendError, SetupError,
    State, Vlan,
};
