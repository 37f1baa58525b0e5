//! The bridge's program, with the test in QEMU's place.

use std::fs::File;
use std::io::{BufRead, BufReader, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use barewire_bridge::{Network, Setup, VIOLATIONS_STATUS, hand_over};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

const PROGRAM: &str = env!("CARGO_BIN_EXE_barewire-bridge");
const PATIENCE: Duration = Duration::from_secs(60);
const RAM: u64 = 0x10_0000;
const BAR: u64 = 0xfe00_0000;
const SEND_RING: u64 = RAM;
const RECEIVE_RING: u64 = RAM + 0x100;
const BUFFER: u64 = RAM + 0x1000;
const OWN_AND_END: u32 = 0xc000_0000;

struct Qemu {
    bridge: Child,
    proxy: UnixStream,
    qtest: BufReader<UnixStream>,
    wire: UnixDatagram,
    ram: File,
    capture: File,
}

fn memory_file() -> File {
    memfd_create("test", MemfdFlags::CLOEXEC).unwrap().into()
}

fn wait_until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !done() {
        assert!(Instant::now() < deadline, "waited in vain");
        std::thread::sleep(Duration::from_micros(200));
    }
}

impl Qemu {
    /// With an 8169SB that is running and has a link.
    fn start() -> Self {
        let mut command = Command::new(PROGRAM);
        command.args(["--model", "rtl8169sb", "--capture-limit", "300"]);
        let mut give = |option: &str, descriptor: OwnedFd| {
            let number = hand_over(&mut command, descriptor);
            command.args([option, &number.to_string()]);
        };
        let [proxy, qtest, mut monitor] = ["--proxy", "--qtest", "--monitor"].map(|option| {
            let (ours, theirs) = UnixStream::pair().unwrap();
            ours.set_read_timeout(Some(PATIENCE)).unwrap();
            give(option, theirs.into());
            ours
        });
        let ((wire, theirs), capture) = (UnixDatagram::pair().unwrap(), memory_file());
        wire.set_read_timeout(Some(PATIENCE)).unwrap();
        give("--wire", theirs.into());
        give("--capture", capture.try_clone().unwrap().into());
        let bridge = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(command);

        let devices =
            r#"[{"name":"a","type":"child<isa-i8259>"},{"name":"b","type":"child<isa-i8259>"}]"#;
        for answer in ["{}", devices, "32", "160"] {
            writeln!(monitor, r#"{{"return":{answer}}}"#).unwrap();
        }
        monitor.read_to_end(&mut Vec::new()).unwrap();

        let qemu =
            Self { bridge, proxy, qtest: BufReader::new(qtest), wire, ram: memory_file(), capture };
        qemu.share_memory();
        for (offset, value) in [(0x14, BAR as u32), (0x04, 6)] {
            qemu.ask(2, &[offset, value, 4].map(u32::to_ne_bytes).concat());
        }
        let set_up = [
            (0xe0, 2, 0x48),
            (0xe2, 2, 0),
            (0xda, 2, 0x4000),
            (0x24, 4, 0),
            (0x20, 4, SEND_RING),
            (0xe8, 4, 0),
            (0xe4, 4, RECEIVE_RING),
            (0x37, 1, 0x0c),
            (0x44, 4, 0x0e),
            (0x3e, 2, 0xffff),
        ];
        set_up.into_iter().for_each(|(offset, bytes, value)| qemu.write(offset, bytes, value));
        wait_until(|| qemu.read(0x6c, 1) & 2 != 0);
        qemu
    }

    fn message(command: u64, payload: &[u8]) -> Vec<u8> {
        [&command.to_ne_bytes()[..], &(payload.len() as u64).to_ne_bytes(), payload].concat()
    }

    fn share_memory(&self) {
        self.ram.set_len(0x4000).unwrap();
        let mut map = [0; 24];
        (map[0], map[8]) = (RAM, 0x4000);
        let message = Self::message(0, &map.map(u64::to_ne_bytes).concat());
        let (mut space, files) =
            ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [self.ram.as_fd()]);
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&files));
        sendmsg(&self.proxy, &[IoSlice::new(&message)], &mut attached, SendFlags::empty()).unwrap();
    }

    fn ask(&self, command: u64, payload: &[u8]) -> u64 {
        (&self.proxy).write_all(&Self::message(command, payload)).unwrap();
        let mut answer = [[0; 8]; 3];
        (&self.proxy).read_exact(answer.as_flattened_mut()).unwrap();
        u64::from_ne_bytes(answer[2])
    }

    fn access(&self, command: u64, offset: u64, bytes: u64, value: u64) -> u64 {
        self.ask(command, &[BAR + offset, value, 1 << 32 | bytes].map(u64::to_le_bytes).concat())
    }

    fn read(&self, offset: u64, bytes: u64) -> u64 {
        self.access(5, offset, bytes, 0)
    }

    fn write(&self, offset: u64, bytes: u64, value: u64) {
        self.access(4, offset, bytes, value);
    }

    fn describe(&self, ring: u64, flags: u32, buffer: u64) {
        self.ram.write_all_at(&buffer.to_le_bytes(), ring + 8 - RAM).unwrap();
        self.ram.write_all_at(&flags.to_le_bytes()[..3], ring - RAM).unwrap();
        self.ram.write_all_at(&flags.to_le_bytes()[3..], ring + 3 - RAM).unwrap();
    }

    fn byte(&self, address: u64) -> u8 {
        let mut byte = [0];
        self.ram.read_exact_at(&mut byte, address - RAM).unwrap();
        byte[0]
    }

    fn transmit(&self, buffer: u64) {
        self.describe(SEND_RING, OWN_AND_END | 0x3000_0000 | 100, buffer);
        self.write(0x38, 1, 0x40);
    }

    /// The bridge's exit status and standard error.
    fn quit(self) -> (Option<i32>, String) {
        drop(self.proxy);
        let output = self.bridge.wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }
}

