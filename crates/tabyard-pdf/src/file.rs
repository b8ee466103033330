//! Finds a file's objects and decrypts them.
//!
//! The file is read once from start to end, and a later object replaces an earlier one. Cross-reference tables are
//! ignored: they are often wrong, and can name the same bytes any number of times.

use lopdf::{Dictionary, Document, EncryptionState, Object, ObjectId, Stream, encryption};
use memchr::memmem;

use crate::budget::Budget;
use crate::failure::{Failure, Result};
use crate::syntax::Parser;

pub(crate) fn load(pdf: &[u8], budget: &Budget) -> Result<Document> {
    let start = memmem::find(&pdf[..pdf.len().min(1024)], b"%PDF-").ok_or(Failure::Damaged)?;
    let (objects, trailer) = scan(&pdf[start..], budget)?;
    let key = decryption_key(&objects, &trailer)?;
    let mut document = Document::new();
    document.trailer = trailer;
    for (id, mut object) in objects {
        budget.check_time()?;
        if let Some(key) = &key {
            // Some objects, such as signatures, are left unencrypted, and fail here.
            let _ = encryption::decrypt_object(key, id, &mut object);
        }
        match object {
            Object::Stream(stream) if stream.dict.has_type(b"ObjStm") => unpack(&stream, &mut document, budget)?,
            object => _ = document.objects.insert(id, object),
        }
    }
    Ok(document)
}

/// The value of `key`, with references followed.
pub(crate) fn get<'a>(document: &'a Document, dictionary: &'a Dictionary, key: &str) -> &'a Object {
    dictionary.get_deref(key.as_bytes(), document).unwrap_or(&Object::Null)
}

pub(crate) fn resolve<'a>(document: &'a Document, object: &'a Object) -> &'a Object {
    document.dereference(object).map_or(&Object::Null, |(_, object)| object)
}

/// The items of an array, where a lone value stands for an array of one.
pub(crate) fn one_or_many(object: &Object) -> &[Object] {
    match object {
        Object::Null => &[],
        Object::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// The numbers that `values` starts with.
pub(crate) fn numbers<const N: usize>(values: &[Object]) -> Option<[f32; N]> {
    let mut numbers = [0.0; N];
    for (number, value) in numbers.iter_mut().zip(values.get(..N)?) {
        *number = value.as_float().ok()?;
    }
    Some(numbers)
}

/// The objects in the order of the file, and the trailer.
fn scan(pdf: &[u8], budget: &Budget) -> Result<(Vec<(ObjectId, Object)>, Dictionary)> {
    let (mut objects, mut trailer) = (Vec::new(), Dictionary::new());
    let mut parser = Parser::new(pdf, budget);
    let mut is_whole = false;
    while let Some((keyword, before)) = parser.operation()? {
        match (keyword, before.as_slice()) {
            (b"obj", &[.., Object::Integer(number), Object::Integer(generation)]) => {
                is_whole = false;
                let Some(object) = body(&mut parser)? else { continue };
                if let Object::Stream(stream) = &object
                    && stream.dict.has_type(b"XRef")
                {
                    update_trailer(&mut trailer, &stream.dict);
                } else if may_lead_to_text(&object) {
                    budget.values.spend(parser.values + 1)?;
                    objects.push(((number as u32, generation as u16), object));
                }
            }
            (b"startxref", _) => {
                is_whole = true;
                before.iter().flat_map(Object::as_dict).for_each(|update| update_trailer(&mut trailer, update));
            }
            _ => {}
        }
    }
    if is_whole { Ok((objects, trailer)) } else { Err(Failure::Damaged) }
}

fn update_trailer(trailer: &mut Dictionary, update: &Dictionary) {
    for key in ["Root", "Encrypt", "ID"] {
        if let Ok(value) = update.get(key.as_bytes()) {
            trailer.set(key, value.clone());
        }
    }
}

/// Images and the elements of the structure tree are most of many files, and are not kept.
fn may_lead_to_text(object: &Object) -> bool {
    match object {
        Object::Stream(stream) => !matches!(stream.dict.get(b"Subtype").and_then(Object::as_name), Ok(b"Image")),
        Object::Dictionary(dictionary) => !(dictionary.has(b"S") && dictionary.has(b"P")),
        _ => true,
    }
}

/// The object that follows the keyword `obj`.
fn body(parser: &mut Parser) -> Result<Option<Object>> {
    let Some((keyword, values)) = parser.operation()? else { return Ok(None) };
    Ok(match (keyword, values.into_iter().next()) {
        (b"stream", Some(Object::Dictionary(dictionary))) => {
            parser.line_break();
            let length = stream_length(&dictionary, parser.rest).ok_or(Failure::Damaged)?;
            Some(Stream::new(dictionary, parser.take(length).to_vec()).into())
        }
        (_, object) => object,
    })
}

fn stream_length(dictionary: &Dictionary, bytes: &[u8]) -> Option<usize> {
    if let Ok(stated) = dictionary.get(b"Length").and_then(Object::as_i64)
        && let Some(after) = bytes.get(stated as usize..)
        && memmem::find(&after[..after.len().min(12)], b"endstream").is_some()
    {
        return Some(stated as usize);
    }
    let end = memmem::find(bytes, b"endstream")?;
    // Filters ignore a final line break, but AES needs whole blocks.
    let blocks = end - end % 16;
    Some(if matches!(&bytes[blocks..end], b"\n" | b"\r" | b"\r\n") { blocks } else { end })
}

/// The key of an encrypted file that opens with the empty password.
fn decryption_key(objects: &[(ObjectId, Object)], trailer: &Dictionary) -> Result<Option<EncryptionState>> {
    let settings = match trailer.get(b"Encrypt") {
        Ok(Object::Reference(wanted)) => &objects.iter().rfind(|(id, _)| id == wanted).ok_or(Failure::Damaged)?.1,
        Ok(settings) => settings,
        Err(_) => return Ok(None),
    };
    let mut document = Document::new();
    document.trailer = trailer.clone();
    let id = document.add_object(settings.clone());
    document.trailer.set("Encrypt", id);
    document.authenticate_user_password("").map_err(|_| Failure::Password)?;
    Ok(Some(EncryptionState::decode(&document, "")?))
}

/// Adds the objects of an object stream to `document`.
fn unpack(stream: &Stream, document: &mut Document, budget: &Budget) -> Result<()> {
    let bytes = budget.decompress(stream)?;
    let first = stream.dict.get(b"First")?.as_i64()? as usize;
    let (index, bodies) = bytes.split_at_checked(first).ok_or(Failure::Damaged)?;
    let (_, index) = Parser::new(index, budget).operation()?.unwrap_or_default();
    let index: Vec<i64> = index.iter().flat_map(Object::as_i64).collect();
    let mut entries: Vec<_> = index.chunks_exact(2).map(|entry| (entry[1] as usize, entry[0] as u32)).collect();
    entries.sort_unstable();
    // Each object ends where the next starts, so no byte is parsed twice.
    let ends = entries.iter().skip(1).map(|&(start, _)| start).chain([bodies.len()]);
    for (&(start, number), end) in entries.iter().zip(ends) {
        let mut parser = Parser::new(bodies.get(start..end).ok_or(Failure::Damaged)?, budget);
        if let Some(object) = body(&mut parser)?.filter(may_lead_to_text) {
            budget.values.spend(parser.values + 1)?;
            document.objects.insert((number, 0), object);
        }
    }
    Ok(())
}
