//! The cases, and the one list of them. A case that is missing from it is reported as dead code.

mod checksums;
mod costs;
mod embassy;
mod faults;
mod filters;
mod fragments;
mod handler;
mod hazards;
mod interrupts;
mod large_send;
mod lifecycle;
mod line_rate;
mod link;
mod moderation;
mod priority;
mod rings;
mod sizes;
mod windows;

pub use hazards::{MACHINES, exercise};

/// Makes a module with every case as a test, for each `name: subject`.
#[macro_export]
macro_rules! suite {
    ($($name:ident: $subject:expr),+ $(,)?) => {$(
        mod $name {
            #[allow(unused_imports, reason = "the subject may be named by its whole path")]
            use super::*;

            fn chip() -> $crate::Chip {
                $crate::Chip::new($subject)
            }

            $crate::__with_cases!(__tests);
        }
    )+};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __tests {
    ($($group:ident { $($case:ident)* })*) => {$(
        mod $group {$(
            #[test]
            fn $case() {
                $crate::cases::$case(&super::chip());
            }
        )*}
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __exports {
    ($($group:ident { $($case:ident)* })*) => {$($(
        pub fn $case(chip: &$crate::Chip) {
            $group::$case(chip);
        }
    )*)*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __with_cases {
    ($callback:ident) => {
        $crate::$callback! {
            costs {
                sent_frames_are_read_where_they_were_lent
                received_frames_are_lent_where_they_were_written
                a_frame_costs_no_register_read_and_one_write_at_most
                polling_an_idle_card_touches_no_register
                a_stream_of_frames_costs_no_more_than_lone_ones
                bulk_tcp_reads_registers_only_for_housekeeping
                a_batch_rings_one_doorbell
                a_batch_that_fills_the_ring_rings_by_itself
                a_forgotten_batch_guard_strands_nothing
                a_lone_frame_leaves_with_no_further_call
                a_frame_queued_at_any_moment_of_the_one_before_leaves
                cache_upkeep_covers_little_more_than_the_frame
            }
            rings {
                frames_keep_their_order_for_three_laps
                a_frame_that_is_only_looked_at_is_offered_again
                unused_tokens_leak_nothing
                a_bad_frame_in_any_slot_holds_up_no_good_one
                laps_of_bad_frames_leave_the_ring_whole
                one_call_looks_at_one_ring_of_a_flood_at_most
                a_full_transmit_ring_refuses_and_overwrites_nothing
                a_reply_is_sent_while_its_cause_is_held
                only_a_stack_needs_transmit_room_to_receive
                an_overrun_is_counted_and_reception_resumes
                reception_survives_a_frame_between_any_two_steps_of_a_drain
                two_cards_keep_to_themselves
                frames_and_bytes_are_counted
                a_loss_is_counted_once_whenever_the_counters_are_read
            }
            faults {
                garbage_completions_stay_inside_their_buffers
                mangled_packets_are_delivered_or_counted
                an_absent_card_is_reported_and_the_memory_comes_back
                every_call_says_that_a_card_has_gone
                a_card_that_goes_while_armed_claims_no_interrupt
                a_card_that_goes_is_noticed_and_can_be_restarted
                a_card_may_go_at_any_step_of_set_up
                a_stuck_step_of_set_up_is_named
                every_call_returns_from_a_stuck_chip
                the_watchdog_restarts_a_hung_transmitter
                the_watchdog_leaves_a_working_chip_alone
                a_frame_that_fails_to_leave_is_counted
            }
            lifecycle {
                traffic_flows_whatever_the_registers_held
                a_driver_takes_over_from_one_that_was_forgotten
                dropping_a_busy_driver_stops_the_chip_first
                releasing_a_busy_driver_gives_the_memory_back
                a_chip_that_will_not_stop_keeps_its_memory
                stopping_sends_what_was_queued_and_counts_what_was_unread
                a_restart_from_any_position_finds_the_chip_in_step
                a_restart_under_load_recovers
                settings_made_while_stopped_hold_after_a_restart
                memory_that_cannot_be_mapped_comes_back_with_the_cause
                cached_descriptors_are_refused
                memory_may_start_at_any_address_and_have_any_cache_line
                memory_above_4_gib_works_or_is_refused
                the_smallest_storage_moves_tcp
            }
            checksums {
                sockets_send_right_checksums_and_never_see_wrong_ones
                every_shape_of_packet_leaves_with_right_checksums
                checksums_are_filled_in_behind_a_tag_and_before_a_trailer
                raw_frames_leave_with_the_checksums_they_were_given
                every_shape_of_packet_gets_the_right_verdict
                a_udp_checksum_of_all_ones_passes_both_ways
                udp_without_a_checksum_passes_only_over_ipv4
                long_datagrams_are_fragmented_with_right_checksums
            }
            fragments {
                a_fragmented_segment_arrives_in_any_order
                a_damaged_fragment_spoils_its_segment_and_no_other
                a_repeated_fragment_cannot_replace_the_first
                an_overlapping_fragment_cannot_change_what_was_summed
                a_datagram_with_a_damaged_fragment_reaches_no_socket
                fragments_of_interleaved_segments_are_counted
            }
            large_send {
                a_long_write_leaves_in_segments_of_any_size
                a_long_write_leaves_in_jumbo_segments
                a_long_write_completes_by_default_and_over_ipv6
                a_long_write_is_tagged_and_batched
                large_send_is_advertised_only_when_it_is_on
                a_last_segment_of_any_size_keeps_the_flags_and_the_sums
                a_request_that_was_not_advertised_is_counted_and_never_sent
            }
            windows {
                windows_stay_within_the_ring_whatever_the_buffer
                windows_of_several_connections_are_scaled_each_by_its_own
                stray_syns_change_no_window
                bulk_tcp_over_a_delayed_link_fills_its_window_and_drops_nothing
                tcp_gets_through_a_lossy_wire
            }
            sizes {
                short_frames_are_padded_with_zeros
                icmp_errors_carry_no_stale_bytes
                frames_pass_up_to_the_mtu_and_no_further
                a_huge_frame_is_counted_and_the_next_good_one_arrives
                an_mtu_past_a_limit_is_refused_with_that_limit
                sockets_work_at_the_largest_mtu
            }
            filters {
                the_default_filter_takes_own_broadcast_and_multicast
                ipv6_finds_its_neighbours_without_set_up
                the_station_address_can_be_given_and_changed
                a_group_or_zero_is_no_station_address
                a_joined_group_is_heard_and_most_others_are_not
                leaving_a_group_keeps_those_that_share_its_hash
                a_full_list_of_groups_is_heard_and_refuses_another
                promiscuous_mode_takes_everything_until_it_is_turned_off
                only_the_configured_vlan_reaches_the_stack
                raw_frames_of_a_trunk_keep_their_tags
            }
            link {
                the_link_is_the_best_that_both_ends_offer
                a_mode_is_forced_or_refused
                a_driver_starts_without_a_cable
                a_link_that_drops_under_load_neither_spins_nor_wedges
                pause_frames_are_obeyed_when_both_ends_agree
                loopback_turns_frames_round_or_is_refused
            }
            interrupts {
                the_line_stays_low_until_it_is_armed
                every_frame_wakes_a_sleeper
                no_frame_is_lost_between_any_two_steps_of_sleeping
                room_that_was_refused_wakes_a_sleeper
                a_smaller_or_urgent_frame_does_not_cancel_a_wait_for_room
                a_link_change_wakes_a_sleeper
                arming_leaves_a_frame_that_was_looked_at_as_it_is
            }
            handler {
                a_handler_claims_only_its_own_cards_interrupt
                a_handle_that_outlives_its_driver_touches_no_register
                an_interrupt_at_any_step_of_a_restart_is_silenced_or_never_comes
                a_frame_between_every_two_accesses_is_taken_without_a_timer
                an_adaptive_loop_sleeps_when_idle_and_polls_under_load
                an_adaptive_loop_polls_under_a_flood_that_it_drops
                a_loop_sleeps_once_its_card_has_stopped
                twice_the_load_that_saturates_delivers_as_much
                a_sender_that_waits_for_room_is_woken
                a_lost_interrupt_is_counted_and_the_timer_takes_over
                a_line_stuck_high_is_masked_and_tried_again
                a_flapping_link_raises_no_storm
                a_budgeted_poll_sends_and_returns_under_an_endless_flood
            }
            moderation {
                a_lone_frame_is_taken_as_soon_as_without_moderation
                a_streams_interrupts_are_spaced_by_the_setting
                a_waiting_senders_interrupts_are_spaced_by_the_setting
            }
            embassy {
                an_idle_task_sleeps_and_a_frame_wakes_only_its_waiter
                no_wake_up_is_lost_with_a_frame_between_any_two_accesses
                room_wakes_a_sender_and_a_receiver_that_could_not_reply
                a_link_change_wakes_its_waiter
                a_stop_a_failure_and_a_restart_wake_the_stack
                a_task_survives_a_lost_interrupt_and_a_stuck_line
                a_stack_yields_under_an_endless_flood_and_is_woken_again
                a_burst_rings_twice_and_leaves_without_the_stack
                tokens_lend_the_memory_that_the_card_uses
                checksums_vlans_and_windows_are_kept_as_under_smoltcp
            }
            priority {
                storage_without_a_priority_ring_refuses_urgent_frames
                an_urgent_frame_waits_behind_one_bulk_frame_at_most
                a_rule_picks_which_of_a_stacks_frames_overtake
                the_two_rings_share_memory_without_harm
                long_writes_can_take_the_priority_ring
            }
            hazards {
                everything_works_with_every_hazard_and_cache_line
                everything_works_when_accesses_pass_each_other_closely
                everything_works_when_stores_linger
                everything_works_when_ownership_goes_first
                cached_descriptors_are_refused_whatever_the_line
                buffers_keep_clear_of_lines_that_their_region_shares
            }
            line_rate {
                sending_reaches_99_percent_of_line_rate
                receiving_reaches_99_percent_of_line_rate
            }
        }
    };
}

__with_cases!(__exports);
