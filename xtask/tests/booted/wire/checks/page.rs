//! The status page in a browser.

use anyhow::Result;
use xtask::lab::{connect, read_source, wait_until};

use crate::frames::damaged;
use crate::wire::lab::{Browser, Guest, Station};

pub(crate) fn the_page_shows_a_live_guest(guest: &mut Guest) -> Result<()> {
    let url = format!("http://{}/", guest.ipv4);
    let mut browser = Browser::open(&url)?;
    browser.wait_for("document.querySelector('#state').innerText == 'Live'")?;

    let stats = guest.stats()?;
    for (id, expected) in [
        ("chip", guest.target.chip_name.into()),
        ("link", format!("{} Mbit/s", stats["link"]["mbps"])),
        ("ipv4", format!("{}/24", guest.ipv4)),
        ("ipv6", guest.ipv6().to_string()),
        ("mac", stats["mac"].as_str().unwrap().into()),
    ] {
        let shown = browser.evaluate(&format!("document.querySelector('#{id}').innerText"))?;
        assert!(shown.as_str().is_some_and(|text| text.starts_with(&expected)), "{id}: {shown}");
    }
    let counters = browser.evaluate("document.querySelectorAll('#counters dd').length")?;
    let entries = |group: &str| stats[group].as_object().unwrap().len();
    assert_eq!(counters, entries("counters") + entries("interrupts"));

    let station = Station::new(guest)?;
    (0..3).try_for_each(|_| station.send(&damaged(&station.ipv4.udp(b"bad"), 42)))?;
    browser.wait_for(
        "[...document.querySelectorAll('#rx-counters dt')]
            .find(term => term.innerText == 'bad checksum').nextSibling.innerText == '3'",
    )?;

    // Traffic lifts the line of what is sent well off the floor that the quiet left it on.
    browser.wait_for("document.querySelector('#tx-line').getBBox().width > 0")?;
    wait_until("the plot to rise", || {
        read_source(&connect(guest.port(19))?, guest.target.volume / 4)?;
        let has_risen = browser.evaluate(
            "{ const [line, plot] = ['#tx-line', '#plot'].map(id => document.querySelector(id));
               getComputedStyle(line).stroke != 'none' && plot.clientHeight > 100
                   && line.getBBox().height > plot.clientHeight / 3 }",
        )?;
        Ok(has_risen == true)
    })?;

    let requests = browser.events("Network.requestWillBeSent");
    assert!(requests.len() >= 3);
    for request in requests {
        let asked = request["request"]["url"].as_str().unwrap();
        assert!(asked.starts_with(&url) || asked.starts_with("data:"), "the page loads {asked}");
    }
    let mut complaints = browser.events("Runtime.exceptionThrown");
    let log = browser.events("Log.entryAdded");
    // The content security policy stops a load from outside before it becomes a request.
    complaints.extend(log.into_iter().filter(|log| log["entry"]["source"] == "security"));
    assert!(complaints.is_empty(), "{complaints:?}");

    guest.machine.qmp("stop", serde_json::json!({}))?;
    browser.wait_for("document.querySelector('#alert').innerText.includes('stopped answering')")?;
    guest.machine.qmp("cont", serde_json::json!({}))?;
    browser.wait_for("document.querySelector('#alert').hidden")
}
