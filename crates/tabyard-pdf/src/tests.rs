use std::time::Duration;

use lopdf::{Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tabyard_core::ErrorCode;

use super::*;

const TO_UNICODE: &str = "3 beginbfchar <0001> <6771> <0002> <4eac> <0003> <fb01> endbfchar
    1 beginbfrange <0010> <0012> <05d0> endbfrange";

fn stream(entries: &str, content: &str) -> String {
    format!("<< {entries} /Length {} >> stream\n{content}\nendstream", content.len())
}

/// A PDF with a page for each content. Each of `changes` adds an object or replaces one.
fn pdf_with(contents: &[&str], changes: &[(usize, &str)]) -> Vec<u8> {
    let kids: String = (0..contents.len()).map(|page| format!("{} 0 R ", 10 + 2 * page)).collect();
    let mut objects = vec![
        (1, "<< /Type /Catalog /Pages 2 0 R >>".to_owned()),
        (2, format!("<< /Kids [{kids}] /Resources << /Font << /F 3 0 R /U 4 0 R >> /XObject << /X 6 0 R >> >> >>")),
        (3, "<< /BaseFont /Helvetica /Encoding << /Differences [1 /eacute /unknown /f_i /uni20AC] >> >>".to_owned()),
        (4, "<< /Subtype /Type0 /Encoding /Identity-H /ToUnicode 5 0 R >>".to_owned()),
        (5, stream("", TO_UNICODE)),
        (6, stream("/Subtype /Image", "pixels")),
    ];
    for (page, content) in contents.iter().enumerate() {
        objects.push((10 + 2 * page, format!("<< /Contents {} 0 R /Annots 7 0 R >>", 11 + 2 * page)));
        objects.push((11 + 2 * page, stream("", &format!("BT /F 10 Tf {content} ET"))));
    }
    objects.extend(changes.iter().map(|&(number, body)| (number, body.to_owned())));
    let body: String = objects.iter().map(|(number, body)| format!("{number} 0 obj {body} endobj\n")).collect();
    format!("%PDF-1.7\n{body}trailer << /Root 1 0 R >> startxref 0\n%%EOF").into_bytes()
}

fn pdf(contents: &[&str]) -> Vec<u8> {
    pdf_with(contents, &[])
}

fn encrypted(user_password: &str) -> Vec<u8> {
    let mut document = file::load(&pdf(&["(Balance) Tj"]), &Budget::new(&|| false)).unwrap();
    document.max_id = 20;
    document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    let key = encryption_key(&document, user_password);
    document.encrypt(&key).unwrap();
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

fn encryption_key(document: &Document, user_password: &str) -> EncryptionState {
    let permissions = Permissions::empty();
    let version =
        EncryptionVersion::V2 { document, owner_password: "owner", user_password, key_length: 128, permissions };
    version.try_into().unwrap()
}

#[track_caller]
fn check(pdf: &[u8], expected: &[&str]) {
    assert_eq!(read(pdf, &Budget::new(&|| false)).unwrap(), expected);
}

#[track_caller]
fn check_error(pdf: &[u8], code: ErrorCode, words: &str) {
    let error = read(pdf, &Budget::new(&|| false)).unwrap_err().into_error();
    assert_eq!(error.code(), code, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[tokio::test]
async fn pages_come_in_order_and_a_blank_one_is_empty() {
    let pdf = pdf(&["(One) Tj 12 TL (more) '", "", "[(Th) 20 (ree) -300 (words)] TJ"]);
    let pages = pages(pdf, Instant::now() + Duration::from_secs(3600)).await.unwrap();
    assert_eq!(pages, ["One\nmore", "", "Three words"]);
}

#[tokio::test]
async fn a_passed_deadline_is_a_timeout() {
    assert_eq!(pages(pdf(&["(a) Tj"]), Instant::now()).await.unwrap_err().code(), ErrorCode::Timeout);
}

#[test]
fn work_stops_once_nobody_waits() {
    let checks = std::cell::Cell::new(0);
    let is_abandoned = || checks.replace(checks.get() + 1) >= 1000;
    assert_eq!(read(&pdf(&[&"n ".repeat(5000)]), &Budget::new(&is_abandoned)), Err(Failure::Timeout));
    assert_eq!(checks.get(), 1001);
}

#[test]
fn a_table_row_is_one_line_however_it_is_drawn() {
    check(&pdf(&["200 0 Td (9.50) Tj -200 0 Td (Tea) Tj 100 0 Td (2) Tj"]), &["Tea 2 9.50"]);
    check(&pdf(&["(Tea) Tj 0 -12 Td (Jam) Tj 99 12 Td (1.00) Tj 0 -12 Td (2.00) Tj"]), &["Tea 1.00\nJam 2.00"]);
}

#[test]
fn columns_of_prose_stay_apart() {
    check(&pdf(&["(a) Tj 0 -12 Td (b) Tj 200 12 Td (c) Tj 0 -12 Td (d) Tj"]), &["a\nb\nc\nd"]);
}

#[test]
fn turned_text_and_text_in_a_form_are_read() {
    let form = stream("/Subtype /Form /Matrix [0 1 -1 0 0 0]", "BT (up) Tj 30 0 Td (here) Tj ET");
    check(&pdf_with(&["BI /W 1 ID (( EI /X Do"], &[(6, &form)]), &["up here"]);
}

#[test]
fn accents_ligatures_and_other_scripts_are_read() {
    let spelt = "/Span << /ActualText (ffl) >> BDC (?) Tj EMC";
    let contents = [r"(caf\1 \3n \4) Tj", "/U 10 Tf <000100020003> Tj", "/U 10 Tf <001200110010> Tj", spelt];
    check(&pdf(&contents), &["café fin €", "東京fi", "אבג", "ffl"]);
}

#[test]
fn a_field_follows_its_label_unless_it_is_a_password() {
    let fields = "[<< /FT /Tx /V (Ada) /Rect [50 -3 99 11] >> << /FT /Tx /Ff 8192 /V (secret) /Rect [0 50 9 60] >>]";
    check(&pdf_with(&["(Name) Tj 0 -20 Td (End) Tj"], &[(7, fields)]), &["Name Ada\nEnd"]);
}

#[test]
fn an_object_stream_replaces_earlier_objects() {
    let packed = stream("/Type /ObjStm /First 5", "10 0 << /Contents 13 0 R >>");
    check(&pdf_with(&["(old) Tj", "(new) Tj"], &[(8, &packed)]), &["new", "new"]);
}

#[test]
fn a_scan_says_so() {
    check_error(&pdf(&["/X Do"]), ErrorCode::Unsupported, "probably scanned");
}

#[test]
fn only_a_user_password_keeps_the_text_back() {
    check(&encrypted(""), &["Balance"]);
    check_error(&encrypted("user"), ErrorCode::Unsupported, "needs a password");
}

#[test]
fn a_truncated_file_and_a_web_page_are_damaged() {
    let whole = pdf(&["(a) Tj"]);
    for bytes in [&whole[..whole.len() - 40], b"<html>", b""] {
        check_error(bytes, ErrorCode::InvalidArgument, "damaged or is not a PDF");
    }
}

#[test]
fn a_corrupt_stream_is_damaged_but_not_one_that_only_lacks_its_checksum() {
    let mut stream = Stream::new(dictionary! {}, b"(a) Tj ".repeat(100));
    stream.compress().unwrap();
    stream.content.truncate(stream.content.len() - 4);
    assert_eq!(Budget::new(&|| false).decompress(&stream).unwrap().len(), 700);
    // No kind of block has this number.
    stream.content[2] |= 0b110;
    assert_eq!(Budget::new(&|| false).decompress(&stream), Err(Failure::Damaged));
}

#[test]
fn a_decompression_bomb_is_refused() {
    // Each pair of bytes stands for 128 of its second, so each filter multiplies the length by 64.
    let bomb = Stream::new(dictionary! { "Filter" => vec!["RunLengthDecode".into(); 6] }, vec![0x81; 2]);
    let failure = Budget::new(&|| false).decompress(&bomb).unwrap_err();
    assert_eq!(failure, Failure::Limit(32 << 20, "bytes in one decompressed stream"));
}

#[test]
fn cycles_and_excesses_meet_a_limit() {
    let cases = [
        (2, "<< /Kids [2 0 R] >>".to_owned(), "levels of nesting"),
        (2, format!("<< /Kids [{}] >>", "10 0 R ".repeat(5001)), "5000 pages"),
        (6, stream("/Subtype /Form", "/X Do"), "levels of nesting"),
        (8, "[".repeat(100_000), "levels of nesting"),
        (11, stream("", &"q ".repeat(10_001)), "saved graphics states"),
        (11, stream("", &format!("/F 1 Tf ({}) Tj", "a".repeat(200_001))), "characters on one page"),
        (11, stream("/Filter /FlateDecode /DecodeParms << /Columns 99999999999 >>", ""), "decompressed stream"),
    ];
    for (number, object, words) in cases {
        check_error(&pdf_with(&["/X Do"], &[(number, &object)]), ErrorCode::QuotaExceeded, words);
    }
}

#[test]
fn a_reference_to_itself_is_nothing() {
    check(&pdf_with(&["(a) Tj"], &[(7, "7 0 R")]), &["a"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_mutation_panics(is_encrypted: bool, changes in prop::collection::vec(any::<(Index, Index)>(), 1..6)) {
        let content = r"[(a\1) -300 (1)] TJ 0 -12 TD /U 9 Tf <00010010> Tj";
        let mut bytes = if is_encrypted { encrypted("") } else { pdf(&[content]) };
        for (to, from) in changes {
            *to.get_mut(&mut bytes) = *from.get(&bytes);
        }
        let _ = read(&bytes, &Budget::new(&|| false));
    }
}
