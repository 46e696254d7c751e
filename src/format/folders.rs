//! The columns that a file's path gives: one for each `key=value` folder, and the file's name.

use super::prune::Pruner;
use super::table::FILE_NAME_COLUMN;
use crate::column::{Batch, DataType, Field, Flat, Texts, Value, Vector, Zone};
use crate::error::Result;
use crate::function::{self, CastMode, Context};
use crate::sql::ast::same_name;
use crate::storage::DataFile;

/// Adds a STRING column for each key of the files' folders that `fields` lack.
pub fn add_folder_fields(files: &[DataFile], fields: &mut Vec<Field>) {
    for (key, _) in files.iter().flat_map(|file| &file.partition) {
        if !fields.iter().rev().any(|field| field.name == *key || same_name(&field.name, key)) {
            fields.push(Field::new(key, DataType::String));
        }
    }
}

/// What those columns are in each of a table's files.
pub struct PathColumns {
    /// Their indexes in the table.
    columns: Vec<usize>,
    /// A row for each file.
    values: Batch,
}

impl PathColumns {
    /// A field that is named like a key takes the folders' values, cast to its type.
    pub fn new(files: &[DataFile], fields: &[Field], zone: &Zone) -> Result<Self> {
        let names: Texts = files.iter().map(|file| file.path.to_string_lossy()).collect();
        let (mut columns, mut vectors) =
            (vec![FILE_NAME_COLUMN], vec![Vector::new(DataType::String, Flat::new(names))]);
        let mut keys = Vec::new();
        add_folder_fields(files, &mut keys);
        for (column, field) in fields.iter().enumerate() {
            if !keys.iter().any(|key| same_name(&key.name, &field.name)) {
                continue;
            }
            let value = |file: &DataFile| {
                let innermost = file.partition.iter().rfind(|(key, _)| same_name(key, &field.name));
                Value::from(innermost.and_then(|(_, value)| value.as_deref()))
            };
            let texts = Vector::from_values(DataType::String, &files.iter().map(value).collect::<Vec<_>>());
            let context = Context { zone: zone.clone(), ..Context::default() };
            let cast = function::cast(&DataType::String, &field.data_type, CastMode::Strict, &context)?;
            let hint = || format!("the value is in the name of a `{}=` folder", field.name);
            vectors.push((cast.kernel)(&[texts], files.len()).map_err(|error| error.hint(hint()))?);
            columns.push(column);
        }
        Ok(Self { columns, values: Batch::new(vectors, files.len()) })
    }

    /// The files that the scan's filters leave to be read.
    pub fn wanted_files(&self, pruner: &dyn Pruner) -> Vec<u32> {
        pruner.select(&self.columns, &self.values)
    }

    /// A column's value in a file, `rows` times, if its path gives it.
    pub fn get(&self, file: usize, column: usize, rows: usize) -> Option<Vector> {
        let position = self.columns.iter().position(|&known| known == column)?;
        Some(self.values.columns[position].repeat_row(file, rows))
    }
}
