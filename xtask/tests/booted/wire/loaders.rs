//! The PC image as a real machine gets it: from a USB stick, from GRUB and over the network.

use std::ffi::OsString;
use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xtask::lab::{PATIENCE, connect};
use xtask::setup::{DNSMASQ, GRUB_BIOS, GRUB_MKIMAGE};
use xtask::{Event, Image, Machine, Options, PrivateNetwork, Tethered};

use super::lab::Response;

/// As Notepad saves it. The images' own settings are DHCP and an MTU of 1500.
const SETTINGS_FILE: &str =
    "\u{feff}# Mine\r\n\r\nIP = 192.0.2.2/24\r\nMode=IRQ\r\nMTU=1400 # for now\r\n";

/// A guest that has reached `ready` at the address in [`SETTINGS_FILE`], and echoes.
pub(super) struct Served {
    pub(super) machine: Machine,
    pub(super) console: String,
    pub(super) stats: Value,
}

/// Boots `image` on the hardware of `options`. `late_args` may change the card, whose id is `nic`.
pub(super) fn serve(
    network: &PrivateNetwork,
    options: &Options,
    image: Image,
    late_args: &[&str],
) -> Result<Served> {
    let mut machine = Machine::start_image_with(&network.attach(options), image, late_args)?;
    let mut console = String::new();
    while machine.time_to_ready().is_none() {
        match machine.next_event(PATIENCE).with_context(|| console.clone())? {
            Event::Line(line) => console += &(line + "\n"),
            event => ensure!(event == Event::Quiet, "the guest ended: {console}"),
        }
    }
    let address = machine.wait_until_ready()?;
    assert_eq!(address, PrivateNetwork::GUEST.address(), "{console}");
    network.wait_for_carrier()?;

    let mut echo = connect((address, 7).into())?;
    for round in 0..20 {
        let mut answer = [0; 3000];
        echo.write_all(&[round; 3000])?;
        echo.read_exact(&mut answer)?;
        assert_eq!(answer, [round; 3000]);
    }
    // On a busy host the guest may have found each frame before it fell asleep.
    let mut stats = Value::Null;
    for _ in 0..50 {
        let response = Response::to((address, 80).into(), b"GET /stats.json HTTP/1.1\r\n\r\n")?;
        stats = serde_json::from_str(&response.body)?;
        if stats["mode"] == "poll" || stats["interrupts"]["claimed"] != 0 {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Ok(Served { machine, console, stats })
}

impl Served {
    #[track_caller]
    fn expect(&self, board: &str, mtu: u16) {
        let Self { stats, .. } = self;
        assert_eq!((&stats["board"], &stats["mtu"]), (&json!(board), &json!(mtu)), "{stats}");
        assert_eq!(stats["mode"], "irq", "{}", self.console);
        assert!(stats["interrupts"]["claimed"].as_u64() > Some(0), "{stats}");
    }

    /// The bytes of the file that a QMP command writes.
    fn saved(&mut self, command: &str, mut arguments: Value) -> Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new()?;
        arguments["filename"] = json!(file.path());
        self.machine.qmp(command, arguments)?;
        Ok(fs::read(file)?)
    }
}

pub(super) fn words(text: &str) -> Vec<OsString> {
    text.split_whitespace().map(Into::into).collect()
}

/// OVMF with a stick that holds `files`, and the application at `path`.
fn stick(options: &Options, path: &str, files: &[(&str, &[u8])]) -> Result<Image> {
    let application = fs::read(Image::build(options)?.path().with_extension("efi"))?;
    Image::usb_stick(&[&[(path, &application[..])], files].concat())
}

#[test]
fn the_disk_that_is_built_serves_even_with_defmt() -> Result<()> {
    let options = Options::from_words("--board uefi --log defmt --ip 192.0.2.2/24 --mode irq")?;
    let image = Image::build(&options)?;
    PrivateNetwork::run(|network| {
        let guest = serve(network, &options, image, &[])?;
        guest.expect("uefi", 1500);
        assert!(!guest.console.contains("malformed"), "{}", guest.console);
        Ok(())
    })
}

#[test]
fn uefi_boots_the_stick_and_takes_the_card_from_its_own_driver() -> Result<()> {
    let options = Options::from_words("--board uefi")?;
    let mut image =
        stick(&options, "EFI/BOOT/BOOTX64.EFI", &[("BAREWIRE.TXT", SETTINGS_FILE.as_bytes())])?;
    // The firmware starts the boot ROM's driver on a card that is in the boot order.
    image.qemu_args.extend(words("-M q35,pit=off -device VGA -device intel-iommu"));
    let with_driver = "-set device.nic.romfile=efi-rtl8139.rom -set device.nic.bootindex=1";
    PrivateNetwork::run(|network| {
        let mut guest = serve(network, &options, image, &Vec::from_iter(with_driver.split(' ')))?;
        guest.expect("uefi", 1400);

        // Three lines of text, each 16 pixels high, on a screen that is otherwise black.
        let picture = guest.saved("screendump", json!({}))?;
        let [_, size, _, pixels] = picture.splitn(4, |&byte| byte == b'\n').collect::<Vec<_>>()[..]
        else {
            panic!("not a PPM file")
        };
        let width: usize = str::from_utf8(size)?.split(' ').next().unwrap().parse()?;
        let lines = pixels.chunks(3 * width * 16).map(|line| line.iter().any(|&byte| byte != 0));
        let lit: Vec<_> = lines.enumerate().filter(|line| line.1).map(|line| line.0).collect();
        assert_eq!(lit, [0, 1, 2], "{}", guest.console);
        Ok(())
    })
}

#[test]
fn uefi_takes_a_command_line_and_the_file_beside_it() -> Result<()> {
    let options = Options::from_words("--board uefi --chip rtl8168")?;
    let files: [(_, &[u8]); _] = [
        ("startup.nsh", b"FS0:\\tools\\barewire.efi mtu=1300\r\n"),
        ("tools/barewire.txt", SETTINGS_FILE.as_bytes()),
        ("barewire.txt", b"not the one beside the image"),
    ];
    let image = stick(&options, "tools/barewire.efi", &files)?;
    PrivateNetwork::run(|network| {
        serve(network, &options, image, &[]).map(|guest| guest.expect("uefi", 1300))
    })
}

/// GRUB for a BIOS, which runs `commands` on a disk that has the image and the settings file.
fn grub(options: &Options, folder: &Path, commands: &str) -> Result<Image> {
    let mut image = Image::build(options)?;
    let (disk, script, core) = (folder.join("disk"), folder.join("script"), folder.join("core"));
    fs::create_dir(&disk)?;
    fs::copy(image.path(), disk.join("barewire.elf"))?;
    fs::write(disk.join("barewire.txt"), SETTINGS_FILE)?;
    let load = "multiboot2 /barewire.elf mtu=1300\nmodule2 /barewire.txt";
    fs::write(&script, format!("set root=hd0,msdos1\n{load}\n{commands}\nboot\n"))?;

    let mut make = Command::new(GRUB_MKIMAGE.path()?);
    make.args(words("--format i386-pc --prefix / biosdisk part_msdos fat multiboot2 memrw"));
    ensure!(make.arg("--config").arg(script).arg("--output").arg(&core).status()?.success());
    fs::write(&core, [fs::read(GRUB_BIOS.path()?)?, fs::read(&core)?].concat())?;
    let drive = format!("if=virtio,format=raw,readonly=on,file=fat:{}", disk.display());
    image.qemu_args = vec!["-kernel".into(), core.into(), "-drive".into(), drive.into()];
    Ok(image)
}

#[test]
fn grub_boots_it_with_an_iommu_left_on() -> Result<()> {
    let options = Options::from_words("")?;
    for (device, base, turn_on) in [
        ("intel-iommu", "0xfed90000", "write_dword 0xfed90018 0x80000000"),
        ("amd-iommu", "0xfed80000", "write_dword 0xfed80018 1"),
    ] {
        let folder = tempfile::tempdir()?;
        let mut image = grub(&options, folder.path(), turn_on)?;
        image.qemu_args.extend(words(&format!("-M q35 -device {device} -device VGA")));
        PrivateNetwork::run(|network| {
            let mut guest = serve(network, &options, image, &[])?;
            guest.expect("pc", 1300);
            let notice = format!("turned off the IOMMU at {base}\n");
            assert!(guest.console.starts_with(&notice), "{}", guest.console);

            let cells = guest.saved("pmemsave", json!({ "val": 0xb8000, "size": 4000 }))?;
            let letters = String::from_utf8(cells.into_iter().step_by(2).collect())?;
            let rows = (0..25).map(|row| letters[80 * row..][..80].trim_end());
            assert_eq!(rows.collect::<Vec<_>>().join("\n").trim_end(), guest.console.trim_end());
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn ipxe_boots_it_over_the_card_that_it_then_drives() -> Result<()> {
    let (options, folder) = (Options::from_words("")?, tempfile::tempdir()?);
    let mut image = Image::build(&options)?;
    let files = folder.path();
    fs::copy(image.path(), files.join("barewire.elf"))?;
    fs::write(files.join("barewire.txt"), SETTINGS_FILE)?;
    let script = "#!ipxe\nkernel barewire.elf mtu=1300\nmodule barewire.txt\nboot\n";
    fs::write(files.join("barewire.ipxe"), script)?;
    image.qemu_args = words("-boot n");

    let mut server = Command::new(DNSMASQ.path()?);
    server.args(words(
        "--no-daemon --conf-file=/dev/null --port=0 --leasefile-ro --no-ping --interface=tap0 \
         --dhcp-range=192.0.2.100,192.0.2.110 --dhcp-boot=barewire.ipxe --enable-tftp",
    ));
    server.arg(format!("--tftp-root={}", files.display())).stderr(Stdio::null());
    PrivateNetwork::run(|network| {
        let _server = Tethered::spawn(server)?;
        let guest =
            serve(network, &options, image, &["-set", "device.nic.romfile=pxe-rtl8139.rom"]);
        guest.map(|guest| guest.expect("pc", 1300))
    })
}
