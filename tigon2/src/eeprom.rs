//! The AT24C32 serial EEPROM, on an I²C bus that we drive through two pins.

use barewire_common::internal::Fault;
use barewire_common::platform::{DelayNs, Platform};
use barewire_common::{Error, MacAddress};
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};

use crate::bus::Bus;
use crate::registers::{
    EEPROM_CLOCK, EEPROM_DATA_IN, EEPROM_DATA_OUT, EEPROM_DRIVE, LOCAL_CONTROL,
};

const DEVICE: u8 = 0x50;
const STATION_ADDRESS: u16 = 0x8e;
const EDGE_US: u32 = 4;

const LOW: u32 = EEPROM_DRIVE;
const HIGH: u32 = EEPROM_DRIVE | EEPROM_DATA_OUT;
const RELEASED: u32 = 0;

/// The I²C bus of a halted card. The EEPROM is at address 0x50, and takes two bytes of offset.
pub struct Eeprom<'a, P: Platform> {
    bus: &'a mut Bus<P>,
    /// The rest of local control.
    others: u32,
    data: u32,
}

impl<'a, P: Platform> Eeprom<'a, P> {
    /// The firmware uses the same register, so both CPUs must be halted.
    pub(crate) fn new(bus: &'a mut Bus<P>) -> Self {
        let others = bus.read(LOCAL_CONTROL) & !(EEPROM_CLOCK | HIGH | EEPROM_DATA_IN);
        Self { bus, others, data: RELEASED }
    }

    pub(crate) fn station_address(&mut self) -> Result<MacAddress, Fault> {
        let mut octets = [0; 6];
        // Byte by byte, the only way that is known to work on these boards.
        for (octet, offset) in octets.chunks_mut(1).zip(STATION_ADDRESS..) {
            let result = self.write_read(DEVICE, &offset.to_be_bytes(), octet);
            self.bus.status()?;
            result.map_err(|_| &Error::Timeout("the EEPROM to answer"))?;
        }
        Ok(MacAddress(octets))
    }

    /// Returns the data line. The read also keeps a posted write from shortening the clock.
    fn set_pins(&mut self, clock: bool, data: u32) -> bool {
        self.data = data;
        self.bus.write(LOCAL_CONTROL, self.others | data | if clock { EEPROM_CLOCK } else { 0 });
        self.bus.read(LOCAL_CONTROL);
        self.bus.delay.delay_us(EDGE_US);
        self.bus.read(LOCAL_CONTROL) & EEPROM_DATA_IN != 0
    }

    /// Changes the data line while the clock is low, and leaves the clock high.
    fn clock(&mut self, data: u32) -> bool {
        self.set_pins(false, self.data);
        self.set_pins(false, data);
        self.set_pins(true, data)
    }

    fn start(&mut self) {
        // A part that was interrupted in mid-byte holds the line until it has been clocked out.
        for _ in 0..9 {
            if self.clock(RELEASED) {
                break;
            }
        }
        self.set_pins(true, HIGH);
        self.set_pins(true, LOW);
    }

    fn stop(&mut self) {
        self.clock(LOW);
        self.set_pins(true, HIGH);
        self.set_pins(true, RELEASED);
    }

    fn send(&mut self, byte: u8, source: NoAcknowledgeSource) -> Result<(), ErrorKind> {
        for place in (0..8).rev() {
            self.clock(if byte >> place & 1 != 0 { HIGH } else { LOW });
        }
        match self.clock(RELEASED) {
            false => Ok(()),
            true => Err(ErrorKind::NoAcknowledge(source)),
        }
    }

    fn receive(&mut self, last: bool) -> u8 {
        let byte = (0..8).fold(0, |byte, _| byte << 1 | u8::from(self.clock(RELEASED)));
        self.clock(if last { HIGH } else { LOW });
        byte
    }

    fn transfer(
        &mut self,
        device: u8,
        mut operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let len_read = |it: &Operation<'_>| match it {
            Operation::Read(bytes) => Some(bytes.len()),
            Operation::Write(_) => None,
        };
        let mut was_reading = None;
        while let Some(operation) = operations.split_off_first_mut() {
            let reading = len_read(operation).is_some();
            if was_reading.replace(reading) != Some(reading) {
                self.start();
                self.send(device << 1 | u8::from(reading), NoAcknowledgeSource::Address)?;
            }
            match operation {
                Operation::Write(bytes) => {
                    for &byte in *bytes {
                        self.send(byte, NoAcknowledgeSource::Data)?;
                    }
                }
                Operation::Read(bytes) => {
                    let ends_run = operations.iter().map_while(len_read).all(|len| len == 0);
                    for (later, byte) in (0..bytes.len()).rev().zip(&mut **bytes) {
                        *byte = self.receive(ends_run && later == 0);
                    }
                }
            }
        }
        Ok(())
    }
}

impl<P: Platform> ErrorType for Eeprom<'_, P> {
    type Error = ErrorKind;
}

impl<P: Platform> I2c for Eeprom<'_, P> {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let result = self.transfer(address, operations);
        self.stop();
        result
    }
}
