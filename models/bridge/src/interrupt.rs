//! The card's interrupt pin, wired to the I/O APIC and to the 8259s through qtest.
//!
//! QEMU obeys qtest in another thread than the guest's, so a falling level comes late. The I/O APIC
//! would meanwhile interrupt again for nothing, at the guest's expense. It latches what it is told,
//! so it gets a pulse instead, repeated while the pin stays high. The 8259 needs the level.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::net::{RecvFlags, recv};
use serde_json::{Value, json};

pub(crate) const SLOT: u8 = 3;
/// Where the firmware routes pin A of that slot.
const IRQ: u8 = 11;
const IO_APIC: &str = "/machine/i440fx/ioapic";
const UNATTACHED: &str = "/machine/unattached";
const SECOND_8259_PORT: u64 = 0xa0;
/// QEMU stands still if its answers pile up, but waking for each would cost more than the rest.
const WRITES_BETWEEN_READS: u32 = 16;
/// A pulse is lost if it comes before the last one's end of interrupt, or while masked.
const FIRST_REPEAT: Duration = Duration::from_micros(300);
const SLOWEST_REPEAT: Duration = Duration::from_millis(10);

pub(crate) struct Pin {
    qtest: UnixStream,
    /// QEMU answers no question until the card has answered its own, so a thread asks.
    search: Option<JoinHandle<Result<String>>>,
    /// The commands for low and for high.
    commands: [String; 2],
    /// While the pin is high: when it was last pulsed, and how long until it is again.
    pulsed: Option<(Instant, Duration)>,
    writes: u32,
}

impl Pin {
    pub(crate) fn new(qtest: UnixStream, monitor: UnixStream) -> Self {
        let search = Some(thread::spawn(move || find_second_8259(monitor)));
        Self { qtest, search, commands: Default::default(), pulsed: None, writes: 0 }
    }

    /// Returns how soon it wants calling again, if it does.
    pub(crate) fn set(&mut self, high: bool) -> Result<Option<Duration>> {
        let pulsed = self.pulsed;
        let repeat = match pulsed {
            None if !high => return Ok(None),
            None if !self.knows_controllers()? => return Ok(Some(FIRST_REPEAT)),
            None => FIRST_REPEAT,
            Some((time, repeat)) if high && time.elapsed() < repeat => {
                return Ok(Some(repeat.saturating_sub(time.elapsed())));
            }
            Some((_, repeat)) => SLOWEST_REPEAT.min(2 * repeat),
        };
        self.qtest.write_all(self.commands[usize::from(high)].as_bytes())?;
        self.pulsed = high.then(|| (Instant::now(), repeat));
        self.writes = self.writes.wrapping_add(1);
        if self.writes.is_multiple_of(WRITES_BETWEEN_READS) {
            self.read_answers()?;
        }
        Ok(high.then_some(repeat))
    }

    fn knows_controllers(&mut self) -> Result<bool> {
        if let Some(search) = self.search.take_if(|search| search.is_finished()) {
            let pic = search.join().map_err(|_| anyhow!("the search for the 8259 failed"))??;
            let apic = |level| format!("set_irq_in {IO_APIC} unnamed-gpio-in {IRQ} {level}\n");
            let pic = |level| format!("set_irq_in {pic} unnamed-gpio-in {} {level}\n", IRQ - 8);
            self.commands = [pic(0), [apic(1), apic(0), pic(1)].concat()];
        }
        Ok(self.search.is_none())
    }

    fn read_answers(&mut self) -> Result<()> {
        let mut answers = [0; 4096];
        let length =
            recv(&self.qtest, &mut answers, RecvFlags::DONTWAIT).map_or(0, |(length, _)| length);
        let refused = answers[..length].iter().any(|byte| !b"OK\n".contains(byte));
        ensure!(!refused, "QEMU has no {IO_APIC} to interrupt; the machine must be `pc`");
        Ok(())
    }
}

/// Its path depends on what else the machine has.
fn find_second_8259(monitor: UnixStream) -> Result<String> {
    let mut lines = BufReader::new(&monitor).lines();
    let mut ask = |command: &str, arguments: Value| -> Result<Value> {
        writeln!(&monitor, "{}", json!({ "execute": command, "arguments": arguments }))?;
        for line in lines.by_ref() {
            let mut message: Value = serde_json::from_str(&line?)?;
            if let Some(answer) = message.get_mut("return") {
                return Ok(answer.take());
            } else if let Some(error) = message.get("error") {
                bail!("QEMU refused {command}: {}", error["desc"]);
            }
        }
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    };
    ask("qmp_capabilities", json!({}))?;
    let children = ask("qom-list", json!({ "path": UNATTACHED }))?;
    for child in children
        .as_array()
        .into_iter()
        .flatten()
        .filter(|child| child["type"] == "child<isa-i8259>")
    {
        let path = format!(
            "{UNATTACHED}/{}",
            child["name"].as_str().context("QEMU listed a device without a name")?
        );
        if ask("qom-get", json!({ "path": path, "property": "iobase" }))? == SECOND_8259_PORT {
            return Ok(path);
        }
    }
    bail!("QEMU has no 8259 to interrupt; the machine must be `pc`, under TCG")
}
