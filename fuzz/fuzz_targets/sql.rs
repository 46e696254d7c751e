//! Any text parses or gives an error that can be shown, and never a panic.
//!
//! Run with `cargo fuzz run --sanitizer none sql`.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut script = stoa::fuzz::Script::new("fuzz.sql", text);
    // Only one-letter variables are set, each to its own name.
    while let Some(statement) = script.next_statement(&|name| (name.len() == 1).then(|| name.to_owned())) {
        if let Err(error) = statement {
            assert!(!error.to_string().is_empty());
            if let Some(stoa::Place::Sql(span)) = error.place() {
                assert!(span.source.text.get(span.range.clone()).is_some());
            }
            break;
        }
    }
});
