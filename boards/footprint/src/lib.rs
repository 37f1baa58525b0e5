//! Keeps all of a driver in a program, so that `cargo xtask bench` can measure it, and the linker
//! can show that it reaches no panic.
//!
//! The programs are linked and never run. They hold the constructor, every method of the common
//! interface, both smoltcp tokens, and all that those call in the driver and in `common`. They do
//! not hold smoltcp's own stack, or the text of errors.
#![no_std]

use core::hint::black_box;
use core::marker::PhantomData;

use barewire_common::Driver;
use barewire_common::interrupt::Handle;
use barewire_common::platform::{Coherent, DelayNs, Mmio, PciConfig};
use smoltcp::phy::{Device, PacketMeta, RxToken, TxToken};
use smoltcp::time::Instant;

/// The usual platform, with configuration space.
pub type Usual<Window = Mmio<256>> = (Window, Coherent, Board, Board);

/// Stands for a board's delay and configuration space, whose code is not the driver's.
pub struct Board(fn(u16, u32) -> u32);

impl DelayNs for Board {
    fn delay_ns(&mut self, ns: u32) {
        self.0(0, ns);
    }

    fn delay_us(&mut self, us: u32) {
        self.0(1, us);
    }

    fn delay_ms(&mut self, ms: u32) {
        self.0(2, ms);
    }
}

impl PciConfig for Board {
    fn read(&mut self, offset: u16) -> u32 {
        self.0(offset, 0)
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.0(offset, value);
    }
}

/// A SONIC with descriptors laid out as `L`.
pub struct Wiring<L>(PhantomData<L>);

impl<L: sonic::Layout> sonic::Board for Wiring<L> {
    type Layout = L;
    const STRIDE: usize = 4;
    const DCR: sonic::Dcr = sonic::Dcr::new();
}

/// Makes the linker keep these functions.
#[macro_export]
macro_rules! keep {
    ($($function:expr),* $(,)?) => {
        core::hint::black_box(&const { [$($function as *const ()),*] });
    };
}

/// Keeps the common interface and the smoltcp adapter.
pub fn keep_interface<D: Driver + Device>() {
    keep!(
        D::chip,
        D::limits,
        D::state,
        D::service,
        D::mac_address,
        D::set_mac_address,
        D::link,
        D::set_link_mode,
        D::filter,
        D::set_filter,
        D::set_vlan,
        D::set_loopback,
        D::counters,
        D::interrupt_handle,
        Handle::<D>::on_level,
        D::arm_interrupts,
        D::disarm_interrupts,
        D::stop,
        D::restart,
        D::release,
        D::capabilities,
        core::ptr::drop_in_place::<D>,
        poll::<D>,
    );
}

/// What smoltcp does with a device.
fn poll<D: Driver>(nic: &mut D, now: Instant, meta: PacketMeta, len: usize) {
    let mut batch = nic.batch();
    let token = match batch.receive(now) {
        Some((received, reply)) => {
            #[cfg(not(feature = "planted-panic"))]
            received.consume(|frame| black_box(frame).len());
            #[cfg(feature = "planted-panic")]
            received.consume(|frame| black_box(frame[99]));
            Some(reply)
        }
        None => batch.transmit(now),
    };
    if let Some(mut token) = token {
        token.set_meta(meta);
        token.consume(len, |frame| black_box(frame).len());
    }
}

/// Makes `$measured` the whole of a bare-metal program, which links only if it cannot panic.
#[macro_export]
macro_rules! program {
    ($measured:ident) => {
        #[cfg(target_os = "none")]
        // SAFETY: nothing else is linked that could have this name.
        #[unsafe(no_mangle)]
        extern "C" fn _start() {
            $measured();
        }

        #[cfg(target_os = "none")]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            unsafe extern "C" {
                /// Nothing defines it.
                safe fn a_panic_is_reachable() -> !;
            }
            a_panic_is_reachable()
        }

        #[cfg(not(target_os = "none"))]
        fn main() {
            $measured();
            eprintln!("this program is only measured: see `cargo xtask bench`");
        }
    };
}
