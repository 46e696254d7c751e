//! CREATE and DROP, of databases and of what is stored in them.

use std::collections::BTreeSet;

use super::files::StagedFiles;
use crate::catalog::{Change, Entry, StoredView, TableChange, TableDefinition, TableFormat, TableName};
use crate::column::Field;
use crate::error::{Error, Result};
use crate::format::{KeepAll, refuse_repeats};
use crate::plan::{ColumnIds, Target};
use crate::session::job::fields_of;
use crate::session::state::State;
use crate::sql::ast::{CreateTable, CreateView, Ident, IfExists, Name, Query};
use crate::sql::{is_secret_name, redact};
use crate::storage::{has_contents, is_glob, is_in_bucket};

pub fn create_database(state: &State, name: &Ident, if_not_exists: bool, comment: Option<&str>) -> Result<()> {
    match state.warehouse.create_database(&TableName::part(name)?, comment, &state.runtime)? {
        false if !if_not_exists => Err(Error::sql(format!("the database `{name}` already exists")).at(&name.span)),
        _ => Ok(()),
    }
}

pub fn drop_database(state: &State, name: &Ident, cascade: bool, if_exists: bool) -> Result<()> {
    state.warehouse.drop_database(&TableName::part(name)?, cascade, if_exists, &state.runtime)?;
    state.definitions.outdate_database(&TableName::part(name)?);
    Ok(())
}

/// Whether to go on and make the table or view.
fn may_create(change: &Change, if_exists: IfExists, is_view: bool) -> Result<bool> {
    let Some(entry) = &change.entry else { return Ok(true) };
    let was_view = matches!(entry, Entry::View(_));
    match if_exists {
        IfExists::Keep => Ok(false),
        IfExists::Replace if was_view == is_view => Ok(true),
        _ => {
            Err(Error::sql(format!("the {} `{}` already exists", if was_view { "view" } else { "table" }, change.name)))
        }
    }
}

pub fn create_table(state: &State, statement: &CreateTable) -> Result<()> {
    create_table_in(state, state.change(&statement.name)?, statement)
}

pub fn create_table_in(state: &State, change: Change, statement: &CreateTable) -> Result<()> {
    if !may_create(&change, statement.if_exists, false)? {
        return Ok(());
    }
    let mut table = TableDefinition::of(change.name.clone(), statement)?;
    table.location = table.location.as_deref().map(|path| state.mounts.anchored(path)).transpose()?;
    for (key, _) in table.properties.extract_if(.., |key, value| is_secret_name(key) || redact(value) != *value) {
        state.runtime.note(format!("the property `{key}` was not stored: it holds a key or password"));
    }
    if let Some(model) = &statement.like {
        table = like(state, table, model, statement.storage.format.is_none())?;
    }
    let mut change = change.into_new_table(table)?;
    match &statement.query {
        Some(query) => fill(state, &mut change, query)?,
        None => declare(&mut change, statement)?,
    }
    change.commit(&BTreeSet::new(), false)
}

fn like(state: &State, table: TableDefinition, model: &Name, takes_format: bool) -> Result<TableDefinition> {
    let job = state.job();
    let columns = fields_of(&job.bind(&Query::all_of_table(model.clone()), &mut ColumnIds::default())?);
    let Some(Entry::Table(model)) = job.catalog.entry(model)? else { return Ok(TableDefinition { columns, ..table }) };
    let (format, options) =
        if takes_format { (model.format, model.stated_options()) } else { (table.format, table.options) };
    Ok(TableDefinition {
        columns,
        comments: model.comments,
        partitioned_by: model.partitioned_by,
        format,
        options,
        ..table
    })
}

/// CREATE TABLE AS.
fn fill(state: &State, change: &mut TableChange, query: &Query) -> Result<()> {
    if !change.table().columns.is_empty() {
        let error = Error::sql("CREATE TABLE … AS takes its columns from the query, so it can declare none");
        return Err(error.hint("name them with AS in the query, and give PARTITIONED BY no types"));
    }
    change.staging()?;
    if change.table().location.is_some() && has_contents(&change.folders.root) {
        let error = Error::sql("CREATE TABLE … AS needs a LOCATION that is empty, but this one holds other files");
        return Err(error.in_file(&change.folders.root));
    }
    let target = Target { table: None, partitioned_by: change.table().partitioned_by.clone() };
    let files = StagedFiles::write_table(state.job(), query, target, change)?;
    change.folders.table.set_columns(&files.fields)
}

