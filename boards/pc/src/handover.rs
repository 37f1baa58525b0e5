//! What the UEFI loader and the image agree on.

use crate::screen::Framebuffer;

/// The longest settings file, and the longest command line, in bytes.
pub const TEXT_LEN: usize = 16 * 1024;
/// The image may be moved up by a multiple of this.
pub const ALIGNMENT: usize = 2 << 20;
/// Where the [`Handover`] lies, in the image's own addresses. Nothing is linked there.
pub const ADDRESS: usize = 0x1000;

/// The start of the image: a Multiboot header with its addresses, and one more word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Header {
    _multiboot: [u32; 4],
    /// Where the image's first byte is linked.
    pub start: u32,
    /// Where the bytes from the file end.
    pub loaded_end: u32,
    /// Where the zeros that follow them end: a multiple of [`ALIGNMENT`].
    pub end: u32,
    _multiboot_entry: u32,
    /// An `extern "sysv64" fn(displacement: u32) -> !`, to be called at its displaced address.
    ///
    /// Boot services have ended, and paging has four levels. The image has been moved up by at
    /// least `end`, and lies below 4 GiB.
    pub uefi_entry: u32,
}

/// What only the loader can find out. All zeros is a value, which says nothing.
#[repr(C)]
pub struct Handover {
    /// ACPI's root pointer.
    pub rsdp: [u8; crate::acpi::RSDP_LEN],
    /// The screen, unless its address is 0.
    pub framebuffer: Framebuffer,
    /// The length of the settings file.
    pub file_len: usize,
    /// The settings file.
    pub file: [u8; TEXT_LEN],
    /// The command line, padded with NULs.
    pub command_line: [u8; TEXT_LEN],
}

/// A command line without the image's own name, which most loaders put first.
pub fn arguments(line: &[u8]) -> &[u8] {
    let words = || line.split_inclusive(|&byte| byte == b' ');
    let is_name = |word: &[u8]| {
        let word = word.split(|&byte| matches!(byte, 0 | b' ' | b'"')).find(|it| !it.is_empty());
        let extension = word.and_then(<[u8]>::last_chunk::<4>);
        extension.is_some_and(|it| [b".elf", b".efi"].iter().any(|&e| it.eq_ignore_ascii_case(e)))
    };
    let starts_with_setting = || {
        let line = line.trim_ascii_start();
        let key = line.iter().take_while(|&&byte| byte != b'=' && !byte.is_ascii_whitespace());
        line[key.count()..].trim_ascii_start().starts_with(b"=")
    };
    // A path may hold spaces, and nothing quotes them.
    let name_words = match words().position(is_name) {
        Some(last) => last + 1,
        None => usize::from(!starts_with_setting()),
    };
    &line[words().take(name_words).map(<[u8]>::len).sum()..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_images_name_is_no_argument() {
        for (line, expected) in [
            ("", ""),
            ("mtu=9000 app=blast", "mtu=9000 app=blast"),
            ("mtu = 9000", "mtu = 9000"),
            ("barewire mtu = 9000", "mtu = 9000"),
            ("barewire mtu=9000", "mtu=9000"),
            ("/home/a b=c/pc.elf quiet mtu=9000", "quiet mtu=9000"),
            ("\"FS0:\\My Files\\BOOTX64.EFI\" mtu=9000", "mtu=9000"),
            ("FS0:\\My Files\\barewire.efi\0\0", ""),
        ] {
            assert_eq!(super::arguments(line.as_bytes()), expected.as_bytes(), "{line}");
        }
    }

    #[test]
    fn only_a_name_ever_costs_a_line_a_setting() {
        let pieces: [&[u8]; 8] = [b"", b" ", b"\t", b"=", b"\"", b"\0", b"\xffkey", b".efi"];
        for choice in 0..1usize << 15 {
            let rest = [0, 3, 6, 9, 12].map(|shift| pieces[choice >> shift & 7]).concat();
            assert!(rest.ends_with(super::arguments(&rest)));
            let has_name = rest.windows(4).any(|bytes| bytes == b".efi");
            for first in [&b"mtu="[..], b"mtu =", b" mtu\t= "] {
                let line = [first, &rest].concat();
                assert!(has_name || super::arguments(&line) == line, "{}", line.escape_ascii());
            }
        }
    }
}
