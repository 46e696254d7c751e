//! What a report's comments declare.

use crate::Section;

/// A parsed report file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The built-in report's name, or the file's path.
    pub name: String,
    /// From `@title`.
    pub title: String,
    /// From an `@about` before the first result.
    pub about: String,
    /// From `@input` and `@use`.
    pub inputs: Vec<Input>,
    /// From `@parameter`.
    pub parameters: Vec<Parameter>,
    /// From `@result`, in the file's order.
    pub sections: Vec<Section>,
    /// The file, with each `@use` written out, so that a copy can be changed in every respect.
    pub sql: String,
    /// The file as it was written, which line numbers refer to.
    pub(super) text: String,
}

/// A table that a report reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// What the report's SQL calls it.
    pub name: String,
    /// What else its files may be called. `*` stands for any text.
    pub other_names: Vec<String>,
    /// Whether it is an empty table when it has no file.
    pub is_optional: bool,
    /// In the order that a file without a header has them.
    pub columns: Vec<Column>,
}

/// A column of an [`Input`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Column {
    /// What the report's SQL calls it.
    pub name: String,
    /// What it must hold.
    pub kind: Kind,
    /// What else a file may call it, or after `=`, an expression that gives it. The first that fits is used.
    pub other_names: Vec<String>,
    /// What happens when a file lacks it.
    pub need: Need,
}

/// How much a report depends on a [`Column`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A file must have it.
    Required,
    /// It is NULL when a file lacks it.
    Optional,
    /// The report's SQL never sees it. It holds its place in a file without a header, or serves another's expression.
    Unused,
}

/// What a [`Column`] must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Whatever the file has, as an id may be a number or a code.
    Any,
    /// Anything, as STRING.
    Text,
    /// A number.
    Number,
    /// A date or a time, as DATE.
    Date,
    /// A date or a time, as TIMESTAMP.
    Timestamp,
}

/// A variable that a report reads as `${name}`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The name.
    pub name: String,
    /// The value unless the user gives one. Without a default, the user must.
    pub default: Option<String>,
    /// What it means.
    pub about: String,
}

impl Report {
    /// The section that the statement on this line of the file belongs to.
    pub fn section_at(&self, line: usize) -> Option<&Section> {
        self.sections.iter().rfind(|section| section.line < line)
    }
}
