//! Writes a sheet's cells to a temporary file as CSV, with a line for each row of the sheet.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::cells::{Cell, Cells};
use super::spell::Kind;
use crate::error::{Error, ErrorKind, Result};
use crate::format::csv::{CsvOptions, NO_RESULT, count_line_ends};
use crate::runtime::Runtime;
use crate::storage::Sheet;

/// The most fields, empty ones too. A few cells that lie far apart could otherwise fill the disk.
const MAX_FIELDS: usize = 1 << 30;

pub fn write(
    cells: &Cells,
    path: &Path,
    options: &CsvOptions,
    fills_merged: Option<bool>,
    runtime: &Runtime,
) -> Result<(File, Sheet)> {
    let skipped = options.skip_rows.unwrap_or(0);
    let (above, kept) = cells.cells.split_at(cells.cells.partition_point(|cell| (cell.row as usize) < skipped));
    let (rows, positions) = (kept.chunk_by(|a, b| a.row == b.row), kept.iter().map(|cell| cell.column));
    let mut sheet = Sheet { name: cells.sheet.clone(), continued_lines: Vec::new(), joined_rows: Vec::new() };
    let (Some(left), Some(right), Some(last)) = (positions.clone().min(), positions.max(), kept.last()) else {
        return Ok((tempfile::tempfile()?, sheet));
    };
    let mut columns = vec![Column::default(); usize::from(right - left) + 1];
    if rows.clone().count() * columns.len() + last.row as usize > MAX_FIELDS {
        let message = format!("the sheet `{}` spans more than {MAX_FIELDS} cells", cells.sheet);
        return Err(Error::of_kind(ErrorKind::Limit, message).in_file(path));
    }
    for cell in kept.iter().filter(|cell| cell.kind == Kind::Other) {
        let is_between_digits = |[a, b, c]: &[u8; 3]| *b == b',' && a.is_ascii_digit() && c.is_ascii_digit();
        let has_comma = cells.text(cell).is_some_and(|text| text.array_windows().any(is_between_digits));
        columns[usize::from(cell.column - left)].has_commas |= has_comma;
    }
    for cell in above.iter().filter(|cell| (left..=right).contains(&cell.column)) {
        columns[usize::from(cell.column - left)].cell = Some(cell);
    }
    let has_decimal_commas = options.decimal == Some(b',') || options.thousands == Some(Some('.'));
    let out = BufWriter::new(tempfile::tempfile().map_err(cannot_write)?);
    let mut text = Text { out, cells, has_decimal_commas, rows: 0, continued_lines: Vec::new() };
    for row in rows {
        runtime.check_cancelled()?;
        let number = row[0].row;
        columns.iter_mut().for_each(|column| _ = column.cell.take_if(|cell| cells.reach(cell) < number));
        let mut merged = columns.iter().filter_map(|column| column.cell).peekable();
        sheet.joined_rows.extend(merged.peek().map(|_| u64::from(number)));
        if fills_merged.is_none() && merged.any(|cell| cell.kind != Kind::Other) {
            let error = Error::new("a number is merged over several rows, so it could count once or in each of them");
            let hint = "merged => 'fill' repeats it, as suits an id; merged => 'first' keeps it in one row, as suits an amount";
            return Err(error.hint(hint).on_row(path, &cells.sheet, u64::from(number) + 1));
        }
        if fills_merged == Some(false) {
            columns.iter_mut().for_each(|column| column.cell = None);
        }
        row.iter().for_each(|cell| columns[usize::from(cell.column - left)].cell = Some(cell));
        text.row(number.into(), &columns).map_err(cannot_write)?;
    }
    let file = text.out.into_inner().map_err(|failure| cannot_write(failure.into_error()))?;
    Ok((file, Sheet { continued_lines: text.continued_lines, ..sheet }))
}

fn cannot_write(cause: io::Error) -> Error {
    let message = format!("cannot use a temporary file for the rows of a sheet: {cause}");
    Error::of_kind(ErrorKind::Io(cause.kind()), message).in_file(&std::env::temp_dir())
}

#[derive(Clone, Default)]
struct Column<'a> {
    /// Its cell in the present row, which a merge may have brought down from an earlier one.
    cell: Option<&'a Cell>,
    /// Whether it has text such as `2,50`, beside which `1.234` would be read as over a thousand.
    has_commas: bool,
}

struct Text<'a> {
    out: BufWriter<File>,
    cells: &'a Cells,
    has_decimal_commas: bool,
    rows: u64,
    continued_lines: Vec<u64>,
}

impl Text<'_> {
    fn row(&mut self, number: u64, columns: &[Column<'_>]) -> io::Result<()> {
        (self.rows..number).try_for_each(|_| self.out.write_all(b"\n"))?;
        self.rows = number + 1;
        for (position, column) in columns.iter().enumerate() {
            match column.cell.map(|cell| (cell.kind, self.cells.text(cell))) {
                None => {}
                Some((_, None)) => self.out.write_all(NO_RESULT)?,
                Some((Kind::Number, Some(digits))) => self.number(digits, column.has_commas)?,
                Some((_, Some(text))) => self.field(text)?,
            }
            self.out.write_all(if position + 1 < columns.len() { b"," } else { b"\n" })?;
        }
        Ok(())
    }

    /// A number cell keeps its value, whatever marks the text cells around it use.
    fn number(&mut self, digits: &[u8], is_among_commas: bool) -> io::Result<()> {
        if self.has_decimal_commas {
            return self.field(&Vec::from_iter(digits.iter().map(|&byte| if byte == b'.' { b',' } else { byte })));
        }
        self.out.write_all(digits)?;
        self.out.write_all(if is_among_commas && matches!(digits, [.., b'.', _, _, _]) { b"0" } else { b"" })
    }

    /// Quotes also keep a cell's first bytes from passing for those of another format.
    fn field(&mut self, text: &[u8]) -> io::Result<()> {
        for piece in text.split(|&byte| byte == b'"') {
            [b"\"", piece, b"\""].iter().try_for_each(|bytes| self.out.write_all(bytes))?;
        }
        for _ in 0..count_line_ends(text) {
            self.continued_lines.push(self.rows + self.continued_lines.len() as u64 + 1);
        }
        Ok(())
    }
}
