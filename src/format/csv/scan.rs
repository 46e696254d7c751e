//! The scan that a query sees: chunks whose named columns are checked in every row, and decoded on request.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::blocks::Block;
use super::cells::Cells;
use super::dataset::Dataset;
use super::field::{convert, texts};
use super::layout::excerpt;
use super::options::Mode;
use super::pass::{Pass, Rows, Walker};
use super::reading::{Checker, Reading};
use super::spans::Span;
use crate::column::{DataType, Vector, selection};
use crate::error::{Error, Result};
use crate::format::prune::Pruner;
use crate::format::table::{Chunk, Reader, Scan};
use crate::runtime::Runtime;

/// Stands in a sheet's text for a formula with no result. It is not UTF-8, so only a query that reads it fails.
pub const NO_RESULT: &[u8] = b"\xFF(a formula with no result)";

/// Text columns are checked one by one if they are no more than one in this many, and else all at once.
const FEW_OF: usize = 4;

/// A column that a scan reads.
pub struct Named {
    pub column: usize,
    pub reading: Reading,
    /// Whether a value that does not fit is malformed. Otherwise the reading was a wrong guess.
    pub is_settled: bool,
}

pub struct CsvScan<'a> {
    data: &'a Dataset,
    label: &'a str,
    named: Vec<Named>,
    text_columns: usize,
    /// For each column of the table, its place in `named`.
    positions: Vec<Option<usize>>,
    pass: Pass<'a>,
    runtime: &'a Runtime,
    has_failed: AtomicBool,
}

impl<'a> CsvScan<'a> {
    pub fn new(
        data: &'a Dataset,
        label: &'a str,
        named: Vec<Named>,
        pruner: &dyn Pruner,
        runtime: &'a Runtime,
    ) -> Self {
        // A guess must be checked in every file, or the type would depend on the filter.
        let has_guess = named.iter().any(|named| !named.is_settled && !named.reading.is_declared);
        let wanted = data.paths.wanted_files(pruner);
        let is_read = |&file: &usize| {
            // The pruner saw NULL for a file that has no folder for a key, but the file may hold that column itself.
            let holds_key = |named: &Named| {
                data.columns[named.column].fields[file].is_some() && data.paths.get(file, named.column, 0).is_some()
            };
            has_guess || wanted.binary_search(&(file as u32)).is_ok() || named.iter().any(holds_key)
        };
        let pass = data.pass((0..data.files.len()).filter(is_read), runtime);
        let mut positions = vec![None; data.columns.len()];
        named.iter().enumerate().rev().for_each(|(position, named)| positions[named.column] = Some(position));
        let text_columns = named.iter().filter(|named| named.reading.data_type == DataType::String).count();
        Self { data, label, named, text_columns, positions, pass, runtime, has_failed: AtomicBool::new(false) }
    }
}

impl Scan for CsvScan<'_> {
    fn morsels(&self) -> usize {
        self.pass.morsels()
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        let goes_on = self.data.options.mode != Mode::Fail;
        let columns =
            self.named.iter().map(|named| (self.data.checker(&named.reading, goes_on && named.is_settled), None));
        Box::new(CsvReader {
            scan: self,
            walker: self.pass.walker(),
            columns: columns.collect(),
            buffer: Vec::new(),
            scratch: Vec::new(),
        })
    }
}

impl Drop for CsvScan<'_> {
    fn drop(&mut self) {
        let (rows, swallowed) = (*self.pass.malformed_rows.get_mut(), *self.pass.swallowed_lines.get_mut());
        if rows > 0 && !*self.has_failed.get_mut() {
            let count = if rows == 1 { "1 malformed row".into() } else { format!("{rows} malformed rows") };
            let lines = if swallowed > 0 { format!(", on {} lines,", rows + swallowed) } else { String::new() };
            let label = self.label;
            self.runtime.note(match self.data.options.mode {
                Mode::Keep => format!("kept {count}{lines} of `{label}`, with NULL for what is missing or unfit"),
                _ => format!("dropped {count}{lines} of `{label}`"),
            });
        }
    }
}

/// For each named column, its checker, and the values of the present batch unless it is text.
type Columns<'a> = Vec<(Checker<'a>, Option<Vector>)>;

