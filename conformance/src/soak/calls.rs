//! The way from a soak to its driver.

use barewire_common::{Counters, Error, SendError};

use crate::{Bench, Fill, How, Nic, Path, Read};

/// The calls in which a test can plant a defect, to show that a check finds it.
#[allow(clippy::missing_errors_doc, reason = "they are the driver's")]
pub trait Calls {
    /// [`Path::take_with`].
    fn take(&self, _: &Bench, path: &mut dyn Path, read: Read<'_>) {
        path.take_with(read);
    }

    /// [`Path::send_with`].
    fn send(
        &self,
        _: &Bench,
        path: &mut dyn Path,
        len: usize,
        how: How,
        fill: Fill<'_>,
    ) -> Result<(), SendError> {
        path.send_with(len, how, fill)
    }

    /// [`Nic::counters`].
    fn counters(&self, nic: &mut dyn Nic) -> Counters {
        nic.counters()
    }

    /// [`Nic::stop`].
    fn stop(&self, nic: &mut dyn Nic) -> Result<(), Error> {
        nic.stop()
    }
}

/// Passes every call on.
pub struct Faithful;

impl Calls for Faithful {}