#[test]
fn a_sent_frame_reaches_the_wire_and_both_interrupt_controllers() {
    let mut qemu = Qemu::start();
    qemu.ram.write_all_at(&[7; 100], BUFFER - RAM).unwrap();
    qemu.write(0x3c, 2, 4);
    qemu.transmit(BUFFER);
    let mut frame = [0; 200];
    assert_eq!((qemu.wire.recv(&mut frame).unwrap(), frame[99]), (100, 7));
    let line =
        |path, input, level| format!("set_irq_in /machine/{path} unnamed-gpio-in {input} {level}");
    let raise =
        [line("i440fx/ioapic", 11, 1), line("i440fx/ioapic", 11, 0), line("unattached/b", 3, 1)];
    let lines = qemu.qtest.by_ref().lines().take(6).map(Result::unwrap);
    assert!(lines.eq(raise.iter().cycle().take(6).cloned()), "the pulse is repeated");
    qemu.write(0x3e, 2, 4);
    assert!(qemu.qtest.by_ref().lines().any(|got| got.unwrap() == line("unattached/b", 3, 0)));
    assert_eq!(qemu.quit(), (Some(0), String::new()));
}

#[test]
fn a_burst_waits_for_a_guest_that_touches_no_register() {
    let qemu = Qemu::start();
    let wire = qemu.wire.try_clone().unwrap();
    // Several times what the FIFO holds.
    let sender = std::thread::spawn(move || {
        for mark in 0..=u8::MAX {
            wire.send(&[&[0xff; 6][..], &[mark; 1500]].concat()).unwrap();
        }
    });
    wait_until(|| qemu.read(0x3e, 2) & 0x10 != 0);
    for mark in 0..=u8::MAX {
        qemu.describe(RECEIVE_RING, OWN_AND_END | 2048, BUFFER);
        wait_until(|| qemu.byte(RECEIVE_RING + 3) & 0x80 == 0);
        assert_eq!(qemu.byte(BUFFER + 1505), mark);
    }
    sender.join().unwrap();
    assert_eq!(qemu.quit().0, Some(0));
}

#[test]
fn violations_show_on_standard_error_and_in_the_status() {
    let qemu = Qemu::start();
    qemu.read(0x40, 8);
    qemu.transmit(RAM + 0x3fff);
    let (status, complaints) = qemu.quit();
    assert_eq!(status, Some(VIOLATIONS_STATUS.into()));
    assert!(
        complaints.contains("AccessWidth") && complaints.contains("DmaOutsideGrant"),
        "{complaints}"
    );
}

#[test]
fn the_capture_ends_between_frames_at_its_limit() {
    let qemu = Qemu::start();
    for _ in 0..5 {
        qemu.transmit(BUFFER);
        qemu.read(0x3e, 2);
    }
    assert_eq!(qemu.capture.metadata().unwrap().len(), 24 + 2 * (16 + 100));
    assert_eq!(qemu.quit().1.matches("the capture is full").count(), 1);
}

#[test]
fn the_cable_can_be_pulled_and_plugged_in() {
    let mut qemu = Qemu::start();
    for (order, link) in [(b"0", 0), (b"1", 2)] {
        qemu.bridge.stdin.as_mut().unwrap().write_all(order).unwrap();
        wait_until(|| qemu.read(0x6c, 1) & 2 == link);
    }
    assert_eq!(qemu.quit().0, Some(0));
}

#[test]
fn a_started_bridge_ends_when_qemus_command_has_gone() {
    let mut qemu = Command::new("qemu");
    let setup = Setup::new("rtl8168h", Network::Netdev("a,b".into()), 64);
    let mut bridge = setup.start(Path::new(PROGRAM), &mut qemu).unwrap();
    assert!(
        qemu.get_args().any(|argument| argument == "hubport,id=to-network,hubid=0,netdev=a,,b")
    );
    drop(qemu);
    bridge.finish().unwrap();
}

#[test]
fn a_bad_set_up_is_refused_by_name() {
    let refusal = |setup: Setup| {
        setup.start(Path::new(PROGRAM), &mut Command::new("qemu")).unwrap_err().to_string()
    };
    let hub = || Network::Netdev("wire".into());
    assert!(refusal(Setup::new("ne2000", hub(), 64)).contains("no model called \"ne2000\""));
    assert!(
        refusal(Setup::new("rtl8168h", Network::Tap("no-such-tap".into()), 64))
            .contains("no tap device")
    );
    assert!(
        refusal(
            Setup::new("rtl8168h", hub(), 64).capture(Path::new(PROGRAM).join("x").as_path(), 1)
        )
        .contains("cannot write the capture")
    );
}
