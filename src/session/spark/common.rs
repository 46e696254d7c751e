//! What running on Spark and printing for it have in common.

use std::sync::Mutex;

use crate::catalog::{Source, TableName};
use crate::column::Field;
use crate::error::{Error, Result};
use crate::plan::{self, ColumnIds, Findings};
use crate::runtime::{Read, lock};
use crate::session::answer::Answer;
use crate::session::define;
use crate::session::job::{Job, fields_of, scans};
use crate::session::state::State;
use crate::spark::{self, Analysis, Translator};
use crate::sql::ast::{ExportTarget, IfExists, Name, Query, Statement, StatementKind as Kind};

/// The settings that a script hands on to Spark. None of them changes a result.
const TUNING: [&str; 7] = [
    "spark.sql.shuffle.",
    "spark.sql.adaptive.",
    "spark.sql.autoBroadcastJoinThreshold",
    "spark.sql.broadcastTimeout",
    "spark.sql.files.max",
    "spark.sql.files.min",
    "spark.sql.join.",
];

/// The query for Spark, and its columns.
pub fn translate(translator: &mut Translator, job: &Job, query: &Query) -> Result<(Query, Vec<Field>)> {
    // Spark cannot start again under another type, so no guess may be left.
    job.bind(query, &mut ColumnIds::default())?;
    job.verify_opened()?;
    let Job { catalog, context, parameters, runtime, .. } = job;
    let (mut ids, findings) = (ColumnIds::default(), Findings::default());
    let plan = plan::bind(query, catalog, context, parameters, &mut ids, Some(&findings))?;
    let (fields, scans) = (fields_of(&plan), scans(&plan::optimize(plan, &mut ids)));
    if let Some(ledger) = runtime.ledger.upgrade() {
        let files = scans.iter().map(|(table, _)| table).filter(|table| !table.is_in_memory());
        files.for_each(|table| ledger.add_read(Read { label: table.label(), files: table.files(), ..Read::default() }));
    }
    let analysis = Analysis { catalog, context, parameters, runtime, findings, scans };
    Ok((spark::translate(translator, &analysis, query)?, fields))
}

/// Runs a statement as usual, but for those that would hold rows here. `usual` runs all others.
pub fn run(
    translator: &Mutex<Translator>,
    state: &mut State,
    statement: Statement,
    usual: impl FnOnce(&mut State, Statement) -> Result<Option<Answer>>,
) -> Result<Option<Answer>> {
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    for (key, value) in state.settings.iter().filter(|(key, value)| is_plain(key) && is_plain(value)) {
        if TUNING.iter().any(|start| key.starts_with(start)) {
            lock(translator).set(key, value);
        }
    }
    let (span, written) = (statement.span.clone(), written(state, &statement.kind));
    let outcome = match statement.kind {
        Kind::Explain { .. } => {
            Err(Error::sql("EXPLAIN shows Stoa's plan, not Spark's").hint("--print gives the SQL for Spark to explain"))
        }
        Kind::Cache { name, query: Some(query) } => {
            define_step(state, &name, *query, IfExists::Fail).and_then(|_| keep(translator, state, name, false))
        }
        Kind::Cache { name, query: None } if state.definitions.find(&name).is_some() => {
            keep(translator, state, name, false)
        }
        Kind::CreateTable(ref table)
            if let (true, Some(query), []) = (table.temporary, &table.query, &table.columns[..]) =>
        {
            match define_step(state, &table.name, query.clone(), table.if_exists) {
                Ok(true) => keep(translator, state, table.name.clone(), true),
                outcome => outcome.map(|_| None),
            }
        }
        kind => {
            let outcome = usual(state, Statement { kind, span: span.clone() });
            written.iter().for_each(|place| lock(translator).wrote(place));
            outcome
        }
    };
    outcome.map_err(|error| error.at(&span))
}

/// Defines a view that goes on seeing names as they stand now. Gives false if the name is taken and may stay so.
fn define_step(state: &mut State, name: &Name, query: Query, if_exists: IfExists) -> Result<bool> {
    let is_new = define::may_create(state, name, if_exists)?;
    if is_new {
        let view = define::snapshot(state, name, query);
        define::define(state, name.clone(), Source::View(view))?;
    }
    Ok(is_new)
}

/// Has Spark work out a view's rows now, and so meet any error in them, and keep them.
fn keep(translator: &Mutex<Translator>, state: &State, name: Name, is_table: bool) -> Result<Option<Answer>> {
    if let Some(Source::View(view)) = state.definitions.find(&name).map(|found| &found.source) {
        lock(translator).keep(view.clone(), is_table);
        translate(&mut lock(translator), &state.job(), &Query::all_of_table(name))?;
        state.engine.iter().try_for_each(|engine| engine.catch_up())?;
    }
    Ok(None)
}

/// The stored table or the path whose rows a statement changes.
fn written(state: &State, kind: &Kind) -> Option<String> {
    let table = match kind {
        Kind::Insert(insert) => &insert.table,
        Kind::CreateTable(table) if !table.temporary => &table.name,
        Kind::Drop { name, .. } if state.definitions.find(name).is_none() => name,
        Kind::LoadData { table, .. }
        | Kind::AddPartitions { table, .. }
        | Kind::DropPartitions { table, .. }
        | Kind::Truncate { table, .. } => table,
        Kind::Export(export) => match &export.target {
            ExportTarget::Table(table) => table,
            ExportTarget::File(path) | ExportTarget::Folder(path) => return state.mounts.resolve(path).ok(),
            ExportTarget::Database(_) => return None,
        },
        _ => return None,
    };
    TableName::of(table, state.database()).ok().map(|name| name.to_string())
}
