//! The interface that every chip offers.

use crate::interrupt::handle::Line;
use crate::interrupt::{Handle, Signal};
use crate::receive::{Receiver, RxRing};
use crate::transmit::{Transmitter, TxRing};
use crate::{
    Advice, Batch, Counters, Error, Filter, Inspection, Instant, Limits, Link, LinkMode,
    MacAddress, State, Vlan,
};

/// The two halves of the driver `D`.
pub type Halves<'a, D> = (Receiver<'a, D>, Transmitter<'a, D>);

/// The parts of a driver that the shared code works on. Users cannot name it, so it seals [`Driver`].
pub trait DriverParts {
    /// The chip's receive ring.
    type RxRing: RxRing
    where
        Self: Sized;
    /// The chip's transmit ring.
    type TxRing: TxRing
    where
        Self: Sized;
    /// The part of the chip that an interrupt handler touches.
    type Line: Line
    where
        Self: Sized;
}

/// An Ethernet driver: the `Nic` of each chip's crate.
///
/// With the `smoltcp` feature, each `Nic` is also a `smoltcp::phy::Device`. Generic code says
/// `D: Driver + Device`, or hands smoltcp a [`batch`](Self::batch), which is one for any `D`.
///
/// Dropping a driver stops its chip. Forgetting one is harmless: its memory is never freed.
///
/// Only barewire's chip crates implement this, so it may gain methods. A `&mut dyn Driver` controls
/// a card of any kind; frames and the interrupt handle need the driver's own type.
pub trait Driver: DriverParts {
    /// The `Memory` that the driver is made with.
    type Memory
    where
        Self: Sized;

    /// Both halves, for sending while a received frame is held.
    fn split(&mut self) -> Halves<'_, Self>
    where
        Self: Sized;

    /// The chip's name, such as `RTL8139C+`.
    fn chip(&self) -> &'static str;

    /// The sizes that follow from the configuration and the storage. They never change.
    fn limits(&self) -> Limits;

    /// Whether frames can flow, and if not, why.
    fn state(&self) -> State;

    /// Does the watchdog, link and errata work that is due, and returns when to call again at
    /// the latest. It costs a comparison when nothing is due.
    ///
    /// The smoltcp adapter calls it. Sending may bring the deadline forward, so a caller who
    /// sleeps asks last thing before sleeping. What goes wrong shows in [`state`](Self::state).
    fn service(&mut self, now: Instant) -> Instant;

    /// The station address.
    fn mac_address(&self) -> MacAddress;

    /// Changes the station address. A stack has to be told too.
    ///
    /// # Errors
    /// [`Error::BadStationAddress`].
    fn set_mac_address(&mut self, address: MacAddress) -> Result<(), Error>;

    /// Asks the chip about the link: `None` while it is down.
    ///
    /// # Errors
    /// [`Error::Gone`], or a timeout of the PHY.
    fn link(&mut self) -> Result<Option<Link>, Error>;

    /// Starts to negotiate afresh, or forces a speed. The link comes up later.
    ///
    /// # Errors
    /// [`Error::Unsupported`] for a speed that the chip cannot force, or a timeout of the PHY.
    fn set_link_mode(&mut self, mode: LinkMode) -> Result<(), Error>;

    /// Which destinations are accepted.
    fn filter(&self) -> &Filter;

    /// Changes which destinations are accepted.
    ///
    /// # Errors
    /// A timeout, on chips that take their filter by command.
    fn set_filter(&mut self, filter: Filter) -> Result<(), Error>;

    /// Moves the interface to another VLAN, or to none. See [`Config::vlan`](crate::Config::vlan).
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a chip that cannot.
    fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error>;

    /// Turns sent frames round inside the chip, if they pass its filter, or stops doing so.
    ///
    /// # Errors
    /// [`Error::Unsupported`] on a chip that cannot.
    fn set_loopback(&mut self, on: bool) -> Result<(), Error>;

    /// Everything counted so far, including what only the chip knew. This reads a register.
    fn counters(&mut self) -> Counters;

    /// Makes the handle for the card's interrupt handler, and any earlier one useless. The card is
    /// left disarmed. See [`interrupt`](crate::interrupt).
    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self>
    where
        Self: Sized;

    /// Lets the card interrupt once, when a frame arrives, the link changes, or room that was
    /// refused becomes free. Returns whether it is safe to sleep: `false` means that a frame, room
    /// or work for [`service`](Self::service) is waiting.
    ///
    /// Call [`disarm_interrupts`](Self::disarm_interrupts) afterwards, whatever it returned. A
    /// [`Pacer`](crate::interrupt::Pacer) does both. Stopping and restarting also disarm.
    #[must_use = "sleeping on `false` loses an event"]
    fn arm_interrupts(&mut self) -> bool;

    /// Makes the card drop its interrupt line and keep it low. Returns whether it had raised it.
    fn disarm_interrupts(&mut self) -> bool;

