//! Tables in GitHub's Markdown. Whatever a value holds is shown as text, never as markup.

use std::io::{self, Write};

use super::cells::{printed, visible};
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, Characters};
use crate::format::writer::Piece;

pub struct Markdown(pub Layout);

/// Escapes `text`, so that Markdown shows it as it is and on one line.
pub fn push_escaped(text: &str, out: &mut String) {
    // A copy, which cannot change as a mapped file can.
    let text = String::from_iter(Characters::of(text));
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            out.push_str("<br>");
        }
        let line = visible(line.strip_suffix('\r').unwrap_or(line));
        for (at, c) in line.char_indices() {
            let in_word =
                || line[..at].ends_with(char::is_alphanumeric) && line[at + 1..].starts_with(char::is_alphanumeric);
            if matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$') || (c == '_' && !in_word())
            {
                out.push('\\');
            }
            out.push(c);
        }
    }
}

fn push_row<'a>(cells: impl Iterator<Item = &'a str>, out: &mut String) {
    for cell in cells {
        out.push_str("| ");
        push_escaped(cell, out);
        out.push(' ');
    }
    out.push_str("|\n");
}

impl Encoder for Markdown {
    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        let (fields, mut head) = (&self.0.fields, String::new());
        push_row(fields.iter().map(|field| field.name.as_str()), &mut head);
        push_row(fields.iter().map(|field| if field.data_type.is_numeric() { "---:" } else { "---" }), &mut head);
        out.write_all(head.as_bytes())
    }

    fn encode(&self, batch: &Batch) -> Piece {
        let columns: Vec<_> = batch.columns.iter().map(|column| printed(column, &self.0.zone)).collect();
        let (null, mut out) = (self.0.style.null.as_deref().unwrap_or("NULL"), String::new());
        for row in 0..batch.rows {
            push_row(
                columns.iter().map(|cells| if cells.is_valid(row) { cells.texts().get(row) } else { null }),
                &mut out,
            );
        }
        Piece::Bytes(out.into())
    }
}
