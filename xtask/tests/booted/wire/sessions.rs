//! Which checks share a boot. Each function here is one test for each target that names it.

use anyhow::Result;

use super::checks::{
    self, checksums, datagrams, http, junk, multicast, page, segments, tcp, vlan as tags,
};
use super::lab::Target;

pub(super) fn services(target: &Target) -> Result<()> {
    target.boot("", |guest| {
        guest.check(http::stats_describe_the_guest)?;
        guest.check(datagrams::pings_are_answered)?;
        guest.check(datagrams::udp_is_echoed)?;
        guest.check(tcp::echo_returns_every_byte)?;
        guest.check(tcp::source_sends_its_pattern)?;
        guest.check(tcp::sink_reports_what_it_took)?;
        guest.check(segments::window_fits_the_ring)?;
        guest.check(segments::a_long_write_keeps_its_fin)?;
        guest.check(multicast::neighbours_find_the_guest)?;
        guest.check(multicast::groups_are_answered)?;
        guest.check(http::requests_get_their_status)
    })
}

pub(super) fn bad_frames(target: &Target) -> Result<()> {
    target.boot("", |guest| {
        guest.check(checksums::bad_datagrams_are_dropped)?;
        guest.check(checksums::udp_sums_of_zero_are_told_apart)?;
        guest.check(checksums::bad_segments_are_dropped)?;
        guest.check(checksums::bad_fragmented_datagrams_are_dropped)?;
        guest.check(checksums::bad_fragmented_segments_are_dropped)?;
        guest.check(tags::tagged_frames_miss_an_untagged_guest)?;
        guest.check(junk::malformed_frames_are_counted)?;
        guest.check(junk::unfinished_datagrams_are_forgotten)?;
        guest.check(tcp::echo_is_alive)
    })
}

pub(super) fn crowds(target: &Target) -> Result<()> {
    target.boot("", |guest| {
        guest.check(tcp::clients_are_served_at_once)?;
        guest.check(tcp::a_client_that_reads_late_loses_nothing)?;
        guest.check(http::hundreds_of_clients_follow_each_other)?;
        guest.check(http::stalled_clients_give_way)?;
        guest.check(http::vanished_clients_give_way)
    })
}

pub(super) fn segment_sizes(target: &Target) -> Result<()> {
    target.boot("", |guest| {
        guest.check(segments::the_peers_mss_is_kept)?;
        guest.check(segments::an_absurd_mss_is_survived)
    })
}

pub(super) fn largest_mtu(target: &Target) -> Result<()> {
    at_mtu(target, *target.mtus()?.end())
}

pub(super) fn smallest_mtu(target: &Target) -> Result<()> {
    at_mtu(target, *target.mtus()?.start())
}

fn at_mtu(target: &Target, mtu: u16) -> Result<()> {
    target.boot(&format!("--mtu {mtu}"), |guest| {
        guest.check(http::stats_describe_the_guest)?;
        guest.check(datagrams::pings_are_answered)?;
        guest.check(datagrams::udp_is_echoed)?;
        guest.check(tcp::echo_returns_every_byte)?;
        guest.check(segments::the_peers_mss_is_kept)?;
        guest.check(segments::window_fits_the_ring)
    })
}

pub(super) fn overload(target: &Target) -> Result<()> {
    target.boot("", |guest| {
        guest.check(junk::oversize_frames_are_counted)?;
        guest.check(junk::a_flood_is_counted_while_service_goes_on)?;
        guest.check(junk::mangled_frames_do_no_harm)
    })
}

/// In both modes, since a card that has run out of room may raise no interrupt.
pub(super) fn recovery(target: &Target) -> Result<()> {
    ["--mode poll", "--mode irq"].into_iter().try_for_each(|mode| {
        target.boot(mode, |guest| {
            guest.check(checks::recovery::reception_resumes_after_an_exhausted_ring)?;
            guest.check(checks::recovery::reception_resumes_after_a_flood_of_oversize_frames)
        })
    })
}

pub(super) fn vlan(target: &Target) -> Result<()> {
    let options = format!("--set vlan={}", tags::OURS);
    target.boot(&options, |guest| guest.check(tags::a_guest_on_a_vlan_tags_and_strips))
}

pub(super) fn link(target: &Target) -> Result<()> {
    target.boot("", |guest| guest.check(checks::link::a_connection_outlives_a_pulled_cable))
}

pub(super) fn interrupts(target: &Target) -> Result<()> {
    target.boot("--mode irq", |guest| {
        assert_eq!(guest.stats()?["mode"], "irq");
        guest.check(datagrams::pings_are_answered)?;
        guest.check(datagrams::udp_is_echoed)?;
        guest.check(tcp::echo_returns_every_byte)?;
        guest.check(tcp::clients_are_served_at_once)?;
        let interrupts = &guest.stats()?["interrupts"];
        let count = |name: &str| interrupts[name].as_u64().unwrap();
        // Without them the timer would still find every frame, only late.
        assert!(count("claimed") > 0, "{interrupts}");
        // The bridge moves a model's line after the access that caused it, so some look lost.
        let timely = count("claimed") > 5 * count("lost") && count("stuck") == 0;
        assert!(timely || target.is_bridged()?, "{interrupts}");
        Ok(())
    })
}

pub(super) fn dhcp(target: &Target) -> Result<()> {
    target.boot_without_address(checks::dhcp::leases_are_taken_renewed_and_changed)
}

pub(super) fn status_page(target: &Target) -> Result<()> {
    target.boot("", |guest| guest.check(page::the_page_shows_a_live_guest))
}

pub(super) fn embassy(target: &Target) -> Result<()> {
    target.boot("--app embassy", |guest| {
        guest.check(datagrams::whole_datagrams_are_answered)?;
        guest.check(tcp::echo_returns_every_byte)?;
        guest.check(checks::embassy::a_sleeping_guest_is_woken_by_its_card)?;
        guest.check(checks::embassy::two_clients_outlive_a_pulled_cable)
    })
}
