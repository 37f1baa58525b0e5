//! The settings file and the command line, as bytes for the image to parse.

use barewire_pc::handover::TEXT_LEN;
use uefi::proto::device_path::media::FilePath;
use uefi::proto::loaded_image::LoadedImage;
use uefi::proto::media::file::{Directory, File, FileAttribute, FileMode};
use uefi::{CStr16, Status, boot, cstr16};

const NAME: &CStr16 = cstr16!("barewire.txt");
const UNREADABLE: &str = "cannot read barewire.txt";
const MAX_PATH_LEN: usize = 512;
const SEPARATOR: u16 = b'\\' as u16;

/// Reads the file beside the image or else the one at the top of its volume, and gives its length.
pub(crate) fn read_file(text: &mut [u8; TEXT_LEN]) -> Result<usize, &'static str> {
    // An image that came over the network has no volume.
    let Ok(mut volume) = boot::get_image_file_system(boot::image_handle()) else { return Ok(0) };
    let mut top = volume.open_volume().or(Err(UNREADABLE))?;
    for folder in own_folder(&mut top).iter_mut().chain([&mut top]) {
        let file = match folder.open(NAME, FileMode::Read, FileAttribute::empty()) {
            Err(error) if error.status() == Status::NOT_FOUND => continue,
            file => file.or(Err(UNREADABLE))?,
        };
        let mut file = file.into_regular_file().ok_or("barewire.txt is a folder")?;
        let len = file.read(text).or(Err(UNREADABLE))?;
        let is_whole = file.read(&mut [0]).or(Err(UNREADABLE))? == 0;
        return is_whole.then_some(len).ok_or("barewire.txt is longer than 16 KiB");
    }
    Ok(0)
}

fn own_folder(top: &mut Directory) -> Option<Directory> {
    let image = boot::open_protocol_exclusive::<LoadedImage>(boot::image_handle()).ok()?;
    let (mut path, mut len) = ([0; MAX_PATH_LEN], 0usize);
    // The path may come in several pieces, each with or without separators at its ends.
    for piece in image.file_path()?.node_iter().filter_map(|node| <&FilePath>::try_from(node).ok())
    {
        let name = piece.path_name();
        for unit in [SEPARATOR].into_iter().chain(name.iter().take_while(|&unit| unit != 0)) {
            if unit != SEPARATOR || path[..len].last() != Some(&SEPARATOR) {
                *path.get_mut(len)? = unit;
                len += 1;
            }
        }
    }
    let end = path[..len].iter().rposition(|&unit| unit == SEPARATOR).filter(|&end| end > 0)?;
    path[end] = 0;
    let path = CStr16::from_u16_with_nul(&path[..=end]).ok()?;
    top.open(path, FileMode::Read, FileAttribute::empty()).ok()?.into_directory()
}

/// Leaves `text` empty where the options are not text, as those of many boot entries are not.
pub(crate) fn read_command_line(text: &mut [u8; TEXT_LEN]) -> Result<(), &'static str> {
    let image = boot::open_protocol_exclusive::<LoadedImage>(boot::image_handle());
    let Ok(image) = image else { return Ok(()) };
    let (pairs, _) = image.load_options_as_bytes().unwrap_or_default().as_chunks();
    let units = pairs.iter().map(|&pair| u16::from_le_bytes(pair)).take_while(|&unit| unit != 0);
    if !units.clone().any(|unit| unit == b'='.into()) {
        return Ok(());
    }
    for (index, unit) in units.enumerate() {
        let place = text.get_mut(index).ok_or("the command line is longer than 16 KiB")?;
        *place = u8::try_from(unit).unwrap_or(b'?');
    }
    Ok(())
}
