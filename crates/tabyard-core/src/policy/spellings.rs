//! Every spelling of an address is judged as the address is. The addresses are random, from a fixed seed.

use std::net::Ipv4Addr;

use super::*;

const SEED: u64 = 0x7ab7_a4d5;
/// Where random addresses seldom fall, with the bits that are left to chance.
const NEIGHBOURHOODS: [(u32, u32); 10] = [
    (0, !0),
    (0x7f00_0000, 0xff_ffff),
    (0x0a00_0000, 0xff_ffff),
    (0xac00_0000, 0x3f_ffff),
    (0xc0a8_0000, 0x1_ffff),
    (0x6400_0000, 0xff_ffff),
    (0xa9fe_0000, 0xffff),
    (0xa9fe_a9fc, 3),
    (0x6464_64c8, 1),
    (0xa83f_8110, 1),
];

fn spellings(address: Ipv4Addr) -> Vec<String> {
    let (whole, [a, b, c, d]) = (address.to_bits(), address.octets());
    let (high, low) = (whole >> 16, whole & 0xffff);
    vec![
        address.to_string(),
        format!("{address}."),
        whole.to_string(),
        format!("0x{whole:x}"),
        format!("0X{whole:08X}."),
        format!("0{whole:o}"),
        format!("0{a:o}.00{b:o}.0{c:o}.0{d:o}"),
        format!("0x{a:x}.{b}.0{c:o}.0x{d:X}"),
        format!("{a}.{}", whole & 0xff_ffff),
        format!("{a}.{b}.{low}"),
        format!("{a}。{b}。{c}。{d}"),
        address.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
        format!("shop.test:443@{address}"),
        format!("a@b:c@{whole}:8080"),
        format!("[::ffff:{address}]"),
        format!("[0:0:0:0:0:FFFF:{high:X}:{low:X}]"),
        format!("[64:ff9b::{address}]"),
        format!("[2002:{high:x}:{low:x}::1]"),
    ]
}

#[test]
fn every_spelling_of_an_address_has_its_class() {
    let (mut state, mut seen, rules) = (SEED, BTreeSet::new(), AddressRules::default());
    for (base, free) in NEIGHBOURHOODS.into_iter().cycle().take(1000) {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let address = Ipv4Addr::from_bits(base | (state >> 32) as u32 & free);
        let class = rules.classify(address.into());
        seen.insert(class);
        for spelling in spellings(address) {
            let host = network_host(&parse_url(&format!("HTTP://{spelling}/")).unwrap()).unwrap();
            assert_eq!(rules.classes(&ResolvedHost::new(host, &[])), [class], "{spelling} for {address}");
        }
    }
    assert_eq!(seen.len(), 3);
}
