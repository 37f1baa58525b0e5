//! The loop that stands between QEMU, a card and its wire.

use std::io::{self, ErrorKind};
use std::num::NonZeroU64;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::Result;
use barewire_models::internals::{Context, Model, Violations};
use barewire_models::{Abilities, Rule, Time, Width};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::Capture;
use crate::interrupt::Pin;
use crate::memory::GuestMemory;
use crate::proxy::{Proxy, Request};
use crate::wire::Wire;

/// The far end sends no pause frames and needs none: frames wait in its queue.
const PARTNER: Abilities = Abilities::GIGABIT;
/// The guest's CPU stands still during an access, so that must not wait behind many frames.
const FRAMES_PER_TURN: usize = 32;
/// A guest gives descriptors back without telling anyone. While the card waits for one we look
/// this often, and less and less often if none comes.
const SHORTEST_LOOK: Duration = Duration::from_micros(20);
const LONGEST_LOOK: Duration = Duration::from_millis(2);
const VIOLATIONS_SHOWN: u64 = 20;

/// The bridge's ends of its connections.
#[derive(Debug)]
pub struct Channels {
    /// To QEMU's `x-pci-proxy-dev`.
    pub proxy: UnixStream,
    /// To QEMU's qtest server.
    pub qtest: UnixStream,
    /// To a QMP monitor.
    pub monitor: UnixStream,
    /// A tap device or a datagram socket.
    pub wire: OwnedFd,
    /// Where to record the wire.
    pub capture: Option<Capture>,
    /// A stream on which `0` pulls the cable and `1` plugs it in.
    pub cable: Option<OwnedFd>,
}

/// Runs `card` in real time until QEMU ends. Returns the number of violations, the first of which
/// have gone to standard error.
///
/// # Errors
/// If QEMU breaks the protocol or is the wrong machine, or the wire or the capture fails.
pub fn serve(card: &mut dyn Model, channels: Channels) -> Result<u64> {
    // By default the kernel would lengthen each look by 50 µs.
    rustix::thread::set_current_timer_slack(NonZeroU64::new(1000))?;
    let mut server = Server {
        slot: Slot {
            card,
            memory: GuestMemory::default(),
            wire: Wire::new(channels.wire, channels.capture)?,
            violations: Violations::default(),
            started: Instant::now(),
        },
        proxy: Proxy(channels.proxy),
        pin: Pin::new(channels.qtest, channels.monitor),
        cable: channels.cable,
        incoming: Wire::buffer(),
        held: None,
        look: SHORTEST_LOOK,
        violations: 0,
    };
    server.slot.with(|card, cx| card.set_partner(cx, Some(PARTNER)));
    let error = loop {
        let outcome = server.turn();
        server.report_violations();
        if let Err(error) = outcome {
            break error;
        }
    };
    match error.downcast_ref().map(io::Error::kind) {
        Some(ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
            server.slot.wire.finish().map(|()| server.violations)
        }
        _ => Err(error),
    }
}

struct Slot<'a> {
    card: &'a mut dyn Model,
    memory: GuestMemory,
    wire: Wire,
    violations: Violations,
    started: Instant,
}

impl Slot<'_> {
    fn now(&self) -> Time {
        Time::ZERO + self.started.elapsed()
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut dyn Model, &mut Context<'_>) -> T) -> T {
        let now = self.now();
        act(
            self.card,
            &mut Context::new(now, &mut self.memory, &mut self.wire, &mut self.violations),
        )
    }
}

struct Server<'a> {
    slot: Slot<'a>,
    proxy: Proxy,
    pin: Pin,
    cable: Option<OwnedFd>,
    incoming: Vec<u8>,
    /// The length of the frame in `incoming`, if the card had no room for it.
    held: Option<usize>,
    look: Duration,
    violations: u64,
}

