//! Puts errors and notes in the terms of whoever runs a report, who has options to pass and no SQL to change.

use std::sync::LazyLock;

use regex::Regex;

use super::mapping::Mapping;
use crate::sql::literal;
use crate::{Error, Place, Session};

/// What errors call the statements that make the views of the inputs.
pub const INPUTS: &str = "the inputs";

/// Each pattern, and what takes its place.
static REWORDINGS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        // Without the column's name, all these notes are one.
        ("^the times in `.*` have offsets, and", "times with offsets"),
        ("SET TIME ZONE$", "--conf spark.sql.session.timeZone=ZONE"),
        (r"\b(sep|header|quote|escape|encoding|\w+Format|mode|skip\w+|decimal|thousands|types) => ", "--csv $1="),
        (r"\bas nullValue\b", "with --csv nullValue=TEXT"),
        ("^(nullValue|dateFormat|`decimal`) ", "in --csv, $1 "),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("the pattern is valid"), replacement))
});

pub fn reworded(text: String) -> String {
    REWORDINGS.iter().fold(text, |text, (pattern, replacement)| pattern.replace_all(&text, *replacement).into_owned())
}

pub fn with_reworded_hint(error: Error) -> Error {
    error.help().map(|hint| reworded(hint.into())).into_iter().fold(error, Error::hint)
}

/// Moves an error from the SQL that reads an input, which nobody wrote, to the input's file.
pub fn placed_in_file(error: Error, mappings: &[Mapping], session: &mut Session) -> Error {
    let Some(Place::Sql(span)) = error.place() else { return error };
    let holds_span = |mapping: &&Mapping| {
        span.source.text.match_indices(&mapping.sql).any(|(at, sql)| (at..at + sql.len()).contains(&span.range.start))
    };
    let Some(Mapping { path, .. }) = mappings.iter().filter(|_| span.source.name == INPUTS).find(holds_span) else {
        return error;
    };
    on_its_line(span.text(), path, session).unwrap_or_else(|| error.placed(None).in_file(path.as_ref()))
}

/// A cast does not know its line. The CSV reader does, if it is told to give the column that type.
fn on_its_line(cast: &str, path: &str, session: &mut Session) -> Option<Error> {
    let (column, data_type) = cast.strip_prefix("CAST(")?.strip_suffix(')')?.rsplit_once(" AS ")?;
    let types = literal(&format!("{column} {data_type}"));
    let read = format!("SELECT max({column}) FROM read_csv({}, types => {types})", literal(path));
    let error = session.query(&read).and_then(crate::Rows::into_values).err()?;
    let is_about_it = error.message().contains(&format!("{column} cannot be read as"));
    is_about_it.then_some(error)
}
