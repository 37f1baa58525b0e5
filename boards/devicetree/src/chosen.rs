//! What the loader chose: the console, the command line and a seed.

use crate::node::Node;
use crate::{BadTree, Result, Tree};

const NS16550: [&str; 3] = ["ns16550a", "ns16550", "snps,dw-apb-uart"];

/// A serial port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uart {
    /// Its first register. All lie in the 4 KiB from here.
    pub address: u64,
    /// Its model.
    pub kind: UartKind,
}

/// The model of a serial port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UartKind {
    /// National's 16550.
    Ns16550 {
        /// The bytes from one register to the next.
        stride: u8,
        /// Whether it takes only accesses of 32 bits, and not of 8.
        is_wide: bool,
    },
    /// Arm's PL011.
    Pl011,
}

impl<'a> Tree<'a> {
    /// The command line, with its NUL.
    pub fn command_line(&self) -> &'a [u8] {
        self.root().child("chosen").and_then(|chosen| chosen.bytes("bootargs")).unwrap_or_default()
    }

    /// The loader's random number, or 0.
    pub fn seed(&self) -> u64 {
        let chosen = self.root().child("chosen");
        let seed =
            chosen.and_then(|chosen| chosen.bytes("rng-seed").or(chosen.bytes("kaslr-seed")));
        seed.and_then(<[u8]>::first_chunk).map_or(0, |bytes| u64::from_be_bytes(*bytes))
    }

    /// The port that `stdout-path` names.
    pub fn console(&self) -> Result<'a, Uart> {
        let chosen = self.root().child("chosen").ok_or(BadTree::Missing("/chosen"))?;
        let path = chosen.strings("stdout-path").next();
        let path = path.ok_or(chosen.bad("stdout-path", "is missing"))?;
        let port = self.follow(path).ok_or(chosen.bad("stdout-path", "names no node"))?;
        let kind = if port.is_one_of(&["arm,pl011"]) {
            UartKind::Pl011
        } else if port.is_one_of(&NS16550) {
            match (port.number("reg-shift")?.unwrap_or(0), port.number("reg-io-width")?) {
                (5.., _) => return Err(port.bad("reg-shift", "is above 4")),
                (shift, None | Some(1)) => UartKind::Ns16550 { stride: 1 << shift, is_wide: false },
                (shift @ 2.., Some(4)) => UartKind::Ns16550 { stride: 1 << shift, is_wide: true },
                _ => return Err(port.bad("reg-io-width", "is neither 1 nor an aligned 4")),
            }
        } else {
            return Err(port.bad("compatible", "is neither a 16550 nor a PL011"));
        };
        Ok(Uart { address: port.registers(0, 8)?.start, kind })
    }

    /// `path` may be an alias, and may have a colon and the port's speed behind it.
    fn follow(&self, path: &[u8]) -> Option<Node<'a>> {
        let mut path = str::from_utf8(path).ok()?.split(':').next()?;
        if !path.starts_with('/') {
            path = str::from_utf8(self.root().child("aliases")?.strings(path).next()?).ok()?;
        }
        path.split('/').skip(1).try_fold(self.root(), |node, name| node.child(name))
    }
}
