//! Every driver through seeded faults. `docs/soak.md` has the method.
//!
//! A soak is a series of episodes, and each follows from its own seed alone.

mod calls;
mod check;
mod episode;
mod inbound;
mod outbound;
mod plan;
mod recovery;
mod round;
pub mod scaling;
mod score;
mod traffic;
mod trouble;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

pub use calls::{Calls, Faithful};
pub use check::{Check, Failure};
pub use score::{Score, table};

use self::episode::Episode;
use self::plan::Plan;

/// The seeds of the episodes that a soak with `seed` runs, in order.
pub fn episodes(seed: u64) -> impl Iterator<Item = u64> {
    let mut rng = fastrand::Rng::with_seed(seed).fork();
    std::iter::repeat_with(move || rng.u64(..))
}

/// Runs one episode on one of [`FAMILIES`](crate::chips::FAMILIES).
///
/// # Errors
/// The first check that broke.
///
/// # Panics
/// If there is no such family.
pub fn run_episode(family: &'static str, seed: u64) -> Result<Score, Failure> {
    run_episode_through(Rc::new(Faithful), family, seed)
}

/// Like [`run_episode`], with `calls` between the soak and the driver.
///
/// # Errors
/// The first check that broke.
pub fn run_episode_through(
    calls: Rc<dyn Calls>,
    family: &'static str,
    seed: u64,
) -> Result<Score, Failure> {
    let plan = Plan::draw(family, seed);
    let mut episode = Episode::new(plan.clone(), calls);
    let outcome = catch_unwind(AssertUnwindSafe(|| episode.run()));
    let (scene, score) = (episode.scene(), std::mem::take(&mut episode.lab.score));
    let fail = |otherwise, panic| Failure::new(&plan, scene.clone(), otherwise, panic);
    if let Err(panic) = outcome {
        // Dropping a driver that has gone wrong may hang, or panic again.
        std::mem::forget(episode);
        return Err(fail(Check::Panic, panic));
    }
    // The allocator looks at its guard bytes now.
    catch_unwind(AssertUnwindSafe(|| drop(episode))).map_err(|panic| fail(Check::Memory, panic))?;
    Ok(score)
}
