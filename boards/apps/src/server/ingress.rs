//! From the device's frames to the sockets that they are for.

use smoltcp::phy::{Device, RxToken, TxToken};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::IpCidr;

use super::frame::Kind;
use super::one_frame::{OneFrame, Unheard};
use super::reflex::Request;
use super::ttcp::Ttcp;
use super::window::Limited;
use super::{Server, udp_flow};

/// The frames received in one round.
const RECEIVE_BUDGET: usize = 32;
/// The longest that full segments wait for others, to be acknowledged together.
const ANSWER_WITHIN: Duration = Duration::from_micros(200);

/// What came of a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    /// smoltcp took it, and had nothing to say.
    Quiet,
    /// smoltcp answered it at once, or was not shown it.
    Other,
    /// It took the last free socket of a service, which must run before the next frame.
    EndsRound,
}

impl Server<'_> {
    /// Takes a bounded number of frames. If work [is due](Self::is_due) then, the sockets have all.
    #[inline]
    pub(crate) fn receive(&mut self, now: Instant, device: &mut impl Device) {
        for _ in 0..RECEIVE_BUDGET {
            let Some((frame, reply)) = device.receive(now) else { break };
            if !frame.consume(|frame| self.take_frame(now, frame, reply)) {
                break;
            }
        }
        if self.merger.holds_a_frame() && self.is_due(now) {
            self.deliver_joined(now);
        }
    }

    /// Returns whether more frames may follow in this round.
    #[inline(always)]
    fn take_frame(&mut self, now: Instant, frame: &[u8], reply: impl TxToken) -> bool {
        if self.merger.join(frame) {
            self.note_frame(now, frame.len() >= self.identity.mtu);
            return true;
        }
        let own = || match self.interface.ip_addrs() {
            [IpCidr::Ipv4(own), ..] | [_, IpCidr::Ipv4(own), ..] => Some(*own),
            _ => None,
        };
        if let Some(request) = Request::parse(frame, self.identity.mac, own)
            && self.datagrams.echo_is_free()
        {
            request.answer(reply);
            self.datagrams.udp_received += 1;
            self.note_frame(now, false);
            return true;
        }
        self.take_alone(now, frame, reply)
    }

    #[inline(never)]
    fn take_alone(&mut self, now: Instant, frame: &[u8], reply: impl TxToken) -> bool {
        if self.merger.holds_a_frame() {
            self.deliver_joined(now);
        }
        let kind = self.sorter.sort(frame);
        self.note_frame(now, matches!(kind, Kind::Tcp(_)) && frame.len() >= self.identity.mtu);
        let delivery = self.deliver(now, frame, kind, reply);
        self.merger.follow(frame, delivery == Delivery::Quiet);
        delivery != Delivery::EndsRound
    }

    /// A full segment is likely to be followed by more, and one acknowledgement does for them all.
    #[inline(always)]
    fn note_frame(&mut self, now: Instant, is_full_segment: bool) {
        if self.unanswered == 0 {
            // No timer minds being put off for so short a time.
            self.next_round = now + ANSWER_WITHIN;
        }
        self.unanswered += self.identity.mtu;
        self.has_received |= !is_full_segment || self.unanswered >= self.answer_after;
    }

    /// No token is at hand for an answer. One that is lost is drawn again by the next segment.
    #[inline(never)]
    fn deliver_joined(&mut self, now: Instant) {
        let joined = self.merger.lend();
        let kind = self.sorter.sort(joined.frame());
        let delivery = self.deliver(now, joined.frame(), kind, Unheard);
        self.merger.take_back(joined, delivery == Delivery::Quiet);
    }

    #[inline(always)]
    fn deliver(&mut self, now: Instant, frame: &[u8], kind: Kind, reply: impl TxToken) -> Delivery {
        let (mut ends_round, mut limit) = (false, None);
        let pool = |port| self.pools.iter().position(|pool| pool.serves(port));
        let ttcp = self.ttcp.as_mut().and_then(Ttcp::tcp);
        let ttcp = ttcp.filter(|&(port, _)| kind.tcp_port() == Some(port));
        let sockets = match kind {
            Kind::Ignored => return Delivery::Other,
            Kind::Syn { server, .. } if !self.interface.has_ip_addr(server.addr) => {
                return Delivery::Other;
            }
            _ if ttcp.is_some() => ttcp.expect("the guard has looked").1,
            Kind::Syn { client, server } => match pool(server.port) {
                Some(index) => {
                    let pool = &mut self.pools[index];
                    let is_admitted = pool.admit(now, client);
                    ends_round = pool.needs_serving();
                    if !is_admitted {
                        return if ends_round { Delivery::EndsRound } else { Delivery::Other };
                    }
                    limit = pool.window_limit;
                    &mut pool.sockets
                }
                None => &mut self.datagrams.sockets,
            },
            Kind::Tcp(port) => match pool(port) {
                Some(index) => {
                    limit = self.pools[index].window_limit;
                    &mut self.pools[index].sockets
                }
                None => &mut self.datagrams.sockets,
            },
            Kind::Dhcp => &mut self.network.sockets,
            Kind::Other => {
                self.datagrams.may_hold_requests = true;
                &mut self.datagrams.sockets
            }
        };
        let reply = Limited(reply, limit);
        let mut device = OneFrame::new(frame, reply, &self.capabilities);
        self.interface.poll_ingress_single(now, &mut device, sockets);
        let was_answered = device.was_answered();
        if self.datagrams.measured.is_open() {
            let flow = udp_flow(&mut self.ttcp, &mut self.iperf3);
            self.datagrams.measured.deliver(now, &mut self.datagrams.sockets, flow);
        }
        match (ends_round, was_answered) {
            (true, _) => Delivery::EndsRound,
            (_, true) => Delivery::Other,
            _ => Delivery::Quiet,
        }
    }
}
