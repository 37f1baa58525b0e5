use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;

use barewire_common::platform::{Direction, Dma, Field, MapError, Mapping};
use barewire_models::host::{Access, HostDma};

use crate::script::*;

const BASE: u64 = 0x7_0000_0000;

#[repr(align(4096))]
struct Page([u8; 4096]);

/// A running card whose normal and receive rings lie in a page that was mapped through `dma`, and
/// a second page for one buffer.
struct Rig {
    card: Script,
    dma: HostDma,
    rings: NonNull<[u8]>,
    buffer: NonNull<[u8]>,
}

fn leaked_page() -> NonNull<[u8]> {
    NonNull::from(&mut Box::leak(Box::new(Page([0; 4096]))).0[..])
}

impl Rig {
    const BUFFER: u64 = BASE + 0x2000;

    fn new(options: Options, cached: bool) -> Self {
        let card = Script::up_on(options.attach(Realtek::new(Rtl8168H)));
        // SAFETY: the pages are leaked, and reached only through raw pointers.
        let (_, dma, _) = unsafe { card.platform() };
        let (rings, buffer) = (leaked_page(), leaked_page());
        card.set_bus_base(BASE);
        // SAFETY: the memory is the test's own, and is never freed.
        assert_eq!(unsafe { dma.map(rings) }, Ok(Mapping::coherent(BASE)));
        if cached {
            card.put_behind_cache(buffer, 64);
        }
        let expected = if cached {
            Mapping::cached(Self::BUFFER, 64)
        } else {
            Mapping::coherent(Self::BUFFER)
        };
        // SAFETY: the memory is the test's own, and is never freed.
        assert_eq!(unsafe { dma.map(buffer) }, Ok(expected));
        for (register, value) in [(0x24, 7), (0x20, 0), (0xe8, 7), (0xe4, 0x100)] {
            card.io.write32(register, value);
        }
        card.take_counts();
        Self { card, dma, rings, buffer }
    }

    fn field(&self, offset: usize) -> &Field<u32> {
        // SAFETY: the page is leaked and aligned, and `Field` allows shared mutation.
        unsafe { self.rings.byte_add(offset).cast().as_ref() }
    }

    fn hand_over(&self, descriptor: usize, flags: u32, barriers: [bool; 2]) {
        // SAFETY: the memory is the test's own, and is never freed.
        unsafe { self.dma.store32(self.field(descriptor + 8), (Self::BUFFER as u32).to_le()) };
        // SAFETY: the memory is the test's own, and is never freed.
        unsafe { self.dma.store32(self.field(descriptor + 12), 7u32.to_le()) };
        barriers[0].then(|| self.dma.write_barrier());
        // SAFETY: the memory is the test's own, and is never freed.
        unsafe { self.dma.store32(self.field(descriptor), (OWN | flags).to_le()) };
        assert_ne!(self.dma.load32(self.field(descriptor)), 0, "the CPU sees its own store");
        barriers[1].then(|| self.dma.write_barrier());
    }

    fn send(&self, barriers: [bool; 2]) -> Vec<Vec<u8>> {
        self.hand_over(0, FS | LS | 128, barriers);
        self.card.ring(0x40);
        self.card.sent()
    }

    fn bytes<T>(&self, act: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the card does not run during `act`.
        act(unsafe { &mut *self.buffer.as_ptr() })
    }

    fn sync(&self, length: usize, for_device: bool) {
        let part = NonNull::slice_from_raw_parts(self.buffer.cast(), length);
        // SAFETY: the page is mapped and holds nothing else.
        unsafe {
            match for_device {
                true => self.dma.sync_for_device(part, Direction::FromDevice),
                false => self.dma.sync_for_cpu(part, Direction::FromDevice),
            }
        }
    }
}

#[test]
fn accesses_are_counted_and_transfers_located() {
    let rig = Rig::new(Options::new(), false);
    assert_eq!(rig.send([true; 2]).len(), 1);
    let counts = rig.card.take_counts();
    assert_eq!((counts.register_reads, counts.register_writes, counts.doorbells), (0, 1, 1));
    assert_eq!(
        (counts.writes_at[&0x38], counts.write_barriers, counts.descriptor_stores),
        (1, 2, 3)
    );
    let start = rig.buffer.addr().get();
    assert_eq!(rig.card.take_frame_reads().pop(), Some(start..start + 128));
}

