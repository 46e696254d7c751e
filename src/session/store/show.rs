//! What DESCRIBE and SHOW tell of a stored table or view.

use super::spec::Spec;
use crate::catalog::Entry;
use crate::column::Field;
use crate::error::{Error, Result};
use crate::session::answer::Answer;
use crate::session::inspect::describe;
use crate::session::job::Job;
use crate::session::state::State;
use crate::sql::ast::{Name, PartitionSpec, Query};

fn entry(job: &Job, name: &Name) -> Result<Entry> {
    job.catalog.refuse_temporary(name)?;
    job.catalog.entry(name)?.ok_or_else(|| job.catalog.unknown(name))
}

/// Spark's layout: the columns, the partition columns again, and with `extended`, the rest of the definition.
pub fn describe_table(job: &Job, name: Name, extended: bool) -> Result<Answer> {
    let Some(Entry::Table(table)) = job.catalog.entry(&name)? else { return describe(job, &Query::all_of_table(name)) };
    let found = table.columns.is_empty().then(|| job.settled_fields(&Query::all_of_table(name))).transpose()?;
    let column = |Field { name, data_type }: &Field| {
        [Some(name.clone()), Some(data_type.to_string()), table.comments.get(name).cloned()]
    };
    let row = |cells: [&str; 3]| cells.map(|cell| Some(cell.to_owned()));
    let mut rows: Vec<_> = found.as_ref().unwrap_or(&table.columns).iter().map(column).collect();
    if !table.partitioned_by.is_empty() {
        rows.extend([["# Partition Information", "", ""], ["# col_name", "data_type", "comment"]].map(row));
        rows.extend(table.partition_columns().iter().map(column));
    }
    if extended {
        let listed = |pairs: Vec<(String, String)>| {
            let pairs: Vec<_> = pairs.iter().map(|(key, value)| format!("{key}={value}")).collect();
            (!pairs.is_empty()).then(|| format!("[{}]", pairs.join(", ")))
        };
        let managed = || job.catalog.folders((*table).clone()).map(|it| it.root.display().to_string()).ok();
        let details = [
            ("Database", Some(table.name.database.clone())),
            ("Table", Some(table.name.table.clone())),
            ("Type", Some(if table.location.is_some() { "EXTERNAL" } else { "MANAGED" }.into())),
            ("Provider", Some(table.format.name().into())),
            ("Comment", table.comment.clone()),
            ("Table Properties", listed(table.properties.clone().into_iter().collect())),
            ("Location", table.location.clone().or_else(managed)),
            ("Storage Properties", listed(table.options.clone())),
        ];
        rows.extend([["", "", ""], ["# Detailed Table Information", "", ""]].map(row));
        rows.extend(details.iter().filter_map(|(name, value)| Some(row([name, value.as_ref()?, ""]))));
    }
    Ok(Answer::texts(["col_name", "data_type", "comment"], rows))
}

pub fn show_create_table(job: &Job, name: &Name) -> Result<Answer> {
    Ok(Answer::texts(["createtab_stmt"], [[entry(job, name)?.to_sql()]]))
}

pub fn show_properties(job: &Job, name: &Name) -> Result<Answer> {
    let properties = if let Entry::Table(table) = entry(job, name)? { table.properties } else { Default::default() };
    Ok(Answer::texts(["key", "value"], properties.into_iter().map(<[_; 2]>::from)))
}

pub fn show_partitions(state: &State, name: &Name, clause: &PartitionSpec) -> Result<Answer> {
    let job = state.job();
    let folders = match entry(&job, name)? {
        Entry::Table(table) if !table.partitioned_by.is_empty() => job.catalog.folders(*table)?,
        _ => return Err(Error::sql(format!("`{name}` is not a partitioned table")).at(&name.span())),
    };
    let partitions = Spec::of(state, &folders, clause)?.select(&folders.partition_names()?);
    Ok(Answer::texts(["partition"], partitions.into_iter().map(|partition| [partition])))
}
