//! Opens the files that a script reads, each of them once.
//!
//! A table corrects its guessed types as it is read, so whoever binds a statement again must get the same table.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::column::{Field, Zone};
use crate::error::{Error, Result};
use crate::format::Table;
use crate::format::csv::{self, CsvOptions};
use crate::runtime::{Runtime, lock};
use crate::sql::ast::{CreateTable, Ident, Property};

/// Extensions of formats that have no reader. Read as CSV, such a file would give nonsense or a puzzling error.
const UNREADABLE: [&str; 8] = ["parquet", "orc", "avro", "json", "jsonl", "ndjson", "xlsx", "xls"];

/// Where rows lie, and how to read them.
#[derive(Clone)]
pub struct FileSource {
    path: String,
    options: Vec<Property>,
    /// Empty if the file is to say.
    columns: Vec<Field>,
    /// Whether types are found from the content, unless an option says otherwise.
    finds_types: bool,
}

impl FileSource {
    /// A path in FROM.
    pub fn found(format: Option<&Ident>, path: &str, options: &[Property]) -> Result<Self> {
        let extension = Path::new(path).extension().map(|text| text.to_string_lossy().to_lowercase());
        match (format, extension) {
            (Some(format), _) => require_csv(format)?,
            (None, Some(extension)) if UNREADABLE.contains(&&*extension) => return Err(unreadable(&extension)),
            (None, _) => {}
        }
        Ok(Self { path: path.into(), options: options.to_vec(), columns: Vec::new(), finds_types: true })
    }

    /// The files behind `CREATE TEMPORARY TABLE … USING` or Byzer's `load`.
    pub fn declared(table: &CreateTable) -> Result<Self> {
        let (paths, options): (Vec<_>, _) =
            table.storage.options.iter().cloned().partition(|option| option.key.is("path"));
        let paths: Vec<_> = paths.into_iter().map(|option| option.value).chain(table.location.clone()).collect();
        let (Some(format), [path], None) = (&table.storage.format, paths.as_slice(), &table.like) else {
            let error = Error::sql("a temporary table needs a format and one path, or a query");
            return Err(error.hint("add USING csv OPTIONS (path 'file.csv'), or AS SELECT …"));
        };
        require_csv(format)?;
        let columns = table.columns.iter().map(|column| Field::new(&column.name.text, column.data_type.clone()));
        Ok(Self { path: path.clone(), options, columns: columns.collect(), finds_types: false })
    }
}

fn require_csv(format: &Ident) -> Result<()> {
    if format.is("csv") { Ok(()) } else { Err(unreadable(&format.text).at(&format.span)) }
}

fn unreadable(format: &str) -> Error {
    Error::sql(format!("Stoa does not support reading {format} files")).hint("it reads CSV, with any separator")
}

/// All that decides what a table reads.
#[derive(PartialEq)]
struct Key {
    path: String,
    options: CsvOptions,
    columns: Vec<Field>,
    zone: Option<String>,
}

/// The open tables. Clones share them.
#[derive(Clone, Default)]
pub struct FileCache(Arc<Mutex<Vec<Entry>>>);

type Entry = (Key, Arc<dyn Table>);

impl FileCache {
    /// Makes the next statement see the files as they are then.
    pub fn close_files(&self) {
        lock(&self.0).clear();
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        lock(&self.0).iter().flat_map(|(_, table)| table.files()).collect()
    }
}

/// Opens files under the settings of one statement.
#[derive(Clone)]
pub struct OpenFiles {
    pub cache: FileCache,
    pub csv_defaults: Vec<(String, String)>,
    /// `None` until the user sets one.
    pub zone: Option<Zone>,
    pub runtime: Runtime,
}

impl OpenFiles {
    pub fn open(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        let mut options = CsvOptions::default();
        for (key, value) in &self.csv_defaults {
            options.set(key, value)?;
        }
        for Property { key, value } in &source.options {
            options.set(&key.text, value).map_err(|error| error.at(&key.span))?;
        }
        options.infer_schema.get_or_insert(source.finds_types);
        let zone = self.zone.as_ref();
        let key =
            Key { path: source.path.clone(), options, columns: source.columns.clone(), zone: zone.map(Zone::name) };
        if let Some((_, table)) = lock(&self.cache.0).iter().find(|(known, _)| *known == key) {
            return Ok(table.clone());
        }
        let table = Arc::new(csv::open(&key.path, &key.options, &key.columns, zone, &self.runtime)?);
        lock(&self.cache.0).push((key, table.clone()));
        Ok(table)
    }
}
