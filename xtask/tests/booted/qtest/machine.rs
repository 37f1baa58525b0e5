//! A QEMU machine whose CPU does nothing, so that a test can play its part. It knows no chip.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::ptr::NonNull;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use barewire_common::memory::Region;
use barewire_common::platform::{Coherent, DelayNs, Registers};
use memmap2::MmapRaw;
use tempfile::NamedTempFile;
use xtask::lab::PATIENCE;
use xtask::{Tethered, hand_over};

pub(super) const RAM_BYTES: usize = 16 << 20;

/// What the card, whose netdev is called `wire`, is plugged into.
pub(super) enum Backend {
    /// [`Machine::deliver`] and [`Machine::sent`].
    Test,
    /// The tap device of this name.
    Tap(&'static str),
}

pub(super) struct Machine {
    qemu: RefCell<Tethered>,
    /// QEMU's standard error.
    complaints: NamedTempFile,
    qtest: RefCell<BufReader<UnixStream>>,
    monitor: UnixStream,
    wire: UnixStream,
    /// Never unmapped, since a region outlives everything.
    ram: &'static MmapRaw,
    /// Where the last region ended.
    ram_used: Cell<usize>,
}

impl Machine {
    /// `command` makes the board and the card, with firmware that leaves both alone.
    pub(super) fn start(mut command: Command, backend: Backend) -> Result<Rc<Self>> {
        let mut channel = || -> Result<_> {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(PATIENCE))?;
            Ok((ours, hand_over(&mut command, theirs)))
        };
        let [(qtest, qtest_fd), (monitor, monitor_fd), (wire, wire_fd)] =
            [channel()?, channel()?, channel()?];
        let file = tempfile::tempfile()?;
        file.set_len(RAM_BYTES as u64)?;
        let ram = Box::leak(Box::new(MmapRaw::map_raw(&file)?));
        let ram_fd = hand_over(&mut command, file);
        let netdev = match backend {
            Backend::Test => format!("socket,fd={wire_fd}"),
            Backend::Tap(name) => format!("tap,script=no,downscript=no,ifname={name}"),
        };

        // Frames are delivered only while the machine runs.
        let arguments = format!(
            "-accel tcg -nodefaults -no-user-config -display none -netdev {netdev},id=wire \
             -chardev socket,id=qtest,fd={qtest_fd} -qtest chardev:qtest -qtest-log none \
             -chardev socket,id=monitor,fd={monitor_fd} -mon monitor \
             -m {RAM_BYTES}B -machine memory-backend=ram -object \
             memory-backend-file,id=ram,share=on,size={RAM_BYTES},mem-path=/dev/fd/{ram_fd}"
        );
        let complaints = NamedTempFile::new()?;
        command.args(arguments.split(' ')).stdin(Stdio::null()).stderr(complaints.reopen()?);
        let machine = Self {
            qemu: RefCell::new(Tethered::spawn(command)?),
            complaints,
            qtest: RefCell::new(BufReader::new(qtest)),
            monitor,
            wire,
            ram,
            ram_used: Cell::new(0),
        };
        machine.settle();
        Ok(Rc::new(machine))
    }

    /// Runs a qtest command, and returns the number that it gave, if any.
    pub(super) fn ask(&self, command: &str) -> u32 {
        let mut qtest = self.qtest.borrow_mut();
        let mut answer = String::new();
        let asked = qtest.get_mut().write_all(format!("{command}\n").as_bytes());
        let outcome = asked.and_then(|()| qtest.read_line(&mut answer));
        let Some(result) = answer.strip_prefix("OK") else {
            let complaints = std::fs::read_to_string(&self.complaints).unwrap();
            panic!("{command} gave {outcome:?} {answer:?}; QEMU says: {complaints}");
        };
        result.trim().strip_prefix("0x").map_or(0, |hex| u32::from_str_radix(hex, 16).unwrap())
    }

    /// Returns once QEMU has read what waits on its other sockets. One loop serves them all, and
    /// three answers span a whole turn of it.
    fn settle(&self) {
        for _ in 0..3 {
            self.ask("endianness");
        }
    }

