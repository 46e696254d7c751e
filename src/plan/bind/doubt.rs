//! Doubtful columns: text that looks like numbers or dates whose meaning the file does not settle.
//!
//! Such a value may be shown, grouped, compared for equality and handled as text. Converting it or ordering by it
//! is an error, under whatever name it has reached that place.

use super::binder::Binder;
use crate::column::DataType;
use crate::error::{Error, Result};
use crate::expr::{Column, Expr};

/// Functions and operators that order all their arguments, or the elements of them.
#[rustfmt::skip]
const ORDERING: [&str; 13] = [
    "<", "<=", ">", ">=", "min", "max", "least", "greatest", "sort_array", "array_sort", "array_min", "array_max", "median",
];

/// Functions whose result is made of their arguments' values, unchanged.
#[rustfmt::skip]
const PRESERVING: [&str; 26] = [
    "first", "first_value", "last", "last_value", "any_value", "nth_value", "lag", "lead", "mode", "max_by", "min_by",
    "collect_list", "collect_set", "array_agg", "array", "array_distinct", "element_at", "try_element_at", "get", "[]",
    "trim", "ltrim", "rtrim", "btrim", "slice", "array_compact",
];

impl Binder<'_> {
    fn doubt(&self, value: &Expr) -> Option<&Error> {
        if self.doubts.is_empty() || value.data_type().element().unwrap_or(value.data_type()) != &DataType::String {
            return None;
        }
        match value {
            Expr::Column(column) => self.doubts.get(&column.id),
            Expr::Case { branches, otherwise } => {
                branches.iter().map(|(_, result)| result).chain([&**otherwise]).find_map(|result| self.doubt(result))
            }
            Expr::Call { function, .. } if !PRESERVING.contains(&function.name) => None,
            other => other.children().find_map(|operand| self.doubt(operand)),
        }
    }

    pub(super) fn inherit_doubt(&mut self, column: &Column, value: &Expr) {
        if let Some(doubt) = self.doubt(value).cloned() {
            self.doubts.insert(column.id, doubt);
        }
    }

    /// Passes doubt on to the result of an aggregate or window function.
    pub(super) fn inherit_doubt_through(&mut self, column: &Column, function: &str, arguments: &[Expr]) {
        if PRESERVING.contains(&function)
            && let Some(value) = arguments.first()
        {
            self.inherit_doubt(column, value);
        }
    }

    pub(super) fn check_undoubted(&self, value: &Expr) -> Result<()> {
        self.doubt(value).map_or(Ok(()), |doubt| Err(doubt.clone()))
    }

    /// Checks the arguments that `function` orders by, or reads as a date with no pattern to go by.
    pub(super) fn check_interpreted_arguments(&self, function: &str, arguments: &[Expr]) -> Result<()> {
        let interpreted = match function {
            "max_by" | "min_by" => arguments.get(1..).unwrap_or_default(),
            "to_date" | "to_timestamp" | "unix_timestamp" | "to_unix_timestamp" if arguments.len() == 1 => arguments,
            _ if ORDERING.contains(&function) => arguments,
            _ => &[],
        };
        interpreted.iter().try_for_each(|argument| self.check_undoubted(argument))
    }
}
