//! Lines of text, written a column at a time so that each loop has one type to deal with.
//!
//! Each line has a stretch of memory of its own, with enough to spare that cells are written by wide stores. Finished
//! lines are closed up. A cell that turns out to need quotes or escapes is then rewritten on its own.

use super::cells::printed;
use crate::column::print::{self, Notation};
use crate::column::room::{BRIEF_BYTES, ROOM_BYTES, Rooms};
use crate::column::{Batch, DataType, Flat, Text, Texts, Values, Vector, View, WINDOW, Zone, any_marked, selection};
use crate::runtime::simd::{Sixteen, vectorized};

/// So many lines stay in the nearest cache from one column to the next.
const PIECE_ROWS: usize = 256;

/// What rewriting may add to a line before it has to move.
const SPARE_BYTES: usize = 64;

#[derive(Default)]
pub struct Lines {
    bytes: Vec<u8>,
    lines: Vec<Line>,
    scratch: Vec<u8>,
}

/// Positions in [`Lines::bytes`].
#[derive(Clone, Copy)]
struct Line {
    start: usize,
    /// Where the last cell starts.
    cell: usize,
    end: usize,
    /// The length of its stretch, and the part of that which no cell has a claim to.
    size: usize,
    spare: usize,
}

/// The lines of a batch, whose columns are flat and either text or brief. `write` gets some rows at a time, and adds
/// up to `markup` bytes to each besides its values.
pub fn write_lines(batch: &Batch, markup: usize, mut write: impl FnMut(&Batch, &mut Lines)) -> Vec<u8> {
    let (mut lines, mut out) = (Lines::default(), Vec::new());
    for (index, piece) in batch.pieces(PIECE_ROWS).enumerate() {
        lines.reset(&piece, markup);
        write(&piece, &mut lines);
        let size: usize = lines.lines.iter().map(|line| line.end - line.start).sum();
        out.reserve(if index == 0 { (size + size / 16) / piece.rows * batch.rows } else { size });
        lines.lines.iter().for_each(|line| out.extend_from_slice(&lines.bytes[line.start..line.end]));
    }
    out
}

impl Lines {
    fn reset(&mut self, piece: &Batch, markup: usize) {
        let (mut sizes, mut in_each) = (vec![0; piece.rows], markup + SPARE_BYTES + ROOM_BYTES);
        for column in &piece.columns {
            match &column.stored().values {
                Values::Text(texts) if texts.has_no_buffers() => in_each += View::INLINE,
                Values::Text(texts) => {
                    sizes.iter_mut().zip(texts.views()).for_each(|(size, view)| *size += view.length())
                }
                _ => in_each += BRIEF_BYTES,
            }
        }
        let mut end = 0;
        self.lines.clear();
        self.lines.extend(sizes.into_iter().map(|size| {
            // An odd number of cache lines spreads the rows over all sets of the cache.
            let (start, size) = (end, (size + in_each).next_multiple_of(64) | 64);
            end += size;
            Line { start, cell: start, end: start, size, spare: SPARE_BYTES }
        }));
        // This also drops what lines that moved have added.
        self.bytes.resize(end, 0);
    }

    /// Adds the same text to each line.
    #[inline(never)]
    pub fn put_markup(&mut self, markup: Text<'_>) {
        let bytes = &mut self.bytes[..];
        for line in &mut self.lines {
            markup.copy_to(&mut bytes[line.end..]);
            line.end += markup.len();
        }
    }

    /// Adds a cell with each text as it is. Gives a flag for those in which `find` marks a byte.
    #[inline(always)]
    pub fn put_texts(&mut self, texts: &Texts, find: impl Fn(Sixteen) -> u32 + Copy) -> Vec<bool> {
        let (reader, mut are_marked) = (texts.reader(), vec![false; texts.views().len()]);
        let (views, flags, are_short) = (texts.views(), &mut are_marked[..], texts.has_no_buffers());
        vectorized(
            #[inline(always)]
            move || match are_short {
                true => self.fill(|row, room| {
                    let (window, length) = (views[row].window(), views[row].length());
                    room[..WINDOW].copy_from_slice(bytemuck::bytes_of(&window));
                    flags[row] = (find(window) | 1 << WINDOW).trailing_zeros() < length as u32;
                    length
                }),
                false => self.fill(
                    #[inline(always)]
                    |row, room| {
                        let text = reader.get(row);
                        flags[row] = any_marked(text.room(), text.len(), find);
                        text.copy_to(room);
                        text.len()
                    },
                ),
            },
        );
        are_marked
    }

