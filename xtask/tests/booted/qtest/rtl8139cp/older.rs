//! The same card without descriptors.

use anyhow::Result;
use barewire_common::{Config, Counter, Driver};
use rtl8139cp::older::{LEAST_SPILL, Nic, Storage};

use super::super::machine::Backend;
use super::super::pc::LOW_RAM;
use super::{Card, FACTORY, Platform, received, send};
use crate::frames::plain;

/// Where the first region of a fresh machine lies in its bank.
const RING_START: usize = 4;

type Start = fn(&Card) -> Result<Nic<Platform>>;

fn start<const RING: usize, const SPILL: usize>(card: &Card) -> Result<Nic<Platform>> {
    let [ring, buffers] = [
        Storage::<RING, 9216, SPILL>::DESCRIPTOR_BYTES,
        Storage::<RING, 9216, SPILL>::BUFFER_BYTES,
    ]
    .map(|len| card.allocate(LOW_RAM.0, len));
    let memory = Storage::<RING, 9216, SPILL>::place(ring, buffers);
    Ok(Nic::new(card.platform(LOW_RAM), memory, Config::new()).map_err(|it| it.error)?)
}

#[test]
fn each_kind_of_ring_wraps_after_a_driver_with_descriptors_was_forgotten() -> Result<()> {
    let (card, nic) = Card::driven(Config::new())?;
    std::mem::forget(nic);
    let kinds: [(Start, usize); 3] = [
        (start::<8192, LEAST_SPILL>, 8192),
        (start::<16384, 16384>, 16384),
        (start::<65536, LEAST_SPILL>, 65536),
    ];
    for (start, ring) in kinds {
        let mut nic = start(&card)?;
        card.assert_traffic_flows(&mut nic);
        nic.set_loopback(true)?;
        for n in 0..ring / 600 {
            let frame = plain(FACTORY, n as _, 1514 - n);
            send(&mut nic, &frame);
            assert!(received(&mut nic) == [frame], "frame {n} in a ring of {ring}");
        }
    }
    Ok(())
}

#[test]
fn reception_restarts_after_a_corrupt_header_and_a_change_of_filter() -> Result<()> {
    let card = Card::new(Backend::Test)?;
    let mut nic = start::<8192, 8192>(&card)?;
    (0..3).for_each(|n| card.deliver(&plain(FACTORY, n, 120)));
    card.store(LOW_RAM.0 + RING_START + 128, &[0x01, 0x40, 0xff, 0x7f]);
    assert_eq!(received(&mut nic), [plain(FACTORY, 0, 120)]);
    card.assert_traffic_flows(&mut nic);

    card.deliver(&plain(FACTORY, 0, 120));
    nic.set_promiscuous(true)?;
    assert!(card.passes(&mut nic, [2, 0, 0, 0, 0, 9]));
    let counters = nic.counters();
    let causes = [Counter::RxBadDescriptor, Counter::RxAbandoned, Counter::Restarts];
    assert_eq!(causes.map(|cause| counters[cause]), [1, 1, 0]);
    Ok(())
}
