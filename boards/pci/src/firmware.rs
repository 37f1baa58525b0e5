//! The Tigon 2's firmware, in a section of the image.

/// A file's length, in four little-endian bytes, and the file. Tools overwrite it in the image.
#[cfg_attr(target_os = "none", unsafe(link_section = ".firmware"))]
static FIRMWARE: [u8; 128 * 1024] = [0; _];

pub(crate) fn built_in() -> Option<&'static [u8]> {
    static SECTION: &[u8] = &FIRMWARE;
    // SAFETY: a static is valid to read. Volatile, or the compiler would use the zeros above.
    let (len, bytes) = unsafe { (&raw const SECTION).read_volatile() }.split_first_chunk()?;
    bytes.get(..u32::from_le_bytes(*len) as usize).filter(|file| !file.is_empty())
}
