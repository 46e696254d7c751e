//! A definition's file: one line of JSON with the format's version, then the SQL that makes the thing.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::table::{TableDefinition, TableName};
use crate::column::Zone;
use crate::error::{Error, Result};
use crate::function::Context;
use crate::sql::ast::{CreateView, StatementKind};
use crate::sql::{literal, parse_statement, quoted};

/// Raised whenever an earlier version of Stoa would misread what a later one writes.
const FORMAT: u64 = 1;

const HEADER: &str = "-- stoa ";

/// What a name in a database stands for.
pub enum Entry {
    Table(Box<TableDefinition>),
    View(Box<StoredView>),
}

pub struct StoredView {
    pub name: TableName,
    pub statement: CreateView,
    /// The database and settings under which the view was made.
    pub context: Context,
    /// The working folder of that time, if the query names a file.
    pub folder: Option<PathBuf>,
    /// The columns that the query gave then, if it has a `*`, which may come to mean others.
    pub selects: Vec<String>,
}

impl StoredView {
    fn to_sql(&self) -> String {
        let CreateView { columns, comment, query, .. } = &self.statement;
        let mut head = format!("CREATE VIEW {}", self.name.to_sql());
        if !columns.is_empty() {
            head += &format!(" ({})", Vec::from_iter(columns.iter().map(|name| quoted(&name.text))).join(", "));
        }
        head.extend(comment.as_ref().map(|comment| format!("\nCOMMENT {}", literal(comment))));
        format!("{head}\nAS {}", query.span.text())
    }
}

impl Entry {
    pub fn name(&self) -> &TableName {
        match self {
            Self::Table(table) => &table.name,
            Self::View(view) => &view.name,
        }
    }

    pub fn to_sql(&self) -> String {
        match self {
            Self::Table(table) => table.to_sql(),
            Self::View(view) => view.to_sql(),
        }
    }

    pub(super) fn to_text(&self) -> String {
        let facts = match self {
            Self::Table(table) if table.exceptions.is_empty() => json!({}),
            Self::Table(table) => json!({"partitions": table.exceptions}),
            Self::View(view) => {
                let folder = view.folder.as_ref().map(|folder| folder.to_string_lossy());
                let Context { zone, ansi, text_as_double, database, .. } = &view.context;
                json!({
                    "database": database, "zone": zone.name(), "ansi": ansi, "textAsDouble": text_as_double,
                    "folder": folder, "selects": view.selects,
                })
            }
        };
        with_header(facts, &self.to_sql())
    }

    /// The file's name, not the SQL in it, says what the entry is called.
    pub(super) fn parse(name: &TableName, text: &str, path: &Path) -> Result<Self> {
        let damaged = || Error::sql(format!("the definition of `{name}` is damaged")).in_file(path);
        let header = text.lines().next().and_then(|line| line.strip_prefix(HEADER));
        let facts: Json = header.and_then(|json| serde_json::from_str(json).ok()).ok_or_else(damaged)?;
        let format = facts["format"].as_u64().ok_or_else(damaged)?;
        if format > FORMAT {
            let error =
                Error::sql(format!("`{name}` is stored in format {format}, but this Stoa reads up to {FORMAT}"));
            return Err(error.in_file(path).hint("use a later version of Stoa"));
        }
        let text_of = |json: &Json| json.as_str().map(String::from);
        match parse_statement(&path.to_string_lossy(), text)?.kind {
            StatementKind::CreateTable(statement) => {
                let mut table = TableDefinition::of(name.clone(), &statement)?;
                table.set_columns(&table.columns.clone())?;
                let exceptions = facts["partitions"].as_object().into_iter().flatten();
                table.exceptions = exceptions.map(|(partition, place)| (partition.clone(), text_of(place))).collect();
                Ok(Self::Table(Box::new(table)))
            }
            StatementKind::CreateView(statement) => Ok(Self::View(Box::new(StoredView {
                name: name.clone(),
                statement: *statement,
                context: Context {
                    zone: Zone::named(facts["zone"].as_str().ok_or_else(damaged)?)?,
                    ansi: facts["ansi"].as_bool().ok_or_else(damaged)?,
                    text_as_double: facts["textAsDouble"].as_bool().ok_or_else(damaged)?,
                    database: text_of(&facts["database"]).ok_or_else(damaged)?,
                    ..Context::default()
                },
                folder: text_of(&facts["folder"]).map(PathBuf::from),
                selects: facts["selects"].as_array().into_iter().flatten().filter_map(text_of).collect(),
            }))),
            _ => Err(damaged()),
        }
    }
}

pub fn database_text(name: &str, comment: Option<&str>) -> String {
    let comment = comment.map(|comment| format!(" COMMENT {}", literal(comment)));
    with_header(json!({}), &format!("CREATE DATABASE {}{}", quoted(name), comment.unwrap_or_default()))
}

fn with_header(mut facts: Json, sql: &str) -> String {
    facts["format"] = FORMAT.into();
    format!("{HEADER}{facts}\n{sql}\n")
}
