//! What functions know of the session that calls them.

use crate::column::Zone;

/// The settings that a statement's functions and casts are bound with.
#[derive(Clone, Debug)]
pub struct Context {
    pub zone: Zone,
    /// Bad casts and division by zero are errors, not NULL.
    pub ansi: bool,
    /// Text that is used as a number is read as DOUBLE, whatever the other operand is.
    pub text_as_double: bool,
    /// When the statement started, in microseconds from 1970.
    pub now: i64,
    pub database: String,
}

impl Default for Context {
    fn default() -> Self {
        let now = jiff::Timestamp::now().as_microsecond();
        Self { zone: Zone::UTC, ansi: true, text_as_double: false, now, database: "default".into() }
    }
}
