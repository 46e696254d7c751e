//! The one list of functions. Binding, `SHOW FUNCTIONS`, `DESCRIBE FUNCTION` and the manual all read it.

use std::sync::LazyLock;

use super::bound::{Argument, Scalar};
use super::context::Context;
use super::entry::{Function, FunctionKind};
use super::scalar::*;
use super::{aggregate, window};
use crate::error::{Error, Result};

type Family = (&'static str, fn() -> Vec<Function>);

/// The manual's headings, in its order.
const FAMILIES: &[Family] = &[
    ("Arithmetic", arithmetic::functions),
    ("Comparison and logic", compare::functions),
    ("Conditions and conversions", syntax::functions),
    ("Mathematics", math::functions),
    ("Rounding", round::functions),
    ("Parts of text", substring::functions),
    ("Making text", text::functions),
    ("Searching text", search::functions),
    ("Regular expressions", regexp::functions),
    ("Formatting", format::functions),
    ("Hashes, encodings and URLs", encode::functions),
    ("JSON", json::functions),
    ("Parts of dates", date_part::functions),
    ("Date arithmetic", date_math::functions),
    ("Dates to and from other types", date_convert::functions),
    ("Arrays", array::functions),
    ("Arrays as sets", array_set::functions),
    ("Aggregates", aggregate::functions),
    ("Window functions", window::functions),
    ("Generators", syntax::generators),
];

/// Every function.
pub fn catalog() -> &'static [Function] {
    static CATALOG: LazyLock<Vec<Function>> = LazyLock::new(|| {
        let mut catalog = Vec::new();
        for (family, functions) in FAMILIES {
            let first = catalog.len();
            catalog.append(&mut functions());
            catalog[first..].iter_mut().for_each(|function| function.family = family);
        }
        catalog
    });
    &CATALOG
}

/// The function with this name or alias, in any case.
pub fn lookup(name: &str) -> Option<&'static Function> {
    catalog().iter().find(|function| function.names().any(|known| known.eq_ignore_ascii_case(name)))
}

pub fn kind_of(name: &str) -> Option<FunctionKind> {
    lookup(name).map(|function| function.kind)
}

/// Binds a call of a scalar function, or of an operator by its symbol.
pub fn scalar(name: &str, arguments: &[Argument], context: &Context) -> Result<Scalar> {
    let unknown =
        || Error::sql(format!("no function named `{name}`")).suggest(name, catalog().iter().flat_map(Function::names));
    lookup(name).ok_or_else(unknown)?.bind_scalar(arguments, context)
}
