//! The Realtek models and the harness, driven by register scripts.

mod control;
mod harness;
mod link;
mod older;
mod receive;
mod script;
mod transmit;
