//! Any driver, behind one object type.

use std::any::Any;
use std::num::NonZero;
use std::rc::Rc;

use barewire_common::adapter::poll_within_budget;
use barewire_common::interrupt::{Handle, Pacer, Signal};
use barewire_common::{
    Batch, Checksums, Counters, Driver, Error, Instant, Limits, Link, LinkMode, MacAddress,
    Priority, SendError, State, Vlan,
};
use smoltcp::iface::{Interface, SocketSet};
use smoltcp::phy::{Device, DeviceCapabilities, PacketMeta, RxToken, TxToken};

use crate::Parts;
use crate::frames::fill;

/// How to send a raw frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    /// As it is.
    Plain,
    /// On the high-priority ring.
    Urgent,
    /// With its checksums filled in.
    Summed,
    /// With this tag, or none, in place of the interface's.
    Tagged(Option<Vlan>),
}

/// A copy of a raw frame, and what came with it.
#[derive(Clone, Debug)]
pub struct Received {
    /// The frame.
    pub bytes: Vec<u8>,
    /// Its tag.
    pub vlan: Option<Vlan>,
    /// The verdict on its checksums.
    pub checksums: Checksums,
    /// Where it was lent.
    pub address: usize,
}

/// Any driver's interrupt [`Handle`].
pub trait Handler {
    /// [`Handle::on_level`].
    fn on_level(&self) -> bool;
    /// [`Handle::on_edge`].
    fn on_edge(&self);
}

impl<D: Driver> Handler for Handle<D> {
    fn on_level(&self) -> bool {
        self.on_level()
    }

    fn on_edge(&self) {
        self.on_edge();
    }
}

/// Sleeps until a deadline at most, and returns the time.
type Sleep<'a> = &'a mut dyn FnMut(Instant) -> Instant;

