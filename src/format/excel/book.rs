//! Opens a workbook, and reads the one sheet that is meant.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxFormulaMetadata};

use super::archive::{Survey, damaged, survey};
use super::cells::Cells;
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::storage::DataFile;

type Book<'a> = Xlsx<BufReader<&'a File>>;

pub fn read(workbook: &DataFile, sheet: Option<&str>, runtime: &Runtime) -> Result<Cells> {
    let (path, file) = (&workbook.path, workbook.on_disk(runtime)?);
    let read = || {
        let survey = survey(&file, runtime)?;
        let mut book = Xlsx::new(BufReader::new(&file)).map_err(damaged)?;
        let name = match sheet {
            Some(sheet) => named(&book, sheet)?,
            None => only_sheet(&mut book, path)?,
        };
        cells(&mut book, &name, &survey, runtime)
    };
    read().map_err(|error| error.in_file(path))
}

fn listed(names: &[String]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
}

/// A position counts the tabs that Excel shows.
fn named(book: &Book<'_>, wanted: &str) -> Result<String> {
    let (sheets, names) = (book.sheets_metadata(), book.sheet_names());
    let by_name = |same: &dyn Fn(&str) -> bool| sheets.iter().find(|sheet| same(&sheet.name));
    let mut tabs = sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let found = by_name(&|name| name == wanted)
        .or_else(|| by_name(&|name| name.trim().to_lowercase() == wanted.trim().to_lowercase()))
        .or_else(|| tabs.nth(wanted.parse::<usize>().ok()?.checked_sub(1)?));
    match found {
        Some(sheet) if sheet.typ == SheetType::WorkSheet => Ok(sheet.name.clone()),
        Some(sheet) => Err(Error::sql(format!("the sheet `{}` has no cells", sheet.name))),
        None => {
            let error = Error::sql(format!("no sheet named `{wanted}`: the workbook has {}", listed(&names)));
            Err(error.suggest(wanted, names))
        }
    }
}

/// The one sheet that is neither hidden nor empty.
fn only_sheet(book: &mut Book<'_>, path: &Path) -> Result<String> {
    let mut names = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible && has_values(book, &sheet.name)?
        {
            names.push(sheet.name);
        }
    }
    let (message, example) = match &names[..] {
        [only] => return Ok(only.clone()),
        [] => return Err(Error::new(format!("no visible sheet has data: there are {}", listed(&book.sheet_names())))),
        [first, ..] => (format!("the workbook has several sheets with data: {}", listed(&names)), first),
    };
    let path = path.display();
    Err(Error::sql(message)
        .hint(format!("choose with '{path}#{example}' or read_xlsx('{path}', sheet => '{example}')")))
}

fn has_values(book: &mut Book<'_>, name: &str) -> Result<bool> {
    let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        if cell.value != DataRef::Empty || cell.formula.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn cells(book: &mut Book<'_>, name: &str, survey: &Survey, runtime: &Runtime) -> Result<Cells> {
    let damaged = |cause| damaged(format!("in the sheet `{name}`, {cause}"));
    let mut cells = Cells::new(name, survey.awaits_calculation, runtime);
    if survey.may_have_merges {
        cells.set_merges(book.merge_cells_by_sheet_name(name).map_err(damaged)?);
    }
    let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        runtime.check_cancelled()?;
        cells.push(cell.pos, &cell.value, cell.formula.is_some())?;
        if let Some(XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. }) =
            &cell.formula
        {
            cells.totals.notice(formula, cell.pos);
        }
    }
    Ok(cells)
}
