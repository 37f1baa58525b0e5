//! Where QEMU 7.2 is known to differ from the chip as its data sheet describes it.

/// A script's note, the model's value and QEMU's.
pub(super) const ALLOWED: &[(&str, u32, u32)] = &[
    // Timing: commands finish inside the register write, and tallies never count.
    ("commands: RRRA just given", 0x100, 0),
    ("commands: LCAM just given", 0x200, 0),
    ("commands: TXP just given", 0x2, 0),
    ("RDE: MPT", 1, 0),
    ("RBE: MPT", 1, 0),
    // Transmit: the frame's size is ignored.
    ("sizes: status of the frame", 0x2, 0x1),
    ("sizes: ISR after the frame", 0x100, 0x200),
    ("sizes: frames on the wire", 0, 1),
    // PINT has no edge rule, and a descriptor without it clears the event.
    ("PINT: ISR after another straight after", 0x200, 0xa00),
    ("PINT: ISR after one between two that do not", 0xa00, 0x200),
    // Reset: frames are still stored.
    ("off: a frame in reset", 0, 0x41),
    // After RDE: the list's end survives a reset, so the first descriptor comes back empty.
    ("restart: count of descriptor 0", 204, 0),
    ("restart: count of descriptor 1", 0, 204),
    ("restart: in_use of descriptor 1", 1, 0),
    // RBE: clearing it fetches even in reset, and leaving it set does not stop reception.
    ("RBE cleared: RRP in reset", 8, 12),
    ("RBE left set: the next frame", 0, 0x41),
    // RSC: the high byte never counts, and the low byte never restarts.
    ("frames: sequence of the third", 0x200, 0x2),
    ("packing: sequence of frame 6", 0x100, 0x6),
    // RBAE: nothing is written, and the length is tested before the address.
    ("RBAE: its start is written", 1, 0),
    ("RBAE: ISR after one for another station", 0, 0x10),
    ("RBAE: RRP after that", 12, 16),
    // Filter: MC and BC name the rule that took a frame, runts always pass, and RJCM is ignored.
    ("filter: joined under CAM", 0x141, 0x41),
    ("filter: joined under BRD", 0x2141, 0x2041),
    ("filter: joined under PRO", 0x1141, 0x1041),
    ("filter: broadcast under AMC", 0x8c1, 0x941),
    ("filter: broadcast under all", 0x38c1, 0x3941),
    ("filter: runt without RNT", 0, 0x41),
    ("RJCM: own", 0, 0x41),
    ("RJCM: other", 0x41, 0),
    // Receiver off: frames queue up, and arrive at RXEN.
    ("off: that frame after RXEN", 0, 0x41),
    // Loopback: the three are alike. Nothing reaches the wire, and outside frames still come in.
    ("loopback: status of MAC", 0x181, 0x81),
    ("loopback: status of encoder", 0x1, 0x81),
    ("loopback: status of transceiver", 0x1, 0x81),
    ("loopback: frames on the wire in transceiver", 1, 0),
    ("loopback: count of an outside frame in MAC", 0, 204),
    ("loopback: count of an outside frame in encoder", 0, 204),
    // Timer: reading it shows no countdown.
    ("timer: shows a countdown", 1, 0),
    // Registers: upper halves are zero, CE is always writable, and CDP stops at the mask.
    ("registers: junk in upper halves", 1, 0),
    ("locked: CE written out of reset", 0, 3),
    ("CAM: CDP", 13, 12),
];
