//! The guest's memory, shared with QEMU.

use std::os::fd::OwnedFd;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering, fence};

use anyhow::{Context, Result, ensure};
use barewire_models::internals::{Content, DmaFault, Memory};
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

struct Region {
    guest: u64,
    host: *mut u8,
    length: usize,
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: `add` mapped exactly this, and no pointer into it outlives a transfer.
        let _ = unsafe { munmap(self.host.cast(), self.length) };
    }
}

/// All of the guest's RAM counts as granted, as on a PC without an IOMMU.
#[derive(Default)]
pub(crate) struct GuestMemory(Vec<Region>);

impl GuestMemory {
    pub(crate) fn add(
        &mut self,
        guest: u64,
        length: u64,
        file: &OwnedFd,
        offset: u64,
    ) -> Result<()> {
        let size = rustix::fs::fstat(file)?.st_size as u64;
        ensure!(
            offset.checked_add(length).is_some_and(|end| end <= size),
            "a region of the guest's memory lies outside its file"
        );
        let (length, access) = (usize::try_from(length)?, ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: a new mapping at an address of the kernel's choosing disturbs nothing.
        let host = unsafe { mmap(ptr::null_mut(), length, access, MapFlags::SHARED, file, offset) };
        self.0.push(Region {
            guest,
            host: host.context("cannot map the guest's memory")?.cast(),
            length,
        });
        Ok(())
    }

    fn locate(&self, address: u64, length: usize) -> Result<*mut u8, DmaFault> {
        let found = self.0.iter().rev().find_map(|region| {
            let start = usize::try_from(address.checked_sub(region.guest)?).ok()?;
            (start.checked_add(length)? <= region.length).then(|| region.host.wrapping_add(start))
        });
        found.ok_or(DmaFault::NeverGranted)
    }

    /// Control data is read by the guest while we write it, and the reverse, so no word may tear.
    fn words(&self, address: u64, length: usize, content: Content) -> Option<&[AtomicU32]> {
        let first = self.locate(address, length).ok()?.cast::<AtomicU32>();
        (content == Content::Control && first.is_aligned() && length.is_multiple_of(4))
            // SAFETY: the words are aligned and mapped for as long as `self` is borrowed.
            .then(|| unsafe { std::slice::from_raw_parts(first, length / 4) })
    }
}

impl Memory for GuestMemory {
    fn read(&mut self, address: u64, into: &mut [u8], content: Content) -> Result<(), DmaFault> {
        if let Some(words) = self.words(address, into.len(), content) {
            for (word, bytes) in words.iter().zip(into.as_chunks_mut().0) {
                *bytes = word.load(Ordering::Acquire).to_ne_bytes();
            }
            return Ok(());
        }
        let from = self.locate(address, into.len())?;
        // SAFETY: the range is mapped, and no reference points into it. If the guest writes to it
        // meanwhile, we get a mixture of bytes, as a card would.
        unsafe { ptr::copy_nonoverlapping(from, into.as_mut_ptr(), into.len()) };
        fence(Ordering::Acquire);
        Ok(())
    }

    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault> {
        if let Some(words) = self.words(address, from.len(), content) {
            for (word, bytes) in words.iter().zip(from.as_chunks().0) {
                word.store(u32::from_ne_bytes(*bytes), Ordering::Release);
            }
            return Ok(());
        }
        let to = self.locate(address, from.len())?;
        fence(Ordering::Release);
        // SAFETY: the range is mapped, and no reference points into it.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to, from.len()) };
        Ok(())
    }
}
