//! Names, as a statement writes them.

use std::fmt;

use crate::error::Span;

/// One name, without its backticks and in the case that it was written in.
#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub text: String,
    pub span: Span,
}

impl Ident {
    /// Whether this names `name`. Case never matters.
    pub fn is(&self, name: &str) -> bool {
        same_name(&self.text, name)
    }
}

/// Whether two names are the same but for case.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

impl fmt::Display for Ident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A dotted name: `orders`, `shop.orders` or `shop.orders.qty`.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    /// The parts before the last.
    pub qualifier: Vec<Ident>,
    pub last: Ident,
}

impl Name {
    pub fn span(&self) -> Span {
        self.qualifier.first().unwrap_or(&self.last).span.to(&self.last.span)
    }
}

impl From<Ident> for Name {
    fn from(last: Ident) -> Self {
        Self { qualifier: Vec::new(), last }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.qualifier.iter().try_for_each(|part| write!(f, "{part}."))?;
        self.last.fmt(f)
    }
}
