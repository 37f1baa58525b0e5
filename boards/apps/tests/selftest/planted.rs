//! A model with a fault in its silicon: between its core and the bus, bits go wrong.

use barewire_models::internals::{Content, Context, DmaFault, Memory, Model, Violations};
use barewire_models::{Abilities, Width, forward_queries};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Flaw {
    None,
    /// These bits of the register at this offset take this value, whatever is written.
    Stuck {
        offset: usize,
        bits: u32,
        value: u32,
    },
    /// It misreads this 32-bit word of each descriptor that it fetches.
    Fetches {
        word: usize,
        change: fn(u32) -> u32,
    },
    /// It miswrites this 32-bit word of each descriptor that it gives back.
    Reports {
        word: usize,
        change: fn(u32) -> u32,
    },
    /// One bit is wrong in a received frame whose length, with its FCS, is this.
    Corrupts(usize),
    /// Its interrupt pin stays at this level.
    Pin(bool),
}

pub(crate) struct Planted<C> {
    pub(crate) card: C,
    pub(crate) flaw: Flaw,
}

struct Path<'a>(&'a mut dyn Memory, Flaw);

const DESCRIPTOR_BYTES: usize = 16;

fn change_word(bytes: &mut [u8], address: u64, word: usize, change: fn(u32) -> u32) {
    for (at, bytes) in (address as usize..).step_by(4).zip(bytes.as_chunks_mut().0) {
        if at % DESCRIPTOR_BYTES == 4 * word {
            *bytes = change(u32::from_le_bytes(*bytes)).to_le_bytes();
        }
    }
}

impl Memory for Path<'_> {
    fn read(&mut self, address: u64, into: &mut [u8], content: Content) -> Result<(), DmaFault> {
        self.0.read(address, into, content)?;
        if let (Flaw::Fetches { word, change }, Content::Control) = (self.1, content) {
            change_word(into, address, word, change);
        }
        Ok(())
    }

    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault> {
        let mut bytes = from.to_vec();
        match (self.1, content) {
            (Flaw::Reports { word, change }, Content::Control) => {
                change_word(&mut bytes, address, word, change);
            }
            (Flaw::Corrupts(len), Content::Frame) if len == bytes.len() => bytes[len / 2] ^= 1,
            _ => {}
        }
        self.0.write(address, &bytes, content)
    }
}

impl<C: Model> Planted<C> {
    /// A flawed chip may well break the rules, so its violations are dropped.
    fn on_bus<T>(
        &mut self,
        cx: &mut Context<'_>,
        act: impl FnOnce(&mut C, &mut Context) -> T,
    ) -> T {
        let (mut path, mut violations) = (Path(cx.memory, self.flaw), Violations::default());
        act(&mut self.card, &mut Context::new(cx.now, &mut path, cx.port, &mut violations))
    }
}

macro_rules! on_bus {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $method(&mut self, cx: &mut Context<'_>, $($argument: $type),*) -> $result {
            self.on_bus(cx, |card, cx| card.$method(cx, $($argument),*))
        }
    )*};
}

impl<C: Model> Model for Planted<C> {
    forward_queries!();

    on_bus! {
        write_config(offset: usize, width: Width, value: u32) -> ();
        read(bar: usize, offset: usize, width: Width) -> u32;
        reset() -> ();
        run() -> ();
        receive(frame: &[u8], intact: bool) -> ();
        set_partner(partner: Option<Abilities>) -> ();
    }

    fn write(&mut self, cx: &mut Context<'_>, bar: usize, at: usize, width: Width, written: u32) {
        let written = match self.flaw {
            Flaw::Stuck { offset, bits, value } if offset == at => written & !bits | value,
            _ => written,
        };
        self.on_bus(cx, |card, cx| card.write(cx, bar, at, width, written));
    }

    fn interrupt(&self) -> bool {
        if let Flaw::Pin(level) = self.flaw { level } else { self.card.interrupt() }
    }
}
