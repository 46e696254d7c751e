//! JSON: an object for each row, in one array or on lines of their own.
//!
//! Numbers keep all their digits. What JSON has no type for (dates, intervals, NaN) is a string.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::cells::printed;
use super::encoder::{Encoder, Layout};
use super::lines::{Lines, brief_or_text, write_lines};
use crate::column::{
    Batch, DataType, Field, Flat, Lists, PaddedString, TextBuilder, Texts, Values, Vector, Zone, selection,
};
use crate::format::writer::Piece;
use crate::runtime::simd::{control_bytes, matching_any};

pub struct Json {
    zone: Zone,
    /// What goes before each value: `{"id":`, `,"name":`.
    keys: Vec<PaddedString>,
    in_array: bool,
    has_rows: AtomicBool,
}

/// A printed column, for arrays and what they hold.
enum Cells {
    /// Numbers and booleans.
    Bare(Flat),
    Strings(Flat),
    Arrays(Flat, Box<Cells>),
}

impl Cells {
    fn new(column: &Vector, zone: &Zone) -> Self {
        match column.data_type() {
            DataType::Array(element) => {
                let arrays = column.flat().compact();
                let Lists { elements, .. } = arrays.lists();
                let elements = Self::new(&Vector::new(DataType::clone(element), Flat::clone(elements)), zone);
                Self::Arrays(arrays, Box::new(elements))
            }
            scalar if is_bare(scalar) => Self::Bare(printed(column, zone)),
            _ => Self::Strings(printed(column, zone)),
        }
    }

    fn push(&self, row: usize, out: &mut Vec<u8>) {
        let (Self::Bare(flat) | Self::Strings(flat) | Self::Arrays(flat, _)) = self;
        match self {
            _ if !flat.is_valid(row) => out.extend_from_slice(b"null"),
            Self::Bare(_) if !matches!(flat.texts().get(row), "NaN" | "Infinity" | "-Infinity") => {
                out.extend_from_slice(flat.texts().get(row).as_bytes());
            }
            Self::Bare(_) | Self::Strings(_) => push_string(flat.texts().get(row), out),
            Self::Arrays(_, elements) => {
                out.push(b'[');
                for (position, element) in flat.lists().spans[row].range().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    elements.push(element, out);
                }
                out.push(b']');
            }
        }
    }
}

/// Each value of a column as JSON.
pub fn printed_as_json(column: &Vector, zone: &Zone) -> Texts {
    let (cells, mut texts, mut out) = (Cells::new(column, zone), TextBuilder::new(column.len()), Vec::new());
    for row in 0..column.len() {
        out.clear();
        cells.push(row, &mut out);
        texts.push(str::from_utf8(&out).expect("JSON is UTF-8"));
    }
    texts.finish()
}

fn is_bare(data_type: &DataType) -> bool {
    data_type.is_numeric() || *data_type == DataType::Boolean
}

/// Copies each text between quotes, and then rewrites those that need escapes.
fn put_strings(texts: &Texts, lines: &mut Lines) {
    lines.put_markup(PaddedString::new("\"").text());
    let are_escaped = lines.put_texts(texts, |window| matching_any(window, *b"\"\\") | control_bytes(window));
    lines.close_quotes(b'"');
    for row in selection::flagged(&are_escaped) {
        lines.rewrite(row as usize, |out| push_string(texts.get(row as usize), out));
    }
}

fn push_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any write");
}

/// Most readers keep one value for a key, so a repeated name gets the first free `_1`, `_2`.
fn distinct_names(fields: &[Field]) -> Vec<String> {
    let mut taken: HashSet<String> = fields.iter().map(|field| field.name.clone()).collect();
    let mut seen = HashSet::new();
    let mut rename = |name: &String| (1..).map(|n| format!("{name}_{n}")).find(|free| taken.insert(free.clone()));
    fields
        .iter()
        .filter_map(|Field { name, .. }| if seen.insert(name) { Some(name.clone()) } else { rename(name) })
        .collect()
}

impl Json {
    pub fn new(layout: Layout, in_array: bool) -> Self {
        let key = |(index, name): (usize, &String)| {
            let before = if index > 0 {
                ","
            } else if in_array {
                ",\n{"
            } else {
                "{"
            };
            PaddedString::new(&format!("{before}{}:", serde_json::Value::from(&**name)))
        };
        let keys = distinct_names(&layout.fields).iter().enumerate().map(key).collect();
        Self { zone: layout.zone, keys, in_array, has_rows: AtomicBool::new(false) }
    }

    /// A column in the form that [`write_lines`] takes. An array's text is its JSON.
    fn prepared(&self, column: &Vector) -> Vector {
        match column.data_type() {
            DataType::Array(_) => Vector::new(DataType::String, Flat::new(printed_as_json(column, &self.zone))),
            scalar => brief_or_text(column, !is_bare(scalar), &self.zone),
        }
    }

    /// `data_type` is the one that the column had before it was prepared.
    fn put_column(&self, column: &Vector, data_type: &DataType, lines: &mut Lines) {
        match (&column.stored().values, data_type) {
            (Values::Text(texts), DataType::Array(_)) => drop(lines.put_texts(texts, |_| 0)),
            (Values::Text(texts), _) => put_strings(texts, lines),
            _ => lines.put_brief(column, &self.zone),
        }
        if let Values::F64(numbers) = &column.stored().values {
            for row in (0..numbers.len()).filter(|&row| !numbers[row].is_finite()) {
                let name = [b"\"", lines.cell(row), b"\""].concat();
                lines.rewrite(row, |out| out.extend(name));
            }
        }
        lines.put_nulls(column.stored(), b"null");
    }
}

impl Encoder for Json {
    fn encode(&self, batch: &Batch) -> Piece {
        let prepared = Batch::new(batch.columns.iter().map(|column| self.prepared(column)).collect(), batch.rows);
        let end = PaddedString::new(if self.in_array { "}" } else { "}\n" });
        // Each string has two quotes.
        let markup = self.keys.iter().chain([&end]).map(|key| key.text().len() + 2).sum();
        Piece::Bytes(write_lines(&prepared, markup, |piece, lines| {
            for ((key, column), given) in self.keys.iter().zip(&piece.columns).zip(&batch.columns) {
                lines.put_markup(key.text());
                self.put_column(column, given.data_type(), lines);
            }
            lines.put_markup(end.text());
        }))
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        if self.in_array && !self.has_rows.swap(true, Relaxed) {
            // The bracket takes the place of the first row's comma.
            out.write_all(b"[")?;
            return out.write_all(&piece.bytes()[1..]);
        }
        out.write_all(piece.bytes())
    }

    fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        match (self.in_array, self.has_rows.load(Relaxed)) {
            (true, true) => out.write_all(b"\n]\n"),
            (true, false) => out.write_all(b"[]\n"),
            (false, _) => Ok(()),
        }
    }
}
