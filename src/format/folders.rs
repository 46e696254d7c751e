//! The columns that a file's path gives: one for each `key=value` folder, and the file's name.

use super::prune::Pruner;
use super::table::{FILE_NAME_COLUMN, refuse_repeats};
use crate::column::print::{self, Notation};
use crate::column::{Batch, DataType, Field, Flat, Texts, Value, Vector, Zone};
use crate::error::{Error, Result};
use crate::function::{self, CastMode, Context};
use crate::sql::ast::same_name;
use crate::storage::{DataFile, folder_name};

/// Adds a STRING column for each key of the files' folders that `fields` lack.
pub fn add_folder_fields(files: &[DataFile], fields: &mut Vec<Field>) {
    for (key, _) in files.iter().flat_map(|file| &file.partition) {
        if !fields.iter().rev().any(|field| field.name == *key || same_name(&field.name, key)) {
            fields.push(Field::new(key, DataType::String));
        }
    }
}

/// The value that each path's folders give a column, cast to its type.
pub fn folder_column(files: &[DataFile], field: &Field, zone: &Zone) -> Result<Vector> {
    let value = |file: &DataFile| {
        let innermost = file.partition.iter().rfind(|(key, _)| same_name(key, &field.name));
        Value::from(innermost.and_then(|(_, value)| value.as_deref()))
    };
    let texts = Vector::from_values(DataType::String, &files.iter().map(value).collect::<Vec<_>>());
    let context = Context { zone: zone.clone(), ..Context::default() };
    let cast = function::cast(&DataType::String, &field.data_type, CastMode::Strict, &context)?;
    let hint = || format!("the value is in the name of a `{}=` folder", field.name);
    (cast.kernel)(&[texts], files.len()).map_err(|error| error.hint(hint()))
}

/// The folders for one row's partition, such as `region=east/mon=1`.
pub fn partition_name(keys: &[Field], values: &[Vector], row: usize, zone: &Zone) -> String {
    let folder = |(key, value): (&Field, &Vector)| {
        let value = value.slice(row..row + 1);
        let text = || print::to_string(&value.flat(), 0, value.data_type(), zone, Notation::Cast);
        folder_name(&key.name, (!value.is_null(0)).then(text).as_deref())
    };
    Vec::from_iter(keys.iter().zip(values).map(folder)).join("/")
}

/// The positions of the columns that files will hold, and then of those that `keys` name.
pub fn partitions_last(fields: &[Field], keys: &[String]) -> Result<Vec<usize>> {
    let position = |key: &String| match fields.iter().position(|field| same_name(&field.name, key)) {
        None => Err(Error::sql(format!("no column named `{key}` to partition by"))
            .suggest(key, fields.iter().map(|field| &field.name))),
        Some(found) if matches!(fields[found].data_type, DataType::Array(_) | DataType::Null) => {
            Err(Error::sql(format!("cannot partition by `{key}`, of type {}", fields[found].data_type)))
        }
        Some(found) => Ok(found),
    };
    let last: Vec<usize> = keys.iter().map(position).collect::<Result<_>>()?;
    refuse_repeats(&Vec::from_iter(last.iter().map(|&position| fields[position].clone())))?;
    if !last.is_empty() && last.len() == fields.len() {
        return Err(Error::sql("cannot partition by every column: the files need at least one"));
    }
    Ok((0..fields.len()).filter(|position| !last.contains(position)).chain(last.iter().copied()).collect())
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
            vectors.push(folder_column(files, field, zone)?);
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
