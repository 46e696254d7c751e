//! The columns of a table of several files, and where each file keeps each of them.

use std::collections::HashMap;

use super::header::unique_names;
use super::layout::CsvFile;
use super::options::CsvOptions;
use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::sql::ast::same_name;

/// Where one file has a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Field(usize),
    /// The same in every row: a partition folder's value, or NULL.
    Constant(Option<String>),
}

pub struct Column {
    pub name: String,
    /// `None` if the type is to be found.
    pub declared: Option<DataType>,
    /// One for each file.
    pub homes: Vec<Home>,
}

fn names_in(file: &CsvFile) -> Vec<String> {
    match &file.layout.header {
        Some(header) => unique_names(header.names.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned())),
        None => unique_names(std::iter::repeat_n(String::new(), file.layout.columns)),
    }
}

/// The declared columns that a file holds itself.
pub fn stored_columns(declared: &[Field], partition: &[(String, Option<String>)]) -> Vec<Field> {
    declared.iter().filter(|field| !partition.iter().any(|(key, _)| same_name(key, &field.name))).cloned().collect()
}

pub fn columns(files: &[CsvFile], declared: &[Field], options: &CsvOptions, runtime: &Runtime) -> Result<Vec<Column>> {
    let mut schema = Schema { columns: Vec::new(), positions: HashMap::new(), files: files.len() };
    for field in declared {
        schema.column(&field.name, Some(field.data_type.clone()));
    }
    let found_type = (options.infer_schema == Some(false)).then_some(DataType::String);
    for (number, file) in files.iter().enumerate() {
        let stored = stored_columns(declared, &file.partition);
        let names = if declared.is_empty() { names_in(file) } else { matched(file, &stored, declared, options)? };
        for (field, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            schema.column(name, found_type.clone()).homes[number] = Home::Field(field);
        }
    }
    for (number, file) in files.iter().enumerate() {
        for (key, value) in &file.partition {
            let home = &mut schema.column(key, Some(DataType::String)).homes[number];
            if *home == Home::Constant(None) {
                *home = Home::Constant(value.clone());
            }
        }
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
        let lacks = |(file, home): &(&CsvFile, &Home)| {
            **home == Home::Constant(None) && !file.partition.iter().any(|(key, _)| same_name(key, &column.name))
        };
        let lacking: Vec<_> = files.iter().zip(&column.homes).filter(lacks).collect();
        if let Some((first, _)) = lacking.first() {
            let others = if lacking.len() > 1 { format!(" and {} more", lacking.len() - 1) } else { String::new() };
            let path = first.source.path().display();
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
            self.columns.push(Column { name: name.into(), declared, homes: vec![Home::Constant(None); self.files] });
            self.columns.len() - 1
        });
        &mut self.columns[position]
    }
}

/// For each field of a file, the declared column that it holds, or an empty name.
fn matched(file: &CsvFile, stored: &[Field], declared: &[Field], options: &CsvOptions) -> Result<Vec<String>> {
    let by_position = || Ok(stored.iter().map(|field| field.name.clone()).collect());
    let Some(header) = file.layout.header.as_ref().filter(|_| !options.verbatim) else { return by_position() };
    let names = names_in(file);
    let position = |field: &Field| names.iter().position(|name| same_name(name, &field.name));
    if stored.iter().all(|field| position(field).is_some()) {
        let if_declared =
            |name: &String| declared.iter().any(|field| same_name(name, &field.name)).then(|| name.clone());
        return Ok(names.iter().map(|name| if_declared(name).unwrap_or_default()).collect());
    }
    let stays = |(at, field): (usize, &Field)| position(field).is_none_or(|position| position == at);
    if names.len() == stored.len() && stored.iter().enumerate().all(stays) {
        return by_position();
    }
    let wanted: Vec<&str> = stored.iter().map(|field| field.name.as_str()).collect();
    let message =
        format!("the declared columns ({}) do not match the header ({})", wanted.join(", "), names.join(", "));
    let error = Error::sql(message).on_line(file.source.path(), header.line);
    Err(error
        .hint("declare them under the header's names, or match them by position with header => false, skipRows => 1"))
}
