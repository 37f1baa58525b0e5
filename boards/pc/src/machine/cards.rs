//! What the PCI drivers need from a PC.

use barewire_common::platform::Coherent;
use barewire_pci::{Card, Machine, Route, Window};

use super::clock::Clock;
use super::pci::Ports;
use super::{Pc, paging};

// SAFETY: the mapping is uncached, and nothing undoes it.
unsafe impl Machine for Pc {
    type Access = Ports;
    type Dma = Coherent;
    type Delay = Clock;

    fn dma(&self) -> Coherent {
        // SAFETY: the image lies in one piece, no IOMMU is on, and a PC's DMA is coherent.
        unsafe { Coherent::at_offset(0, paging::displacement()) }
    }

    fn delay(&self) -> Clock {
        self.clock
    }

    fn map(&mut self, window: Window) -> Option<*mut u8> {
        paging::map(window.address, window.size, paging::UNCACHED)
    }

    #[cfg(feature = "embassy")]
    fn run_app(
        &mut self,
        driver: Result<impl barewire_common::Driver + 'static, barewire_common::Error>,
        settings: &barewire_apps::Settings,
    ) -> ! {
        barewire_embassy::run_app(self, driver, settings)
    }

    fn route_interrupt(&mut self, card: &Card<Ports>, msi_is_safe: bool) -> Option<Route> {
        if msi_is_safe && self.sleeper.wake_on_message(card) {
            return Some(Route::Message);
        }
        let (_, line) = card.interrupt();
        self.sleeper.wake_on_line(line).then_some(Route::Line(line.into()))
    }
}
