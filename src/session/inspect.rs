//! Statements that tell about things: DESCRIBE, SUMMARIZE, SHOW and EXPLAIN.

use std::time::Duration;

use regex::{Regex, RegexBuilder};

use super::answer::Answer;
use super::job::{Job, fields_of};
use super::probe::{doubts, select_from};
use super::state::State;
use crate::catalog::{Entry, Source, TableName};
use crate::column::{DataType, Field, Value};
use crate::error::{Error, Result};
use crate::format::write::printed;
use crate::plan::{self, ColumnIds};
use crate::sql::ast::{Ident, Name, Query, RelationKind, Statement, StatementKind};
use crate::sql::{MASK, is_secret_name, redact};
use crate::{exec, function};

/// A row for each column, and then, for a file, a `# …` row for each thing found out about it.
pub fn describe(job: &Job, query: &Query) -> Result<Answer> {
    let fields = job.settled_fields(query)?;
    let column = |(field, doubt): (&Field, Option<Error>)| {
        [Some(field.name.clone()), Some(field.data_type.to_string()), doubt.map(|doubt| doubt.message().into())]
    };
    let mut rows: Vec<_> = fields.iter().zip(doubts(job, query, &fields)).map(column).collect();
    if let [table] = job.catalog.opened().as_slice()
        && is_all_of_file(query)
    {
        rows.extend(table.details().into_iter().map(|(name, value)| [Some(format!("# {name}")), Some(value), None]));
    }
    Ok(Answer::texts(["col_name", "data_type", "comment"], rows))
}

fn is_all_of_file(query: &Query) -> bool {
    query
        .sole_relation()
        .is_some_and(|from| matches!(from.kind, RelationKind::File { .. } | RelationKind::Function { .. }))
}

pub fn show_columns(job: &Job, name: Name) -> Result<Answer> {
    let plan = job.bind(&Query::all_of_table(name), &mut ColumnIds::default())?;
    Ok(Answer::texts(["col_name"], fields_of(&plan).into_iter().map(|field| [field.name])))
}

pub fn summarize(job: &Job, query: &Query) -> Result<Answer> {
    let fields = job.settled_fields(query)?;
    let measures = |(index, doubt): (usize, Option<Error>)| {
        // Doubtful numbers and dates have no order.
        let range = if doubt.is_some() { "NULL, NULL".into() } else { format!("min(c{index}), max(c{index})") };
        format!("count(*) - count(c{index}), count(DISTINCT c{index}), {range}")
    };
    let items: Vec<_> = doubts(job, query, &fields).into_iter().enumerate().map(measures).collect();
    let result = job.collect(&select_from(&items.join(", "), query, fields.len())?)?;
    let rows =
        fields.iter().zip(result.batches[0].columns.as_chunks().0).map(|(field, [nulls, distinct, min, max])| {
            let [min, max] = [min, max].map(|bound| printed(bound, &job.context.zone).value(0, &DataType::String));
            [Value::from(&*field.name), field.data_type.to_string().into(), nulls.value(0), distinct.value(0), min, max]
        });
    let (text, count) = (|name| (name, DataType::String), |name| (name, DataType::BigInt));
    Ok(Answer::rows(
        [text("col_name"), text("data_type"), count("nulls"), count("distinct_values"), text("min"), text("max")],
        rows,
    ))
}

pub fn explain(job: &Job, statement: &Statement, analyze: bool) -> Result<Answer> {
    let query = match &statement.kind {
        StatementKind::Query(query) => query,
        StatementKind::CreateView(view) => &view.query,
        StatementKind::Insert(insert) => &insert.query,
        StatementKind::Export(export) => &export.query,
        StatementKind::CreateTable(table) if let Some(query) = &table.query => query,
        _ => return Err(Error::sql("only a query can be explained").at(&statement.span)),
    };
    let text = job.attempt(query, |plan, _| {
        let profile = if analyze { exec::analyze(plan, &job.runtime)? } else { Default::default() };
        let measured = |(rows, time): (u64, Duration)| format!("{rows} rows, {:.1} ms", time.as_secs_f64() * 1e3);
        Ok(plan::explain(plan, &|node| profile.of(node).map(measured)))
    })?;
    Ok(Answer::texts(["plan"], text.lines().map(|line| [line])))
}