struct CsvReader<'a> {
    scan: &'a CsvScan<'a>,
    walker: Walker<'a>,
    columns: Columns<'a>,
    buffer: Vec<[u32; 2]>,
    scratch: Vec<u8>,
}

impl Reader for CsvReader<'_> {
    fn claim(&mut self) -> Option<usize> {
        self.walker.claim()
    }

    fn read(&mut self, consume: &mut dyn FnMut(&mut dyn Chunk) -> Result<()>) -> Result<()> {
        let Self { scan, walker, columns, buffer, scratch } = self;
        let outcome = walker.read(&mut |rows| {
            let mut chunk = CsvChunk { scan, columns, buffer, scratch, file: rows.file, cells: rows.cells };
            let unfit = chunk.check()?;
            let is_new = |&&row: &&u32| rows.malformed.binary_search(&rows.cells.row_bound(row as usize)).is_err();
            if !unfit.is_empty() {
                scan.pass.malformed_rows.fetch_add(unfit.iter().filter(is_new).count() as u64, Relaxed);
            }
            match rows.precede_error {
                true => Ok(()),
                false if unfit.is_empty() || scan.data.options.mode == Mode::Keep => consume(&mut chunk),
                false => chunk.without(&unfit, rows, consume),
            }
        });
        outcome.inspect_err(|_| scan.has_failed.store(true, Relaxed))
    }
}

struct CsvChunk<'a, 'r> {
    scan: &'a CsvScan<'a>,
    columns: &'r mut Columns<'a>,
    buffer: &'r mut Vec<[u32; 2]>,
    scratch: &'r mut Vec<u8>,
    file: usize,
    cells: Cells<'r>,
}

impl CsvChunk<'_, '_> {
    /// Checks the named columns. Gives the rows with a value that does not fit, if the mode goes on after them.
    fn check(&mut self) -> Result<Vec<u32>> {
        let (data, cells) = (self.scan.data, &self.cells);
        let (mut unfit, mut first_fault) = (Vec::new(), None);
        let is_all_text =
            !cells.features.non_ascii || self.scan.text_columns * FEW_OF > cells.width && cells.are_text();
        for (named, (checker, values)) in self.scan.named.iter().zip(self.columns.iter_mut()) {
            let Some(field) = data.columns[named.column].fields[self.file] else { continue };
            let fault = if named.reading.data_type != DataType::String {
                *values = Some(convert(checker, cells, field, self.buffer));
                unfit.extend_from_slice(&checker.unfit);
                let is_fatal = data.options.mode == Mode::Fail || !named.is_settled;
                let row = checker.unfit.first().filter(|_| is_fatal);
                row.map(|&row| cells.spans(field, None, self.buffer).get(row as usize))
            } else if is_all_text || cells.ignoring_quotes().spans(field, None, self.buffer).are_text(self.scratch) {
                None
            } else {
                let spans = cells.spans(field, None, self.buffer);
                spans.iter().find(|span| str::from_utf8(span.of(spans.bytes)).is_err())
            };
            if let Some(span) =
                fault.filter(|span| first_fault.is_none_or(|(first, _): (Span, _)| span.start < first.start))
            {
                first_fault = Some((span, named));
            }
            if std::mem::take(&mut checker.has_seen_offset) && !data.has_zone {
                let name = &data.columns[named.column].name;
                let note = "have offsets, and are shown and grouped in UTC; choose another zone with SET TIME ZONE";
                self.scan.runtime.note(format!("the times in `{name}` {note}"));
            }
        }
        if let Some((span, named)) = first_fault {
            return Err(self.misfit(cells.block, span, named));
        }
        unfit.sort_unstable();
        unfit.dedup();
        Ok(unfit)
    }

    #[cold]
    fn misfit(&self, block: &Block, span: Span, named: &Named) -> Error {
        let (data, value) = (self.scan.data, span.of(&block.bytes));
        let (file, name) = (&data.files[self.file], &data.columns[named.column].name);
        let error = unfit_value(name, value, &named.reading);
        // A wrong guess is mended and never shown, so its line is not worth counting.
        if named.is_settled || str::from_utf8(value).is_err() {
            return file.at(block.offset_of(span.start as usize), error);
        }
        error.in_file(file.source.path())
    }

