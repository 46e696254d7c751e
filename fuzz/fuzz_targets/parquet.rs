//! Any bytes give rows whose text is valid UTF-8, or an error, and never a panic.
//!
//! Run with `cargo fuzz run --sanitizer none parquet`. Small, uncompressed files without checksums make the best seeds.

#![no_main]

use std::io::Write;

use stoa::{Format, Output, Session};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let mut session = Session::new();
    session.set_threads(1);
    // A few bytes can rightly stand for billions of rows.
    let query = format!("SELECT * FROM parquet.`{}` LIMIT 10000", file.path().display());
    let mut text = Vec::new();
    drop(session.write(&query, &mut Output::new(&mut text, Format::Csv)));
    assert!(str::from_utf8(&text).is_ok());
});
