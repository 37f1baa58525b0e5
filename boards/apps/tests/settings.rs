//! Settings, as a board reads them.

use barewire_apps::{App, Mode, Settings};

#[test]
fn padding_alone_gives_the_defaults() {
    let settings = Settings::parse([&[0; 256][..], b""]).unwrap();
    assert_eq!((settings.app, settings.mode, settings.ip), (App::Server, Mode::Adaptive, None));
    assert_eq!((settings.driver.mtu, settings.seconds), (1500, 10));
}

#[test]
fn every_key_is_read_and_later_words_win() {
    let built_in = b"app=blast ip=dhcp mtu=9000 vlan=7 mac=02:AB:00:00:00:01 seconds=3\0\0";
    let command_line = b" ip=192.0.2.2/24\tgateway=192.0.2.1 mode=irq mtu=4096\n";
    let settings = Settings::parse([&built_in[..], command_line]).unwrap();
    assert_eq!((settings.app, settings.mode, settings.seconds), (App::Blast, Mode::Irq, 3));
    assert_eq!(settings.ip.unwrap().to_string(), "192.0.2.2/24");
    assert_eq!(settings.gateway, Some([192, 0, 2, 1].into()));
    assert_eq!((settings.driver.mtu, settings.driver.vlan.unwrap().id()), (4096, 7));
    assert_eq!(settings.driver.mac_address, Some([2, 0xab, 0, 0, 0, 1].into()));
}

#[test]
fn a_bad_word_is_named() {
    let words = "quiet colour=red app= mode=fast descriptors=1 mtu=-1 vlan=4095 seconds=0 \
        restart-every=0 like= \
        ip=192.0.2.2 ip=192.0.2.2/33 ip=192.0.2.256/24 ip=192.0.2.0/24 ip=192.0.2.255/24 \
        transmit=example.org transmit=224.0.0.1 transmit=2001:db8::1 port=0 protocol=sctp \
        buflen=0 buflen=1048577 nbuf=0 nodelay=1 sockbufsize=1023 format=x \
        card=3 card=00:20.0 card=00:00.8 ip=0.0.0.0/8 ip=127.0.0.1/8 ip=224.0.0.1/24 \
        gateway=255.255.255.255 gateway=198.51.100.1 gateway=192.0.2.2 \
        mac=01:00:00:00:00:01 mac=00:00:00:00:00:00 mac=02:00:00:00:00 mac=02:00:00:00:00:00:00";
    for word in words.split(' ') {
        let error = Settings::parse([b"ip=192.0.2.2/24", word.as_bytes()]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("bad setting \"{word}\": expected ")), "{error}");
    }
    let error = Settings::parse([&b"app=\xff\x1b"[..]]).unwrap_err();
    assert_eq!(error.to_string(), r#"bad setting "app=\xff\x1b": expected key=value"#);
}

#[test]
fn a_bad_url_is_explained() {
    for (url, expected) in [
        ("192.0.2.1/file", "a URL such as"),
        ("https://192.0.2.1/", "a URL such as"),
        ("http://example.org/", "no DNS"),
        ("http://224.0.0.1/", "a host's IPv4 address"),
        ("http://[fe80::1]/", "a host's IPv4 address"),
        ("http://192.0.2.1:0/", "a port from 1"),
        ("http://192.0.2.1:65536", "a port from 1"),
        ("http://192.0.2.1/é", "printable ASCII"),
    ] {
        let error = Settings::parse([format!("download={url}").as_bytes()]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_chip_is_named_loosely_but_in_full() {
    let like = |word: &str| Settings::parse([word.as_bytes()]).unwrap().like.unwrap();
    assert!(like("like=8168evl").is("RTL8168E-VL") && like("LIKE=RTL8103E").is("RTL8102E/8103E"));
    assert!(!like("like=8168e").is("RTL8168E-VL") && !like("like=8168gu").is("RTL8168G"));
}

#[test]
fn a_point_to_point_subnet_has_two_hosts() {
    assert!(Settings::parse([&b"ip=192.0.2.0/31 gateway=192.0.2.1"[..]]).is_ok());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let plain = "app=ttcp\nip=192.0.2.2/24\nmtu=9000\nmac=02:ab:00:00:00:01\ncard=0a:1f.7\n";
    let expected = Settings::parse([plain.as_bytes()]).unwrap();
    assert_eq!((expected.driver.mtu, expected.card), (9000, Some((10, 31, 7))));
    for text in [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', " \t\n\n\u{a0}\n"),
        plain.replace('\n', " # mtu=1 µ\n#app=blast\n"),
        plain.replace('=', "\t=  "),
        plain.replace('=', "=\"").replace('\n', "\"\n"),
        plain.replace("02:ab:00:00:00:01", "02-AB-00-00-00-01"),
        plain.to_uppercase(),
        plain.trim_end().into(),
        format!("{plain}\x1a"),
    ] {
        let marked = format!("\u{feff}{text}");
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        let (little, big): (Vec<_>, Vec<_>) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(Settings::parse([bytes]), Ok(expected), "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_format_keeps_its_case() {
    let format = |word: &str| Settings::parse([word.as_bytes()]).unwrap().ttcp.format;
    assert_eq!(format("FORMAT=m"), format("format=m"));
    assert_ne!(format("format=M"), format("format=m"));
}

#[test]
fn a_word_is_neither_cut_short_nor_joined_to_the_next_line() {
    let long = format!("mtu={:0>64}", 1500);
    for (text, cause) in [(&*long, "a shorter word"), ("mtu=\n1500", "a number of bytes")] {
        assert!(Settings::parse([text.as_bytes()]).unwrap_err().to_string().ends_with(cause));
    }
}

#[test]
fn mangled_text_gives_settings_or_one_printable_line() {
    let good = b"\xef\xbb\xbfip = 192.0.2.2/24 # c\r\ngateway=192.0.2.1 card=00:03.0 format=k";
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20_000 {
        let mut text = good[random.usize(..8)..random.usize(8..=good.len())].to_vec();
        for _ in 0..random.usize(..4) {
            let any = [random.u8(..)];
            let pieces: [&[u8]; _] = [&any, b"\xff\xfe", b"\xfe\xff", b"=", b" ", &[b'9'; 60]];
            let at = random.usize(..=text.len()) * random.usize(..2);
            text.splice(at..at, pieces[random.usize(..pieces.len())].iter().copied());
        }
        if let Err(error) = Settings::parse([&text[..]]) {
            let line = error.to_string();
            assert!(line.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{line}");
            assert!(line.len() <= barewire_apps::Line::MAX_LEN, "{line}");
        }
    }
}
