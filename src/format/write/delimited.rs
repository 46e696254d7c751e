//! CSV and TSV.
//!
//! A value is quoted if a reader would otherwise split it, trim it, skip its row or take it for NULL.
//! The cells of each column are written first, in a loop without branches, and then copied into rows.

use std::hint::select_unpredictable;
use std::io::{self, Write};
use std::sync::OnceLock;

use super::encoder::{Encoder, Layout};
use crate::column::print::{self, Notation};
use crate::column::{Batch, DataType, Flat, Form, PaddedString, STRIDE, Text, Texts, Vector, each_stride, selection};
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

/// The cells of a column as they are written.
struct Cells {
    bytes: Vec<u8>,
    /// Where each row's cell starts and ends.
    spans: Vec<[usize; 2]>,
    /// The span of every NULL.
    null: [usize; 2],
}

impl Cells {
    #[inline(always)]
    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.spans[row][0]..self.spans[row][1]]
    }

    /// Gives a row the cell that `write` appends.
    fn rewrite(&mut self, row: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        self.spans[row] = [start, self.bytes.len()];
    }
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

    /// Whether values of this type may need quotes. Numbers and dates may hold an unusual separator.
    fn may_quote(&self, data_type: &DataType) -> bool {
        matches!(data_type, DataType::String | DataType::Array(_)) || !SEPARATORS.contains(&self.separator.into())
    }

    fn cells(&self, column: &Vector) -> Cells {
        let of = |values: &Flat| self.flat_cells(values, column.data_type());
        match column.form() {
            Form::Constant(rows) => {
                let cells = of(column.stored());
                Cells { spans: vec![cells.spans[0]; *rows], ..cells }
            }
            Form::Dictionary(codes) if column.stored().len() < codes.len() => {
                let cells = of(column.stored());
                Cells { spans: codes.iter().map(|&code| cells.spans[code as usize]).collect(), ..cells }
            }
            _ => of(&column.flat()),
        }
    }

    fn flat_cells(&self, values: &Flat, data_type: &DataType) -> Cells {
        let zone = &self.layout.zone;
        let plain = (!self.may_quote(data_type)).then(|| print::joined(values, data_type, zone, Notation::Plain));
        let mut cells = match plain.flatten() {
            Some((bytes, ends)) => {
                let mut start = 0;
                let spans = ends.iter().map(|&end| [std::mem::replace(&mut start, end as usize), end as usize]);
                Cells { bytes, spans: spans.collect(), null: [0; 2] }
            }
            None => self.text_cells(&print::column(values, data_type, zone, Notation::Plain)),
        };
        cells.null = [cells.bytes.len(), cells.bytes.len() + self.null.text().len()];
        self.null.text().append_to(&mut cells.bytes);
        for (span, &is_valid) in cells.spans.iter_mut().zip(values.validity.as_deref().unwrap_or_default()) {
            *span = select_unpredictable(is_valid, *span, cells.null);
        }
        cells
    }

    /// Copies each text, and then quotes those that a reader would split, trim or miss.
    #[inline(never)]
    fn text_cells(&self, texts: &Texts) -> Cells {
        let (reader, rows) = (texts.reader(), texts.views().len());
        let size = texts.views().iter().map(|view| view.length()).sum::<usize>() + STRIDE;
        let mut bytes = Vec::with_capacity(2 * size);
        bytes.resize(size, 0);
        let (mut spans, mut are_quoted) = (vec![[0; 2]; rows], vec![false; rows]);
        let (out, each_row) = (&mut bytes[..], spans.iter_mut().zip(&mut are_quoted).enumerate());
        let specials = [self.separator, self.quote, b'\n', b'\r'];
        let mut start = 0;
        for (row, (span, is_quoted)) in each_row {
            let text = reader.get(row);
            let cell = &mut out[start..start + text.len() + STRIDE];
            let mut splits = 0;
            each_stride(
                text.len(),
                #[inline(always)]
                |stride| {
                    splits |= matching_any(stride.windows(text.room()), specials) & stride.live();
                    stride.copy(text.room(), cell, stride.start);
                },
            );
            *is_quoted = (splits != 0) | text.is_empty() | (cell[0].min(cell[text.len().saturating_sub(1)]) <= b' ');
            *span = [start, start + text.len()];
            start += text.len();
        }
        let mut cells = Cells { bytes, spans, null: [0; 2] };
        for row in selection::flagged(&are_quoted) {
            cells.rewrite(row as usize, |out| self.push_quoted(reader.get(row as usize), out));
        }
        cells
    }

    /// Quotes the values that would pass for NULL, or mislead as the first of their row.
    /// `unstarted` holds the rows that have had no value so far.
    fn protect(&self, cells: &mut Cells, data_type: &DataType, unstarted: &mut Vec<usize>) {
        let null = self.null.text().as_str().as_bytes();
        if self.may_quote(data_type) {
            let quote = |cells: &mut Cells, row: usize| {
                if cells.get(row).first() != Some(&self.quote) {
                    let text = PaddedString::new(&String::from_utf8_lossy(cells.get(row)));
                    cells.rewrite(row, |out| self.push_quoted(text.text(), out));
                }
            };
            for row in (0..cells.spans.len()).take_while(|_| !null.is_empty()) {
                if cells.spans[row] != cells.null && cells.get(row) == null {
                    quote(cells, row);
                    _ = self.loss.set(LIKE_NULL);
                }
            }
            for &row in &*unstarted {
                if self.misleads(cells.get(row)) && cells.spans[row] != cells.null {
                    quote(cells, row);
                }
            }
        }
        unstarted.retain(|&row| cells.spans[row] == cells.null || cells.get(row) == [self.quote; 2]);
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
    /// Gives how many bytes that adds.
    #[cold]
    fn keep_blank_row(&self, row: &mut [u8]) -> usize {
        let fields = &self.layout.fields;
        let Some(column) = fields.iter().position(|field| field.data_type != DataType::String) else {
            _ = self.loss.set(BLANK_ROWS);
            return 0;
        };
        row[..fields.len() + 2].fill(self.separator);
        row[column..column + 2].fill(self.quote);
        2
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

/// Apart from the loop, so that the compiler does not send short cells through `memcpy` too.
#[inline(never)]
fn copy_long(cell: &[u8], separator: u8, room: &mut [u8]) {
    room[..cell.len()].copy_from_slice(cell);
    room[cell.len()] = separator;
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
        let mut unstarted = Vec::from_iter(0..batch.rows);
        let written = |column: &Vector| {
            let mut cells = self.cells(column);
            self.protect(&mut cells, column.data_type(), &mut unstarted);
            cells.bytes.extend([0; STRIDE]);
            cells
        };
        let columns: Vec<Cells> = batch.columns.iter().map(written).collect();
        let size = |cells: &Cells| cells.spans.iter().map(|[start, end]| end - start + 1).sum::<usize>();
        let mut out = vec![0; columns.iter().map(size).sum::<usize>() + 2 * batch.rows + STRIDE + 1];
        let columns = Vec::from_iter(columns.iter().map(|cells| (&cells.bytes[..], &cells.spans[..batch.rows])));
        let (separator, keeps_blank_rows, mut at) = (self.separator, self.layout.style.meets_detection, 0);
        for row in 0..batch.rows {
            let row_start = at;
            for &(bytes, spans) in &columns {
                let [start, end] = spans[row];
                let (cell, room, length) = (&bytes[start..], &mut out[at..], end - start);
                if let (Some(stride), Some(room), ..STRIDE) =
                    (cell.first_chunk(), room.first_chunk_mut::<STRIDE>(), length)
                {
                    *room = *stride;
                    room[length] = separator;
                } else {
                    copy_long(&cell[..length], separator, room);
                }
                at += length + 1;
            }
            if keeps_blank_rows && at - row_start == columns.len() {
                at += self.keep_blank_row(&mut out[row_start..]);
            }
            out[at - 1] = b'\n';
        }
        out.truncate(at);
        Piece::Bytes(out)
    }

    fn note(&self) -> Option<String> {
        self.loss.get().map(|&loss| loss.into())
    }
}