/// Writes a frame into the buffer that it is lent.
pub type Fill<'a> = &'a mut dyn FnMut(&mut [u8]);
/// Reads a raw frame where it lies.
pub type Read<'a> = &'a mut dyn FnMut(&mut [u8], Option<Vlan>, Checksums);
/// Spends a transmit token, once at most, on a frame of this length and perhaps a segment size.
pub type Spend<'a> = &'a mut dyn FnMut(usize, Option<u16>, Fill<'_>);

/// The data path of a driver or of its batching guard. Senders return where the buffer was lent.
pub trait Path {
    /// Sends the raw frame of `len` bytes that `fill` writes.
    ///
    /// # Errors
    /// The driver's.
    fn send_with(&mut self, len: usize, how: How, fill: Fill<'_>) -> Result<(), SendError>;
    /// Shows `read` the next raw frame, if there is one.
    fn take_with(&mut self, read: Read<'_>);
    /// Gives `send` a token as smoltcp gets it, if there is one.
    fn stack_send_with(&mut self, now: Instant, send: &mut dyn FnMut(Spend<'_>));
    /// Shows `read` the next frame as smoltcp gets it, with the token for a reply.
    fn stack_take_with(&mut self, now: Instant, read: &mut dyn FnMut(&[u8], Spend<'_>));
    /// Asks for each kind of token, raw and smoltcp's, and drops them unused.
    fn waste_tokens(&mut self, now: Instant);
    /// Lets smoltcp run.
    fn poll(&mut self, now: Instant, iface: &mut Interface, sockets: &mut SocketSet<'_>);

    /// Sends a raw frame.
    ///
    /// # Errors
    /// The driver's.
    fn send_as(&mut self, frame: &[u8], how: How) -> Result<usize, SendError> {
        let mut address = 0;
        self.send_with(frame.len(), how, &mut |buffer| address = fill(buffer, frame))?;
        Ok(address)
    }

    /// Sends a raw frame as it is.
    ///
    /// # Errors
    /// The driver's.
    fn send(&mut self, frame: &[u8]) -> Result<usize, SendError> {
        self.send_as(frame, How::Plain)
    }

    /// Takes a raw frame, and scribbles over its buffer as a user may.
    fn take(&mut self) -> Option<Received> {
        let mut received = None;
        self.take_with(&mut |buffer, vlan, checksums| {
            let (bytes, address) = (buffer.to_vec(), buffer.as_ptr().addr());
            received = Some(Received { bytes, vlan, checksums, address });
            buffer.fill(0xdd);
        });
        received
    }

    /// Sends a frame as smoltcp would, or with `mss` a large send. `None` if there is no token.
    fn stack_send(&mut self, now: Instant, frame: &[u8], mss: Option<u16>) -> Option<usize> {
        let mut address = None;
        self.stack_send_with(now, &mut |spend| {
            spend(frame.len(), mss, &mut |buffer| address = Some(fill(buffer, frame)));
        });
        address
    }

    /// Takes a frame as smoltcp would, and sends any `reply` while it holds that frame.
    fn stack_take(&mut self, now: Instant, reply: Option<Reply<'_>>) -> Option<(Vec<u8>, usize)> {
        let mut taken = None;
        self.stack_take_with(now, &mut |frame, spend| {
            if let Some((reply, mss)) = reply {
                spend(reply.len(), mss, &mut |buffer| _ = fill(buffer, reply));
            }
            taken = Some((frame.to_vec(), frame.as_ptr().addr()));
        });
        taken
    }
}

/// A frame, and the segment size that makes it a large send.
type Reply<'a> = (&'a [u8], Option<u16>);

fn spender(token: impl TxToken) -> impl FnMut(usize, Option<u16>, Fill<'_>) {
    let mut token = Some(token);
    move |len, mss, fill| {
        let mut token = token.take().expect("a token is spent once");
        let mut meta = PacketMeta::default();
        meta.segmentation_offload_size = mss.and_then(NonZero::new);
        token.set_meta(meta);
        token.consume(len, fill);
    }
}

pub(crate) struct Direct<D>(pub(crate) D);
struct Batched<'a, D: Driver>(Batch<'a, D>);

macro_rules! path {
    () => {
        fn send_with(&mut self, len: usize, how: How, fill: Fill<'_>) -> Result<(), SendError> {
            let mut transmitter = self.0.transmitter();
            let room = match how {
                How::Plain => transmitter.reserve(len)?,
                How::Urgent => transmitter.reserve_priority(len)?,
                How::Summed => transmitter.reserve(len)?.with_checksums(),
                How::Tagged(vlan) => transmitter.reserve(len)?.with_vlan(vlan),
            };
            room.send(fill);
            Ok(())
        }

        fn take_with(&mut self, read: Read<'_>) {
            if let Some(mut frame) = self.0.receiver().receive() {
                let (vlan, checksums) = (frame.vlan(), frame.checksums());
                frame.consume(|buffer| read(buffer, vlan, checksums));
            }
        }

        fn stack_send_with(&mut self, now: Instant, send: &mut dyn FnMut(Spend<'_>)) {
            if let Some(room) = self.0.transmit(now.into()) {
                send(&mut spender(room));
            }
        }

        fn stack_take_with(&mut self, now: Instant, read: &mut dyn FnMut(&[u8], Spend<'_>)) {
            if let Some((received, room)) = self.0.receive(now.into()) {
                received.consume(|frame| read(frame, &mut spender(room)));
            }
        }

        fn waste_tokens(&mut self, now: Instant) {
            let _ = self.0.transmitter().reserve(590);
            let _ = self.0.receiver().receive();
            let _ = self.0.transmit(now.into());
            let _ = self.0.receive(now.into());
        }

        fn poll(&mut self, now: Instant, iface: &mut Interface, sockets: &mut SocketSet<'_>) {
            iface.poll(now.into(), &mut self.0, sockets);
        }
    };
}

impl<D: Driver + Device> Path for Direct<D> {
    path!();
}

impl<D: Driver> Path for Batched<'_, D> {
    path!();
}

macro_rules! nic {
    ($($method:ident($($argument:ident: $type:ty)?) -> $result:ty,)*) => {
        /// A driver: its [`Path`], and the rest of [`Driver`].
        #[allow(clippy::missing_errors_doc, reason = "they are the driver's")]
        pub trait Nic: Path {
            $(
                #[doc = concat!("[`Driver::", stringify!($method), "`].")]
                fn $method(&mut self $(, $argument: $type)?) -> $result;
            )*
            /// [`Driver::interrupt_handle`].
            fn interrupt_handle(&mut self, signal: &'static Signal) -> Rc<dyn Handler>;
            /// [`Pacer::wait`].
            fn wait(&mut self, pacer: &mut Pacer, now: Instant, due: Instant, sleep: Sleep<'_>);
            /// [`poll_within_budget`].
            fn poll_within_budget(
                &mut self,
                now: Instant,
                iface: &mut Interface,
                sockets: &mut SocketSet<'_>,
            ) -> Instant;
            /// Runs `work` with the driver inside the embassy adapter.
            fn under_embassy(self: Box<Self>, pacer: Pacer, work: &mut dyn FnMut(Parts<'_>));
            /// What smoltcp is told.
            fn capabilities(&self) -> DeviceCapabilities;
            /// A new smoltcp interface on this driver.
            fn interface(&mut self, now: Instant) -> Interface;
            /// Runs `work` under the batching guard, and then drops or forgets the guard.
            fn batch(&mut self, forget: bool, work: &mut dyn FnMut(&mut dyn Path));
            /// Whether the chip is done with every frame.
            fn is_idle(&mut self) -> bool;
            /// Chooses which of a stack's frames are urgent.
            fn set_priority_rule(&mut self, rule: Priority) -> Result<(), SendError>;
            /// Lets raw receive return every VLAN.
            fn set_all_vlans(&mut self, on: bool);
            /// [`Driver::release`].
            fn release(self: Box<Self>) -> Result<(), Error>;
            /// The driver itself.
            fn as_any(&mut self) -> &mut dyn Any;
        }

        impl<D: Driver + Device + 'static> Nic for Direct<D> {
            $(fn $method(&mut self $(, $argument: $type)?) -> $result {
                self.0.$method($($argument)?)
            })*

            fn interrupt_handle(&mut self, signal: &'static Signal) -> Rc<dyn Handler> {
                Rc::new(self.0.interrupt_handle(signal))
            }

            fn wait(&mut self, pacer: &mut Pacer, now: Instant, due: Instant, sleep: Sleep<'_>) {
                pacer.wait(&mut self.0, now, due, sleep);
            }

            fn poll_within_budget(
                &mut self,
                now: Instant,
                iface: &mut Interface,
                sockets: &mut SocketSet<'_>,
            ) -> Instant {
                poll_within_budget(iface, now, &mut self.0, sockets)
            }

            fn under_embassy(self: Box<Self>, pacer: Pacer, work: &mut dyn FnMut(Parts<'_>)) {
                crate::embassy::split(self.0, pacer, work);
            }

            fn capabilities(&self) -> DeviceCapabilities {
                self.0.capabilities()
            }

            fn interface(&mut self, now: Instant) -> Interface {
                let config = smoltcp::iface::Config::new(self.0.mac_address().into());
                Interface::new(config, &mut self.0, now.into())
            }

            fn batch(&mut self, forget: bool, work: &mut dyn FnMut(&mut dyn Path)) {
                let mut guard = Batched(self.0.batch());
                work(&mut guard);
                if forget {
                    std::mem::forget(guard);
                }
            }

            fn is_idle(&mut self) -> bool {
                self.0.transmitter().is_idle()
            }

            fn set_priority_rule(&mut self, rule: Priority) -> Result<(), SendError> {
                self.0.transmitter().set_priority_rule(rule)
            }

            fn set_all_vlans(&mut self, on: bool) {
                self.0.receiver().set_all_vlans(on);
            }

            fn release(self: Box<Self>) -> Result<(), Error> {
                self.0.release().map(drop)
            }

            fn as_any(&mut self) -> &mut dyn Any {
                &mut self.0
            }
        }
    };
}

nic! {
    chip() -> &'static str,
    limits() -> Limits,
    state() -> State,
    service(now: Instant) -> Instant,
    mac_address() -> MacAddress,
    set_mac_address(address: MacAddress) -> Result<(), Error>,
    link() -> Result<Option<Link>, Error>,
    set_link_mode(mode: LinkMode) -> Result<(), Error>,
    set_vlan(vlan: Option<Vlan>) -> Result<(), Error>,
    set_loopback(on: bool) -> Result<(), Error>,
    counters() -> Counters,
    arm_interrupts() -> bool,
    disarm_interrupts() -> bool,
    stop() -> Result<(), Error>,
    restart() -> Result<(), Error>,
    receive_window() -> usize,
    join_multicast(group: MacAddress) -> Result<(), Error>,
    leave_multicast(group: MacAddress) -> Result<(), Error>,
    set_all_multicast(on: bool) -> Result<(), Error>,
    set_promiscuous(on: bool) -> Result<(), Error>,
}
