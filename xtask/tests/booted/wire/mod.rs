//! Booted images, judged from a tap device by the host's own TCP/IP stack and by etherparse.

mod checks;
mod iperf3;
mod lab;
mod loaders;
mod pc;
mod sessions;
mod ttcp;
mod virt;

use lab::Target;

/// Makes a module of tests for each row. A row names sets or single [`sessions`], joined by `+`.
macro_rules! targets {
    ($($name:ident: $target:expr => $first:ident $(+ $more:ident)*;)*) => {$(
        mod $name {
            use super::*;

            const TARGET: Target = $target;
            tests!($first $($more)*);
        }
    )*};
}

macro_rules! tests {
    (core) => {
        tests!(services bad_frames);
    };
    (modelled) => {
        tests!(core largest_mtu vlan link interrupts);
    };
    (full) => {
        tests!(modelled crowds segment_sizes smallest_mtu overload dhcp status_page);
    };
    (sonic) => {
        tests!(core recovery interrupts);
    };
    ($session:ident) => {
        #[test]
        fn $session() -> anyhow::Result<()> {
            sessions::$session(&TARGET)
        }
    };
    ($($set:ident)*) => {
        $(tests!($set);)*
    };
}

targets! {
    pc_rtl8139cp: Target::new("pc", "rtl8139cp", "RTL8139C+").ring(64).large_send(4096) => full + embassy;
    pc_rtl8139: Target::new("pc", "rtl8139", "RTL8139C+ without descriptors").ring(20) => modelled + overload + embassy;
    pc_rtl8169: Target::new("pc", "rtl8169", "RTL8169S").ring(256) => core + largest_mtu + interrupts + embassy;
    pc_rtl8168: Target::new("pc", "rtl8168", "RTL8168H").ring(256).large_send(1500) => modelled + embassy;
    pc_tigon2: Target::new("pc", "tigon2", "Tigon 2").ring(256) => modelled + smallest_mtu + embassy;
    riscv64_rtl8139cp: Target::new("riscv64", "rtl8139cp", "RTL8139C+").ring(64).large_send(4096) => core + interrupts;
    aarch64_rtl8139cp: Target::new("aarch64", "rtl8139cp", "RTL8139C+").ring(64).large_send(4096) => core + interrupts;
    jazz_sonic: Target::new("jazz", "sonic", "DP83932B").ring(64).kib(512) => sonic;
    jazz_be_sonic: Target::new("jazz-be", "sonic", "DP83932B").ring(64).kib(512) => sonic + vlan;
    quadra800_sonic: Target::new("quadra800", "sonic", "DP83932B").ring(96).kib(512) => sonic + dhcp + segment_sizes + crowds;
}