/// One setting or all, with secrets hidden.
pub fn show_settings(state: &State, key: Option<&str>) -> Answer {
    let is_secret =
        |key: &str, value: &str| is_secret_name(key) || state.connections.is_password(value.trim_matches(['"', '\'']));
    let row =
        |(key, value): (&str, &str)| [key.into(), if is_secret(key, value) { MASK.into() } else { redact(value) }];
    let rows = match key {
        None => state.settings.iter().map(row).collect(),
        Some(key) => {
            vec![state.settings.get(key).map_or([key.into(), "<undefined>".into()], |value| row((key, value)))]
        }
    };
    Answer::texts(["key", "value"], rows)
}

pub fn show_databases(state: &State, pattern: Option<&str>) -> Result<Answer> {
    let pattern = name_pattern(pattern)?;
    let names = state.warehouse.databases(&state.runtime)?.into_iter().filter(|name| pattern.is_match(name));
    Ok(Answer::texts(["namespace"], names.map(|name| [name])))
}

/// Those of one database, and then the temporary ones.
pub fn show_tables(state: &State, database: Option<&Ident>, pattern: Option<&str>, views_only: bool) -> Result<Answer> {
    let (pattern, database) = (name_pattern(pattern)?, database.map_or(Ok(state.database().into()), TableName::part)?);
    let (_held, mut rows) = (state.warehouse.hold_database(&database, &state.runtime)?, Vec::new());
    for table in state.warehouse.names(&database, &state.runtime)?.into_iter().filter(|name| pattern.is_match(name)) {
        let name = TableName { database: database.clone(), table };
        if !views_only || matches!(state.warehouse.read(&name)?, Some(Entry::View(_))) {
            rows.push([name.database.into(), name.table.into(), false.into()]);
        }
    }
    let temporary = state.definitions.iter().filter(|definition| {
        pattern.is_match(&definition.name) && (!views_only || matches!(definition.source, Source::View(_)))
    });
    rows.extend(temporary.map(|definition| ["".into(), definition.name.as_str().into(), true.into()]));
    let name = if views_only { "viewName" } else { "tableName" };
    Ok(Answer::rows(
        [("namespace", DataType::String), (name, DataType::String), ("isTemporary", DataType::Boolean)],
        rows,
    ))
}

pub fn show_functions(pattern: Option<&str>) -> Result<Answer> {
    let pattern = name_pattern(pattern)?;
    let mut names: Vec<_> =
        function::catalog().iter().flat_map(|entry| entry.names()).filter(|name| pattern.is_match(name)).collect();
    names.sort_unstable();
    Ok(Answer::texts(["function"], names.into_iter().map(|name| [name])))
}

pub fn describe_function(name: &Ident) -> Result<Answer> {
    let Some(entry) = function::lookup(&name.text.to_lowercase()) else {
        let error = Error::sql(format!("no function named `{name}`")).at(&name.span);
        return Err(error.suggest(&name.text, function::catalog().iter().map(|entry| entry.name)));
    };
    let (example, result) = entry.example;
    let lines = [
        Some(format!("Function: {}", entry.name)),
        (!entry.aliases.is_empty()).then(|| format!("Also called: {}", entry.aliases.join(", "))),
        Some(format!("Usage: {} - {}", entry.usage, entry.summary)),
        Some(format!("Example: {example} gives {result}")),
    ];
    Ok(Answer::texts(["function_desc"], lines.into_iter().flatten().map(|line| [line])))
}

/// Spark's patterns: `*` is any text, `|` separates alternatives, and case does not matter.
fn name_pattern(pattern: Option<&str>) -> Result<Regex> {
    let alternative = |text: &str| Vec::from_iter(text.trim().split('*').map(regex::escape)).join(".*");
    let alternatives = Vec::from_iter(pattern.unwrap_or("*").split('|').map(alternative)).join("|");
    let regex = RegexBuilder::new(&format!("^(?s:{alternatives})$")).case_insensitive(true).build();
    regex.map_err(|_| Error::sql("the pattern is too long"))
}
