//! Each check finds a defect that is planted between the soak and a sound driver.

use std::cell::Cell;
use std::rc::Rc;

use barewire_common::platform::Registers;
use barewire_common::{Counter, Counters, Error, SendError};
use barewire_conformance::soak::{self, Calls, Check, Failure};
use barewire_conformance::{Bench, Fill, How, Nic, Path, Read};

const FAMILY: &str = "rtl8139cp";
const STATUS_REGISTER: usize = 0x3e;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Defect {
    Panics,
    LendsOtherMemory,
    Spins,
    MisreadsRegister,
    LendsAfterSending,
    ChangesReceivedByte,
    ChangesSentByte,
    LendsTwice,
    DropsFrame,
    ForgetsMissedFrames,
    IgnoresStop,
    LosesRoom,
}

use Defect::*;

struct Planted {
    defect: Defect,
    sends: Cell<usize>,
}

impl Calls for Planted {
    fn take(&self, bench: &Bench, path: &mut dyn Path, read: Read<'_>) {
        path.take_with(&mut |frame, vlan, checksums| match self.defect {
            Panics => panic!("planted"),
            LendsOtherMemory => read(&mut Box::from(&*frame), vlan, checksums),
            Spins => while bench.registers().read16(STATUS_REGISTER) != u16::MAX {},
            MisreadsRegister => _ = bench.registers().read8(STATUS_REGISTER),
            DropsFrame if frame[15] == 0 => {}
            LendsTwice => {
                let copy = frame.to_vec();
                read(frame, vlan, checksums);
                frame.copy_from_slice(&copy);
                read(frame, vlan, checksums);
            }
            _ => {
                frame[frame.len() - 1] ^= u8::from(self.defect == ChangesReceivedByte);
                read(frame, vlan, checksums);
            }
        });
    }

    fn send(
        &self,
        _: &Bench,
        path: &mut dyn Path,
        len: usize,
        how: How,
        fill: Fill<'_>,
    ) -> Result<(), SendError> {
        let sends = self.sends.replace(self.sends.get() + 1);
        match self.defect {
            LosesRoom if sends > 1000 => Err(SendError::Full),
            LendsAfterSending if how == How::Plain => {
                let mut lent = None;
                path.send_with(len, how, &mut |buffer| lent = Some(std::ptr::from_mut(buffer)))?;
                // SAFETY: the driver is alive and idle, and the model only reads these bytes.
                fill(unsafe { &mut *lent.unwrap() });
                Ok(())
            }
            _ => path.send_with(len, how, &mut |buffer| {
                fill(buffer);
                buffer[len - 1] ^= u8::from(self.defect == ChangesSentByte);
            }),
        }
    }

    fn counters(&self, nic: &mut dyn Nic) -> Counters {
        let (truth, mut shown) = (nic.counters(), Counters::new());
        let forgotten = (self.defect == ForgetsMissedFrames).then_some(Counter::RxMissed);
        let kept = Counter::ALL.iter().filter(|&&counter| Some(counter) != forgotten);
        kept.for_each(|&counter| shown.add(counter, truth[counter]));
        shown
    }

    fn stop(&self, nic: &mut dyn Nic) -> Result<(), Error> {
        if self.defect == IgnoresStop { Ok(()) } else { nic.stop() }
    }
}

fn failure(defect: Defect, episode: u64) -> Option<Failure> {
    let calls = Rc::new(Planted { defect, sends: Cell::new(0) });
    soak::run_episode_through(calls, FAMILY, episode).err()
}

#[test]
fn every_check_can_break_and_its_failure_replays() {
    let defects = [
        (Panics, Check::Panic),
        (LendsOtherMemory, Check::Memory),
        (Spins, Check::Bounded),
        (MisreadsRegister, Check::Rules),
        (LendsAfterSending, Check::Loan),
        (ChangesReceivedByte, Check::Content),
        (ChangesSentByte, Check::Content),
        (LendsTwice, Check::Order),
        (DropsFrame, Check::Counts),
        (ForgetsMissedFrames, Check::Counts),
        (IgnoresStop, Check::Stop),
        (LosesRoom, Check::Recovery),
    ];
    for (defect, check) in defects {
        // The quick share shows that these episodes pass without a defect.
        let mut failures = soak::episodes(1).take(30).filter_map(|seed| failure(defect, seed));
        let found = failures.find(|failure| failure.check == check);
        let found = found.unwrap_or_else(|| panic!("{check:?} does not find {defect:?}"));

        let report = found.to_string();
        let (command, episode) = report.lines().last().unwrap().rsplit_once(' ').unwrap();
        assert_eq!(command, format!("replay: cargo xtask soak --chip {FAMILY} --episode"));
        assert_eq!(failure(defect, episode.parse().unwrap()), Some(found));
    }
}
