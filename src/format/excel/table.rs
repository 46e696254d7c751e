//! Workbooks as one table, and the options of such a read.

use std::path::Path;

use super::{book, text};
use crate::column::{Field, Zone};
use crate::error::{Error, Result};
use crate::format::csv::{CsvOptions, CsvTable};
use crate::runtime::Runtime;
use crate::storage::{DataFile, Source};

/// The CSV options that describe a file's bytes, and so mean nothing for cells.
const ONLY_FOR_TEXT: [&str; 7] = ["sep", "delimiter", "quote", "escape", "comment", "encoding", "charset"];

#[derive(PartialEq)]
pub struct ExcelOptions {
    /// A name, or else a position from 1.
    pub sheet: Option<String>,
    /// Whether a cell that is merged over rows counts in each. If unset, text and dates do, and a number is an error.
    pub fills_merged: Option<bool>,
    pub rows: CsvOptions,
}

impl ExcelOptions {
    pub fn new(defaults: &CsvOptions) -> Self {
        let (separator, quote, escape, comment, encoding) = (Some(b','), Some(Some(b'"')), Some(None), None, None);
        let rows = CsvOptions { separator, quote, escape, comment, encoding, is_sheet: true, ..defaults.clone() };
        Self { sheet: None, fills_merged: None, rows }
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match &*key.to_lowercase() {
            "sheet" | "sheetname" => self.sheet = Some(value.into()),
            "useheader" => self.rows.set("header", value)?,
            "merged" if value.eq_ignore_ascii_case("fill") => self.fills_merged = Some(true),
            "merged" if value.eq_ignore_ascii_case("first") => self.fills_merged = Some(false),
            "merged" => return Err(Error::sql(format!("the option `{key}` must be fill or first, not `{value}`"))),
            name if ONLY_FOR_TEXT.contains(&name) => {
                return Err(Error::sql(format!("the option `{key}` does not apply to a workbook")));
            }
            _ => self.rows.set(key, value).map_err(|error| error.suggest(key, ["sheet", "merged"]))?,
        }
        Ok(())
    }
}

pub fn open(
    label: &str,
    mut files: Vec<DataFile>,
    options: &ExcelOptions,
    declared: &[Field],
    zone: Option<&Zone>,
    runtime: &Runtime,
) -> Result<CsvTable> {
    if files.iter().any(|file| is_workbook(&file.path)) {
        for file in files.extract_if(.., |file| !is_workbook(&file.path)) {
            runtime.note(format!("`{}` was left out: it is not a workbook", file.path.display()));
        }
    }
    let open = |file: &DataFile| -> Result<Source> {
        let (path, cells) = (&file.path, book::read(file, options.sheet.as_deref(), runtime)?);
        let filled = cells.cells.chunk_by(|a, b| a.row == b.row).map(|row| row[0].row);
        cells.totals.check(filled, path, &cells.sheet, &options.rows, runtime)?;
        let (text, sheet) = text::write(&cells, path, &options.rows, options.fills_merged, runtime)?;
        Ok(Source::of_sheet(path, text, sheet)?)
    };
    let opened = runtime.map(files, |file| Ok((open(&file)?, file)))?;
    CsvTable::of_sources(label, opened, &options.rows, declared, zone, runtime)
}

/// Excel keeps a lock file, `~$book.xlsx`, beside a workbook that it has open.
fn is_workbook(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    (name.ends_with(".xlsx") || name.ends_with(".xlsm")) && !name.starts_with("~$")
}
