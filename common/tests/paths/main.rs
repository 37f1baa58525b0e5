//! What lies between a user and a chip's rings, on a card whose every step the test decides.

#![cfg(feature = "large-send")]

mod budget;
mod card;
#[cfg(feature = "embassy")]
mod embassy;
mod frames;
mod large_send;
mod pacer;
mod receive;
mod transmit;
mod watchdog;
mod windows;
