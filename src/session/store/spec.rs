//! PARTITION clauses.

use std::collections::BTreeSet;
use std::fmt;

use crate::catalog::TableFolders;
use crate::column::{DataType, Field, Value, Vector};
use crate::error::{Error, Result};
use crate::format::partition_name;
use crate::function::{self, CastMode, Context};
use crate::session::job::Job;
use crate::session::state::State;
use crate::sql::ast::{Expr, PartitionSpec, Query};

/// For each partition column, the one value that is meant and the name of its folder, or `None` for any.
pub struct Spec(Vec<Option<(Value, String)>>);

impl Spec {
    pub fn of(state: &State, folders: &TableFolders, clause: &PartitionSpec) -> Result<Self> {
        let (table, columns) = (&folders.table.name, folders.table.partition_columns());
        let mut values = vec![None; columns.len()];
        for (index, (name, value)) in clause.iter().enumerate() {
            let Some(position) = columns.iter().position(|column| name.is(&column.name)) else {
                let error = Error::sql(format!("`{name}` is not a partition column of `{table}`")).at(&name.span);
                return Err(error.suggest(&name.text, &folders.table.partitioned_by));
            };
            if clause[..index].iter().any(|(earlier, _)| earlier.is(&name.text)) {
                return Err(Error::sql(format!("the partition column `{name}` is named twice")).at(&name.span));
            }
            if let Some(value) = value {
                let column = &columns[position..=position];
                let value = evaluate(&state.job().here(), value, &column[0]).map_err(|error| error.at(&value.span))?;
                values[position] = Some((value.value(0), partition_name(column, &[value], 0, &folders.zone())));
            }
        }
        Ok(Self(values))
    }

    /// The partition that the clause names, which must give each partition column a value.
    pub fn one(state: &State, folders: &TableFolders, clause: &PartitionSpec) -> Result<String> {
        Self::of(state, folders, clause)?.whole().ok_or_else(|| {
            let (table, columns) = (&folders.table.name, folders.table.partitioned_by.join(", "));
            Error::sql(format!("PARTITION must give a value for each partition column of `{table}`: {columns}"))
        })
    }

    pub fn values(&self) -> impl Iterator<Item = Option<Value>> {
        self.0.iter().map(|given| given.as_ref().map(|(value, _)| value.clone()))
    }

    /// The name of the partition, if exactly one is meant.
    pub fn whole(&self) -> Option<String> {
        self.0.iter().all(Option::is_some).then(|| self.to_string())
    }

    pub fn select(&self, partitions: &[String]) -> BTreeSet<String> {
        let agrees = |(given, folder): (&Option<(Value, String)>, &str)| given.as_ref().is_none_or(|it| it.1 == folder);
        partitions.iter().filter(|name| self.0.iter().zip(name.split('/')).all(agrees)).cloned().collect()
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().flatten().map(|(_, folder)| folder.as_str())).join("/"))
    }
}

/// As in Spark, the value passes through text, so `dt = 20240101` suits a STRING and `n = '7'` an INT.
fn evaluate(job: &Job, value: &Expr, column: &Field) -> Result<Vector> {
    let result = job.collect(&Query::of_value(value.clone()))?;
    let Some([value]) = result.batches.first().map(|batch| batch.columns.as_slice()) else {
        return Err(Error::sql("a partition column takes one value"));
    };
    let context = Context { ansi: true, ..job.context.clone() };
    [&DataType::String, &column.data_type].into_iter().try_fold(value.slice(0..1), |value, to| {
        (function::cast(value.data_type(), to, CastMode::Strict, &context)?.kernel)(&[value], 1)
    })
}
