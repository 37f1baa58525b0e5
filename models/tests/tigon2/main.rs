//! The Tigon 2 model, driven by register scripts.

mod control;
mod overload;
mod receive;
mod script;
mod start;
mod transmit;
