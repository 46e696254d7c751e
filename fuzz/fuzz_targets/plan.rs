//! Any query is bound, optimized and explained, or gives an error, and never a panic.
//!
//! Run with `cargo fuzz run --sanitizer none plan`. The queries of `tests/cases/sql` make good seeds.

#![no_main]

use stoa::{Session, Vector};

libfuzzer_sys::fuzz_target!(|query: &str| {
    // Only the first statement is wanted, and only its plan: running it could rightly take any time.
    let query = query.split(';').next().unwrap_or_default();
    let mut session = Session::new();
    session.confine([""; 0]).unwrap();
    session.set_threads(1);
    session.set_memory_limit(64 << 20);
    session.register("t", [("a", vec![1_i64, 2].into()), ("b", Vector::from_iter(["x", "y"]))]).unwrap();
    if let Err(error) = session.execute(&format!("EXPLAIN ({query}\n)")) {
        assert!(!error.to_string().is_empty());
    }
});
