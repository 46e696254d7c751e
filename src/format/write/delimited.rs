//! CSV and TSV.
//!
//! A value is quoted if a reader would otherwise split it, trim it, skip its row or take it for NULL.
//! Cells are copied and searched sixteen bytes at a time, and only one that needs quotes is looked at twice.

use std::io::{self, Write};
use std::sync::OnceLock;

use super::cells::printed;
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, DataType, Flat, Texts, View};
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
    null: Vec<u8>,
    /// Why the text will not read back exactly.
    loss: OnceLock<&'static str>,
}

/// One printed column of a batch.
struct Cells<'a> {
    texts: &'a Texts,
    views: &'a [View],
    validity: Option<&'a [bool]>,
    /// False for numbers, dates and the like, which never need quotes.
    is_free_text: bool,
}

impl Delimited {
    pub fn new(layout: Layout, separator: u8) -> Self {
        let null = layout.null.clone().unwrap_or_default();
        let mut encoder = Self { layout, separator, null: Vec::new(), loss: OnceLock::new() };
        if null.contains([separator.into(), '"', '\n', '\r']) {
            push_quoted(null.as_bytes(), &mut encoder.null);
        } else {
            encoder.null = null.into();
        }
        encoder
    }

    #[inline(always)]
    fn has_special(&self, block: &[u8; 16]) -> bool {
        let is_special = |byte: u8| (byte == self.separator) | (byte == b'"') | (byte == b'\n') | (byte == b'\r');
        // No early exit: it would stop the loop from vectorizing.
        block.iter().fold(false, |found, &byte| found | is_special(byte))
    }

    /// Copies a value, and tells whether a byte in it calls for quotes.
    #[inline(always)]
    fn copy(&self, cells: &Cells, view: &View, out: &mut Vec<u8>) -> bool {
        let end = out.len() + view.length();
        if view.is_short() {
            let block = (view.bits() >> 32).to_le_bytes();
            out.extend_from_slice(&block);
            out.truncate(end);
            return cells.is_free_text && self.has_special(&block);
        }
        let text = cells.texts.resolve(view);
        out.extend_from_slice(text);
        if !cells.is_free_text {
            return false;
        }
        let Some(last) = text.last_chunk() else {
            let mut block = [0; 16];
            block[..8].copy_from_slice(&text[..8]);
            block[8..].copy_from_slice(&text[text.len() - 8..]);
            return self.has_special(&block);
        };
        self.has_special(last) || text.as_chunks().0.iter().any(|block| self.has_special(block))
    }

    /// `is_first` tells whether the row has had no value yet.
    #[inline(always)]
    fn push_cell(&self, cells: &Cells, row: usize, is_first: &mut bool, out: &mut Vec<u8>) {
        if cells.validity.is_some_and(|validity| !validity[row]) {
            if !self.null.is_empty() {
                out.extend_from_slice(&self.null);
            }
            return;
        }
        let view = &cells.views[row];
        let start = out.len();
        let has_special = self.copy(cells, view, out);
        if cells.is_free_text {
            let text = cells.texts.resolve(view);
            let is_padded = |edge: Option<&u8>| edge.is_none_or(|&byte| byte <= b' ');
            let is_altered = has_special || is_padded(text.first()) || is_padded(text.last()) || text == self.null;
            if is_altered || (*is_first && self.misleads(text)) {
                out.truncate(start);
                self.push_quoted_value(text, out);
            }
        }
        *is_first &= view.length() == 0;
    }

    fn push_quoted_value(&self, text: &[u8], out: &mut Vec<u8>) {
        if !text.is_empty() && text == self.null {
            self.loss.get_or_init(|| LIKE_NULL);
        }
        push_quoted(text, out);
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
            Some(column) => drop(out.splice(start + column..start + column, *b"\"\"")),
            None => _ = self.loss.set(BLANK_ROWS),
        }
    }
}

fn push_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut copied = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        out.extend_from_slice(&text[copied..=quote]);
        copied = quote;
    }
    out.extend_from_slice(&text[copied..]);
    out.push(b'"');
}

impl Encoder for Delimited {
    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = Vec::new();
        for name in self.layout.fields.iter().map(|field| &field.name) {
            let is_plain = !name.contains(SEPARATORS) && !name.contains(['"', '\n', '\r', '\u{feff}']);
            if is_plain && !name.is_empty() && name.trim() == name {
                line.extend_from_slice(name.as_bytes());
            } else {
                push_quoted(name.as_bytes(), &mut line);
            }
            line.push(self.separator);
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)
    }

    fn encode(&self, batch: &Batch) -> Piece {
        let flats: Vec<Flat> = batch.columns.iter().map(|column| printed(column, &self.layout.zone)).collect();
        let columns = flats.iter().zip(&batch.columns).map(|(flat, column)| Cells {
            texts: flat.texts(),
            views: flat.texts().views(),
            validity: flat.validity.as_deref(),
            is_free_text: matches!(column.data_type(), DataType::String | DataType::Array(_)),
        });
        let columns: Vec<Cells> = columns.collect();
        let text_bytes: usize = columns.iter().flat_map(|cells| cells.views).map(|view| view.length()).sum();
        let mut out = Vec::with_capacity(text_bytes + 2 * batch.rows * columns.len() + 16);
        for row in 0..batch.rows {
            let (start, mut is_first) = (out.len(), true);
            for cells in &columns {
                self.push_cell(cells, row, &mut is_first, &mut out);
                out.push(self.separator);
            }
            if self.layout.is_file && out.len() - start == columns.len() {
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
