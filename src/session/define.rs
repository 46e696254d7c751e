//! Statements that make, cache and drop temporary tables and views.
//!
//! A new definition is tried on a copy of the session's, so a statement that fails changes nothing.

use std::sync::Arc;

use super::job::{Job, fields_of};
use super::probe::doubts;
use super::state::State;
use super::store;
use crate::catalog::{Cache, FileSource, Source, TableName, View};
use crate::error::{Error, Result};
use crate::format::{MemoryTable, Table, refuse_repeats};
use crate::plan::ColumnIds;
use crate::runtime::lock;
use crate::sql::ast::{CreateTable, CreateView, IfExists, Name, Query};

pub fn create_view(state: &mut State, view: CreateView) -> Result<()> {
    let CreateView { name, if_exists, columns, query, .. } = view;
    if !may_create(state, &name, if_exists)? {
        return Ok(());
    }
    let sees = state.is_byzer.then(|| state.definitions.clone());
    let context = state.context();
    let view = View { name: name.last.text.clone(), columns, context, query, sees, folder: None };
    define(state, name, Source::View(Arc::new(view)))
}

pub fn create_table(state: &mut State, table: &CreateTable) -> Result<()> {
    if !may_create(state, &table.name, table.if_exists)? {
        return Ok(());
    }
    let source = match &table.query {
        None => Source::Files(FileSource::declared(table)?),
        Some(_) if table.location.is_some() || !table.storage.options.is_empty() || !table.columns.is_empty() => {
            return Err(Error::sql(
                "a temporary table made from a query is held in memory, and takes no columns, options or location",
            ));
        }
        Some(query) => Source::Memory(materialize(&state.job(), &table.name, query)?),
    };
    define(state, table.name.clone(), source)
}

pub fn may_create(state: &State, name: &Name, if_exists: IfExists) -> Result<bool> {
    if !name.qualifier.is_empty() {
        return Err(Error::sql("a temporary table or view belongs to no database").at(&name.span()));
    }
    match (state.definitions.get(&name.last.text), if_exists) {
        (None, _) | (_, IfExists::Replace) => Ok(true),
        (_, IfExists::Keep) => Ok(false),
        (_, IfExists::Fail) => {
            Err(Error::sql(format!("`{name}` already exists")).at(&name.span()).hint("write CREATE OR REPLACE"))
        }
    }
}

pub fn define(state: &mut State, name: Name, source: Source) -> Result<()> {
    let mut definitions = state.definitions.clone();
    definitions.define(&name.last.text, source);
    let plan =
        state.job_under(definitions.clone()).bind(&Query::all_of_table(name.clone()), &mut ColumnIds::default())?;
    // Byzer's steps may repeat a name, as `select a.*, b.*` does, so long as no later step uses it.
    if !state.is_byzer {
        refuse_repeats(&fields_of(&plan)).map_err(|error| error.at(&name.span()))?;
    }
    state.definitions = definitions;
    Ok(())
}

fn materialize(job: &Job, name: &Name, query: &Query) -> Result<Arc<dyn Table>> {
    let result = job.collect(query)?;
    let doubts = doubts(job, query, &result.fields);
    let table = MemoryTable::new(name.to_string(), result.fields, result.batches);
    Ok(Arc::new(table.holding(result.memory, doubts)))
}

/// A temporary name hides a stored one.
pub fn drop(state: &mut State, name: &Name, view: bool, if_exists: bool) -> Result<()> {
    if state.definitions.find(name).is_none() {
        return store::drop_stored(state, name, view, if_exists);
    }
    state.definitions.remove(&name.last.text);
    Ok(())
}

/// A stored table is read from its files each time, so there is nothing to cache or forget.
fn require_stored(job: &Job, name: &Name) -> Result<()> {
    job.catalog.entry(name)?.map(|_| ()).ok_or_else(|| job.catalog.unknown(name))
}

/// A view that goes on seeing names as they stand now.
pub fn snapshot(state: &State, name: &Name, query: Query) -> Arc<View> {
    let (name, sees) = (name.last.text.clone(), Some(state.definitions.clone()));
    Arc::new(View { name, columns: Vec::new(), context: state.context(), query, sees, folder: None })
}

pub fn cache(state: &mut State, name: Name, query: Option<Query>) -> Result<()> {
    let mut trial = state.definitions.clone();
    if let Some(query) = query {
        may_create(state, &name, IfExists::Fail)?;
        trial.define(&name.last.text, Source::View(snapshot(state, &name, query)));
    }
    let job = state.job_under(trial.clone());
    let Some(definition) = trial.find(&name) else { return require_stored(&job, &name) };
    if lock(&definition.cache).is_none() && !matches!(definition.source, Source::Memory(_)) {
        let rows = materialize(&job, &name, &Query::all_of_table(name.clone()))?;
        *lock(&definition.cache) = Some(Cache { rows, reads: job.catalog.names_read() });
    }
    state.definitions = trial;
    Ok(())
}

pub fn uncache(state: &State, name: &Name, if_exists: bool) -> Result<()> {
    match state.definitions.find(name).map(|definition| definition.uncache()) {
        None if !if_exists => require_stored(&state.job(), name),
        _ => Ok(()),
    }
}

/// Forgets what is known of the files, and reads a cached table again.
pub fn refresh(state: &mut State, name: Name) -> Result<()> {
    state.files.close_files();
    let Some(definition) = state.definitions.find(&name) else {
        require_stored(&state.job(), &name)?;
        state.definitions.outdate_readers(&TableName::of(&name, state.database())?.to_string());
        return store::repair(state, &name);
    };
    let was_cached = definition.uncache().is_some();
    state.definitions.outdate_readers(&name.last.text);
    if was_cached { cache(state, name, None) } else { Ok(()) }
}
