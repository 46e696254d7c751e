//! Any bytes give the same rows, or the same error, on every instruction set and at any block size.
//!
//! Run with `cargo fuzz run --sanitizer none csv`.

#![no_main]

const OPTIONS: [&[(&str, &str)]; 10] = [
    &[],
    &[("mode", "DROPMALFORMED")],
    &[("mode", "PERMISSIVE"), ("header", "false")],
    &[("skipFooter", "1"), ("skipRows", "1")],
    &[("comment", "#"), ("nullValue", "-")],
    &[("escape", "\\")],
    &[("quote", "")],
    &[("encoding", "gbk")],
    &[("decimal", ","), ("dateFormat", "d/M/y")],
    &[("header", "false"), ("types", "_c0 DECIMAL(9, 2)")],
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // The length picks the options and sizes, so that any CSV file serves as a seed.
    let _ = stoa::fuzz::assert_all_ways_agree(input, OPTIONS[input.len() % OPTIONS.len()], input.len() / OPTIONS.len());
});
