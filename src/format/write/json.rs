//! JSON: an object for each row, in one array or on lines of their own.
//!
//! Numbers keep all their digits. What JSON has no type for (dates, intervals, NaN) is a string.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::cells::printed;
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, DataType, Field, Flat, Lists, Vector, Zone};
use crate::format::writer::Piece;

pub struct Json {
    zone: Zone,
    /// What goes before each value: `{"id":`, `,"name":`.
    keys: Vec<Vec<u8>>,
    in_array: bool,
    has_rows: AtomicBool,
}

/// A printed column.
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
            scalar if scalar.is_numeric() || *scalar == DataType::Boolean => Self::Bare(printed(column, zone)),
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
#[cfg(feature = "sqlite")]
pub fn printed_as_json(column: &Vector, zone: &Zone) -> Vec<String> {
    let cells = Cells::new(column, zone);
    let text = |row| {
        let mut out = Vec::new();
        cells.push(row, &mut out);
        String::from_utf8(out).expect("JSON is UTF-8")
    };
    (0..column.len()).map(text).collect()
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
            let mut key = vec![if index == 0 { b'{' } else { b',' }];
            push_string(name, &mut key);
            key.push(b':');
            key
        };
        let keys = distinct_names(&layout.fields).iter().enumerate().map(key).collect();
        Self { zone: layout.zone, keys, in_array, has_rows: AtomicBool::new(false) }
    }
}

impl Encoder for Json {
    fn encode(&self, batch: &Batch) -> Piece {
        let columns: Vec<Cells> = batch.columns.iter().map(|column| Cells::new(column, &self.zone)).collect();
        let (before, after) = if self.in_array { (",\n", "}") } else { ("", "}\n") };
        let mut out = Vec::new();
        for row in 0..batch.rows {
            out.extend_from_slice(before.as_bytes());
            for (key, cells) in self.keys.iter().zip(&columns) {
                out.extend_from_slice(key);
                cells.push(row, &mut out);
            }
            out.extend_from_slice(after.as_bytes());
        }
        Piece::Bytes(out)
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
