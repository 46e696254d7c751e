//! The one error type: a cause, the place where it arose, and what to try.
//!
//! An error carries all that is needed to show it, so it outlives the statement that raised it.
//! Drawing it, with a caret under the SQL, is left to the program at the edge.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A result whose error is Stoa's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to try.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    hint: Option<String>,
}

/// The few classes of failure that a caller may treat differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The SQL is malformed, or names something that does not exist.
    Sql,
    /// A value, a type or the content of a file does not suit what was asked of it.
    Data,
    /// The operating system refused a read or a write.
    Io(std::io::ErrorKind),
    /// The statement needs more than the memory limit, or more than another stated limit.
    Limit,
    /// The statement was cancelled.
    Cancelled,
}

/// Where an error arose.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Place {
    /// A stretch of SQL.
    Sql(Span),
    /// A file, and the physical line in it (the first is 1) where one is known.
    File {
        /// The file as the user named it.
        path: PathBuf,
        /// The physical line.
        line: Option<u64>,
    },
    /// A row in a workbook.
    Sheet {
        /// The workbook as the user named it.
        path: PathBuf,
        /// The sheet's name.
        sheet: String,
        /// The row as Excel numbers it.
        row: u64,
    },
}

impl Error {
    /// An error about data or types.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Data, message)
    }

    /// An error in the SQL itself, which no change of data would mend.
    pub fn sql(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Sql, message)
    }

    /// An error of the given kind.
    #[cold]
    pub fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), place: None, hint: None }))
    }

    /// The error that a reader has passed off as the system's.
    pub(crate) fn inside(cause: &std::io::Error) -> Option<Self> {
        cause.get_ref()?.downcast_ref().cloned()
    }

    /// Points at SQL, unless a narrower place is known already.
    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        self.0.place.get_or_insert_with(|| Place::Sql(span.clone()));
        self
    }

    /// Points at a file, unless a narrower place is known already.
    #[must_use]
    pub fn in_file(mut self, path: &Path) -> Self {
        self.0.place.get_or_insert_with(|| Place::File { path: path.to_owned(), line: None });
        self
    }

    /// Points at a line of a file.
    #[must_use]
    pub fn on_line(mut self, path: &Path, line: u64) -> Self {
        self.0.place = Some(Place::File { path: path.to_owned(), line: Some(line) });
        self
    }

    pub(crate) fn placed(mut self, place: Option<Place>) -> Self {
        self.0.place = place;
        self
    }

    /// Points at a row of a sheet.
    #[must_use]
    pub fn on_row(mut self, path: &Path, sheet: &str, row: u64) -> Self {
        self.0.place = Some(Place::Sheet { path: path.to_owned(), sheet: sheet.into(), row });
        self
    }

    /// Says what to try.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate nearest to a misspelt `name`, if any is near.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let name = name.to_lowercase();
        let tolerance = (name.chars().count() / 3).max(1);
        let distances = candidates
            .into_iter()
            .map(|candidate| (strsim::damerau_levenshtein(&name, &candidate.as_ref().to_lowercase()), candidate));
        // A letter is more often left out than changed.
        match distances.min_by_key(|(distance, candidate)| (*distance, candidate.as_ref().len() <= name.len())) {
            Some((distance, nearest)) if distance <= tolerance => {
                self.hint(format!("did you mean `{}`?", nearest.as_ref()))
            }
            _ => self,
        }
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without place or hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the error arose.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(place) = self.place() {
            write!(f, " ({place})")?;
        }
        self.help().map_or(Ok(()), |hint| write!(f, "\nhint: {hint}"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sql(span) if span.source.name.is_empty() => write!(f, "line {}", span.line()),
            Self::Sql(span) => write!(f, "{}, line {}", span.source.name, span.line()),
            Self::File { path, line: Some(line) } => write!(f, "{}, line {line}", path.display()),
            Self::Sheet { path, sheet, row } => write!(f, "{}, sheet `{sheet}`, row {row}", path.display()),
            Self::File { path, line: None } => write!(f, "{}", path.display()),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::of_kind(ErrorKind::Io(cause.kind()), cause.to_string())
    }
}

/// SQL text as the parser saw it, after variables were replaced.
#[derive(Clone, Debug)]
pub struct SqlText {
    /// The script that it came from; empty if that has no name.
    pub name: String,
    /// The script's line on which `text` starts.
    pub first_line: usize,
    /// The text.
    pub text: String,
}

/// A stretch of SQL. All spans are equal, so trees that hold them compare by meaning alone.
#[derive(Clone)]
pub struct Span {
    /// The text that `range` lies in.
    pub source: Arc<SqlText>,
    /// Byte offsets into the text.
    pub range: Range<usize>,
}

impl Span {
    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(&self, last: &Span) -> Span {
        Span { source: self.source.clone(), range: self.range.start..last.range.end.max(self.range.start) }
    }

    /// The SQL inside the span.
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The script's line on which the span starts.
    pub fn line(&self) -> usize {
        self.source.first_line + self.source.text[..self.range.start].matches('\n').count()
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.range)
    }
}
