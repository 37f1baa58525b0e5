//! A simulation of two Tigon 2 cards, back to back, with our driver on each. One sends 8 KiB UDP
//! datagrams to the other. `docs/tigon2-loss.md` has the results and the assumptions.
//!
//! ```
//! use barewire_experiment::Scenario;
//!
//! let outcome = Scenario::of_1999().tune(|tuning| tuning.with_send_pause(true)).run()?;
//! assert_eq!(outcome.lost, 0);
//! # anyhow::Ok(())
//! ```

mod plot;
mod scenario;
mod sheet;
mod simulation;
mod sweep;
mod table;
mod traffic;

pub use plot::plot;
pub use scenario::{Buffers, FITTED_WRITE_EFFICIENCY, Scenario, bus_of_1999, same_bridge};
pub use simulation::Outcome;
pub use sweep::{Row, sweep};
pub use table::table;