    /// Returns once the card has taken or refused `frame`.
    pub(super) fn deliver(&self, frame: &[u8]) {
        let len = u32::try_from(frame.len()).unwrap().to_be_bytes();
        (&self.wire).write_all(&[&len, frame].concat()).unwrap();
        self.settle();
    }

    /// The frames that the card has sent since the last call.
    pub(super) fn sent(&self) -> Vec<Vec<u8>> {
        self.settle();
        let mut bytes = Vec::new();
        self.wire.set_nonblocking(true).unwrap();
        let end = (&self.wire).read_to_end(&mut bytes).expect_err("QEMU keeps the wire open");
        assert_eq!(end.kind(), std::io::ErrorKind::WouldBlock);
        self.wire.set_nonblocking(false).unwrap();

        let mut rest = &bytes[..];
        let frames = std::iter::from_fn(|| {
            let len = u32::from_be_bytes(rest.split_off(..4)?.try_into().unwrap());
            Some(rest.split_off(..len as usize).expect("a whole frame").to_vec())
        });
        frames.collect()
    }

    /// Ends QEMU, as dropping the last handle does.
    pub(super) fn power_off(&self) {
        self.qemu.borrow_mut().kill();
    }

    /// Plugs the cable in or pulls it out, soon.
    pub(super) fn set_link(&self, up: bool) {
        writeln!(&self.monitor, "set_link wire {}", if up { "on" } else { "off" }).unwrap();
    }

    /// A copy of `len` bytes of RAM.
    pub(super) fn load(&self, offset: usize, len: usize) -> Vec<u8> {
        assert!(offset + len <= RAM_BYTES);
        // SAFETY: the bytes lie inside the mapping, and the card rests between our calls.
        unsafe { std::slice::from_raw_parts(self.ram.as_ptr().add(offset), len) }.to_vec()
    }

    pub(super) fn store(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= RAM_BYTES);
        // SAFETY: as for `load`.
        unsafe { self.ram.as_mut_ptr().add(offset).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    /// `len` bytes of RAM at `offset` or later. They are not zero, and are aligned to only 4.
    pub(super) fn allocate(&self, offset: usize, len: usize) -> Region {
        let offset = offset.max(self.ram_used.get()).next_multiple_of(8) + 4;
        assert!(offset + len <= RAM_BYTES);
        self.ram_used.set(offset + len);
        // SAFETY: the bytes lie inside a mapping that is never undone, behind all earlier regions.
        unsafe {
            let start = NonNull::new(self.ram.as_mut_ptr().add(offset)).unwrap();
            start.write_bytes(0xa5, len);
            Region::from_raw_parts(start, len)
        }
    }

    /// DMA for regions in a part of RAM whose byte at `offset` the card sees at `bus_address`.
    pub(super) fn dma(&self, offset: usize, bus_address: u64) -> Coherent {
        // SAFETY: QEMU's card reads and writes the shared file, on this host's coherent memory.
        // With a wrong `bus_address` it reaches only the machine's RAM.
        unsafe { Coherent::at_offset(self.ram.as_ptr().addr() + offset, bus_address) }
    }
}

/// A range of the machine's physical addresses.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) machine: Rc<Machine>,
    pub(super) base: usize,
    pub(super) size: usize,
}

macro_rules! accesses {
    ($($type:ty: $read:ident $write:ident $suffix:literal,)*) => {$(
        fn $read(&self, offset: usize) -> $type {
            assert!(offset < self.size);
            self.machine.ask(&format!("read{} {}", $suffix, self.base + offset)) as $type
        }

        fn $write(&self, offset: usize, value: $type) {
            assert!(offset < self.size);
            self.machine.ask(&format!("write{} {} {value}", $suffix, self.base + offset));
        }
    )*};
}

impl Registers for Window {
    fn size(&self) -> usize {
        self.size
    }

    accesses! {
        u8: read8 write8 "b",
        u16: read16 write16 "w",
        u32: read32 write32 "l",
    }
}

pub(super) struct Sleep;

impl DelayNs for Sleep {
    fn delay_ns(&mut self, ns: u32) {
        thread::sleep(Duration::from_nanos(ns.into()));
    }
}
