//! Opens the files that a script reads, each of them once.
//!
//! A table corrects its guessed types as it is read, so whoever binds a statement again must get the same table.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::column::{Field, Zone};
use crate::error::{Error, Result, Span};
use crate::format::Table;
use crate::format::csv::{CsvOptions, CsvTable};
#[cfg(feature = "excel")]
use crate::format::excel::{self, ExcelOptions};
#[cfg(feature = "parquet")]
use crate::format::parquet::{ParquetOptions, ParquetTable};
use crate::runtime::{Runtime, lock};
use crate::sql::ast::{CreateTable, Ident, Property, same_name};
use crate::storage::{self, DataFile, Mounts};

/// Extensions of other formats than CSV. Read as CSV, such a file would give nonsense or a puzzling error.
const NOT_CSV: [&str; 11] = ["parquet", "orc", "avro", "json", "jsonl", "ndjson", "xlsx", "xlsm", "xlsb", "xls", "ods"];

/// The formats that have a reader.
#[derive(Clone, Copy)]
enum FileFormat {
    Csv,
    #[cfg(feature = "excel")]
    Excel,
    #[cfg(feature = "parquet")]
    Parquet,
}

impl FileFormat {
    fn named(name: &str) -> Option<Self> {
        match &*name.to_lowercase() {
            "csv" => Some(Self::Csv),
            #[cfg(feature = "excel")]
            "xlsx" | "xlsm" | "excel" => Some(Self::Excel),
            #[cfg(feature = "parquet")]
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }

    fn stated(format: &Ident) -> Result<Self> {
        Self::named(&format.text).ok_or_else(|| unreadable(&format.text).at(&format.span))
    }

    /// The format that the extensions of most files name, or else CSV.
    fn of_files(files: &[DataFile]) -> Self {
        let named = files.iter().filter_map(|file| Self::named(file.path.extension()?.to_str()?));
        named.filter(|format| !matches!(format, Self::Csv)).nth(files.len() / 2).unwrap_or(Self::Csv)
    }
}

/// Where rows lie, and how to read them.
#[derive(Clone)]
pub struct FileSource {
    /// `None` if the names of the files are to say.
    format: Option<FileFormat>,
    pub(super) path: String,
    /// Each with its place in the statement, if it has one.
    options: Vec<(String, String, Option<Span>)>,
    /// Empty if the file is to say.
    columns: Vec<Field>,
    /// Whether types are found from the content, unless an option says otherwise.
    finds_types: bool,
    /// Whether text is read as it is written, with nothing detected and no default of the session's.
    verbatim: bool,
}

fn placed(options: &[Property]) -> Vec<(String, String, Option<Span>)> {
    options.iter().map(|Property { key, value }| (key.text.clone(), value.clone(), Some(key.span.clone()))).collect()
}

/// The workbook and the sheet of `book.xlsx#Orders`.
pub fn split_sheet(path: &str) -> (&str, Option<&str>) {
    let mark = [".xlsx#", ".xlsm#"].iter().find_map(|ending| path.to_ascii_lowercase().find(ending));
    mark.map_or((path, None), |at| (&path[..at + ".xlsx".len()], Some(&path[at + ".xlsx#".len()..])))
}

impl FileSource {
    /// A path in FROM.
    pub fn found(format: Option<&Ident>, path: &str, options: &[Property]) -> Result<Self> {
        let (path, sheet) = split_sheet(path);
        let extension = Path::new(path).extension().map(|text| text.to_string_lossy().to_lowercase());
        let format = match (format, extension) {
            (Some(format), _) => Some(FileFormat::stated(format)?),
            (None, Some(extension)) if NOT_CSV.contains(&&*extension) => {
                Some(FileFormat::named(&extension).ok_or_else(|| unreadable(&extension))?)
            }
            (None, _) => None,
        };
        Ok(Self {
            format,
            path: path.into(),
            options: sheet.map(|name| ("sheet".into(), name.into(), None)).into_iter().chain(placed(options)).collect(),
            columns: Vec::new(),
            finds_types: true,
            verbatim: false,
        })
    }

    /// The files behind `CREATE TEMPORARY TABLE … USING` or Byzer's `load`.
    pub fn declared(table: &CreateTable) -> Result<Self> {
        let (paths, options): (Vec<_>, Vec<_>) =
            table.storage.options.iter().cloned().partition(|option| option.key.is("path"));
        let paths: Vec<_> = paths.into_iter().map(|option| option.value).chain(table.location.clone()).collect();
        let (Some(format), [path], None) = (&table.storage.format, paths.as_slice(), &table.like) else {
            let error = Error::sql("a temporary table needs a format and one path, or a query");
            return Err(error.hint("add USING csv OPTIONS (path 'file.csv'), or AS SELECT …"));
        };
        let format = Some(FileFormat::stated(format)?);
        let columns = table.columns.iter().map(|column| Field::new(&column.name.text, column.data_type.clone()));
        Ok(Self {
            format,
            path: path.clone(),
            options: placed(&options),
            columns: columns.collect(),
            finds_types: false,
            verbatim: false,
        })
    }

