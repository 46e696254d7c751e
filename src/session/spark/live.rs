//! Has a running Spark work out a job's rows. It writes Parquet itself, and sends any other rows here.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use super::common::translate;
use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::expr::Column;
use crate::function::Context;
use crate::plan::{ColumnIds, Target};
use crate::runtime::lock;
use crate::session::destination::Destination;
use crate::session::job::{Engine, Job, fields_of};
use crate::spark::{Translator, wire};
use crate::sql::ast::{Literal, Query, same_name};
use crate::sql::{ToSql, literal, quoted};

/// A way to run SQL in one session of Apache Spark.
pub trait SparkConnection: Send {
    /// Runs one statement. If it is a query, whose one column is then text without line breaks, `row` takes each value.
    fn run(&mut self, sql: &str, row: &mut dyn FnMut(String) -> Result<()>) -> Result<()>;
}

pub struct Live {
    pub translator: Mutex<Translator>,
    pub connection: Mutex<Box<dyn SparkConnection>>,
}

impl Live {
    /// Runs a statement, after those that it needs.
    fn send(&self, sql: &str, context: &Context, row: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
        lock(&self.translator).push(sql, context);
        self.flush(row)
    }

    fn flush(&self, row: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
        let statements = lock(&self.translator).take();
        statements.iter().try_for_each(|statement| lock(&self.connection).run(statement, row))
    }

    /// The job's query as it is to be delivered or stored, its columns, and the settings that it must run under.
    fn query(&self, job: &Job, query: &Query) -> Result<(String, Vec<Field>, Context)> {
        let translator = &mut *lock(&self.translator);
        let (translated, given) = translate(translator, job, query)?;
        let Some(target) = &job.target else { return Ok((translated.to_sql(), given, job.context.clone())) };
        let stored = fields_of(&job.bind(query, &mut ColumnIds::default())?);
        // In a view, the query keeps its own ANSI mode.
        let rows = format!("SELECT * FROM {}", wire::numbered(&translated.to_sql(), given.len()));
        let view = quoted(&translator.view("stoa_rows", &rows, &job.context));
        let ansi = target.table.as_ref().is_none_or(|assignment| !assignment.is_legacy);
        let sql = format!("SELECT {} FROM {view}", assignments(target, &given, &stored)?.join(", "));
        Ok((sql, stored, Context { ansi, ..job.context.clone() }))
    }

    /// Executors that cannot see a folder would write to disks of their own, and the rows would be lost.
    fn check_shared(&self, folder: &Path, context: &Context) -> Result<()> {
        let probe = folder.join("probe");
        fs::write(&probe, "probe")?;
        let path = literal(&lock(&self.translator).paths.pattern(&probe)?);
        let view = format!("CREATE OR REPLACE TEMPORARY VIEW `stoa probe` USING text OPTIONS (path {path})");
        self.send(&view, context, &mut |_| Ok(()))?;
        self.send("SELECT value FROM `stoa probe`", context, &mut |_| Ok(()))
            .map_err(|error| error.hint("the executors must see the folder under the same path as this machine"))?;
        Ok(fs::remove_file(probe)?)
    }
}

/// A select item for each stored column, over the query's `c0`, `c1` and so on.
fn assignments(target: &Target, given: &[Field], stored: &[Field]) -> Result<Vec<String>> {
    let mut ids = ColumnIds::default();
    let columns: Vec<Column> = given.iter().map(|field| ids.column(&field.name, field.data_type.clone())).collect();
    let filled = target.table.as_ref().map(|table| table.filled(&columns)).transpose()?;
    let item = |Field { name, data_type }: &Field| {
        let (source, constant) = match target.table.as_ref().zip(filled.as_ref()) {
            None => (given.iter().position(|field| same_name(&field.name, name)), None),
            Some((table, filled)) => (
                filled.iter().position(|&position| table.columns[position].0.name == *name),
                table.columns.iter().find(|(field, _)| field.name == *name).and_then(|(_, value)| value.clone()),
            ),
        };
        let constant = || constant.map_or("NULL".into(), |value| Literal::Value(value, data_type.clone()).to_sql());
        let value = source.map_or_else(constant, |index| format!("c{index}"));
        format!("CAST({value} AS {}) AS {}", data_type.to_sql(), quoted(name))
    };
    Ok(stored.iter().map(item).collect())
}

/// The names of the partition columns, which come last.
fn keys(job: &Job, fields: &[Field]) -> String {
    let count = job.target.as_ref().map_or(0, |target| target.partitioned_by.len());
    Vec::from_iter(fields[fields.len() - count..].iter().map(|field| quoted(&field.name))).join(", ")
}

impl Engine for Live {
    fn run(&self, job: &Job, query: &Query, destination: &mut dyn Destination) -> Result<()> {
        let (mut sql, fields, context) = self.query(job, query)?;
        let keys = keys(job, &fields);
        if !keys.is_empty() {
            sql += &format!(" ORDER BY {keys}");
        }
        let (draft, mut lines) = (destination.draft(&fields, &job.context.zone, &job.runtime)?, Vec::new());
        let deliver = |lines: Vec<String>| {
            job.runtime.check_cancelled()?;
            draft.append(draft.encode(wire::decode(&lines, &fields)?)?)?;
            draft.assist()
        };
        self.send(&wire::encoding(&sql, &fields), &context, &mut |line| {
            lines.push(line);
            if lines.len() < job.runtime.batch_rows { Ok(()) } else { deliver(std::mem::take(&mut lines)) }
        })?;
        if !lines.is_empty() {
            deliver(lines)?;
        }
        draft.finish()
    }

    fn catch_up(&self) -> Result<()> {
        self.flush(&mut |_| Ok(()))
    }

    fn write_parquet(&self, job: &Job, query: &Query, folder: &Path, codec: &str) -> Result<Vec<Field>> {
        let (sql, fields, context) = self.query(job, query)?;
        if let Some(Field { name, .. }) = fields.iter().find(|field| field.data_type == DataType::Null) {
            return Err(Error::sql(format!("Parquet cannot store the column `{name}`, a bare NULL")).hint("CAST it"));
        }
        self.check_shared(folder, &context)?;
        let (location, keys) = (lock(&self.translator).paths.location(folder)?, keys(job, &fields));
        let partitions = if keys.is_empty() { keys } else { format!("PARTITIONED BY ({keys})") };
        let (codec, location) = (literal(codec), literal(&location));
        let create = format!(
            "CREATE TABLE stoa_staged USING parquet OPTIONS (compression {codec}) {partitions} LOCATION {location} AS {sql}"
        );
        self.send(&create, &context, &mut |_| Ok(()))?;
        self.send("DROP TABLE stoa_staged", &context, &mut |_| Ok(()))?;
        Ok(fields)
    }
}
