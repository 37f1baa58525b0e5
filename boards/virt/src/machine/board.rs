//! The machine, as the apps and the table of drivers see it.

use core::fmt;

use barewire_apps::{Board, Settings};
use barewire_common::interrupt::Handle;
use barewire_common::platform::Coherent;
use barewire_common::{Driver, Error, Instant};
use barewire_devicetree::{BadTree, PciHost, Tree};
use barewire_pci::{Card, Ecam, Machine, Route, Window};
use barewire_runtime::{print, run_app_in, serve_card};

use super::clock::Clock;
use super::cpu::{self, Controller};
use super::paging::{Kind, Tables};

const PINS: u8 = 4;

pub(super) struct Virt {
    pub(super) tree: Tree<'static>,
    pub(super) host: PciHost<'static>,
    pub(super) hart: u64,
    pub(super) tables: Tables,
    pub(super) clock: Clock,
    pub(super) dma: Coherent,
    pub(super) sockets: &'static mut [u8],
    pub(super) controller: Option<Controller>,
}

impl Board for Virt {
    fn name(&self) -> &'static str {
        cpu::NAME
    }

    #[inline]
    fn now(&mut self) -> Instant {
        self.clock.now()
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        print(line);
    }

    /// A pending interrupt ends `wfi` even while the CPU takes none, so this is the handler too.
    fn sleep_until(&mut self, deadline: Instant, card: &Handle<impl Driver>) {
        let Some(controller) = &mut self.controller else { return };
        controller.let_card_in(!card.signal().is_stuck());
        cpu::wait_for_interrupt(self.clock.ticks_at(deadline));
        controller.serve(|| serve_card(card));
        // A request left pending makes QEMU take its global lock whenever it looks up code.
        controller.let_card_in(false);
    }

    fn seed(&mut self) -> u64 {
        self.tree.seed() ^ cpu::ticks()
    }
}

impl Virt {
    fn route(&mut self, card: &Card<Ecam>, mut pin: u8) -> Result<Route, BadTree<'static>> {
        // Each bridge rotates the pins of a device below it by that device's number.
        let mut at = card.address;
        for bridge in card.bridges() {
            (pin, at) = ((pin - 1 + at.device()) % PINS + 1, bridge);
        }
        let place = (at.device(), at.function());
        let interrupt = self.tree.pci_interrupt(&self.host, place, pin, self.hart)?;
        let route = Route::Line(interrupt.number);
        // SAFETY: the tree vouches for the controller, and an image routes one card.
        self.controller = Some(unsafe { Controller::new(interrupt, &mut self.tables) }?);
        Ok(route)
    }
}

// SAFETY: `map` gives device memory, and nothing is ever unmapped.
unsafe impl Machine for Virt {
    type Access = Ecam;
    type Dma = Coherent;
    type Delay = Clock;

    fn dma(&self) -> Coherent {
        self.dma.clone()
    }

    fn delay(&self) -> Clock {
        self.clock
    }

    fn map(&mut self, window: Window) -> Option<*mut u8> {
        let forwarded = &self.host.window;
        let start = window.address.checked_sub(forwarded.bus.start)?.checked_add(forwarded.cpu)?;
        self.tables.map(start..start.checked_add(window.size)?, Kind::Device).ok()
    }

    fn route_interrupt(&mut self, card: &Card<Ecam>, _: bool) -> Option<Route> {
        let (pin @ 1..=PINS, _) = card.interrupt() else { return None };
        self.route(card, pin).map_err(|error| print(format_args!("warning: {error}"))).ok()
    }

    fn run_app(&mut self, driver: Result<impl Driver + 'static, Error>, settings: &Settings) -> ! {
        let sockets = core::mem::take(&mut self.sockets);
        run_app_in(self, driver, settings, sockets)
    }
}
