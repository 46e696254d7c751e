//! Delimited text without quotes, as in Hive's TEXTFILE. A value that would not read back is an error.

use std::io::{self, Write};

use super::cells::printed;
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, Flat};
use crate::format::writer::Piece;

pub struct Bare {
    pub layout: Layout,
    pub separator: u8,
}

impl Bare {
    fn push_row<'a>(&self, cells: impl Iterator<Item = Option<&'a str>>, out: &mut Vec<u8>) -> io::Result<()> {
        let null = self.layout.style.null.as_deref().unwrap_or_default();
        for (cell, field) in cells.zip(&self.layout.fields) {
            let splits = |text: &str| memchr::memchr3(self.separator, b'\n', b'\r', text.as_bytes()).is_some();
            if let Some(text) = cell.filter(|text| splits(text) || (!null.is_empty() && *text == null)) {
                let fault = if text == null { "is the text for NULL" } else { "holds the separator or a line break" };
                let shown: String = text.chars().take(60).collect();
                return Err(io::Error::other(format!(
                    "the value {shown:?} of `{}` {fault}, and this format has no quotes; use Parquet or CSV",
                    field.name
                )));
            }
            out.extend_from_slice(cell.unwrap_or(null).as_bytes());
            out.push(self.separator);
        }
        out.pop();
        out.push(b'\n');
        Ok(())
    }
}

impl Encoder for Bare {
    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = Vec::new();
        if self.layout.style.has_header {
            self.push_row(self.layout.fields.iter().map(|field| Some(field.name.as_str())), &mut line)?;
        }
        out.write_all(&line)
    }

    fn encode(&self, batch: &Batch) -> Piece {
        let columns: Vec<Flat> = batch.columns.iter().map(|column| printed(column, &self.layout.zone)).collect();
        let cells = |row| columns.iter().map(move |column| column.is_valid(row).then(|| column.texts().get(row)));
        let mut text = Vec::new();
        let outcome = (0..batch.rows).try_for_each(|row| self.push_row(cells(row), &mut text));
        Piece::Staged { size: text.len(), content: Box::new(outcome.map(|()| text)) }
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&piece.into_staged::<io::Result<Vec<u8>>>()?)
    }
}
