//! Giving each family's driver a type of its own.

/// Makes `Nic<P>`, a newtype of [`Core<P, $family>`](crate::nic::Core), a driver that takes the
/// `Memory` in scope: the common interface, and the methods that all Realtek chips have.
#[doc(hidden)]
#[macro_export]
macro_rules! __wrap_core {
    ($family:ty) => {
        $crate::internal::wrap_core!($family, without_tally);

        impl<P: $crate::internal::common::Platform> Nic<P> {
            /// Asks the chip for its own counters. `Driver::counters` has the driver's.
            ///
            /// # Errors
            /// `Error::Stopped`, `Error::Gone` or a timeout.
            pub fn tally(&mut self) -> Result<$crate::Tally, $crate::internal::common::Error> {
                self.0.tally()
            }
        }
    };
    ($family:ty, without_tally) => {
        const _: () = {
            use $crate::internal::common::internal::{DriverParts, complete_driver};
            use $crate::internal::common::interrupt::{Handle, Signal};
            use $crate::internal::common::*;
            use $crate::internal::{Bus, Core, FamilyMemory, Sizes, wrap_core};

            impl FamilyMemory for $family {
                type Memory = Memory;

                fn regions(memory: Memory) -> [Region; 2] {
                    memory.into_regions()
                }

                fn memory(regions: [Region; 2], sizes: &'static Sizes) -> Memory {
                    Memory::new(regions, sizes)
                }
            }

            impl<P: Platform> Nic<P> {
                fn bring_up(
                    platform: P,
                    memory: Memory,
                    config: Config,
                    identify: impl FnOnce(&mut Bus<P>, u16) -> Result<$family, Error>,
                ) -> Result<Self, SetupError<Memory>> {
                    Core::bring_up(platform, memory.sizes, memory, config, identify, Self)
                }
            }

            impl<P: Platform> DriverParts for Nic<P> {
                type RxRing = <Core<P, $family> as DriverParts>::RxRing;
                type TxRing = <Core<P, $family> as DriverParts>::TxRing;
                type Line = <Core<P, $family> as DriverParts>::Line;
            }

            impl<P: Platform> Driver for Nic<P> {
                type Memory = Memory;

                #[inline]
                fn release(self) -> Result<Memory, Error> {
                    self.0.release()
                }

                #[inline]
                fn split(&mut self) -> Halves<'_, Self> {
                    self.0.split_as()
                }

                #[inline]
                fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self> {
                    self.0.interrupt_handle_as(signal)
                }

                wrap_core! { @shared
                    chip -> &'static str, limits -> Limits, state -> State,
                    mac_address -> MacAddress, filter -> &Filter
                }
                wrap_core! { @exclusive
                    service(now: Instant) -> Instant,
                    set_mac_address(address: MacAddress) -> Result<(), Error>,
                    link() -> Result<Option<Link>, Error>,
                    set_link_mode(mode: LinkMode) -> Result<(), Error>,
                    set_filter(filter: Filter) -> Result<(), Error>,
                    set_vlan(vlan: Option<Vlan>) -> Result<(), Error>,
                    set_loopback(on: bool) -> Result<(), Error>,
                    counters() -> Counters,
                    arm_interrupts() -> bool,
                    disarm_interrupts() -> bool,
                    inspection() -> Result<Inspection, Error>,
                    stop() -> Result<(), Error>,
                    restart() -> Result<(), Error>
                }
            }

            complete_driver!([P: Platform] Nic<P>);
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