    /// Hands on the rows that are not `dropped`.
    fn without(
        &mut self,
        dropped: &[u32],
        rows: &Rows<'_>,
        consume: &mut dyn FnMut(&mut dyn Chunk) -> Result<()>,
    ) -> Result<()> {
        let Cells { bounds, stride, width, .. } = rows.cells;
        let kept = selection::matching(rows.cells.rows, |row| dropped.binary_search(&(row as u32)).is_err());
        if kept.is_empty() {
            return Ok(());
        }
        let bounds: Vec<u32> =
            kept.iter().flat_map(|&row| &bounds[row as usize * stride..][..=width]).copied().collect();
        let cells = Cells { bounds: &bounds, stride: width + 1, rows: kept.len(), ..rows.cells };
        let mut chunk = CsvChunk {
            scan: self.scan,
            columns: self.columns,
            buffer: self.buffer,
            scratch: self.scratch,
            cells,
            ..*self
        };
        chunk.check()?;
        consume(&mut chunk)
    }

    /// The field that holds a column in this file.
    fn field(&self, column: usize) -> Option<usize> {
        self.scan.data.columns.get(column)?.fields[self.file]
    }
}

impl Chunk for CsvChunk<'_, '_> {
    fn rows(&self) -> usize {
        self.cells.rows
    }

    fn decode(&mut self, column: usize, selection: Option<&[u32]>) -> Result<Vector> {
        let (field, rows) = (self.field(column), selection.map_or(self.cells.rows, <[u32]>::len));
        if let Some(constant) = self.scan.data.paths.get(self.file, column, rows).filter(|_| field.is_none()) {
            return Ok(constant);
        }
        let position = self.scan.positions[column];
        let (checker, values) = &mut self.columns[position.expect("only named columns are decoded")];
        Ok(match (field, values) {
            (None, _) => Vector::nulls(checker.reading.data_type.clone(), rows),
            (_, Some(values)) => selection.map_or_else(|| values.clone(), |rows| values.take(rows)),
            // SAFETY: `check` has found this field to be UTF-8 in every row.
            (Some(field), None) => unsafe { texts(checker, &self.cells, field, selection, self.buffer) },
        })
    }

    fn find_text(&mut self, column: usize, text: &str, equal: bool, selection: Option<&[u32]>) -> Option<Vec<u32>> {
        let field = self.field(column)?;
        if text.is_empty() || self.cells.dialect.has_escape(text.as_bytes(), text.len()) {
            return None;
        }
        let spans = self.cells.spans(field, selection, self.buffer);
        let mut rows = spans.find(text.as_bytes());
        if !equal {
            let mut differs = self.cells.validity(spans);
            rows.iter().for_each(|&row| differs[row as usize] = false);
            rows = selection::flagged(&differs);
        }
        Some(selection::within(selection, rows))
    }
}

pub fn invalid_bytes(what: &str) -> Error {
    Error::new(format!("{what} has bytes that are not valid text"))
        .hint("state the file's encoding, such as encoding => 'windows-1252' or encoding => 'gbk'")
}

fn unfit_value(name: &str, value: &[u8], reading: &Reading) -> Error {
    let shown = excerpt(value);
    if value == NO_RESULT {
        return Error::new(format!("the workbook stores no result for a formula in the column `{name}`"))
            .hint("open it in Excel and save it, or work the value out in SQL");
    }
    if str::from_utf8(value).is_err() {
        return invalid_bytes(&format!("`{shown}` in the column `{name}`"));
    }
    let fix = match reading.data_type {
        DataType::Date | DataType::Timestamp => "dateFormat or timestampFormat says how dates are written",
        _ if value.contains(&b',') || value.contains(&b'.') => "`decimal` and `thousands` say how numbers are written",
        _ if reading.is_declared && value.iter().any(u8::is_ascii_digit) => {
            "a declared column must be written as its first rows are: leave its type to be found, or make it STRING"
        }
        _ => "nullValue says what stands for NULL",
    };
    let data_type = reading.data_type.to_string().to_uppercase();
    Error::new(format!("`{shown}` in the column `{name}` cannot be read as {data_type}"))
        .hint(format!("{fix}; mode => 'DROPMALFORMED' drops such rows, and 'PERMISSIVE' makes such values NULL"))
}