/// A table without a query is tried out, so that a bad option or path fails now and not at each later use.
fn declare(change: &mut TableChange, statement: &CreateTable) -> Result<()> {
    let root = &change.folders.root;
    let is_remote = is_in_bucket(root);
    let is_new_folder =
        statement.location.is_some() && !is_remote && !root.exists() && !is_glob(&root.to_string_lossy());
    let (mut columns, partitioned_by) = (change.table().columns.clone(), change.table().partitioned_by.clone());
    if change.table().location.is_none() || is_new_folder {
        change.staging()?;
    }
    let folders = &mut change.folders;
    if columns.is_empty() {
        folders.table.partitioned_by.clear();
        let may_find = folders.table.location.is_some() && folders.table.format != TableFormat::Text;
        let files = if may_find { folders.files(&KeepAll)? } else { Vec::new() };
        let Some(first) = files.first() else {
            return Err(Error::sql("a table needs its columns, a query, or the LOCATION of files that name them"));
        };
        let keys = first.partition.iter().map(|(key, _)| key.clone()).collect();
        columns = folders.read(files)?.fields();
        // Columns that are found anew each time keep up with the files, and their types are checked.
        if folders.table.finds_layout() && partitioned_by.is_empty() {
            return Ok(());
        }
        folders.table.partitioned_by = if partitioned_by.is_empty() { keys } else { partitioned_by };
    }
    folders.table.set_columns(&columns)?;
    if is_remote {
        folders.files(&KeepAll)?;
    }
    folders.read(Vec::new()).map(drop)
}

pub fn create_view(state: &State, statement: CreateView) -> Result<()> {
    let change = state.change(&statement.name)?;
    if !may_create(&change, statement.if_exists, true)? {
        return Ok(());
    }
    let view = check_view(state, change.name.clone(), statement)?;
    change.replace(&Entry::View(Box::new(view)))
}

fn check_view(state: &State, name: TableName, statement: CreateView) -> Result<StoredView> {
    let mut job = state.job();
    job.parameters.clear();
    let fields = fields_of(&job.bind(&statement.query, &mut ColumnIds::default())?);
    let names_read = job.catalog.names_read();
    if let Some(temporary) = names_read.iter().find(|name| state.definitions.get(name).is_some()) {
        let error = Error::sql(format!("a stored view cannot read the temporary `{temporary}`"));
        return Err(error.hint("write CREATE TEMPORARY VIEW, or store both"));
    } else if names_read.contains(&name.to_string()) {
        return Err(Error::sql(format!("recursive view: `{name}` would be defined in terms of itself")));
    }
    let (listed, given) = (statement.columns.len(), fields.len());
    if listed > 0 && listed != given {
        return Err(Error::sql(format!("the view names {listed} columns, but its query gives {given}")));
    }
    let renamed = statement.columns.iter().zip(&fields).map(|(name, it)| Field::new(&name.text, it.data_type.clone()));
    refuse_repeats(&if listed > 0 { renamed.collect() } else { fields.clone() })?;
    let pins_columns = statement.query.selects_star() && refuse_repeats(&fields).is_ok();
    Ok(StoredView {
        name,
        statement,
        context: state.context(),
        folder: job.catalog.has_read_paths().then(std::env::current_dir).transpose()?,
        selects: fields.into_iter().filter(|_| pins_columns).map(|field| field.name).collect(),
    })
}

/// As in Spark, DROP TABLE also drops a view.
pub fn drop_stored(state: &State, name: &Name, view: bool, if_exists: bool) -> Result<()> {
    // Taking the turn would make folders.
    if state.job().catalog.entry(name)?.is_none() {
        return if if_exists { Ok(()) } else { Err(state.job().catalog.unknown(name)) };
    }
    let change = state.change(name)?;
    if view && matches!(change.entry, Some(Entry::Table(_))) {
        return Err(Error::sql(format!("`{name}` is a table, not a view")).hint("write DROP TABLE"));
    }
    change.remove()
}
