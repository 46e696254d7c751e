//! Statements that make, cache and drop temporary tables and views.
//!
//! A new definition is tried on a copy of the session's, so a statement that fails changes nothing.

use std::sync::Arc;

use super::job::{Job, fields_of};
use super::probe::doubts;
use super::state::State;
use crate::catalog::{Cache, Definition, FileSource, Source, View};
use crate::column::Field;
use crate::error::{Error, Result};
use crate::format::{MemoryTable, Table};
use crate::plan::ColumnIds;
use crate::runtime::lock;
use crate::sql::ast::{CreateTable, CreateView, IfExists, Name, Query, same_name};

pub fn create_view(state: &mut State, view: CreateView) -> Result<()> {
    let CreateView { name, if_exists, columns, query, .. } = view;
    if !may_create(state, &name, if_exists)? {
        return Ok(());
    }
    let sees = state.is_byzer.then(|| state.definitions.clone());
    let context = state.settings.context(state.is_byzer);
    let view = View { name: name.last.text.clone(), columns, context, query, sees };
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

fn may_create(state: &State, name: &Name, if_exists: IfExists) -> Result<bool> {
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

fn define(state: &mut State, name: Name, source: Source) -> Result<()> {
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

pub fn refuse_repeats(fields: &[Field]) -> Result<()> {
    for (index, Field { name, .. }) in fields.iter().enumerate() {
        if fields[..index].iter().any(|earlier| same_name(&earlier.name, name)) {
            return Err(
                Error::sql(format!("the column `{name}` already exists")).hint("give each column a name of its own")
            );
        }
    }
    Ok(())
}

fn materialize(job: &Job, name: &Name, query: &Query) -> Result<Arc<dyn Table>> {
    let result = job.collect(query)?;
    let doubts = doubts(job, query, &result.fields);
    let table = MemoryTable::new(name.to_string(), result.fields, result.batches);
    Ok(Arc::new(table.holding(result.memory, doubts)))
}

/// `None` if there is no such name and `if_exists` allows that.
fn find(state: &State, name: &Name, if_exists: bool) -> Result<Option<Arc<Definition>>> {
    match state.job().catalog.definition(name) {
        Ok(definition) => Ok(Some(definition.clone())),
        Err(_) if if_exists => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn drop(state: &mut State, name: &Name, if_exists: bool) -> Result<()> {
    if let Some(definition) = find(state, name, if_exists)? {
        state.definitions.remove(&definition.name);
    }
    Ok(())
}

pub fn cache(state: &mut State, name: Name, query: Option<Query>) -> Result<()> {
    let mut trial = state.definitions.clone();
    if let Some(query) = query {
        may_create(state, &name, IfExists::Fail)?;
        let context = state.settings.context(state.is_byzer);
        let view =
            View { name: name.last.text.clone(), columns: Vec::new(), context, query, sees: Some(trial.clone()) };
        trial.define(&name.last.text, Source::View(Arc::new(view)));
    }
    let job = state.job_under(trial.clone());
    let definition = job.catalog.definition(&name)?;
    if lock(&definition.cache).is_none() && !matches!(definition.source, Source::Memory(_)) {
        let rows = materialize(&job, &name, &Query::all_of_table(name.clone()))?;
        *lock(&definition.cache) = Some(Cache { rows, reads: job.catalog.names_read() });
    }
    state.definitions = trial;
    Ok(())
}

pub fn uncache(state: &State, name: &Name, if_exists: bool) -> Result<()> {
    find(state, name, if_exists)?.and_then(|definition| definition.uncache());
    Ok(())
}

/// Forgets what is known of the files, and reads a cached table again.
pub fn refresh(state: &mut State, name: Name) -> Result<()> {
    state.files.close_files();
    let was_cached = state.job().catalog.definition(&name)?.uncache().is_some();
    state.definitions.outdate_readers(&name.last.text);
    if was_cached { cache(state, name, None) } else { Ok(()) }
}
