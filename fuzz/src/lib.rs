//! What the fuzz targets share. See `docs/fuzzing.md`.

mod calls;
mod chip;
mod data_path;
mod faults;
pub mod frames;
mod input;
mod machine;
mod memory;
mod platform;
pub mod realtek;
pub mod reference;
pub mod settings;

pub use calls::{exercise, show};
pub use chip::{Bound, Chip};
pub use input::Input;
pub use machine::Machine;
pub use memory::{Area, Memory};
pub use platform::Port;

/// Makes a program of a function that takes an [`Input`].
#[macro_export]
macro_rules! target {
    ($run:ident) => {
        #[cfg(feature = "libfuzzer")]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $run(&mut $crate::Input::new(bytes)));

        #[cfg(not(feature = "libfuzzer"))]
        fn main() -> std::io::Result<()> {
            std::env::args_os().skip(1).try_for_each(|path| $crate::replay(path.as_ref(), $run))
        }
    };
}

/// Defines `memory(machine, input)`, which places one of these storages in the machine.
#[macro_export]
macro_rules! storages {
    ($memory:ty: $($storage:ty),+ $(,)?) => {
        fn memory<C: $crate::Chip>(machine: &$crate::Machine<C>, input: &mut $crate::Input) -> $memory {
            let (lens, place) = input.pick(&[$((
                [<$storage>::DESCRIPTOR_BYTES, <$storage>::BUFFER_BYTES],
                <$storage>::place as fn(_, _) -> $memory,
            )),+]);
            // SAFETY: the regions go to a driver that borrows the machine.
            let [descriptors, buffers] = unsafe { machine.allocate(lens, input) };
            place(descriptors, buffers)
        }
    };
}

/// Runs the input in a file, or each of those in a folder.
pub fn replay(path: &std::path::Path, run: fn(&mut Input)) -> std::io::Result<()> {
    if path.is_dir() {
        return path.read_dir()?.try_for_each(|entry| replay(&entry?.path(), run));
    }
    run(&mut Input::new(&std::fs::read(path)?));
    Ok(())
}
