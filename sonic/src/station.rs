//! Where machines keep the station address.

use barewire_common::{Error, MacAddress};

/// The makers' prefixes of Macintosh addresses: three of Apple's, and Dayna's.
const MACINTOSH_PREFIXES: [[u8; 3]; 4] =
    [[0x08, 0x00, 0x07], [0x00, 0xa0, 0x40], [0x00, 0x05, 0x02], [0x00, 0x80, 0x19]];

/// The machine's own station address, which the chip does not know.
/// [`Config::mac_address`](crate::Config::mac_address) overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Station {
    /// This address.
    Address(MacAddress),
    /// What Mac OS left in CAM entry 15.
    LeftByMacOs,
    /// What firmware left in CAM entry 0, as on a Jazz or an XT2000.
    LeftByFirmware,
}

impl Station {
    /// From the PROM on a Macintosh's main board, whose bytes may or may not be bit-reversed.
    ///
    /// They are taken as they are if they start with one of Apple's or Dayna's prefixes. Two of
    /// Apple's, 00:a0:40 and 00:05:02, are each other's reversal; this reads them as Linux does.
    ///
    /// # Errors
    /// [`Error::BadProm`] if the last byte does not check the first six, or
    /// [`Error::BadStationAddress`].
    pub fn macintosh(prom: [u8; 8]) -> Result<Self, Error> {
        let stored @ [a, b, c, ..] = checked(prom, xor)?;
        Self::plain(match MACINTOSH_PREFIXES.contains(&[a, b, c]) {
            true => stored,
            false => stored.map(u8::reverse_bits),
        })
    }

    /// From the PROM of a NuBus or LC card, whose bytes are bit-reversed.
    ///
    /// # Errors
    /// As for [`macintosh`](Self::macintosh).
    pub fn nubus(prom: [u8; 8]) -> Result<Self, Error> {
        Self::plain(checked(prom, xor)?.map(u8::reverse_bits))
    }

    /// From the PROM of QEMU's Jazz: plain bytes, checked by their sum.
    ///
    /// # Errors
    /// As for [`macintosh`](Self::macintosh).
    pub fn jazz(prom: [u8; 8]) -> Result<Self, Error> {
        Self::plain(checked(prom, add_with_end_around_carry)?)
    }

    /// From the PROM of a Sony NEWS: a nibble in each word, high nibble first.
    ///
    /// # Errors
    /// [`Error::BadStationAddress`].
    pub fn sony_news(prom: [u32; 12]) -> Result<Self, Error> {
        let bits = prom.iter().fold(0, |bits, word| bits << 4 | u64::from(word & 0xf));
        let [_, _, octets @ ..] = bits.to_be_bytes();
        Self::plain(octets)
    }

    /// From six plain bytes, as on Dayna's cards.
    ///
    /// # Errors
    /// [`Error::BadStationAddress`].
    pub fn plain(octets: [u8; 6]) -> Result<Self, Error> {
        MacAddress(octets).for_station().map(Self::Address)
    }
}

impl From<MacAddress> for Station {
    fn from(address: MacAddress) -> Self {
        Self::Address(address)
    }
}

/// The address's bytes as stored, if the last byte is the complement of what they `combine` to.
fn checked([stored @ .., _, found]: [u8; 8], combine: fn(u8, u8) -> u8) -> Result<[u8; 6], Error> {
    let expected = !stored.into_iter().fold(0, combine);
    if found == expected { Ok(stored) } else { Err(Error::BadProm { expected, found }) }
}

fn xor(a: u8, b: u8) -> u8 {
    a ^ b
}

fn add_with_end_around_carry(a: u8, b: u8) -> u8 {
    let (sum, carry) = a.overflowing_add(b);
    sum + u8::from(carry)
}
