//! A column as the text that every format shows.

use std::borrow::Cow;

use crate::column::{Flat, Form, Vector, Zone, print};

/// Text, with the column's NULLs.
pub fn printed(column: &Vector, zone: &Zone) -> Flat {
    let text_of = |values: &Flat| Flat {
        values: print::column(values, column.data_type(), zone, print::Notation::Plain).into(),
        validity: values.validity.clone(),
    };
    match column.form() {
        Form::Constant(rows) => text_of(column.stored()).repeat_first(*rows),
        Form::Dictionary(codes) if column.stored().len() < codes.len() => text_of(column.stored()).take(codes),
        _ => text_of(&column.flat()),
    }
}

/// Spells out the characters that would move a terminal's cursor, recolour it, or reverse the text after them.
///
/// ```
/// assert_eq!(stoa::visible("a\u{1b}[2J\n"), r"a\u{1b}[2J\n");
/// ```
pub fn visible(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    text.chars().for_each(|c| if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) });
    shown.into()
}
