//! Sends each kind of statement to the code that runs it.

use super::answer::Answer;
use super::settings::TIME_ZONE;
use super::state::State;
use super::{define, inspect};
use crate::error::{Error, Result};
use crate::format::write::printed;
use crate::sql::ast::{Query, Set, SetValue, Show, Statement, StatementKind as Kind};

/// Runs a statement, short of delivering its answer.
pub fn run(state: &mut State, statement: Statement) -> Result<Option<Answer>> {
    let shown = |answer: Result<Answer>| answer.map(Some);
    let done = |outcome: Result<()>| outcome.map(|()| None);
    let outcome = match statement.kind {
        Kind::Query(query) => Ok(Some(Answer::Query(query))),
        Kind::Explain { analyze, statement } => shown(inspect::explain(&state.job(), &statement, analyze)),
        Kind::DescribeTable { name, .. } => shown(inspect::describe(&state.job(), &Query::all_of_table(name))),
        Kind::DescribeQuery(query) => shown(inspect::describe(&state.job(), &query)),
        Kind::DescribeFunction(name) => shown(inspect::describe_function(&name)),
        Kind::Summarize(query) => shown(inspect::summarize(&state.job(), &query)),
        Kind::Show(Show::Functions { pattern }) => shown(inspect::show_functions(pattern.as_deref())),
        Kind::Show(Show::Columns(name)) => shown(inspect::show_columns(&state.job(), name)),
        Kind::Show(Show::Tables { database, pattern, views_only })
            if database.iter().all(|name| name.is("default")) =>
        {
            shown(inspect::show_tables(&state.definitions, pattern.as_deref(), views_only))
        }
        Kind::ShowSettings(None) => {
            Ok(Some(Answer::texts(["key", "value"], state.settings.iter().map(<[_; 2]>::from))))
        }
        Kind::ShowSettings(Some(key)) => {
            Ok(Some(Answer::texts(["key", "value"], [[&key, state.settings.get(&key).unwrap_or("<undefined>")]])))
        }

        Kind::Set(set) => done(assign(state, &set)),
        Kind::SetTimeZone(zone) => done(state.set(TIME_ZONE, &zone.unwrap_or_else(local_zone))),
        Kind::Reset(key) => done(state.settings.reset(key.as_deref())),
        Kind::Use(database) if database.is("default") => Ok(None),

        Kind::CreateView(view) if view.temporary => done(define::create_view(state, *view)),
        Kind::CreateTable(table) if table.temporary => done(define::create_table(state, &table)),
        Kind::Drop { name, if_exists, .. } => done(define::drop(state, &name, if_exists)),
        Kind::Cache { name, query } => done(define::cache(state, name, query.map(|query| *query))),
        Kind::Uncache { name, if_exists } => done(define::uncache(state, &name, if_exists)),
        Kind::ClearCache => {
            state.definitions.iter().for_each(|definition| drop(definition.uncache()));
            Ok(None)
        }
        Kind::Refresh(name) => done(define::refresh(state, name)),

        Kind::CreateView(_) => Err(unsupported("stored views").hint("write CREATE TEMPORARY VIEW")),
        Kind::CreateTable(_) => Err(unsupported("stored tables").hint("write CREATE TEMPORARY TABLE")),
        Kind::Export(_) => {
            Err(unsupported("COPY, save and INSERT OVERWRITE DIRECTORY").hint("write a result with -o FILE"))
        }
        Kind::Use(_) | Kind::CreateDatabase { .. } | Kind::DropDatabase { .. } => Err(unsupported("databases")),
        Kind::Show(Show::Databases { .. } | Show::Tables { .. }) => Err(unsupported("databases")),
        Kind::Show(Show::CreateTable(_)) => Err(unsupported("SHOW CREATE TABLE")),
        Kind::Show(Show::TableProperties(_)) => Err(unsupported("SHOW TBLPROPERTIES")),
        Kind::Show(Show::Partitions { .. }) => Err(unsupported("SHOW PARTITIONS")),
        Kind::AddPartitions { .. } | Kind::DropPartitions { .. } => Err(unsupported("ALTER TABLE")),
        Kind::Insert(_) => Err(unsupported("INSERT")),
        Kind::LoadData { .. } => Err(unsupported("LOAD DATA")),
        Kind::Truncate { .. } => Err(unsupported("TRUNCATE TABLE")),
    };
    outcome.map_err(|error| error.at(&statement.span))
}

fn unsupported(feature: &str) -> Error {
    Error::sql(format!("Stoa does not support {feature}"))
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
        SetValue::Text(text) => state.set(&set.key, text),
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