#[test]
fn leaving_out_either_barrier_is_caught() {
    let cases = [
        ([true, true], 1, vec![]),
        ([true, false], 0, vec![]),
        ([false, true], 1, vec![Rule::MissingBarrier]),
    ];
    for (barriers, sent, rules) in cases {
        let rig = Rig::new(Options::new().buffered_stores(), false);
        assert_eq!((rig.send(barriers).len(), rig.card.broken_rules()), (sent, rules));
    }
}

#[test]
fn behind_a_cache_only_synced_lines_cross() {
    let rig = Rig::new(Options::new(), true);
    rig.bytes(|bytes| bytes.fill(1));
    rig.sync(10, true);
    assert_eq!(rig.send([true; 2])[0].iter().filter(|&&byte| byte == 1).count(), 64);

    rig.sync(4096, true);
    rig.hand_over(0x100, EOR | 2048, [true; 2]);
    rig.card.deliver(raw(US, 60, 0));
    assert_eq!(rig.bytes(|bytes| bytes[0]), 1);
    rig.sync(60, false);
    assert_eq!(rig.bytes(|bytes| bytes[..6].to_vec()), US);

    rig.bytes(|bytes| bytes[0] = 9);
    rig.hand_over(0x100, EOR | 2048, [true; 2]);
    rig.card.deliver(raw(US, 60, 0));
    assert_eq!(rig.card.broken_rules(), [Rule::DirtyCacheLine]);
}

#[test]
fn unmapping_revokes_and_mapping_can_fail() {
    let rig = Rig::new(Options::new(), false);
    // SAFETY: the memory is the test's own, and is never freed.
    unsafe { rig.dma.unmap(rig.buffer) };
    assert_eq!(rig.card.mapped().len(), 1);
    rig.send([true; 2]);
    assert!(rig.card.take_violations()[0].detail.contains("has been unmapped"));
    rig.card.fail_maps_after(1, MapError::Exhausted);
    // SAFETY: the memory is the test's own, and is never freed.
    let errors = [0, 1].map(|_| unsafe { rig.dma.map(leaked_page()) }.err());
    assert_eq!(errors, [None, Some(MapError::Exhausted)]);
}

#[test]
fn a_hook_runs_between_accesses() {
    let (card, calls) = (Script::up(Rtl8168H), Rc::new(Cell::new(0)));
    let (handle, counter) = (card.handle(), calls.clone());
    card.before_each_access(move |access| {
        counter.set(counter.get() + 1);
        if access == Access::RegisterRead(0x3e) {
            assert_eq!(handle.registers().read16(0x3e), 0);
            handle.deliver(raw(US, 60, 0));
        }
    });
    assert_eq!((card.io.read16(0x3c), card.io.read16(0x3e), calls.get()), (0, 1, 2));
}

#[test]
fn presets_stand_for_an_earlier_system() {
    let mut card = Script::up(Rtl8168C);
    card.card(|chip| chip.preset(0x44, Width::Dword, 1 << 24 | 0xe70e));
    assert_ne!(card.hear(&raw(US, 60, 0)).unwrap().bytes[..60], raw(US, 60, 0));
    assert_eq!(card.card(|chip| chip.peek(0x47, Width::Byte)), 1);
}

#[test]
#[should_panic(expected = "8-bit read at 0x3e, but Status is 16 bits")]
fn a_violation_that_is_not_taken_fails_the_test() {
    Script::up(Rtl8169S).io.read8(0x3e);
}

#[test]
fn a_hundred_thousand_frames_each_way_keep_their_order() {
    let mut card = Script::up(Rtl8168H);
    let mut frame = raw(US, 1514, 0);
    for number in 0..100_000u32 {
        frame[20..24].copy_from_slice(&number.to_be_bytes());
        let heard = card.hear(&frame).unwrap();
        assert_eq!(card.transmit(&heard.bytes[..1514], [0, 0]), [&frame[..]]);
    }
}
