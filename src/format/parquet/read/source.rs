//! What a table is made of, and where each of its columns comes from in one of its files.

use std::sync::Arc;

use hashbrown::HashMap;

use super::convert::Converter;
use super::file::ParquetFile;
use crate::column::{Field, Vector, Zone};
use crate::error::{Error, Result};
use crate::format::folders::PathColumns;
use crate::runtime::Runtime;
use crate::sql::ast::same_name;
use crate::storage::DataFile;

pub struct Source {
    pub files: Vec<DataFile>,
    pub fields: Vec<Field>,
    pub paths: PathColumns,
    pub zone: Zone,
    /// The first file, if the columns were taken from the files and not declared.
    pub first: Option<Arc<ParquetFile>>,
}

pub enum Origin {
    /// One row: a folder's value, the file's name, or NULL for a column that the file lacks.
    Constant(Vector),
    Stored(Arc<Converter>),
}

/// A file that a scan has opened, and the origin of each column that the scan reads.
pub struct MatchedFile {
    pub file: Arc<ParquetFile>,
    pub origins: HashMap<usize, Origin>,
}

impl MatchedFile {
    /// The columns that are read from pages.
    pub fn stored(&self) -> impl Iterator<Item = &Converter> {
        self.origins.values().filter_map(|origin| if let Origin::Stored(it) = origin { Some(&**it) } else { None })
    }
}

impl Source {
    pub fn open(&self, index: usize, columns: &[usize], runtime: &Runtime) -> Result<MatchedFile> {
        let file = match &self.first {
            Some(first) if index == 0 => first.clone(),
            _ => Arc::new(ParquetFile::open(&self.files[index])?),
        };
        file.content.add_to(&runtime.watch);
        let origin = |&column: &usize| {
            let origin = self.paths.get(index, column, 1).map(Origin::Constant);
            Ok((column, origin.map_or_else(|| self.origin(&file, &self.fields[column], runtime), Ok)?))
        };
        let origins = columns.iter().map(origin).collect::<Result<_>>().map_err(|error| error.in_file(&file.path))?;
        if self.first.is_some() && index > 0 {
            self.note_extra_columns(&file, runtime);
        }
        Ok(MatchedFile { file, origins })
    }

    fn origin(&self, file: &ParquetFile, Field { name, data_type }: &Field, runtime: &Runtime) -> Result<Origin> {
        let Some(column) = file.column(name) else {
            runtime.note(format!("the column `{name}` is NULL in the Parquet files that lack it"));
            return Ok(Origin::Constant(Vector::nulls(data_type.clone(), 1)));
        };
        let leaf = column.leaf.as_ref().map_err(|type_name| {
            Error::new(format!("column `{name}` is of type {type_name}, which Stoa does not support"))
                .hint("the other columns can be read: leave this one out")
        })?;
        let converter = Converter::new(leaf, data_type, &self.zone).ok_or_else(|| {
            let error = Error::new(format!("column `{name}` is {data_type}, but is stored as {}", leaf.data_type()));
            if self.first.is_some() { error.hint(MERGE_HINT) } else { error }
        })?;
        Ok(Origin::Stored(Arc::new(converter)))
    }

    fn note_extra_columns(&self, file: &ParquetFile, runtime: &Runtime) {
        for (position, column) in file.columns.iter().enumerate() {
            // Files mostly agree, so the search starts where the column should be.
            let mut fields = self.fields.iter().skip(position).chain(&self.fields);
            if !fields.any(|field| field.name == column.name || same_name(&field.name, &column.name)) {
                runtime.note(format!("the column `{}` of some Parquet files was left out: {MERGE_HINT}", column.name));
            }
        }
    }
}

const MERGE_HINT: &str = "the columns are those of the first file, unless the option mergeSchema is true";
