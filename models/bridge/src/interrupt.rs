//! The card's interrupt pin, wired to the I/O APIC and to the 8259s through qtest.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};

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
const CHANGES_BETWEEN_READS: u32 = 16;

pub(crate) struct Pin {
    qtest: UnixStream,
    /// QEMU answers no question until the card has answered its own, so a thread asks.
    search: Option<JoinHandle<Result<String>>>,
    /// The commands for low and for high.
    commands: [String; 2],
    level: bool,
    changes: u32,
}

impl Pin {
    pub(crate) fn new(qtest: UnixStream, monitor: UnixStream) -> Self {
        let search = Some(thread::spawn(move || find_second_8259(monitor)));
        Self { qtest, search, commands: Default::default(), level: false, changes: 0 }
    }

    /// Returns false if the controllers are not known yet, so that it must be called again.
    pub(crate) fn set(&mut self, level: bool) -> Result<bool> {
        if level == self.level {
            return Ok(true);
        }
        if let Some(search) = self.search.take_if(|search| search.is_finished()) {
            let pic = search.join().map_err(|_| anyhow!("the search for the 8259 failed"))??;
            let line = |path: &str, input, level| {
                format!("set_irq_in {path} unnamed-gpio-in {input} {level}\n")
            };
            self.commands =
                [0, 1].map(|level| line(IO_APIC, IRQ, level) + &line(&pic, IRQ - 8, level));
        }
        if self.search.is_some() {
            return Ok(false);
        }
        self.qtest.write_all(self.commands[usize::from(level)].as_bytes())?;
        self.level = level;
        self.changes = self.changes.wrapping_add(1);
        if self.changes.is_multiple_of(CHANGES_BETWEEN_READS) {
            self.read_answers()?;
        }
        Ok(true)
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
