//! Constants written in SQL.

use crate::column::{DataType, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// A value, with the type that its spelling gives it.
    Value(Value, DataType),
    /// `DATE '…'` or `TIMESTAMP '…'`, not yet read: its meaning may depend on the session's time zone.
    Typed(String, DataType),
}

impl Literal {
    pub fn text(text: String) -> Self {
        Self::Value(Value::String(text), DataType::String)
    }
}
