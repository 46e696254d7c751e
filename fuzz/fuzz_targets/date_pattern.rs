//! Any date pattern is refused, or reads any text and writes any instant as valid UTF-8, without a panic.
//!
//! Run with `cargo fuzz run --sanitizer none date_pattern`. An input is a pattern, a line end and a text.

#![no_main]

use stoa::fuzz::{DatePattern, Zone};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pattern, text) = input.split_once('\n').unwrap_or((input, ""));
    let zone = Zone::named(["UTC", "America/New_York", "+05:45"][input.len() % 3]).unwrap();
    let mut texts = vec![text.as_bytes().to_vec()];
    if let Ok(writer) = DatePattern::for_writing(pattern) {
        let arbitrary = text.bytes().fold(0_i64, |bits, byte| bits << 8 | i64::from(byte));
        for instant in [arbitrary, 1_710_054_000_123_456, i64::MIN, i64::MAX] {
            let mut written = Vec::new();
            writer.write(&mut written, instant, &zone);
            assert!(str::from_utf8(&written).is_ok());
            texts.push(written);
        }
    }
    for reader in [DatePattern::for_reading(pattern), DatePattern::oracle(pattern)].into_iter().flatten() {
        for text in &texts {
            std::hint::black_box((reader.read_timestamp(text, &zone), reader.read_date(text)));
        }
    }
});
