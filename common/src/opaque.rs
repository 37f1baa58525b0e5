//! `Debug` and `defmt::Format` for the types that only lend a driver, and so show just their name.

use core::fmt;

use crate::{Batch, Driver, Receiver, RxFrame, Transmitter, TxFrame};

macro_rules! opaque {
    ($($name:ident $(<$lifetime:lifetime>)?),*) => {$(
        impl<D: Driver> fmt::Debug for $name<$($lifetime,)? D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }

        #[cfg(feature = "defmt")]
        impl<D: Driver> defmt::Format for $name<$($lifetime,)? D> {
            fn format(&self, f: defmt::Formatter<'_>) {
                stringify!($name).format(f);
            }
        }
    )*};
}

opaque!(Batch<'_>, Receiver<'_>, RxFrame<'_>, Transmitter<'_>, TxFrame<'_>);

#[cfg(feature = "smoltcp")]
const _: () = {
    use crate::adapter::{RxToken, TxToken};

    opaque!(RxToken<'_>, TxToken<'_>);
};

#[cfg(feature = "embassy")]
const _: () = {
    use crate::embassy::{Adapter, Control, Device, Runner, RxToken, TxToken};

    opaque!(Adapter, Control<'_>, Device<'_>, Runner<'_>, RxToken<'_>, TxToken<'_>);
};
