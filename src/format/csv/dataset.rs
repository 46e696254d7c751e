//! The files of a table with all that is fixed about them once they are open, and the passes that find types.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::datetime::Formats;
use super::evidence::{Evidence, Verdict, stated_thousands};
use super::layout::{CsvFile, unreadable};
use super::options::CsvOptions;
use super::pass::{Pass, Rows, Tuning};
use super::reading::{Checker, Reading};
use super::schema::{self, Column};
use super::sniff::sniff;
use crate::column::{DataType, Field, Zone};
use crate::error::{Error, Result};
use crate::format::folders::PathColumns;
use crate::runtime::Runtime;
use crate::runtime::simd::Level;
use crate::storage::{DataFile, Source, runtime_for_opening};

/// The most files that are kept mapped. Systems allow a process some tens of thousands of mappings.
const HELD_FILES: usize = 4096;

/// The most files that types are guessed from.
const SAMPLED_FILES: usize = 8;

const SAMPLE_BLOCK_BYTES: usize = 64 << 10;

/// What people keep beside their exports, and is not CSV.
const OTHER_EXTENSIONS: [&str; 15] =
    ["md", "pdf", "doc", "docx", "xls", "xlsx", "zip", "png", "jpg", "html", "json", "parquet", "sql", "py", "ini"];

pub struct Dataset {
    pub files: Vec<CsvFile>,
    /// An entry for each of `files`.
    pub listed: Vec<DataFile>,
    pub columns: Vec<Column>,
    pub paths: PathColumns,
    pub options: CsvOptions,
    pub formats: Formats,
    pub has_zone: bool,
    pub tuning: Tuning,
}

impl Dataset {
    pub fn open(
        mut listed: Vec<DataFile>,
        options: &CsvOptions,
        declared: &[Field],
        zone: Option<&Zone>,
        tuning: Tuning,
        runtime: &Runtime,
    ) -> Result<Self> {
        if listed.iter().any(|file| !is_other_format(&file.path)) {
            for file in listed.extract_if(.., |file| is_other_format(&file.path)) {
                runtime.note(format!("`{}` was left out: it is not a CSV file", file.path.display()));
            }
        }
        let holds = listed.len() <= HELD_FILES;
        let open = |file: &DataFile| Source::open(file, holds).map_err(|cause| unreadable(&file.path, &cause));
        let opened = runtime.map(listed, |file| Ok((open(&file)?, file)))?;
        Self::of_sources(opened, options, declared, zone, tuning, runtime)
    }

    pub fn of_sources(
        opened: Vec<(Source, DataFile)>,
        options: &CsvOptions,
        declared: &[Field],
        zone: Option<&Zone>,
        tuning: Tuning,
        runtime: &Runtime,
    ) -> Result<Self> {
        if options.decimal.is_some() && options.decimal.map(char::from) == options.thousands.flatten() {
            return Err(Error::sql("the CSV options `decimal` and `thousands` must differ"));
        }
        let first = opened.first().map(|(_, file)| file.path.clone());
        let opened =
            runtime_for_opening(opened.first().map(|(_, file)| file), runtime).map(opened, |(source, file)| {
                source.add_to(&runtime.watch);
                let layout = sniff(&source, options, &schema::stored_columns(declared, &file))?;
                Ok(layout.map(|layout| (CsvFile { source, encoding: options.encoding, layout }, file)))
            })?;
        let (files, listed): (Vec<CsvFile>, Vec<DataFile>) = opened.into_iter().flatten().unzip();
        if let Some(path) = first.filter(|_| files.is_empty() && declared.is_empty()) {
            return Err(Error::new("the file is empty: it has no header and no data").in_file(&path));
        }
        for file in &files {
            let (Some(header), path) = (&file.layout.header, file.source.path().display()) else { continue };
            if str::from_utf8(&header.text).is_err() {
                runtime.note(format!("the header of `{path}` is not valid text: state its `encoding`"));
            }
            if let Some((sheet, row)) = file.source.sheet().map(|sheet| (sheet, sheet.row(header.line)))
                && sheet.joined_rows.contains(&row)
            {
                let error = Error::new("the header has two rows: one of its cells is merged with the row below");
                let hint = format!("skipRows => {row} names the columns by the lower row");
                return Err(file.source.on_line(header.line, error.hint(hint)));
            }
            if header.has_wide_titles {
                let line = header.line;
                runtime.note(format!(
                    "the rows above line {line} of `{path}` were skipped as titles; skipRows says otherwise"
                ));
            }
        }
        let (date, timestamp) = (options.date_format.as_deref(), options.timestamp_format.as_deref());
        let formats = Formats::new(date, timestamp, zone.cloned().unwrap_or_default())?;
        let columns = schema::columns(&files, &listed, declared, options, runtime)?;
        let field = |column: &Column| Field::new(&column.name, column.declared.clone().unwrap_or(DataType::String));
        let paths = PathColumns::new(&listed, &columns.iter().map(field).collect::<Vec<_>>(), &formats.zone)?;
        Ok(Self { files, listed, columns, paths, options: options.clone(), formats, has_zone: zone.is_some(), tuning })
    }

