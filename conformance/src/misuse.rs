//! Programs that must not compile, since each could reach memory that is not its own.
//!
//! Only a nightly rustdoc checks an error's code. So each has a twin that differs in the misuse
//! alone and must compile: a typing mistake cannot pass for a refusal.

macro_rules! misuses {
    ($($name:ident: $code:ident, $params:tt { $($shared:tt)* } right $right:tt wrong $wrong:tt)*) => {$(
        #[doc = misuses!(@test "", $params { $($shared)* $right })]
        #[doc = misuses!(@test concat!("compile_fail,", stringify!($code)), $params { $($shared)* $wrong })]
        mod $name {}
    )*};
    (@test $attributes:expr, $params:tt $body:tt) => {
        concat!(
            "```", $attributes, "\n",
            "use core::ptr::{NonNull, null_mut};\n",
            "use barewire_common::{*, internal::*, interrupt::*, memory::*, platform::*};\n",
            "type Usual = (Mmio<256>, Coherent, SpinDelay);\n",
            "type Nic = rtl8139cp::Nic<Usual>;\n",
            "fn is_send<T: Send>() {}\n",
            "fn is_sync<T: Sync>() {}\n",
            "fn case", stringify!($params), stringify!($body), "\n",
            "core::hint::black_box(case as *const ());\n",
            "```"
        )
    };
}

