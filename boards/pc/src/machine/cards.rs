//! What the PCI drivers need from a PC.

use barewire_common::platform::Coherent;
use barewire_pci::{Card, Machine, Window};

use super::clock::Clock;
use super::pci::Ports;
use super::{Pc, paging};

// SAFETY: `map_device` maps uncached, and nothing undoes it.
unsafe impl Machine for Pc {
    type Access = Ports;
    type Dma = Coherent;
    type Delay = Clock;

    fn dma(&self) -> Coherent {
        // SAFETY: the image's addresses map to themselves, and a PC's DMA is coherent.
        unsafe { Coherent::identity() }
    }

    fn delay(&self) -> Clock {
        self.clock
    }

    fn map(&mut self, window: Window) -> Option<*mut u8> {
        paging::map_device(window.address, window.size)
    }

    #[cfg(feature = "embassy")]
    fn run_app(
        &mut self,
        driver: Result<impl barewire_common::Driver + 'static, barewire_common::Error>,
        settings: &barewire_apps::Settings,
    ) -> ! {
        barewire_embassy::run_app(self, driver, settings)
    }

    fn route_interrupt(&mut self, card: &Card<Ports>, _: bool) -> bool {
        self.sleeper.wake_on(card.interrupt().1)
    }
}