impl Server<'_> {
    fn turn(&mut self) -> Result<()> {
        let next_pulse = self.update_pin()?;
        let [access, frames, cable] = self.wait(next_pulse)?;
        if access {
            self.answer_request()?;
        }
        if cable {
            self.move_cable();
        }
        self.slot.with(|card, cx| card.run(cx));
        if frames || self.held.is_some() {
            self.take_frames()?;
        }
        Ok(())
    }

    fn update_pin(&mut self) -> Result<Option<Duration>> {
        let card = &self.slot.card;
        self.pin.set(card.interrupt() && card.config().drives_interrupt_pin())
    }

    /// Returns which of the proxy, the wire and the cable's stream have something to read.
    fn wait(&mut self, next_pulse: Option<Duration>) -> Result<[bool; 3]> {
        let looking = self.slot.card.watches_memory();
        let look = looking.then_some(self.look);
        self.look = if looking { LONGEST_LOOK.min(self.look * 5 / 4) } else { SHORTEST_LOOK };
        let until_event = self.slot.card.next_event().map(|due| due - self.slot.now());
        let timeout = [look, until_event, next_pulse]
            .into_iter()
            .flatten()
            .min()
            .map(Timespec::try_from)
            .transpose()?;

        // A source that we do not want to hear from is replaced by one that we do.
        let proxy = self.proxy.0.as_fd();
        let sources = [
            Some(proxy),
            self.held.is_none().then(|| self.slot.wire.device.as_fd()),
            self.cable.as_ref().map(AsFd::as_fd),
        ];
        let mut polled =
            sources.map(|source| PollFd::from_borrowed_fd(source.unwrap_or(proxy), PollFlags::IN));
        match poll(&mut polled, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {
                Ok([0, 1, 2].map(|n| sources[n].is_some() && !polled[n].revents().is_empty()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Answers before the work that a write starts is done, as a posted write would have it.
    fn answer_request(&mut self) -> Result<()> {
        let answer = match self.proxy.next()? {
            Request::Nothing => return Ok(()),
            Request::Memory(memory) => {
                self.slot.memory = memory;
                return Ok(());
            }
            Request::Reset => {
                self.slot.with(|card, cx| card.reset(cx));
                None
            }
            Request::Config { offset, bytes, value } => self.slot.with(|card, cx| {
                let width = width_of(cx, bytes)?;
                if let Some(value) = value {
                    card.write_config(cx, offset, width, value);
                }
                Some(card.read_config(offset, width))
            }),
            Request::Bar { is_memory, address, bytes, value } => self.slot.with(|card, cx| {
                let ((bar, offset), width) =
                    card.config().locate(is_memory, address).zip(width_of(cx, bytes))?;
                let Some(value) = value else { return Some(card.read(cx, bar, offset, width)) };
                card.write(cx, bar, offset, width, value);
                None
            }),
        };
        // The line should be on its way down before the handler goes on.
        self.update_pin()?;
        Ok(self.proxy.answer(answer.unwrap_or(u32::MAX))?)
    }

    /// Frames that the card has no room for stay in the kernel's queue.
    fn take_frames(&mut self) -> Result<()> {
        for _ in 0..FRAMES_PER_TURN {
            if self.held.is_none() {
                self.held = self.slot.wire.receive(&mut self.incoming)?;
            }
            let Some(length) = self.held.take_if(|length| self.slot.card.has_room(*length)) else {
                break;
            };
            self.slot.with(|card, cx| {
                card.receive(cx, &self.incoming[..length], true);
                card.run(cx);
            });
            self.update_pin()?;
            self.look = SHORTEST_LOOK;
        }
        Ok(())
    }

    fn move_cable(&mut self) {
        let mut byte = [0];
        let length = self.cable.as_ref().and_then(|cable| rustix::io::read(cable, &mut byte).ok());
        match (length, byte) {
            (Some(1), [b'0']) => self.slot.with(|card, cx| card.set_partner(cx, None)),
            (Some(1), [b'1']) => self.slot.with(|card, cx| card.set_partner(cx, Some(PARTNER))),
            (Some(1), _) => {}
            _ => self.cable = None,
        }
    }

    fn report_violations(&mut self) {
        for violation in self.slot.violations.take() {
            self.violations += 1;
            if self.violations <= VIOLATIONS_SHOWN {
                eprintln!("bridge: {violation}");
            }
        }
    }
}

fn width_of(cx: &mut Context<'_>, bytes: usize) -> Option<Width> {
    let width = Width::from_bytes(bytes);
    if width.is_none() {
        cx.violate(Rule::AccessWidth, format_args!("an access of {bytes} bytes"));
    }
    width
}
