//! One round: traffic, one or two faults, recovery, and then the books.

use barewire_common::{Counter, Counters};
use barewire_models::Time;

use super::check::ensure;
use super::episode::Episode;
use super::trouble::{CALLS, Trouble};
use crate::Fault;
use crate::dice::{pick, scattered};
use crate::meddling::lies::Topic;

const RECEIVE_LOSSES: &[Counter] = {
    use Counter::*;
    &[
        RxMissed,
        RxCrcError,
        RxFrameError,
        RxRunt,
        RxOversize,
        RxBadDescriptor,
        RxForeignVlan,
        RxMalformed,
        RxBadChecksum,
        RxBadFragment,
        RxAbandoned,
    ]
};

const SEND_LOSSES: &[Counter] = {
    use Counter::*;
    &[TxRefused, TxUnderrun, TxCollision, TxCarrierLost, TxError, TxAbandoned]
};

#[derive(Default)]
pub(super) struct Round {
    pub(super) number: usize,
    /// Those that have begun.
    pub(super) troubles: Vec<Trouble>,
    /// The present driver's counters when they were last banked.
    baseline: Counters,
    /// How far the counters of this round's drivers have risen.
    counted: Counters,
    /// Frames that the chip was made to count as missed.
    pub(super) phantoms: u64,
    pub(super) restarts_asked: u64,
    /// A driver has gone without its last counts being read.
    pub(super) uncounted: bool,
    /// The present driver may have been told that this is another chip, or has another address.
    pub(super) born_deceived: bool,
    /// The chip has stored a frame during a call that stopped it.
    pub(super) stored_at_stop: bool,
    /// A register has lied in an earlier round, and the chip has not been restarted since.
    misread_before: bool,
    /// When the machine last held a call up for longer than a Tigon's event ring lasts.
    pub(super) held_up: Option<Time>,
}

impl Round {
    pub(super) fn meet_driver(&mut self, deceived: bool) {
        (self.baseline, self.born_deceived) = (Counters::new(), deceived);
    }

    pub(super) fn has(&self, trouble: Trouble) -> bool {
        self.troubles.contains(&trouble)
    }

    pub(super) fn is_grave(&self) -> bool {
        self.troubles.iter().any(|trouble| trouble.is_grave())
    }

    /// The driver has gone on using a chip that was no longer set up.
    pub(super) fn was_reset(&self) -> bool {
        self.has(Trouble::Reset) || self.has(Trouble::Removed)
    }
}

impl Episode {
    pub(super) fn play_round(&mut self) {
        let rng = &mut self.lab.rng;
        let first = Trouble::draw(rng);
        // Some faults show only when the driver starts or stops the chip.
        let second = match rng.u8(..8) {
            _ if matches!(first, Trouble::StuckStep | Trouble::WillNotStop) => {
                Some(pick(rng, &CALLS))
            }
            0 => Some(pick(rng, &CALLS)),
            1 | 2 => Some(Trouble::draw(rng)),
            _ => None,
        };
        let lies = |trouble| matches!(trouble, Trouble::Lie(_));
        let second = second.filter(|&it| it != first && !(lies(it) && lies(first)));
        let troubles: Vec<_> = [Some(first), second].into_iter().flatten().collect();
        let [before, during, after] =
            [rng.usize(..300), scattered(rng, 200), rng.usize(..60)].map(|it| it * self.stretch);
        self.lab.round.number += 1;

        if troubles.contains(&Trouble::Wrap) {
            self.wrap_counters();
        }
        (0..before).for_each(|_| self.move_traffic(false));
        self.begin(&troubles);
        for step in 0..during {
            if step == 8 {
                self.step(|it| it.lab.watch.spring());
            }
            self.move_traffic(true);
        }
        self.step(|it| it.lab.watch.spring());
        troubles.iter().for_each(|&trouble| self.cure(trouble));
        self.step(|it| it.lab.bench.inject(Fault::Cured));
        (0..after).for_each(|_| self.move_traffic(false));
        self.drain();

        let lab = &mut self.lab;
        lab.score.received += lab.inbound.sound;
        lab.score.sent += lab.outbound.sound;
        let recovery = self.recover();
        let told = self.lab.meddling.get().liar.made_up();
        let struck = troubles.into_iter().filter(|&trouble| told != 0 || !lies(trouble));
        self.lab.score.note_round(struck, told, recovery);
        self.close_round();
    }

