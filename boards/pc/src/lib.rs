//! The parts of the PC image that touch no port, and so can be tested on any host.
#![cfg_attr(not(test), no_std)]

pub mod acpi;
pub mod handover;
pub mod iommu;
pub mod screen;
