//! The stack's side. Each method registers its waker first, and looks at the ring second.

use core::cell::RefMut;
use core::task::Context;

use embassy_net_driver::{Capabilities, Checksum, HardwareAddress, LinkState};

use super::shared::Awaiting;
use super::{Adapter, RxToken, TxToken};
use crate::Driver;

/// The frames that the stack gets in a row. It polls until it gets none, and nothing else runs
/// meanwhile.
const BUDGET: u8 = 32;

/// What `embassy_net::new` takes. Its wakers fire only while the [`Runner`](super::Runner) runs.
pub struct Device<'a, D>(pub(super) &'a Adapter<D>);

impl<D: Driver> embassy_net_driver::Driver for Device<'_, D> {
    type RxToken<'a>
        = RxToken<'a, D>
    where
        Self: 'a;
    type TxToken<'a>
        = TxToken<'a, D>
    where
        Self: 'a;

    fn receive(&mut self, cx: &mut Context) -> Option<(Self::RxToken<'_>, Self::TxToken<'_>)> {
        let mut shared = self.0.shared.borrow_mut();
        let received = core::mem::take(&mut shared.received_in_a_row);
        if received == BUDGET {
            cx.waker().wake_by_ref();
            return None;
        }
        shared.frame_waiter.register(cx.waker());
        if shared.awaiting == Awaiting::Stack {
            shared.runner.wake();
        }
        let rx = shared.driver.receiver().queue;
        rx.blocked = false;
        if !rx.advance(true) || !shared.claim_room() {
            return None;
        }
        shared.received_in_a_row = received + 1;
        let (mut rx, mut tx) = RefMut::map_split(shared, |shared| {
            let (receiver, transmitter) = shared.driver.split();
            (receiver.queue, transmitter.queue)
        });
        tx.windows.observe(rx.tcp_segment());
        Some((RxToken(rx), TxToken { queue: tx, doorbell: &self.0.doorbell }))
    }

    fn transmit(&mut self, cx: &mut Context) -> Option<Self::TxToken<'_>> {
        let mut shared = self.0.shared.borrow_mut();
        shared.room_waiter.register(cx.waker());
        shared.claim_room().then(|| TxToken {
            queue: RefMut::map(shared, |shared| shared.driver.transmitter().queue),
            doorbell: &self.0.doorbell,
        })
    }

    fn link_state(&mut self, cx: &mut Context) -> LinkState {
        let shared = &mut *self.0.shared.borrow_mut();
        shared.link_waiter.register(cx.waker());
        // embassy-net asks at the end of each poll.
        self.0.end_batch(shared);
        if shared.link_up { LinkState::Up } else { LinkState::Down }
    }

    fn capabilities(&self) -> Capabilities {
        let limits = self.0.shared.borrow().driver.limits();
        let mut capabilities = Capabilities::default();
        capabilities.max_transmission_unit = limits.max_frame();
        capabilities.max_burst_size = Some(limits.burst());
        // What the stack itself has to do, which is the same as under smoltcp.
        capabilities.checksum.ipv4 = Checksum::Tx;
        capabilities.checksum.tcp = Checksum::None;
        capabilities
    }

    fn hardware_address(&self) -> HardwareAddress {
        HardwareAddress::Ethernet(self.0.shared.borrow().driver.mac_address().0)
    }
}