    /// The card's faults begin at some access to come, which may be one of the user's own call.
    fn begin(&mut self, troubles: &[Trouble]) {
        self.lab.round.troubles = troubles.to_vec();
        let ambushes: Vec<_> = troubles.iter().map(|&trouble| self.ambush(trouble)).collect();
        let (watch, rng) = (&self.lab.watch, &mut self.lab.rng);
        watch.ambush.replace(Some(Box::new(|| ambushes.into_iter().for_each(|begin| begin()))));
        let latest = pick(rng, &[64, 1024, 1024, 1 << 18]);
        watch.fuse.set(rng.usize(..latest) / scattered(rng, 16) + 1);
        troubles.iter().for_each(|&trouble| self.step(|it| it.cause(trouble)));
    }

    pub(super) fn bank_counters(&mut self) {
        let calls = self.lab.calls.clone();
        let Some(now) = self.control("counters", |nic| calls.counters(nic)) else { return };
        let round = &mut self.lab.round;
        for &counter in Counter::ALL {
            round.counted.add(counter, now[counter].wrapping_sub(round.baseline[counter]));
        }
        round.baseline = now;
    }

    /// Compares what the driver has counted with what became of each frame.
    pub(super) fn close_round(&mut self) {
        use Counter::*;
        self.step(Self::bank_counters);
        let lab = &mut self.lab;
        let (counted, exceptions) = (lab.round.counted.clone(), lab.bench.claims.exceptions);
        let sum =
            |causes: &[Counter]| causes.iter().fold(0, |sum, &it| counted[it].saturating_add(sum));
        let (lent, accepted) = (lab.inbound.lent, lab.outbound.accepted);
        let moved = [counted[RxFrames], counted[TxFrames]];
        ensure!(moved == [lent, accepted], Counts, "{lent} lent, {accepted} sent: {counted:?}");

        let grave = lab.round.is_grave();
        let missed = counted[RxMissed].saturating_sub(lab.round.phantoms);
        let mut inbound = lab.inbound_losses(grave, missed != 0);
        let mut outbound = lab.outbound_losses(grave);
        let round = &lab.round;
        inbound.owed += round.phantoms;
        inbound.at_most += round.phantoms + if exceptions.blurs_long_frames { missed } else { 0 };
        // A false sign of a long frame is counted at the next stop.
        inbound.at_most += u64::from(exceptions.blurs_long_frames && round.misread_before);
        // Without a last word from its chip, a ring of bytes ends where the headers stop looking like one.
        let by_headers = exceptions.byte_ring && (grave || round.stored_at_stop);
        inbound.at_most += u64::from(by_headers) * counted[RxAbandoned].min(4);
        // A frame that has left is abandoned too, if the chip had yet to say so.
        outbound.at_most += counted[TxAbandoned].min(accepted);

        // False counts spoil both books, and a false report its own ring's. Any register may say
        // that the card has gone, and so keep its counts from being read.
        let misread = lab.meddling.get().liar.misread;
        let others = [Topic::Events, Topic::Counts];
        let void = round.uncounted || misread || others.into_iter().any(|it| lab.lied_about(it));
        let wedged = exceptions.byte_ring && round.has(Trouble::Giants);
        let books = [
            ("received", inbound, sum(RECEIVE_LOSSES), wedged || lab.lied_about(Topic::Receive)),
            ("sent", outbound, sum(SEND_LOSSES), lab.lied_about(Topic::Send)),
        ];
        for (way, losses, count, suspended) in books {
            let holds = (losses.owed..=losses.at_most).contains(&count);
            let excused = void || suspended;
            ensure!(holds || excused, Counts, "of the frames {way}, {losses:?}: {counted:?}");
            lab.score.losses_matched += if excused { 0 } else { count };
            lab.score.books[usize::from(excused)] += 1;
        }
        if round.has(Trouble::Wrap) && !(void || wedged || lab.lied_about(Topic::Receive)) {
            lab.score.losses_matched -= round.phantoms;
        }

        let provoked = grave
            || lab.meddling.get().liar.all_told() != 0
            || round.has(Trouble::HungTransmitter)
            || exceptions.register_slots.is_some() && round.has(Trouble::Mishaps)
            || exceptions.restarts_after_overflow && missed != 0;
        let asked = round.restarts_asked;
        ensure!(provoked || counted[Restarts] <= asked, Recovery, "needless restarts: {counted:?}");

        let misread_before = misread || round.misread_before && counted[Restarts] == 0;
        lab.meddling.get().liar.forget();
        drop(lab.bench.take_pause_frames());
        let Round { number, baseline, held_up, .. } = std::mem::take(&mut lab.round);
        lab.round = Round { number, baseline, held_up, misread_before, ..Round::default() };
    }
}
