//! Printed statements that write into a folder. Spark's SQL does so only through a table that stands on it.

use std::collections::BTreeMap;
use std::path::Path;

use super::common::translate;
use crate::catalog::{DEFAULT_DATABASE, TableDefinition, TableFormat, TableName};
use crate::error::{Error, Result};
use crate::format::write::{Format, Recipe};
use crate::session::state::State;
use crate::session::store;
use crate::spark::Translator;
use crate::sql::ToSql;
use crate::sql::ast::{CreateTable, Export, ExportTarget, Insert, SaveMode};
use crate::storage::{self, has_contents};

pub fn refusal(message: impl Into<String>) -> Error {
    Error::sql(message).hint("leave out --print, and Stoa does this part while Spark does the queries")
}

pub fn database_refusal() -> Error {
    refusal("a script for Spark cannot save to a database")
}

/// For a table or folder that Spark empties before it runs the last query.
pub fn refuse_own_input(translator: &Translator, place: &str) -> Result<()> {
    if translator.reads(place) {
        Err(refusal(format!("Spark would empty `{place}` before the query has read it")))
    } else {
        Ok(())
    }
}

pub fn export(translator: &mut Translator, state: &State, export: &Export) -> Result<()> {
    let path = match &export.target {
        ExportTarget::Folder(path) => path,
        ExportTarget::Database(_) => return Err(database_refusal()),
        _ => return Err(refusal("Spark SQL writes only to folders")),
    };
    storage::refuse_keys(path)?;
    let (local, recipe) = (state.mounts.writable(path), store::recipe(export, path.as_ref())?);
    match (&local, export.mode) {
        (Ok(folder), SaveMode::Ignore) if has_contents(folder) => return Ok(()),
        // Spark deletes all that is there.
        (Ok(folder), SaveMode::Overwrite) if folder.exists() => storage::require_only_parts(folder)?,
        _ => {}
    }
    let (query, fields) = translate(translator, &state.job(), &export.query)?;
    if export.mode == SaveMode::Overwrite {
        refuse_own_input(translator, &local.as_ref().map_or(path.into(), |folder| folder.to_string_lossy()))?;
    }
    let partitioned_by = export.partitioned_by.iter().map(|key| key.text.clone()).collect();
    let (using, options) = source(&recipe)?;
    let name = TableName { database: DEFAULT_DATABASE.into(), table: "export".into() };
    let plain = TableDefinition::of(name.clone(), &CreateTable::named(name.written_at(&query.span)))?;
    let mut table = TableDefinition { partitioned_by, options, ..plain };
    table.set_columns(&fields)?;
    table.location = Some(local.map_or(Ok(path.clone()), |folder| translator.paths.location(&folder))?);
    if matches!(export.mode, SaveMode::Overwrite | SaveMode::Append) {
        translator.set("spark.sql.sources.partitionOverwriteMode", "static");
        let insert = Insert::of(table.name.written_at(&query.span), export.mode == SaveMode::Overwrite, query);
        write(translator, state, table, using, Some(Insert { by_name: true, ..insert }), "");
    } else {
        // CREATE TABLE … AS fails on a folder that holds anything.
        table.columns.clear();
        write(translator, state, table, using, None, &format!(" AS\n{}", query.to_sql()));
    }
    Ok(())
}

/// Prints an insert into a stored table, whose files lie in `folder`.
pub fn through_table(
    translator: &mut Translator,
    state: &State,
    table: TableDefinition,
    folder: &Path,
    insert: Insert,
) -> Result<()> {
    let (location, options) = (Some(translator.paths.location(folder)?), table.stated_options());
    let table = TableDefinition { location, options, properties: BTreeMap::new(), ..table };
    write(translator, state, table, "parquet", Some(insert), "");
    translator.wrote(&folder.to_string_lossy());
    Ok(())
}

/// The table's name is made from its definition, so that it is no table of anyone else's. Dropping it leaves its files.
fn write(
    translator: &mut Translator,
    state: &State,
    mut table: TableDefinition,
    using: &str,
    insert: Option<Insert>,
    rows: &str,
) {
    let plain = table.name.table.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = format!("stoa_{plain}_{:08x}", crc32fast::hash(table.to_sql().as_bytes()));
    table.name = TableName { database: DEFAULT_DATABASE.into(), table: name };
    let (context, drop) = (state.context(), format!("DROP TABLE IF EXISTS {}", table.name.to_sql()));
    translator.push(&drop, &context);
    translator.push(&(table.to_sql_using(using) + rows), &context);
    if let Some(insert) = insert {
        translator.push(&Insert { table: table.name.written_at(&insert.table.span()), ..insert }.to_sql(), &context);
    }
    translator.push(&drop, &context);
}

/// Spark's name for a format, and the options under which it writes what Stoa would.
fn source(recipe: &Recipe) -> Result<(&'static str, Vec<(String, String)>)> {
    let (style, text) = (&recipe.style, |byte: u8| char::from(byte).to_string());
    let codec = match recipe.packing.suffix() {
        ".gz" => Some("gzip".into()),
        ".zst" => Some("zstd".into()),
        _ => style.codec.clone(),
    };
    let mut options = Vec::from_iter(codec.map(|codec| ("compression", codec)));
    let times = ("timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS".to_owned());
    let using = match (recipe.format, style.quote) {
        (Format::JsonLines, _) => {
            options.extend([times, ("ignoreNullFields", "false".into())]);
            "json"
        }
        (Format::Csv, quote) => {
            options.extend([
                times,
                ("header", style.has_header.to_string()),
                ("sep", text(style.separator.unwrap_or(b',')).replace('\\', r"\\")),
                ("quote", text(quote.unwrap_or(0))),
                ("escape", text(style.escape.or(quote).unwrap_or(0))),
                ("nullValue", style.null.clone().unwrap_or_default()),
                ("ignoreLeadingWhiteSpace", "false".into()),
                ("ignoreTrailingWhiteSpace", "false".into()),
            ]);
            if quote.is_none() {
                return Err(refusal("Spark would not check that each value fits a format without quotes"));
            }
            "csv"
        }
        _ if recipe.format.compresses_itself() => TableFormat::Parquet.name(),
        _ => return Err(refusal("Spark SQL does not write this format")),
    };
    Ok((using, options.into_iter().map(|(key, value)| (key.into(), value)).collect()))
}