    /// Stops all DMA. Frames still in the rings are counted as abandoned.
    ///
    /// # Errors
    /// If the chip cannot be seen to stop. Its memory is then not given back.
    fn stop(&mut self) -> Result<(), Error>;

    /// Resets the chip and starts it with its present settings, from any state. This is also how
    /// to recover from [`State::Failed`].
    ///
    /// # Errors
    /// [`Error::Gone`], or a timeout that names the step.
    fn restart(&mut self) -> Result<(), Error>;

    /// Stops the chip and gives its memory back, for another driver or the allocator.
    ///
    /// # Errors
    /// If the chip cannot be seen to stop. The memory must then never be used again.
    fn release(self) -> Result<Self::Memory, Error>
    where
        Self: Sized;

    /// For a self-test: stops the chip, tries its registers and reads its EEPROM.
    /// [`restart`](Self::restart) carries on. A program that never calls this holds none of it.
    ///
    /// # Errors
    /// As for [`stop`](Self::stop), and [`Error::Gone`].
    fn inspection(&mut self) -> Result<Inspection, Error>;

    /// What last held traffic back and what to change, on chips whose counters can tell.
    fn advice(&self) -> Option<Advice> {
        None
    }

    /// The receive half, for raw frames.
    fn receiver(&mut self) -> Receiver<'_, Self>
    where
        Self: Sized,
    {
        self.split().0
    }

    /// The transmit half, for raw frames.
    fn transmitter(&mut self) -> Transmitter<'_, Self>
    where
        Self: Sized,
    {
        self.split().1
    }

    /// Holds the doorbell back until the guard is dropped or the ring fills.
    fn batch(&mut self) -> Batch<'_, Self>
    where
        Self: Sized,
    {
        Batch::new(self)
    }

    /// The longest IP packet.
    fn mtu(&self) -> usize {
        self.limits().mtu
    }

    /// The largest TCP window whose full segments fit in the receive ring. The smoltcp adapter
    /// advertises no more, so a larger socket buffer gains nothing.
    fn receive_window(&self) -> usize {
        let limits = self.limits();
        limits.burst() * limits.mss()
    }

    /// The most bytes that TCP senders should have under way together, so that the receive ring
    /// can hold their acknowledgements. Every second full segment brings one.
    fn send_window(&self) -> usize {
        let limits = self.limits();
        Limits { rx_frames: limits.rx_short_frames, ..limits }.burst() * limits.mss() * 3 / 2
    }

    /// Lists a multicast group. This matters once all-multicast is off.
    ///
    /// # Errors
    /// As for [`Filter::join`].
    fn join_multicast(&mut self, group: MacAddress) -> Result<(), Error> {
        let mut filter = self.filter().clone();
        filter.join(group)?;
        self.set_filter(filter)
    }

    /// Takes a multicast group off the list.
    ///
    /// # Errors
    /// As for [`set_filter`](Self::set_filter).
    fn leave_multicast(&mut self, group: MacAddress) -> Result<(), Error> {
        edit_filter(self, |filter| filter.leave(group))
    }

    /// Takes all multicast, as by default, or only the listed groups.
    ///
    /// # Errors
    /// As for [`set_filter`](Self::set_filter).
    fn set_all_multicast(&mut self, on: bool) -> Result<(), Error> {
        edit_filter(self, |filter| filter.set_all_multicast(on))
    }

    /// Takes every frame, whatever its destination, or stops doing so.
    ///
    /// # Errors
    /// As for [`set_filter`](Self::set_filter).
    fn set_promiscuous(&mut self, on: bool) -> Result<(), Error> {
        edit_filter(self, |filter| filter.set_promiscuous(on))
    }
}

fn edit_filter<D: Driver + ?Sized>(
    driver: &mut D,
    edit: impl FnOnce(&mut Filter),
) -> Result<(), Error> {
    let mut filter = driver.filter().clone();
    edit(&mut filter);
    driver.set_filter(filter)
}

/// Gives a [`Driver`] what is the same for all: smoltcp's `Device`, `Debug` and `defmt::Format`.
///
/// `complete_driver!([P: Platform] Nic<P>);`
#[doc(hidden)]
#[macro_export]
macro_rules! __complete_driver {
    ([$($generics:tt)*] $driver:ty) => {
        const _: () = {
            use $crate::Driver;

            impl<$($generics)*> core::fmt::Debug for $driver {
                fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                    write!(f, "{} {} {:?}", self.chip(), self.mac_address(), self.state())
                }
            }

            #[cfg(feature = "defmt")]
            impl<$($generics)*> defmt::Format for $driver {
                fn format(&self, f: defmt::Formatter<'_>) {
                    defmt::write!(f, "{} {} {}", self.chip(), self.mac_address(), self.state());
                }
            }
        };
        $crate::internal::impl_device!([$($generics)*] $driver);
    };
}
