//! Raw frames to and from the guest, through a packet socket.

use std::io::{self, IoSliceMut};
use std::os::fd::AsRawFd;
use std::time::Duration;

use anyhow::Result;
use socket2::{Domain, SockAddr, SockAddrStorage, Socket, Type};

use super::tagged;
use crate::PrivateNetwork;

const LONGEST_FRAME: usize = 16 * 1024;
const BUFFER_BYTES: usize = 16 << 20;

/// Hears every frame that the guest sends after this was opened, while its buffer has room.
pub struct Tap(Socket);

/// The one control message that comes with each frame.
#[repr(C)]
struct Control {
    header: libc::cmsghdr,
    data: libc::tpacket_auxdata,
}

impl Tap {
    /// Listens on the network's tap device.
    pub fn open(network: &PrivateNetwork) -> Result<Self> {
        let tap = Self(Socket::new(Domain::PACKET, Type::RAW, None)?);
        tap.0.set_recv_buffer_size(BUFFER_BYTES)?;
        tap.enable(libc::PACKET_AUXDATA)?;
        tap.enable(libc::PACKET_IGNORE_OUTGOING)?;

        let mut storage = SockAddrStorage::zeroed();
        // SAFETY: `sockaddr_ll` is one of the platform's socket addresses.
        let link = unsafe { storage.view_as::<libc::sockaddr_ll>() };
        link.sll_family = libc::AF_PACKET as u16;
        link.sll_protocol = (libc::ETH_P_ALL as u16).to_be();
        link.sll_ifindex = network.tap_index()?.try_into()?;
        // SAFETY: the storage holds an address of this family and length.
        tap.0.bind(&unsafe { SockAddr::new(storage, size_of::<libc::sockaddr_ll>() as u32) })?;
        Ok(tap)
    }

    fn enable(&self, option: libc::c_int) -> io::Result<()> {
        let on: libc::c_int = 1;
        let (value, len) = ((&raw const on).cast(), size_of_val(&on) as u32);
        // SAFETY: the pointer and the length are those of `on`.
        match unsafe { libc::setsockopt(self.0.as_raw_fd(), libc::SOL_PACKET, option, value, len) }
        {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Sends `frame` to the guest as it is.
    pub fn send(&self, frame: &[u8]) -> Result<()> {
        self.0.send(frame)?;
        Ok(())
    }

    /// The next frame as it was on the wire, unless none comes within `patience`.
    pub fn receive(&self, patience: Duration) -> Result<Option<Vec<u8>>> {
        self.0.set_read_timeout(Some(patience.max(Duration::from_millis(1))))?;
        let mut frame = vec![0; LONGEST_FRAME];
        let mut piece = IoSliceMut::new(&mut frame);
        // SAFETY: both hold only integers and pointers, for which zero is a value.
        let (mut message, mut control): (libc::msghdr, Control) = unsafe { std::mem::zeroed() };
        (message.msg_iov, message.msg_iovlen) = ((&raw mut piece).cast(), 1);
        message.msg_control = (&raw mut control).cast();
        message.msg_controllen = size_of::<Control>() as _;
        // SAFETY: the message points at the frame and the control block, with their lengths.
        let len = unsafe { libc::recvmsg(self.0.as_raw_fd(), &mut message, 0) };
        let Ok(len) = usize::try_from(len) else {
            let error = io::Error::last_os_error();
            return match error.kind() {
                io::ErrorKind::WouldBlock => Ok(None),
                io::ErrorKind::Interrupted => self.receive(patience),
                _ => Err(error.into()),
            };
        };
        frame.truncate(len);
        frame.shrink_to_fit();
        // Linux takes the tag out before anyone sees the frame.
        if control.data.tp_status & libc::TP_STATUS_VLAN_VALID != 0 {
            frame = tagged(&frame, control.data.tp_vlan_tci);
        }
        Ok(Some(frame))
    }

    /// The frames that are waiting.
    pub fn drain(&self) -> Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| self.receive(Duration::ZERO).transpose()).collect()
    }
}
