//! Stopping and restarting, which take the same steps on every chip.

use crate::error::Fault;
use crate::state::Status;

/// A driver's own steps in starting and stopping, and the order that they go in.
///
/// `Key` is a type that is private to the driver's crate. That keeps these from its users, who
/// could otherwise start a chip that has not been reset.
pub trait Lifecycle<Key> {
    /// Where the driver stands.
    fn status(&self) -> Status;

    /// Starts a chip that has just been reset.
    ///
    /// # Errors
    /// The step that failed, which the status then holds too.
    fn start(&mut self) -> Result<(), Fault>;

    /// Gives a running chip a bounded time to send what is queued.
    fn let_frames_leave(&mut self);

    /// Resets the chip from any state, and counts what was left in the rings.
    ///
    /// # Errors
    /// If the chip cannot be seen to stop.
    fn halt(&mut self) -> Result<(), Fault>;

    /// Raises [`Counter::Restarts`](crate::Counter::Restarts).
    fn count_restart(&mut self);

    /// Whether frames can flow.
    #[inline]
    fn is_running(&self) -> bool {
        matches!(self.status(), Status::Running)
    }

    /// What [`Driver::stop`](crate::Driver::stop) does.
    ///
    /// # Errors
    /// As for [`halt`](Self::halt).
    #[inline(never)]
    fn finish_and_halt(&mut self) -> Result<(), Fault> {
        match self.status() {
            Status::Stopped => return Ok(()),
            Status::Running => self.let_frames_leave(),
            Status::Failed(_) => {}
        }
        self.halt()
    }

    /// What [`Driver::restart`](crate::Driver::restart) does, and housekeeping to a chip that is stuck.
    ///
    /// # Errors
    /// As for [`halt`](Self::halt) and [`start`](Self::start).
    fn reset_and_start(&mut self) -> Result<(), Fault> {
        self.halt()?;
        self.start()?;
        self.count_restart();
        Ok(())
    }
}
