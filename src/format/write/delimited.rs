//! CSV and TSV.
//!
//! A value is quoted if a reader would otherwise split it, trim it, skip its row or take it for NULL.

use std::io::{self, Write};
use std::sync::OnceLock;

use super::encoder::{Encoder, Layout};
use super::lines::{Lines, brief_or_text, write_lines};
use crate::column::{Batch, DataType, Flat, PaddedString, Text, Vector, selection};
use crate::format::csv::is_total_label;
use crate::format::writer::Piece;
use crate::runtime::simd::matching_any;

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

    /// Copies each text, and then quotes those that a reader would split, trim or miss.
    fn put_texts(&self, column: &Flat, lines: &mut Lines) {
        let (reader, specials) = (column.texts().reader(), [self.separator, self.quote, b'\n', b'\r']);
        let mut are_quoted = lines.put_texts(column.texts(), move |window| matching_any(window, specials));
        for (flag, cell) in are_quoted.iter_mut().zip(lines.cells()) {
            *flag |= cell.first().zip(cell.last()).is_none_or(|(&first, &last)| first.min(last) <= b' ');
        }
        are_quoted
            .iter_mut()
            .zip(column.validity.as_deref().unwrap_or_default())
            .for_each(|(flag, valid)| *flag &= valid);
        for row in selection::flagged(&are_quoted) {
            lines.rewrite(row as usize, |out| self.push_quoted(reader.get(row as usize), out));
        }
    }

    /// Quotes the texts that would pass for NULL, or mislead as the first of their row.
    fn protect(&self, column: &Flat, lines: &mut Lines, unstarted: &[usize]) {
        let null = self.null.text().as_str().as_bytes();
        let quote = |lines: &mut Lines, row: usize| {
            if lines.cell(row).first() != Some(&self.quote) {
                lines.rewrite(row, |out| self.push_quoted(PaddedString::new(column.texts().get(row)).text(), out));
            }
        };
        for row in (0..column.len()).take_while(|_| !null.is_empty()) {
            if lines.cell(row) == null && column.is_valid(row) {
                quote(lines, row);
                _ = self.loss.set(LIKE_NULL);
            }
        }
        for &row in unstarted {
            if self.misleads(lines.cell(row)) && column.is_valid(row) {
                quote(lines, row);
            }
        }
    }

    /// Writes a column's cells. `unstarted` holds the rows that have had no value so far.
    fn put_column(&self, column: &Vector, lines: &mut Lines, unstarted: &mut Vec<usize>) {
        let values = column.stored();
        if *column.data_type() == DataType::String {
            self.put_texts(values, lines);
            self.protect(values, lines, unstarted);
        } else {
            lines.put_brief(column, &self.layout.zone);
        }
        lines.put_nulls(values, self.null.text().as_bytes());
        unstarted.retain(|&row| !values.is_valid(row) || lines.cell(row) == [self.quote; 2]);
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
    fn keep_blank_row(&self, lines: &mut Lines, row: usize) {
        let fields = &self.layout.fields;
        let Some(column) = fields.iter().position(|field| field.data_type != DataType::String) else {
            _ = self.loss.set(BLANK_ROWS);
            return;
        };
        let mut line = vec![self.separator; fields.len() + 1];
        line[column..column + 2].fill(self.quote);
        lines.set_line(row, &line);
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
        // Numbers and dates may hold an unusual separator.
        let as_text = !SEPARATORS.contains(&self.separator.into());
        let columns = batch.columns.iter().map(|column| brief_or_text(column, as_text, &self.layout.zone));
        let [separator, line_end] =
            [self.separator, b'\n'].map(|byte| PaddedString::new(&char::from(byte).to_string()));
        let width = batch.columns.len();
        Piece::Bytes(write_lines(&Batch::new(columns.collect(), batch.rows), width, |piece, lines| {
            let mut unstarted = Vec::from_iter(0..piece.rows);
            for (position, column) in piece.columns.iter().enumerate() {
                if position > 0 {
                    lines.put_markup(separator.text());
                }
                self.put_column(column, lines, &mut unstarted);
            }
            for row in unstarted.into_iter().filter(|_| self.layout.style.meets_detection) {
                if lines.line_length(row) + 1 == width {
                    self.keep_blank_row(lines, row);
                }
            }
            lines.put_markup(line_end.text());
        }))
    }

    fn note(&self) -> Option<String> {
        self.loss.get().map(|&loss| loss.into())
    }
}