misuses! {
    keeping_a_received_frames_bytes: E0521, (mut nic: Nic) {
        let (mut receiver, mut kept) = (nic.receiver(), None);
        let frame = receiver.receive().unwrap();
    }
    right { frame.consume(|bytes| kept = Some(bytes.len())); }
    wrong { frame.consume(|bytes| kept = Some(bytes)); }

    keeping_a_sent_frames_bytes: E0521, (mut nic: Nic) {
        let (mut transmitter, mut kept) = (nic.transmitter(), None);
        let frame = transmitter.reserve(60).unwrap();
    }
    right { frame.send(|bytes| kept = Some(bytes.len())); }
    wrong { frame.send(|bytes| kept = Some(bytes)); }

    consuming_a_frame_twice: E0382, (mut nic: Nic) {
        let mut receiver = nic.receiver();
        let frame = receiver.receive().unwrap();
        frame.consume(|_| ());
    }
    right {}
    wrong { frame.consume(|_| ()); }

    holding_two_received_frames: E0499, (mut nic: Nic) {
        let mut receiver = nic.receiver();
        let first = receiver.receive();
    }
    right { drop(first); drop(receiver.receive()); }
    wrong { drop(receiver.receive()); drop(first); }

    reserving_the_same_room_twice: E0499, (mut nic: Nic) {
        let mut transmitter = nic.transmitter();
        let first = transmitter.reserve(60);
    }
    right { drop(first); drop(transmitter.reserve(60)); }
    wrong { drop(transmitter.reserve(60)); drop(first); }

    restarting_under_a_frame: E0499, (mut nic: Nic) {
        let mut receiver = nic.receiver();
        let frame = receiver.receive();
    }
    right { drop(frame); drop(nic.restart()); }
    wrong { drop(nic.restart()); drop(frame); }

    taking_memory_back_under_a_frame: E0505, (mut nic: Nic) {
        let mut receiver = nic.receiver();
        let frame = receiver.receive();
    }
    right { drop(frame); drop(nic.release()); }
    wrong { drop(nic.release()); drop(frame); }

    stopping_through_a_batch: E0596, (mut nic: Nic) { let mut batch = nic.batch(); }
    right { Nic::state(&*batch); }
    wrong { Nic::stop(&mut *batch); }

    reaching_the_receive_ring: E0616, (mut nic: Nic) {}
    right { nic.receiver(); }
    wrong { nic.receiver().queue; }

    reaching_the_transmit_ring: E0616, (mut nic: Nic) {}
    right { nic.transmitter(); }
    wrong { nic.transmitter().queue; }

    reaching_the_registers: E0616, (mut nic: Nic) {}
    right { nic.stop(); }
    wrong { nic.0.stop_and_lend(); }

    a_signal_on_the_stack: E0597, (mut nic: Nic) {}
    right { static SIGNAL: Signal = Signal::new(); nic.interrupt_handle(&SIGNAL); }
    wrong { let signal = Signal::new(); nic.interrupt_handle(&signal); }

    storage_on_the_stack: E0597, () {}
    right { static BYTES: Reserved<[u8; 64]> = Reserved::new(); BYTES.take(); }
    wrong { let bytes: Reserved<[u8; 64]> = Reserved::new(); bytes.take(); }

    staging_on_the_stack: E0597, (memory: sonic::Memory) { let mut bytes = [0; sonic::STAGING_BYTES]; }
    right { memory.with_staging(Box::leak(Box::new(bytes))); }
    wrong { memory.with_staging(&mut bytes); }

    firmware_that_goes_before_its_driver: E0597, (usual: Usual, memory: tigon2::Memory, file: Vec<u8>) {
        let start = |firmware| drop(tigon2::Nic::new(usual, memory, Config::new(), firmware));
    }
    right { start(tigon2::Firmware::parse(file.leak()).unwrap()); }
    wrong { start(tigon2::Firmware::parse(&file).unwrap()); }

    taking_storage_both_ways: E0502, (bytes: &'static mut Reserved<[u8; 64]>) {
        bytes.take_exclusive();
    }
    right {}
    wrong { bytes.take(); }

    copying_a_region: E0599, (region: Region) {}
    right { region.split_at(8); }
    wrong { region.clone(); }

    one_memory_for_two_drivers: E0382, (one: Usual, other: Usual, memory: rtl8139cp::Memory) {
        Nic::new(one, memory, Config::new());
    }
    right {}
    wrong { Nic::new(other, memory, Config::new()); }

    memory_that_is_cut_for_another_chip: E0308, (usual: Usual, memory: rtl8139cp::Memory) {}
    right { Nic::new(usual, memory, Config::new()); }
    wrong { rtl8139cp::older::Nic::new(usual, memory, Config::new()); }

    a_ring_that_is_longer_than_the_chips: E0080, (one: Region, other: Region) {}
    right { rtl8169::Storage::<1024>::place(one, other); }
    wrong { rtl8169::Storage::<1025>::place(one, other); }

    a_ring_that_cannot_spill: E0080, (one: Region, other: Region) {}
    right { rtl8139cp::older::Storage::<32768>::place(one, other); }
    wrong { rtl8139cp::older::Storage::<65536>::place(one, other); }

    wiring_that_cannot_be: E0080, (usual: Usual, memory: sonic::Memory) {
        struct Card<L>(L);
        impl<L: sonic::Layout> sonic::Board for Card<L> {
            type Layout = L;
            const STRIDE: usize = 4;
            const DCR: sonic::Dcr = sonic::Dcr::new();
            const SONIC_16: bool = true;
        }
        let station = sonic::Station::LeftByFirmware;
    }
    right { sonic::Nic::<_, Card<sonic::Le16>>::new(usual, memory, Config::new(), station); }
    wrong { sonic::Nic::<_, Card<sonic::Le32>>::new(usual, memory, Config::new(), station); }

    a_field_beyond_its_descriptor: E0080, (entry: Entry<'_, Coherent, u32, 4>) {}
    right { entry.load::<3>(); }
    wrong { entry.load::<4>(); }

    a_misaligned_register: E0080, () {}
    right { static REGISTER: Register<u32> = Register::at(4); }
    wrong { static REGISTER: Register<u32> = Register::at(2); }

    dropping_cache_lines_under_a_reference: E0499, (mut pool: Pool<Coherent>) {
        let bytes = pool.bytes(0, 64);
    }
    right { bytes.fill(0); pool.take_from_device(0, 64); }
    wrong { pool.take_from_device(0, 64); bytes.fill(0); }

    a_descriptor_that_outlives_its_memory: E0502, (mut table: Table<Coherent, u32, 4>, grant: Grant<Coherent>) {
        let entry = table.entry(0).unwrap();
    }
    right { entry.store::<0>(1); grant.release(&mut [table.block()]); }
    wrong { grant.release(&mut [table.block()]); entry.store::<0>(1); }

    sharing_a_driver_between_threads: E0277, () {}
    right { is_send::<Nic>(); is_sync::<Handle<Nic>>(); }
    wrong { is_sync::<Nic>(); }

    moving_memory_off_its_platforms_thread: E0277, () {}
    right { is_send::<Block<Coherent>>(); }
    wrong { is_send::<Block<barewire_models::host::HostDma>>(); }

    naming_memory_in_safe_code: E0133, (start: NonNull<u8>) {}
    right { unsafe { Region::from_raw_parts(start, 64) }; }
    wrong { Region::from_raw_parts(start, 64); }

    naming_registers_in_safe_code: E0133, () {}
    right { unsafe { Mmio::<256>::new(null_mut()) }; }
    wrong { Mmio::<256>::new(null_mut()); }

    naming_bus_addresses_in_safe_code: E0133, () {}
    right { unsafe { Coherent::at_offset(0, 0) }; }
    wrong { Coherent::at_offset(0, 0); }

    unmapping_in_safe_code: E0133, (dma: Coherent, memory: NonNull<[u8]>) {}
    right { unsafe { dma.unmap(memory) }; }
    wrong { dma.unmap(memory); }

    writing_any_register_in_safe_code: E0133, (dma: Coherent, register: &Field<u32>) {}
    right { unsafe { dma.store32(register, 0) }; }
    wrong { dma.store32(register, 0); }

    dropping_cache_lines_in_safe_code: E0133, (dma: Coherent, memory: NonNull<[u8]>) {}
    right { unsafe { dma.sync_for_cpu(memory, Direction::FromDevice) }; }
    wrong { dma.sync_for_cpu(memory, Direction::FromDevice); }
}

/// Starting a chip that has not been reset. The refusal has no code.
///
/// ```
/// use barewire_common::{Driver, internal::Lifecycle};
/// fn case(nic: &mut tigon2::Nic<impl tigon2::Platform>) { nic.restart(); }
/// ```
///
/// ```compile_fail
/// use barewire_common::{Driver, internal::Lifecycle};
/// fn case(nic: &mut tigon2::Nic<impl tigon2::Platform>) { nic.start(); }
/// ```
mod taking_a_drivers_own_steps {}
