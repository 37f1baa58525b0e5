//! `memcpy`, `memmove` and `memset` as unrolled 8-byte moves.
//!
//! They replace the compiler's own, whose `rep movsq` an emulator runs a word at a time, with a
//! trip round its main loop for each. They are in assembly because the compiler would turn the
//! same loops in Rust back into calls to these very functions.

core::arch::global_asm!(include_str!("memory_functions.s"), options(att_syntax));
