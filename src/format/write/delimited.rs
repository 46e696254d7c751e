//! CSV and TSV.
//!
//! A value is quoted if a reader would otherwise split it, trim it, skip its row or take it for NULL.
//! Each text column is searched for such values, sixteen bytes at a time, before the cells are copied into rows.

use std::hint::select_unpredictable;
use std::io::{self, Write};
use std::sync::OnceLock;

use super::cells::printed;
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, DataType, Flat, PaddedString, Text, TextReader, WINDOW};
use crate::format::csv::is_total_label;
use crate::format::writer::Piece;

/// What a reader may take for the separator.
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

const BLANK_ROWS: &str =
    "rows that hold only NULLs were written blank, and readers skip such rows; --null TEXT keeps them";
const LIKE_NULL: &str = "a value equals the text for NULL, and some readers take it for NULL despite its quotes";

pub struct Delimited {
    layout: Layout,
    separator: u8,
    /// NULL as it is written.
    null: PaddedString,
    quote: u8,
    /// The quote, to search for.
    needle: PaddedString,
    /// Why the text will not read back exactly.
    loss: OnceLock<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Plain,
    Quoted,
    Null,
}

impl Delimited {
    pub fn new(layout: Layout, separator: u8, quote: u8) -> Self {
        let (null, needle) =
            (layout.style.null.clone().unwrap_or_default(), PaddedString::new(&char::from(quote).to_string()));
        let mut encoder =
            Self { layout, separator, null: PaddedString::new(&null), quote, needle, loss: OnceLock::new() };
        if null.contains([separator.into(), quote.into(), '\n', '\r']) {
            let mut quoted = Vec::new();
            encoder.push_quoted(encoder.null.text(), &mut quoted);
            encoder.null = PaddedString::new(&String::from_utf8_lossy(&quoted));
        }
        encoder
    }

    /// How to write each value of a printed column. `unstarted` holds the rows that have had no value so far.
    fn marks(&self, column: &Flat, data_type: &DataType, unstarted: &mut Vec<usize>) -> Vec<Mark> {
        let texts = column.texts().reader();
        let mut marks = vec![Mark::Plain; column.len()];
        for (mark, &is_valid) in marks.iter_mut().zip(column.validity.as_deref().unwrap_or_default()) {
            *mark = if is_valid { Mark::Plain } else { Mark::Null };
        }
        // Numbers and dates may hold an unusual separator.
        if matches!(data_type, DataType::String | DataType::Array(_)) || !SEPARATORS.contains(&self.separator.into()) {
            let quote = |mark: &mut Mark, is_needed: bool| {
                *mark = select_unpredictable(is_needed & (*mark == Mark::Plain), Mark::Quoted, *mark);
            };
            for (row, mark) in marks.iter_mut().enumerate() {
                quote(mark, self.would_be_altered(texts.get(row)));
            }
            for &row in &*unstarted {
                quote(&mut marks[row], self.misleads(texts.get(row).as_bytes()));
            }
            for row in (0..marks.len()).take_while(|_| !self.null.text().is_empty()) {
                if marks[row] != Mark::Null && *texts.get(row) == *self.null.text() {
                    marks[row] = Mark::Quoted;
                    _ = self.loss.set(LIKE_NULL);
                }
            }
        }
        unstarted.retain(|&row| marks[row] == Mark::Null || texts.get(row).is_empty());
        marks
    }

    /// Whether a reader would split the text, trim it, or find nothing there.
    #[inline(always)]
    fn would_be_altered(&self, text: Text) -> bool {
        let specials = |at| {
            text.positions(self.separator, at)
                | text.positions(self.quote, at)
                | text.positions(b'\n', at)
                | text.positions(b'\r', at)
        };
        let (mut found, mut at) = (specials(0), WINDOW);
        while at < text.len() {
            found |= specials(at);
            at += WINDOW;
        }
        let is_blank = |edge: Option<&u8>| edge.is_none_or(|&byte| byte <= b' ');
        (found != 0) | is_blank(text.as_bytes().first()) | is_blank(text.as_bytes().last())
    }