    /// The files of a stored table, which lists them itself.
    pub(super) fn stored(
        label: String,
        format: &str,
        options: Vec<(String, String)>,
        columns: &[Field],
        verbatim: bool,
    ) -> Result<Self> {
        let format = Some(FileFormat::named(format).ok_or_else(|| unreadable(format))?);
        // Only writing heeds these: a file shows how it is compressed.
        let options = options.into_iter().filter(|(key, _)| !same_name(key, "compression") && !same_name(key, "codec"));
        let options = options.map(|(key, value)| (key, value, None)).collect();
        Ok(Self { format, path: label, options, columns: columns.to_vec(), finds_types: false, verbatim })
    }
}

fn unreadable(format: &str) -> Error {
    Error::sql(format!("Stoa does not support reading {format} files"))
        .hint("it reads CSV, with any separator, Parquet, and workbooks that are saved as .xlsx")
}

/// All that decides what a table reads.
#[derive(PartialEq)]
pub(super) struct Key {
    path: String,
    options: Options,
    columns: Vec<Field>,
    zone: Option<String>,
}

#[derive(PartialEq)]
enum Options {
    Csv(Box<CsvOptions>),
    #[cfg(feature = "excel")]
    Excel(Box<ExcelOptions>),
    #[cfg(feature = "parquet")]
    Parquet(ParquetOptions),
}

/// The open tables. Clones share them.
#[derive(Clone, Default)]
pub struct FileCache(Arc<Mutex<Vec<Entry>>>);

/// A table without a key, such as a stored one, is not used again. It is here only to name its files.
type Entry = (Option<Key>, Arc<dyn Table>);

impl FileCache {
    /// Makes the next statement see the files as they are then.
    pub fn close_files(&self) {
        lock(&self.0).clear();
    }

    /// Like [`Self::close_files`], but their paths stay known.
    pub fn reopen(&self) {
        lock(&self.0).iter_mut().for_each(|(key, _)| *key = None);
    }

    pub(super) fn remember(&self, key: Option<Key>, table: &Arc<dyn Table>) {
        let entries = &mut *lock(&self.0);
        entries.retain(|(key, known)| key.is_some() || known.label() != table.label());
        entries.push((key, table.clone()));
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.0).iter().flat_map(|(_, table)| table.files()).collect()
    }
}

/// Opens files under the settings of one statement.
#[derive(Clone)]
pub struct OpenFiles {
    pub cache: FileCache,
    pub csv_defaults: CsvOptions,
    /// `None` until the user sets one.
    pub zone: Option<Zone>,
    pub mounts: Mounts,
    pub runtime: Runtime,
}

impl OpenFiles {
    /// The source's path is a local one.
    pub(super) fn open(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        let files = storage::list(&source.path, &self.runtime)?;
        let (options, zone) = (self.options(source, &files)?, self.zone.as_ref().map(Zone::name));
        let key = Some(Key { path: source.path.clone(), options, columns: source.columns.clone(), zone });
        if let Some((_, table)) = lock(&self.cache.0).iter().find(|(known, _)| *known == key) {
            return Ok(table.clone());
        }
        let table = self.read(source, files)?;
        self.cache.remember(key, &table);
        Ok(table)
    }

    /// A new table over files that are listed already.
    pub(super) fn read(&self, source: &FileSource, files: Vec<DataFile>) -> Result<Arc<dyn Table>> {
        let (FileSource { path, columns, .. }, zone) = (source, self.zone.as_ref());
        Ok(match self.options(source, &files)? {
            Options::Csv(options) => Arc::new(CsvTable::of_files(path, files, &options, columns, zone, &self.runtime)?),
            #[cfg(feature = "excel")]
            Options::Excel(options) => Arc::new(excel::open(path, files, &options, columns, zone, &self.runtime)?),
            #[cfg(feature = "parquet")]
            Options::Parquet(options) => {
                Arc::new(ParquetTable::open(path, files, columns, &options, zone.unwrap_or(&Zone::UTC))?)
            }
        })
    }

    fn options(&self, source: &FileSource, files: &[DataFile]) -> Result<Options> {
        let set_each = |set: &mut dyn FnMut(&str, &str) -> Result<()>| {
            let set_one = |(key, value, span): &(String, String, Option<Span>)| {
                set(key, value).map_err(|error| span.iter().fold(error, Error::at))
            };
            source.options.iter().try_for_each(set_one)
        };
        match source.format.unwrap_or_else(|| FileFormat::of_files(files)) {
            FileFormat::Csv => {
                let verbatim = || CsvOptions { verbatim: true, ..CsvOptions::default() };
                let mut options = if source.verbatim { verbatim() } else { self.csv_defaults.clone() };
                set_each(&mut |key, value| options.set(key, value))?;
                options.infer_schema.get_or_insert(source.finds_types);
                Ok(Options::Csv(Box::new(options)))
            }
            #[cfg(feature = "excel")]
            FileFormat::Excel => {
                let mut options = ExcelOptions::new(&self.csv_defaults);
                set_each(&mut |key, value| options.set(key, value))?;
                options.rows.infer_schema.get_or_insert(source.finds_types);
                Ok(Options::Excel(Box::new(options)))
            }
            #[cfg(feature = "parquet")]
            FileFormat::Parquet => {
                let mut options = ParquetOptions::default();
                set_each(&mut |key, value| options.set(key, value))?;
                Ok(Options::Parquet(options))
            }
        }
    }
}
