//! Pause frames that the card sends.

use barewire_common::{Config, Counter};
use barewire_conformance::Size;
use barewire_conformance::frames::inbound;
use barewire_models::host::Options;

use crate::cards::every_chip;

#[test]
fn a_partner_that_obeys_pause_frames_loses_nothing_to_a_full_ring() {
    let frames: Vec<_> = (0..400).map(|n| inbound(n, 300)).collect();
    for (revision, chip) in every_chip() {
        for pause in [true, false] {
            let setup = chip.setup().size(Size::Smallest).config(Config::new().with_pause(pause));
            let mut rig = setup.options(Options::new().partner_obeys_pause()).rig();
            frames.iter().for_each(|frame| rig.send(frame.clone()));
            assert_eq!(rig.received() == frames, pause, "{revision}");
            assert_eq!(rig.count(Counter::RxMissed) == 0, pause, "{revision}");
            assert_eq!(rig.take_pause_frames().is_empty(), !pause, "{revision}");
        }
    }
}
