//! Giving each family's driver a type of its own.

/// Makes `$driver<P>`, a newtype of [`Nic<P, $family>`](crate::Nic), a driver: the common
/// interface, smoltcp's `Device`, and the methods that all Realtek chips have.
#[macro_export]
macro_rules! wrap_nic {
    ($driver:ident, $family:ty) => {
        $crate::wrap_nic!($driver, $family, without_tally);

        impl<P: $crate::common::platform::Platform> $driver<P> {
            /// Asks the chip for its own counters. [`Driver::counters`] has the driver's.
            ///
            /// # Errors
            /// [`Error::Stopped`], [`Error::Gone`] or a timeout.
            pub fn tally(&mut self) -> Result<$crate::Tally, $crate::common::Error> {
                self.0.tally()
            }
        }
    };
    ($driver:ident, $family:ty, without_tally) => {
        const _: () = {
            use $crate::common::interrupt::{Handle, Signal};
            use $crate::common::platform::Platform;
            use $crate::common::{
                Counters, Driver, Error, Filter, Halves, Instant, Limits, Link, LinkMode,
                MacAddress, State, Vlan,
            };

            impl<P: Platform> $driver<P> {
                /// Stops the chip and gives its memory back, for another driver or the allocator.
                ///
                /// # Errors
                /// If the chip cannot be seen to stop. The memory must then never be used again.
                pub fn release(self) -> Result<$crate::Memory<$family>, Error> {
                    self.0.release()
                }
            }

            impl<P: Platform> Driver for $driver<P> {
                type RxRing = <$crate::Nic<P, $family> as Driver>::RxRing;
                type TxRing = <$crate::Nic<P, $family> as Driver>::TxRing;
                type Line = $crate::InterruptLine<P::Registers>;

                $crate::wrap_nic! { @shared
                    chip -> &'static str, limits -> Limits, state -> State,
                    mac_address -> MacAddress, filter -> &Filter
                }
                $crate::wrap_nic! { @exclusive
                    split() -> Halves<'_, Self>,
                    service(now: Instant) -> Instant,
                    set_mac_address(address: MacAddress) -> Result<(), Error>,
                    link() -> Result<Option<Link>, Error>,
                    set_link_mode(mode: LinkMode) -> Result<(), Error>,
                    set_filter(filter: Filter) -> Result<(), Error>,
                    set_vlan(vlan: Option<Vlan>) -> Result<(), Error>,
                    set_loopback(on: bool) -> Result<(), Error>,
                    counters() -> Counters,
                    interrupt_handle(signal: &'static Signal) -> Handle<Self::Line>,
                    arm_interrupts() -> bool,
                    disarm_interrupts() -> bool,
                    inspection() -> Result<$crate::common::Inspection, Error>,
                    stop() -> Result<(), Error>,
                    restart() -> Result<(), Error>
                }
            }

            impl<P: Platform> core::fmt::Debug for $driver<P> {
                fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                    write!(f, "{} {} {:?}", self.chip(), self.mac_address(), self.state())
                }
            }

            #[cfg(feature = "defmt")]
            impl<P: Platform> defmt::Format for $driver<P> {
                fn format(&self, f: defmt::Formatter<'_>) {
                    defmt::write!(f, "{} {} {}", self.chip(), self.mac_address(), self.state());
                }
            }

            $crate::common::impl_device!([P: Platform] $driver<P>);
        };
    };
    (@shared $($method:ident -> $result:ty),*) => {$(
        #[inline]
        fn $method(&self) -> $result {
            self.0.$method()
        }
    )*};
    (@exclusive $($method:ident($($argument:ident: $type:ty)?) -> $result:ty),*) => {$(
        #[inline]
        fn $method(&mut self $(, $argument: $type)?) -> $result {
            self.0.$method($($argument)?)
        }
    )*};
}
