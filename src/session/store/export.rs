//! COPY, INSERT OVERWRITE DIRECTORY, Byzer's `save`, and a result that goes into a table.

use std::path::Path;
use std::sync::Arc;

use super::create::create_table_in;
use super::database::save;
use super::files::StagedFiles;
use super::insert::insert_in;
use crate::catalog::{Source, TableFormat};
use crate::error::{Error, Result};
use crate::format::MemoryTable;
use crate::format::write::{Format, Recipe};
use crate::plan::Target;
use crate::session::answer::Answer;
use crate::session::output::Output;
use crate::session::state::State;
use crate::sql::ast::{
    CreateTable, Export, ExportTarget, IfExists, Insert, Name, Property, Query, ResultTable, SaveMode,
};
use crate::storage::commit::Site;
use crate::storage::output::StagedFile;
use crate::storage::{has_contents, own_contents};

pub fn export(state: &State, export: &Export) -> Result<()> {
    let local = |path| {
        let local = state.mounts.writable(path)?;
        state.runtime.confinement.check(&local).map(|()| local)
    };
    match &export.target {
        ExportTarget::File(path) => to_file(state, export, &local(path)?),
        ExportTarget::Folder(path) => to_folder(state, export, &local(path)?),
        ExportTarget::Table(name) => {
            create_or_insert(state, saved_table(export, name), (export.mode == SaveMode::Append).then_some(false))
        }
        ExportTarget::Database(_) if !export.partitioned_by.is_empty() => {
            Err(Error::sql("`partitionBy` does not apply to a table in a database"))
        }
        ExportTarget::Database(path) => {
            save(state, Answer::Query(Box::new(export.query.clone())), path, &export.storage.options, export.mode)
        }
    }
}

/// A file has a header unless it is told otherwise. As in Spark, the files in a folder have none.
pub fn recipe(export: &Export, path: &Path) -> Result<Recipe> {
    let is_folder = matches!(export.target, ExportTarget::Folder(_));
    let (format, defaults) = match &export.storage.format {
        None => (None, Vec::new()),
        Some(format) if is_folder && format.is("json") => (Some(Format::JsonLines), Vec::new()),
        Some(format) => match (format.text.parse(), TableFormat::named(format)) {
            (Ok(format), _) if !is_folder => (Some(format), Vec::new()),
            (_, table) => table.and_then(|table| Ok((Some(table.file_format().parse()?), table.defaults())))?,
        },
    };
    let mut recipe = Recipe::for_path(path, format)?;
    let stated = export.storage.options.iter().map(Property::pair);
    recipe.set_options(&Vec::from_iter(defaults.into_iter().chain(stated)))?;
    Ok(recipe)
}

fn to_file(state: &State, export: &Export, path: &Path) -> Result<()> {
    let (mut output, job) = (Output::file_by(path, recipe(export, path)?)?, state.job());
    job.run(&export.query, &mut output)?;
    output.spare(|| job.catalog.opened().iter().flat_map(|table| table.files()).collect())?;
    output.finish_with(StagedFile::commit_to_disk)
}

fn to_folder(state: &State, export: &Export, path: &Path) -> Result<()> {
    let exists = || Error::sql(format!("`{}` already exists", path.display()));
    if path.as_os_str().is_empty() {
        return Err(Error::sql("the folder's path is empty"));
    } else if path.is_file() {
        return if export.mode == SaveMode::Ignore { Ok(()) } else { Err(exists().hint("it is a file, not a folder")) };
    }
    let (recipe, mut turn) = (recipe(export, path)?, Site::of_folder(path).turn(&state.runtime)?);
    let leaving = || if export.mode == SaveMode::Overwrite { own_contents(path) } else { Ok(Vec::new()) };
    match export.mode {
        SaveMode::Ignore if has_contents(path) => return Ok(()),
        SaveMode::ErrorIfExists if has_contents(path) => {
            return Err(exists().hint("write `save overwrite` or `save append`"));
        }
        // A refusal should not wait for the query.
        _ => drop(leaving()?),
    }
    let target =
        Target { table: None, partitioned_by: export.partitioned_by.iter().map(|key| key.text.clone()).collect() };
    StagedFiles::write(state.job(), &export.query, target, turn.staging(), recipe, state.settings.zone())?;
    turn.commit(&state.runtime, leaving)
}

/// The table that Byzer's `save` makes, unless it appends to one that is there.
pub fn saved_table(export: &Export, name: &Name) -> CreateTable {
    let if_exists = match export.mode {
        SaveMode::Overwrite => IfExists::Replace,
        SaveMode::Ignore => IfExists::Keep,
        SaveMode::ErrorIfExists | SaveMode::Append => IfExists::Fail,
    };
    let mut storage = export.storage.clone();
    storage.format = storage.take_option("format").or_else(|| storage.take_option("file_format"));
    let (partitioned_by, query) = (export.partitioned_by.clone(), Some(export.query.clone()));
    CreateTable { if_exists, storage, partitioned_by, query, ..CreateTable::named(name.clone()) }
}

/// A name that starts with a connection's is that of a table in its database.
pub fn locate_result(state: &State, table: ResultTable) -> ResultTable {
    let is_connected = |name: &Name| name.qualifier.first().is_some_and(|it| state.connections.get(&it.text).is_some());
    match table {
        ResultTable::Named(name) if is_connected(&name) => ResultTable::Database(name.to_string(), Vec::new()),
        table => table,
    }
}

pub fn store_result(state: &mut State, answer: Answer, table: &ResultTable) -> Result<()> {
    match table {
        ResultTable::Database(path, options) => save(state, answer, path, options, SaveMode::Overwrite),
        ResultTable::Named(name) => store_in_warehouse(state, answer, name),
    }
}

/// Makes the table, or overwrites its rows and keeps its definition.
fn store_in_warehouse(state: &mut State, answer: Answer, name: &Name) -> Result<()> {
    let definitions = state.definitions.clone();
    let query = match answer {
        Answer::Query(query) => *query,
        Answer::Ready(fields, batch) => {
            let rows = MemoryTable::new("the result", fields, vec![batch]);
            state.definitions.define(&name.last.text, Source::Memory(Arc::new(rows)));
            Query::all_of_table(name.last.clone().into())
        }
    };
    let outcome =
        create_or_insert(state, CreateTable { query: Some(query), ..CreateTable::named(name.clone()) }, Some(true));
    state.definitions = definitions;
    outcome
}

/// With `overwrite`, a table that exists gets an insert by name.
fn create_or_insert(state: &State, mut table: CreateTable, overwrite: Option<bool>) -> Result<()> {
    let change = state.change(&table.name)?;
    match overwrite.filter(|_| change.entry.is_some()).and_then(|overwrite| Some((overwrite, table.query.take()?))) {
        None => create_table_in(state, change, &table),
        Some((overwrite, query)) => {
            let insert = Insert { by_name: true, ..Insert::of(table.name, overwrite, query) };
            insert_in(state, change.into_table()?, &insert)
        }
    }
}