    /// A pass over the files with these numbers.
    pub fn pass<'a>(&'a self, files: impl Iterator<Item = usize>, runtime: &'a Runtime) -> Pass<'a> {
        Pass::new(&self.files, files.collect(), &self.options, self.tuning, runtime)
    }

    pub fn checker<'a>(&'a self, reading: &'a Reading, finds_all: bool) -> Checker<'a> {
        Checker::new(reading, &self.formats, self.tuning.level.unwrap_or(Level::Portable), finds_all)
    }

    pub fn verdict(&self, column: usize, evidence: &Evidence) -> Verdict {
        let has_semicolons = self.files.iter().any(|file| file.layout.dialect.separator == b';');
        evidence.verdict(
            self.columns[column].declared.as_ref(),
            &self.options,
            has_semicolons && !self.options.verbatim,
        )
    }

    fn add_evidence(&self, column: usize, rows: &Rows<'_>, evidence: &mut Evidence) {
        let Column { declared, fields, .. } = &self.columns[column];
        if let Some(field) = fields[rows.file]
            && *declared != Some(DataType::String)
        {
            let thousands = stated_thousands(&self.options);
            evidence.add(rows, rows.cells.spans(field, None, &mut Vec::new()), &self.formats, thousands);
        }
    }

    /// The evidence of the first rows for each column, and whether those are all the rows.
    pub fn sample(&self, runtime: &Runtime) -> (Vec<Evidence>, bool) {
        let mut evidence: Vec<Evidence> = self.columns.iter().map(|_| Evidence::default()).collect();
        let mut is_whole = self.files.len() <= SAMPLED_FILES;
        if self.options.verbatim || self.columns.iter().all(|column| column.declared == Some(DataType::String)) {
            return (evidence, true);
        }
        let tuning = Tuning { block_bytes: self.tuning.block_bytes.min(SAMPLE_BLOCK_BYTES), ..self.tuning };
        for number in 0..self.files.len().min(SAMPLED_FILES) {
            let pass = Pass::new(&self.files, vec![number], &self.options, tuning, runtime);
            let (mut walker, mut wanted) = (pass.walker(), tuning.sample_rows);
            let mut visit = |rows: &Rows<'_>| {
                let mut first = *rows;
                first.cells.rows = rows.cells.rows.min(wanted);
                wanted -= first.cells.rows;
                evidence
                    .iter_mut()
                    .enumerate()
                    .for_each(|(column, evidence)| self.add_evidence(column, &first, evidence));
                if wanted == 0 {
                    pass.stop();
                    is_whole = false;
                }
                Ok(())
            };
            // A malformed row ends the sample. It is for a scan to report, since a LIMIT may never get there.
            let is_sound =
                std::iter::from_fn(|| walker.claim().map(|_| walker.read(&mut visit))).all(|read| read.is_ok());
            is_whole &= is_sound;
        }
        (evidence, is_whole)
    }

    /// For each of these columns, none of which is text, whether any of its values does not fit its reading.
    pub fn misfits(&self, columns: &[(usize, &Reading)], runtime: &Runtime) -> Result<Vec<bool>> {
        let found: Vec<AtomicBool> = columns.iter().map(|_| AtomicBool::new(false)).collect();
        let pass = self.pass(0..self.files.len(), runtime);
        let checkers = || columns.iter().map(|(_, reading)| self.checker(reading, false)).collect::<Vec<_>>();
        pass.run(checkers, |checkers, rows| {
            for (((column, _), checker), found) in columns.iter().zip(checkers).zip(&found) {
                if let Some(field) = self.columns[*column].fields[rows.file]
                    && !found.load(Relaxed)
                {
                    checker.convert(rows.cells.spans(field, None, &mut Vec::new()));
                    if !checker.unfit.is_empty() {
                        found.store(true, Relaxed);
                    }
                }
            }
            if found.iter().all(|found| found.load(Relaxed)) {
                pass.stop();
            }
        })?;
        Ok(found.into_iter().map(AtomicBool::into_inner).collect())
    }

    /// The evidence of every row for each of these columns.
    pub fn survey(&self, columns: &[usize], runtime: &Runtime) -> Result<Vec<Evidence>> {
        let fresh = || columns.iter().map(|_| Evidence::default()).collect::<Vec<_>>();
        let shares = self.pass(0..self.files.len(), runtime).run(fresh, |evidence, rows| {
            columns.iter().zip(evidence).for_each(|(&column, evidence)| self.add_evidence(column, rows, evidence));
        })?;
        Ok(shares.into_iter().fold(fresh(), |mut all, share| {
            all.iter_mut().zip(share).for_each(|(all, share)| all.merge(share));
            all
        }))
    }
}

fn is_other_format(path: &Path) -> bool {
    path.extension().is_some_and(|extension| OTHER_EXTENSIONS.iter().any(|other| extension.eq_ignore_ascii_case(other)))
}
