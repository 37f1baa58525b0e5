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
        ip=192.0.2.2 ip=192.0.2.2/33 ip=192.0.2.256/24 ip=192.0.2.0/24 ip=192.0.2.255/24 \
        transmit=example.org transmit=224.0.0.1 transmit=2001:db8::1 port=0 protocol=sctp \
        buflen=0 buflen=1048577 nbuf=0 nodelay=1 sockbufsize=1023 format=x \
        ip=0.0.0.0/8 ip=127.0.0.1/8 ip=224.0.0.1/24 \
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
fn a_point_to_point_subnet_has_two_hosts() {
    assert!(Settings::parse([&b"ip=192.0.2.0/31 gateway=192.0.2.1"[..]]).is_ok());
}
