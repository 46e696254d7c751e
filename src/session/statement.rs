//! Sends each kind of statement to the code that runs it.

use super::answer::Answer;
use super::settings::TIME_ZONE;
use super::state::State;
use super::{define, inspect, store};
use crate::error::{Error, Result};
use crate::format::write::printed;
use crate::sql::ast::{Set, SetValue, Show, Statement, StatementKind as Kind};

/// Runs a statement, short of delivering its answer.
pub fn run(state: &mut State, statement: Statement) -> Result<Option<Answer>> {
    let shown = |answer: Result<Answer>| answer.map(Some);
    let done = |outcome: Result<()>| outcome.map(|()| None);
    // Files that were open may have changed.
    let files = state.files.clone();
    let stored = |outcome: Result<()>| done(outcome).inspect(|_| files.reopen());
    let outcome = match statement.kind {
        Kind::Query(query) => Ok(Some(Answer::Query(query))),
        Kind::Explain { analyze, statement } => shown(inspect::explain(&state.job(), &statement, analyze)),
        Kind::DescribeTable { name, extended } => shown(store::describe_table(&state.job(), name, extended)),
        Kind::DescribeQuery(query) => shown(inspect::describe(&state.job(), &query)),
        Kind::DescribeFunction(name) => shown(inspect::describe_function(&name)),
        Kind::Summarize(query) => shown(inspect::summarize(&state.job(), &query)),
        Kind::Show(Show::Functions { pattern }) => shown(inspect::show_functions(pattern.as_deref())),
        Kind::Show(Show::Columns(name)) => shown(inspect::show_columns(&state.job(), name)),
        Kind::Show(Show::Databases { pattern }) => shown(inspect::show_databases(state, pattern.as_deref())),
        Kind::Show(Show::Tables { database, pattern, views_only }) => {
            shown(inspect::show_tables(state, database.as_ref(), pattern.as_deref(), views_only))
        }
        Kind::Show(Show::CreateTable(name)) => shown(store::show_create_table(&state.job(), &name)),
        Kind::Show(Show::TableProperties(name)) => shown(store::show_properties(&state.job(), &name)),
        Kind::Show(Show::Partitions { table, partition }) => shown(store::show_partitions(state, &table, &partition)),
        Kind::ShowSettings(key) => Ok(Some(inspect::show_settings(state, key.as_deref()))),

        Kind::Set(set) => done(assign(state, &set)),
        Kind::SetTimeZone(zone) => done(state.set(TIME_ZONE, &zone.unwrap_or_else(local_zone))),
        Kind::Reset(key) => done(state.settings.reset(key.as_deref())),
        Kind::Use(database) => done(state.use_database(&database)),
        Kind::Connect { name, options } => {
            state.connections.define(&name.text, options);
            Ok(None)
        }

        Kind::CreateView(view) if view.temporary => done(define::create_view(state, *view)),
        Kind::CreateTable(table) if table.temporary => done(define::create_table(state, &table)),
        Kind::Drop { name, view, if_exists } => stored(define::drop(state, &name, view, if_exists)),
        Kind::Cache { name, query } => done(define::cache(state, name, query.map(|query| *query))),
        Kind::Uncache { name, if_exists } => done(define::uncache(state, &name, if_exists)),
        Kind::ClearCache => {
            state.definitions.iter().for_each(|definition| drop(definition.uncache()));
            Ok(None)
        }
        Kind::Refresh(name) => done(define::refresh(state, name)),

        Kind::CreateDatabase { name, if_not_exists, comment, location } => {
            location.inspect(|_| {
                state.runtime.note("a database's LOCATION has no effect: its tables go in the warehouse".into())
            });
            done(store::create_database(state, &name, if_not_exists, comment.as_deref()))
        }
        Kind::DropDatabase { name, if_exists, cascade } => {
            stored(store::drop_database(state, &name, cascade, if_exists))
        }
        Kind::CreateView(view) => done(store::create_view(state, *view)),
        Kind::CreateTable(table) => stored(store::create_table(state, &table)),
        Kind::Insert(insert) => stored(store::insert(state, &insert)),
        Kind::LoadData { path, overwrite, table, partition } => {
            stored(store::load_data(state, &path, &table, &partition, overwrite))
        }
        Kind::AddPartitions { table, if_not_exists, partitions } => {
            stored(store::add_partitions(state, &table, &partitions, if_not_exists))
        }
        Kind::DropPartitions { table, if_exists, partitions } => {
            stored(store::drop_partitions(state, &table, &partitions, if_exists))
        }
        Kind::Truncate { table, partition } => stored(store::truncate(state, &table, &partition)),
        Kind::Export(export) => stored(store::export(state, &export)),
    };
    outcome.map_err(|error| error.at(&statement.span))
}

fn local_zone() -> String {
    let zone = jiff::tz::TimeZone::system();
    zone.iana_name().map_or_else(|| zone.to_offset(jiff::Timestamp::now()).to_string(), String::from)
}

fn assign(state: &mut State, set: &Set) -> Result<()> {
    if set.only_if_unset && state.settings.get(&set.key).is_some() {
        return Ok(());
    }
    match &set.value {
        SetValue::Text(text) => {
            state.set_verbatim.extend((!state.is_byzer).then(|| set.key.clone()));
            state.set(&set.key, text)
        }
        SetValue::Query(query) => {
            let result = state.job().collect(query)?;
            let cell = result.batches.first().map(|batch| batch.columns[0].slice(0..1));
            let Some(cell) = cell.filter(|cell| !cell.is_null(0)) else {
                return Err(Error::sql(format!("the query for `{}` gives no value", set.key)));
            };
            let text = printed(&cell, &state.settings.zone());
            state.set(&set.key, text.texts().get(0))
        }
    }
}
