//! The columns of a table of several files, and where each file keeps each of them.

use std::collections::HashMap;

use super::header::unique_names;
use super::layout::CsvFile;
use super::options::CsvOptions;
use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::sql::ast::same_name;
use crate::storage::DataFile;

pub struct Column {
    pub name: String,
    /// `None` if the type is to be found.
    pub declared: Option<DataType>,
    /// The field that holds it in each file. Without one, it comes from the file's path or is NULL.
    pub fields: Vec<Option<usize>>,
}

fn names_in(file: &CsvFile) -> Vec<String> {
    match &file.layout.header {
        Some(header) => unique_names(header.names.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned())),
        None => unique_names(std::iter::repeat_n(String::new(), file.layout.columns)),
    }
}

fn is_folder_key(file: &DataFile, name: &str) -> bool {
    file.partition.iter().any(|(key, _)| same_name(key, name))
}

/// The declared columns that a file holds itself.
pub fn stored_columns(declared: &[Field], file: &DataFile) -> Vec<Field> {
    declared.iter().filter(|field| !is_folder_key(file, &field.name)).cloned().collect()
}

/// `listed` has an entry for each of `files`.
pub fn columns(
    files: &[CsvFile],
    listed: &[DataFile],
    declared: &[Field],
    options: &CsvOptions,
    runtime: &Runtime,
) -> Result<Vec<Column>> {
    let mut schema = Schema { columns: Vec::new(), positions: HashMap::new(), files: files.len() };
    for field in declared {
        schema.column(&field.name, Some(field.data_type.clone()));
    }
    let found_type = (options.infer_schema == Some(false)).then_some(DataType::String);
    for (number, (file, listed)) in files.iter().zip(listed).enumerate() {
        let names = match declared.is_empty() {
            true => names_in(file),
            false => matched(file, &stored_columns(declared, listed), options)?,
        };
        for (field, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            // As in Spark, a folder's value overrules a column of the same name.
            schema.column(name, found_type.clone()).fields[number] = (!is_folder_key(listed, name)).then_some(field);
        }
    }
    for (key, _) in listed.iter().flat_map(|file| &file.partition) {
        schema.column(key, None).declared.get_or_insert(DataType::String);
    }
    for stated in &options.types {
        let Some(&position) = schema.positions.get(&stated.name.to_lowercase()) else {
            let names = schema.columns.iter().map(|column| &column.name);
            return Err(Error::sql(format!("`types` names `{}`, which is not a column", stated.name))
                .suggest(&stated.name, names));
        };
        schema.columns[position].declared = Some(stated.data_type.clone());
    }
    for column in &schema.columns {
        if let Some(data_type @ (DataType::Null | DataType::Array(_) | DataType::Interval { .. })) = &column.declared {
            return Err(Error::sql(format!("CSV cannot hold the column `{}` of type {data_type}", column.name)));
        }
        let lacks = |(file, field): &(&DataFile, &Option<usize>)| field.is_none() && !is_folder_key(file, &column.name);
        let lacking: Vec<_> = listed.iter().zip(&column.fields).filter(lacks).collect();
        if let Some((first, _)) = lacking.first() {
            let others = if lacking.len() > 1 { format!(" and {} more", lacking.len() - 1) } else { String::new() };
            let path = first.path.display();
            runtime.note(format!("the column `{}` is missing from `{path}`{others}, and is NULL there", column.name));
        }
    }
    Ok(schema.columns)
}

struct Schema {
    columns: Vec<Column>,
    /// By name in lower case.
    positions: HashMap<String, usize>,
    files: usize,
}

impl Schema {
    /// The column of this name, which is added if it is new.
    fn column(&mut self, name: &str, declared: Option<DataType>) -> &mut Column {
        let position = *self.positions.entry(name.to_lowercase()).or_insert_with(|| {
            self.columns.push(Column { name: name.into(), declared, fields: vec![None; self.files] });
            self.columns.len() - 1
        });
        &mut self.columns[position]
    }
}

/// For each field of a file, the declared column that it holds, or an empty name.
fn matched(file: &CsvFile, stored: &[Field], options: &CsvOptions) -> Result<Vec<String>> {
    let by_position = || Ok(stored.iter().map(|field| field.name.clone()).collect());
    let Some(header) = file.layout.header.as_ref().filter(|_| !options.verbatim) else { return by_position() };
    let names = names_in(file);
    let position = |field: &Field| names.iter().position(|name| same_name(name, &field.name));
    if stored.iter().all(|field| position(field).is_some()) {
        let if_declared = |name: &String| stored.iter().any(|field| same_name(name, &field.name)).then(|| name.clone());
        return Ok(names.iter().map(|name| if_declared(name).unwrap_or_default()).collect());
    }
    let stays = |(at, field): (usize, &Field)| position(field).is_none_or(|position| position == at);
    if names.len() == stored.len() && stored.iter().enumerate().all(stays) {
        return by_position();
    }
    let wanted: Vec<&str> = stored.iter().map(|field| field.name.as_str()).collect();
    let message =
        format!("the declared columns ({}) do not match the header ({})", wanted.join(", "), names.join(", "));
    let error = file.source.on_line(header.line, Error::sql(message));
    Err(error
        .hint("declare them under the header's names, or match them by position with header => false, skipRows => 1"))
}