    /// Adds a cell with each value of a brief type.
    pub fn put_brief(&mut self, column: &Vector, zone: &Zone) {
        print::brief_column(column.stored(), column.data_type(), zone, Notation::Plain, self);
    }

    /// Writes `null` in place of the cells that are NULL.
    pub fn put_nulls(&mut self, column: &Flat, null: &[u8]) {
        let Some(validity) = &column.validity else { return };
        for row in selection::flagged(&Vec::from_iter(validity.iter().map(|valid| !valid))) {
            self.set_cell(row as usize, null);
        }
    }

    /// Ends each last cell with a quote, and takes in the one that stands before it as markup.
    pub fn close_quotes(&mut self, quote: u8) {
        let bytes = &mut self.bytes[..];
        for line in &mut self.lines {
            bytes[line.end] = quote;
            (line.cell, line.end) = (line.cell - 1, line.end + 1);
        }
    }

    /// The last cell of each line.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let bytes = &self.bytes[..];
        self.lines.iter().map(move |line| &bytes[line.cell..line.end])
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> &[u8] {
        &self.bytes[self.lines[row].cell..self.lines[row].end]
    }

    /// Gives a row the cell that `write` appends.
    #[inline(always)]
    pub fn rewrite(&mut self, row: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        write(&mut text);
        self.set_cell(row, &text);
        self.scratch = text;
    }

    #[inline(always)]
    fn set_cell(&mut self, row: usize, text: &[u8]) {
        let line = &mut self.lines[row];
        let growth = (line.cell + text.len()).saturating_sub(line.end);
        if growth > line.spare {
            line.move_to_end(&mut self.bytes, growth);
        }
        (line.end, line.spare) = (line.cell + text.len(), line.spare - growth);
        if !text.is_empty() {
            self.bytes[line.cell..line.end].copy_from_slice(text);
        }
    }

    pub fn line_length(&self, row: usize) -> usize {
        self.lines[row].end - self.lines[row].start
    }

    /// Replaces all that a row has so far.
    pub fn set_line(&mut self, row: usize, text: &[u8]) {
        self.lines[row].cell = self.lines[row].start;
        self.set_cell(row, text);
    }
}

impl Line {
    /// Gives the line a longer stretch. Doubling it keeps moves few, however many of its cells grow.
    #[cold]
    fn move_to_end(&mut self, bytes: &mut Vec<u8>, growth: usize) {
        let (shift, added) = (bytes.len() - self.start, growth + self.size);
        bytes.extend_from_within(self.start..self.start + self.size);
        bytes.resize(bytes.len() + added, 0);
        let Self { start, cell, end, size, spare } = *self;
        *self = Self {
            start: start + shift,
            cell: cell + shift,
            end: end + shift,
            size: size + added,
            spare: spare + added,
        };
    }
}

impl Rooms for Lines {
    #[inline(always)]
    fn fill(&mut self, mut write: impl FnMut(usize, &mut [u8]) -> usize) {
        let bytes = &mut self.bytes[..];
        for (row, line) in self.lines.iter_mut().enumerate() {
            (line.cell, line.end) = (line.end, line.end + write(row, &mut bytes[line.end..]));
        }
    }
}

/// A column in the form that [`write_lines`] takes.
pub fn brief_or_text(column: &Vector, as_text: bool, zone: &Zone) -> Vector {
    if as_text || !print::is_brief(column.data_type()) {
        return Vector::new(DataType::String, printed(column, zone));
    }
    column.flattened()
}
