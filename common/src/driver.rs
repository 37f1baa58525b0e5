//! The interface that every chip offers.

use crate::ethernet::HEADER_LEN;
use crate::interrupt::{Handle, Line, Signal};
use crate::receive::{Receiver, RxRing};
use crate::transmit::{Transmitter, TxRing};
use crate::{
    Advice, Batch, Counters, Error, Fault, Filter, Instant, Link, LinkMode, MacAddress, Vlan,
};

/// The two halves of the driver `D`.
pub type Halves<'a, D> =
    (Receiver<'a, <D as Driver>::RxRing>, Transmitter<'a, <D as Driver>::TxRing>);

/// An Ethernet driver. With the `smoltcp` feature, each is also a `smoltcp::phy::Device`.
///
/// Dropping a driver stops its chip. Forgetting one is harmless: its memory is never freed.
pub trait Driver {
    /// The chip's receive ring.
    type RxRing: RxRing;
    /// The chip's transmit ring.
    type TxRing: TxRing;
    /// The part of the chip that an interrupt handler touches.
    type Line: Line;

    /// Both halves, for sending while a received frame is held.
    fn split(&mut self) -> Halves<'_, Self>;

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
    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self::Line>;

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

    /// For a self-test: stops the chip, tries its registers and reads its EEPROM.
    /// [`restart`](Self::restart) carries on. A program that never calls this holds none of it.
    ///
    /// # Errors
    /// As for [`stop`](Self::stop), and [`Error::Gone`].
    fn inspection(&mut self) -> Result<crate::Inspection, Error>;

    /// What last held traffic back and what to change, on chips whose counters can tell.
    fn advice(&self) -> Option<Advice> {
        None
    }

    /// The receive half, for raw frames.
    fn receiver(&mut self) -> Receiver<'_, Self::RxRing> {
        self.split().0
    }

    /// The transmit half, for raw frames.
    fn transmitter(&mut self) -> Transmitter<'_, Self::TxRing> {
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

/// Whether a driver can move frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum State {
    /// It can, while the link is up.
    Running,
    /// The chip was stopped and does no DMA.
    Stopped,
    /// The chip has gone, or would not stop or start. Nothing flows until a restart succeeds.
    Failed(Error),
}

/// A [`State`] in one word, for a driver to keep.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Status {
    /// [`State::Running`].
    Running,
    /// [`State::Stopped`].
    Stopped,
    /// [`State::Failed`].
    Failed(Fault),
}

impl From<Status> for State {
    #[inline]
    fn from(status: Status) -> Self {
        match status {
            Status::Running => Self::Running,
            Status::Stopped => Self::Stopped,
            Status::Failed(fault) => Self::Failed(*fault),
        }
    }
}

/// A driver's sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Limits {
    /// The longest IP packet.
    pub mtu: usize,
    /// How many frames of the MTU the receive ring holds.
    pub rx_frames: usize,
    /// How many of the shortest it holds. That is more where frames lie back to back.
    pub rx_short_frames: usize,
    /// The longest TCP write that a stack may hand over at once, with its Ethernet header.
    pub large_send: Option<usize>,
}

impl Limits {
    /// The sizes of a ring that holds as many short frames as long ones.
    pub const fn new(mtu: usize, rx_frames: usize, large_send: Option<usize>) -> Self {
        Self { mtu, rx_frames, rx_short_frames: rx_frames, large_send }
    }

    /// The longest frame, without tag and FCS.
    pub const fn max_frame(&self) -> usize {
        self.mtu + HEADER_LEN
    }

    /// The frames that one sender may have under way: the ring, less a share for everyone else.
    pub(crate) const fn burst(&self) -> usize {
        self.rx_frames - self.rx_frames / 16
    }

    /// The payload of a full TCP segment over IPv4.
    pub(crate) const fn mss(&self) -> usize {
        self.mtu.saturating_sub(crate::packet::IPV4_HEADER_LEN + crate::packet::TCP_HEADER_LEN)
    }
}
