//! Makes a vector of one field, in the cheapest way that its values allow.
//!
//! A file quotes some of its columns and not others, so a column is read where it lies until it shows a quote.
//! A batch that repeats one value, as in a file sorted by that column, has it read once.

use super::cells::Cells;
use super::reading::Checker;
use crate::column::{DataType, Vector};

/// Checks and converts a field that is not text.
pub fn convert(checker: &mut Checker<'_>, cells: &Cells<'_>, field: usize, buffer: &mut Vec<[u32; 2]>) -> Vector {
    let data_type = checker.reading.data_type.clone();
    if cells.features.quotes
        && data_type.is_numeric()
        && !checker.may_be_quoted
        && let Some(values) = checker.convert_plain(cells.ignoring_quotes().spans(field, None, buffer))
    {
        return Vector::new(data_type, values);
    }
    let spans = cells.spans(field, None, buffer);
    if !data_type.is_numeric()
        && let Some(sole) = spans.sole_value()
        && let value = checker.convert(sole)
        && checker.unfit.is_empty()
    {
        return Vector::new(data_type, value).repeat_row(0, cells.rows);
    }
    Vector::new(data_type, checker.convert(spans))
}

/// The selected rows of a field, as text.
///
/// # Safety
/// The field must be UTF-8 in those rows.
pub unsafe fn texts(
    checker: &mut Checker<'_>,
    cells: &Cells<'_>,
    field: usize,
    selection: Option<&[u32]>,
    buffer: &mut Vec<[u32; 2]>,
) -> Vector {
    let mut read = |cells: &Cells<'_>| {
        let spans = cells.spans(field, selection, buffer);
        // The same bytes are another value if they stand between quotes and hold an escape.
        let sole = spans.sole_value().filter(|_| !cells.features.escapes);
        // SAFETY: the caller vouches for the field, and its quotes are ASCII.
        let texts = Vector::new(DataType::String, unsafe { cells.texts(sole.unwrap_or(spans)) });
        if sole.is_some() { texts.repeat_row(0, spans.len()) } else { texts }
    };
    if let Some(quote) =
        cells.dialect.quote.filter(|_| cells.features.quotes && !cells.features.padding && !checker.may_be_quoted)
    {
        let texts = read(&cells.ignoring_quotes());
        let views = texts.stored().texts().views();
        checker.may_be_quoted = views.iter().fold(false, |any, view| any | (view.first_byte() == quote));
        if !checker.may_be_quoted {
            return texts;
        }
    }
    read(cells)
}
