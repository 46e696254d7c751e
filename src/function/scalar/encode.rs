//! Hashes and encodings of a text's UTF-8 bytes, and the parts of a URL.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fluent_uri::IriRef;
use sha2::Digest;

use crate::column::{DataType, Text};
use crate::error::{Error, Result};
use crate::function::call::{Call, Out};
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("md5(text)", "The MD5 hash, in hexadecimal.")
            .example("md5('')", "d41d8cd98f00b204e9800998ecf8427e")
            .write(digest::<md5::Md5>),
        Function::new("sha1(text)", "The SHA-1 hash, in hexadecimal.")
            .aliases(&["sha"])
            .example("left(sha1('abc'), 8)", "a9993e36")
            .write(digest::<sha1::Sha1>),
        Function::new("sha2(text, bits)", "The SHA-2 hash of 224, 256, 384 or 512 bits, in hexadecimal.")
            .example("left(sha2('abc', 256), 8)", "ba7816bf")
            .write(|out: &mut Out, text: Text, bits: i32| {
                let digest = match bits {
                    224 => digest::<sha2::Sha224>,
                    0 | 256 => digest::<sha2::Sha256>,
                    384 => digest::<sha2::Sha384>,
                    512 => digest::<sha2::Sha512>,
                    _ => return None,
                };
                digest(out, text);
                Some(())
            }),
        Function::new("crc32(text)", "The CRC-32 checksum.")
            .example("crc32('abc')", "891568578")
            .map(|text: Text| i64::from(crc32fast::hash(text.as_bytes()))),
        Function::new("hex(value)", "An integer, or the bytes of a text, in hexadecimal.")
            .example("hex(255)", "FF")
            .bind(|call| match call.type_of(0) {
                DataType::String => call.write(|out: &mut Out, text: Text| {
                    const_hex::encode_to_slice_upper(text.as_bytes(), grow(out, 2 * text.len())).ok()
                }),
                _ => call.write(|out: &mut Out, number: i64| write!(out, "{number:X}").ok()),
            }),
        Function::new("bin(integer)", "An integer in binary.")
            .example("bin(5)", "101")
            .write(|out: &mut Out, number: i64| write!(out, "{number:b}").ok()),
        Function::new("base64(text)", "The text in Base64, in lines of 76 characters.")
            .example("base64('Zoë')", "Wm/Dqw==")
            .write(base64),
        Function::new(
            "parse_url(url, part[, key])",
            "HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO; with a key, that value of the query.",
        )
        .example("parse_url('https://shop.example/p?id=42', 'QUERY', 'id')", "42")
        .bind(parse_url),
        Function::new("try_parse_url(url, part[, key])", "Like `parse_url`, but NULL for a malformed URL.")
            .example("try_parse_url('a b', 'HOST')", "NULL")
            .bind(|call| Ok(parse_url(call)?.lenient_if(true))),
    ]
}

/// Appends `length` bytes for the caller to fill.
fn grow(out: &mut Out, length: usize) -> &mut [u8] {
    let start = out.len();
    out.resize(start + length, 0);
    &mut out[start..]
}

fn digest<D: Digest>(out: &mut Out, text: Text<'_>) {
    let hash = D::digest(text.as_bytes());
    const_hex::encode_to_slice(&hash[..], grow(out, 2 * hash.len())).expect("there are two digits for each byte");
}

fn base64(out: &mut Out, text: Text<'_>) {
    const BYTES_IN_LINE: usize = 57;
    for (index, line) in text.as_bytes().chunks(BYTES_IN_LINE).enumerate() {
        out.extend(if index > 0 { &b"\r\n"[..] } else { &[] });
        STANDARD
            .encode_slice(line, grow(out, line.len().div_ceil(3) * 4))
            .expect("there are four digits for three bytes");
    }
}

fn parse_url(call: &Call<'_>) -> Result<Kernel> {
    let kernel = match call.arguments.len() {
        2 => call.slice(|url: Text, part: Text| url_part(&url, &part))?,
        _ => call.slice(|url: Text, part: Text, key: Text| {
            let query = url_part(&url, &part).filter(|_| &*part == "QUERY")?;
            let value = url[query].split('&').find_map(|pair| pair.strip_prefix(&*key)?.strip_prefix('='))?;
            Some(place_in(&url, value))
        })?,
    };
    let kernel = kernel.fails_with(Box::new(|rows, row| {
        let malformed = IriRef::parse(&*without_brackets(rows.arguments[0].value(row).as_str()?)).is_err();
        let error = || Error::new(format!("'{}' is not a URL", rows.show(0, row)));
        malformed.then(|| error().hint("`try_parse_url` gives NULL for such values"))
    }));
    Ok(kernel.lenient_if(!call.context.ansi))
}

/// Where `part`, which was sliced from `whole`, lies in it.
fn place_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Java allows square brackets in a query or fragment, and the standard does not. Every byte keeps its place.
fn without_brackets(url: &str) -> Cow<'_, str> {
    let (start, rest) = url.split_at(memchr::memchr2(b'?', b'#', url.as_bytes()).unwrap_or(url.len()));
    match memchr::memchr2(b'[', b']', rest.as_bytes()) {
        Some(_) => (start.to_owned() + &rest.replace(['[', ']'], "_")).into(),
        None => url.into(),
    }
}

fn url_part(url: &str, part: &str) -> Option<Range<usize>> {
    let url = &*without_brackets(url);
    let parsed = IriRef::parse(url).ok()?;
    let place = |part: &str| place_in(url, part);
    // To Java, a URL such as `mailto:a@b` has no path or query.
    let is_opaque = parsed.has_scheme() && !parsed.has_authority() && !parsed.path().is_absolute();
    let path = (!is_opaque).then(|| place(parsed.path().as_str()));
    let query = parsed.query().filter(|_| !is_opaque).map(|query| place(query.as_str()));
    let is_host = |host: &&str| {
        host.starts_with('[') || host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
    };
    match part {
        "PROTOCOL" => Some(place(parsed.scheme()?.as_str())),
        "AUTHORITY" => Some(place(parsed.authority()?.as_str())).filter(|authority| !authority.is_empty()),
        "USERINFO" => Some(place(parsed.authority()?.userinfo()?.as_str())),
        "HOST" => Some(parsed.authority()?.host()).filter(is_host).map(place).filter(|host| !host.is_empty()),
        "PATH" => path,
        "QUERY" => query,
        "FILE" => path.map(|path| path.start..query.map_or(path.end, |query| query.end)),
        "REF" => Some(place(parsed.fragment()?.as_str())),
        _ => None,
    }
}
