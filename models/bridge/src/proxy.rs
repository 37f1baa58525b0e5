//! The protocol of QEMU's `x-pci-proxy-dev`: its C structures, as a 64-bit host lays them out.

use std::io::{self, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;

use anyhow::{Result, bail, ensure};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use crate::memory::GuestMemory;

const HEADER: usize = 16;
const MOST_REGIONS: usize = 8;

const MEMORY_MAP: u32 = 0;
const ANSWER: u32 = 1;
const CONFIG_WRITE: u32 = 2;
const CONFIG_READ: u32 = 3;
const BAR_WRITE: u32 = 4;
const BAR_READ: u32 = 5;
const INTERRUPT_EVENTS: u32 = 6;
const RESET: u32 = 7;

/// An access's `value` is there if it is a write. Accesses and resets want an answer.
pub(crate) enum Request {
    Memory(GuestMemory),
    Config {
        offset: usize,
        bytes: usize,
        value: Option<u32>,
    },
    Bar {
        is_memory: bool,
        address: u64,
        bytes: usize,
        value: Option<u32>,
    },
    Reset,
    /// Event descriptors that only KVM listens to.
    Nothing,
}

pub(crate) struct Proxy(pub(crate) UnixStream);

impl Proxy {
    /// Fails with [`io::ErrorKind::UnexpectedEof`] once QEMU has gone.
    pub(crate) fn next(&mut self) -> Result<Request> {
        let mut header = [0; HEADER];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_REGIONS))];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        let received = recvmsg(
            &self.0,
            &mut [IoSliceMut::new(&mut header)],
            &mut attached,
            RecvFlags::CMSG_CLOEXEC,
        );
        self.0.read_exact(&mut header[received.map_err(io::Error::from)?.bytes..])?;
        let (command, length) =
            (u32::from_ne_bytes(field(&header, 0)), u64::from_ne_bytes(field(&header, 8)));

        let mut payload = [0; 3 * 8 * MOST_REGIONS];
        ensure!(length <= payload.len() as u64, "QEMU sent a proxy message of {length} bytes");
        self.0.read_exact(&mut payload[..length as usize])?;
        let word = |at| u32::from_ne_bytes(field(&payload, at));
        let long = |at| u64::from_ne_bytes(field(&payload, at));
        Ok(match command {
            MEMORY_MAP => {
                let mut memory = GuestMemory::default();
                let files = attached.drain().filter_map(|message| match message {
                    RecvAncillaryMessage::ScmRights(files) => Some(files),
                    _ => None,
                });
                for (n, file) in files.flatten().take(MOST_REGIONS).enumerate() {
                    let [guest, length, offset] =
                        [0, 1, 2].map(|array| long(8 * (array * MOST_REGIONS + n)));
                    memory.add(guest, length, &file, offset)?;
                }
                Request::Memory(memory)
            }
            CONFIG_WRITE | CONFIG_READ => Request::Config {
                offset: word(0) as usize,
                bytes: word(8) as usize,
                value: (command == CONFIG_WRITE).then(|| word(4)),
            },
            BAR_WRITE | BAR_READ => Request::Bar {
                is_memory: payload[20] != 0,
                address: long(0),
                bytes: word(16) as usize,
                value: (command == BAR_WRITE).then(|| long(8) as u32),
            },
            RESET => Request::Reset,
            INTERRUPT_EVENTS => Request::Nothing,
            _ => bail!("QEMU sent the unknown proxy command {command}"),
        })
    }

    pub(crate) fn answer(&mut self, value: u32) -> io::Result<()> {
        let mut message = [0; HEADER + 8];
        message[..4].copy_from_slice(&ANSWER.to_ne_bytes());
        message[8..HEADER].copy_from_slice(&8u64.to_ne_bytes());
        message[HEADER..].copy_from_slice(&u64::from(value).to_ne_bytes());
        self.0.write_all(&message)
    }
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|n| bytes[at + n])
}