    /// Whether a row that starts with this text could pass for a repeat of the header or for a total,
    /// or, having no other column, for several columns.
    #[inline(always)]
    fn misleads(&self, first: &[u8]) -> bool {
        let fields = &self.layout.fields;
        let has_separator = || first.iter().any(|&byte| SEPARATORS.contains(&byte.into()));
        first == fields[0].name.as_bytes() || is_total_label(first) || (fields.len() == 1 && has_separator())
    }

    /// Readers skip a row of bare separators. Outside text columns `""` is NULL too, and keeps the row.
    #[cold]
    fn keep_blank_row(&self, start: usize, out: &mut Vec<u8>) {
        match self.layout.fields.iter().position(|field| field.data_type != DataType::String) {
            Some(column) => drop(out.splice(start + column..start + column, [self.quote; 2])),
            None => _ = self.loss.set(BLANK_ROWS),
        }
    }

    #[inline(always)]
    fn push_quoted(&self, text: Text, out: &mut Vec<u8>) {
        if let Some(escape) = self.layout.style.escape {
            return self.push_escaped(text.as_bytes(), escape, out);
        }
        out.push(self.quote);
        let mut copied = 0;
        for quote in text.matches_of(self.needle.text()) {
            text.slice(copied..quote + 1).append_to(out);
            copied = quote;
        }
        text.slice(copied..text.len()).append_to(out);
        out.push(self.quote);
    }

    #[cold]
    fn push_escaped(&self, text: &[u8], escape: u8, out: &mut Vec<u8>) {
        out.push(self.quote);
        for &byte in text {
            out.extend((byte == self.quote || byte == escape).then_some(escape));
            out.push(byte);
        }
        out.push(self.quote);
    }
}

impl Encoder for Delimited {
    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.layout.style.has_header {
            return Ok(());
        }
        let mut line = Vec::new();
        for name in self.layout.fields.iter().map(|field| &field.name) {
            let is_plain = !name.contains(SEPARATORS)
                && !name.contains([self.separator.into(), self.quote.into(), '\n', '\r', '\u{feff}']);
            if is_plain && !name.is_empty() && name.trim() == name {
                line.extend_from_slice(name.as_bytes());
            } else {
                self.push_quoted(PaddedString::new(name).text(), &mut line);
            }
            line.push(self.separator);
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)
    }

    fn encode(&self, batch: &Batch) -> Piece {
        let flats: Vec<Flat> = batch.columns.iter().map(|column| printed(column, &self.layout.zone)).collect();
        let mut unstarted = Vec::from_iter(0..batch.rows);
        let columns = flats.iter().zip(&batch.columns);
        let columns: Vec<(TextReader, Vec<Mark>)> = columns
            .map(|(flat, column)| (flat.texts().reader(), self.marks(flat, column.data_type(), &mut unstarted)))
            .collect();
        let lengths = |flat: &Flat| flat.texts().views().iter().map(|view| view.length() + 2).sum::<usize>();
        let mut out = Vec::with_capacity(flats.iter().map(lengths).sum::<usize>() + 2 * WINDOW);
        let null = self.null.text();
        for row in 0..batch.rows {
            let start = out.len();
            for (texts, marks) in &columns {
                match marks[row] {
                    Mark::Quoted => self.push_quoted(texts.get(row), &mut out),
                    mark => select_unpredictable(mark == Mark::Null, null, texts.get(row)).append_to(&mut out),
                }
                out.push(self.separator);
            }
            if self.layout.style.meets_detection && out.len() - start == columns.len() {
                self.keep_blank_row(start, &mut out);
            }
            out.pop();
            out.push(b'\n');
        }
        Piece::Bytes(out)
    }

    fn note(&self) -> Option<String> {
        self.loss.get().map(|&loss| loss.into())
    }
}
