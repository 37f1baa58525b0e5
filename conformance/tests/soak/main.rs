//! A quick share of the soak, proof that its checks can fail, and a test for each kind of fault
//! that takes it many episodes to meet.

mod command;
mod losses;
mod planted;
mod resets;
mod stalls;

use barewire_conformance::chips::FAMILIES;
use barewire_conformance::soak::{self, Score, scaling};

/// The first `episodes` of `cargo xtask soak --chip family`.
fn survives(family: &'static str, episodes: usize, kinds_of_fault: usize) {
    let mut score = Score::default();
    for seed in soak::episodes(1).take(episodes) {
        score.merge(&soak::run_episode(family, seed).unwrap_or_else(|failure| panic!("{failure}")));
    }
    let (received, sent) = (score.received, score.sent);
    assert!(received.min(sent) > 10_000 && score.lies.min(score.losses_matched) > 0, "{score:?}");
    assert!(score.faults().len() >= kinds_of_fault, "only {:?} struck", score.faults());
}

macro_rules! shares {
    ($($family:ident: $episodes:literal, $kinds:literal;)+) => {
        const _: () = assert!([$($episodes),+].len() == crate::FAMILIES.len(), "a chip has no share");
        $(
            #[test]
            fn $family() {
                crate::survives(stringify!($family), $episodes, $kinds);
            }
        )+
    };
}

mod quick_share {
    shares! {
        rtl8139: 30, 20;
        rtl8139cp: 30, 20;
        rtl8169: 20, 20;
        rtl8168: 20, 20;
        tigon2: 4, 14;
        sonic: 20, 20;
    }
}

#[test]
fn a_frame_takes_no_more_calls_with_rings_and_traffic_ten_times_larger() {
    for &family in FAMILIES {
        let [short, long] = scaling::measure(family);
        // The older 8139's ring comes in four sizes only.
        assert!(long.rx_frames >= 8 * short.rx_frames, "{family}: {short:?}, {long:?}");
        assert!(long.receive <= 1.1 * short.receive, "{family}: {short:?}, {long:?}");
        assert!(long.send <= 1.1 * short.send, "{family}: {short:?}, {long:?}");
    }
}
