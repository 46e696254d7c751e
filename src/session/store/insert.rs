//! INSERT and LOAD DATA.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::files::StagedFiles;
use super::spec::Spec;
use crate::catalog::{Definitions, Source, TableChange, TableDefinition, TableFormat};
use crate::error::{Error, Result};
use crate::plan::{Assignment, Matching, Target};
use crate::session::destination::Discard;
use crate::session::state::State;
use crate::sql::ast::{Ident, Insert, Name, PartitionSpec, Query, same_name};
use crate::storage::commit::cannot_change;
use crate::storage::output::Packing;
use crate::storage::{self, FileNames};

pub fn insert(state: &State, statement: &Insert) -> Result<()> {
    insert_in(state, state.change_table(&statement.table)?, statement)
}

pub fn insert_in(state: &State, mut change: TableChange, statement: &Insert) -> Result<()> {
    let Insert { partition, overwrite, .. } = statement;
    let (spec, table) = (Spec::of(state, &change.folders, partition)?, change.table());
    if table.columns.is_empty() {
        return Err(Error::sql(format!("`{}` cannot be written, since it declares no columns", table.name)));
    } else if !partition.is_empty() && partition.len() < table.partitioned_by.len() {
        let columns = table.partitioned_by.join(", ");
        return Err(Error::sql(format!("PARTITION must name each partition column of `{}`: {columns}", table.name)));
    }
    if statement.if_partition_absent {
        let wanted = Spec::one(state, &change.folders, partition)?;
        if change.folders.partition_names()?.contains(&wanted) {
            return Ok(());
        }
    }
    let constants = std::iter::repeat_n(None, table.data_columns().len()).chain(spec.values());
    let assignment = Assignment {
        table: table.name.to_string(),
        columns: table.columns.iter().cloned().zip(constants).collect(),
        matching: match &statement.columns {
            _ if statement.by_name => Matching::ByName,
            listed if listed.is_empty() => Matching::InOrder,
            listed => Matching::Listed(listed.clone()),
        },
        is_legacy: state.settings.assigns_as_hive(),
    };
    let target = Target { table: Some(assignment), partitioned_by: table.partitioned_by.clone() };
    let mut partitions = StagedFiles::write_table(state.job(), &statement.query, target, &mut change)?.partitions;
    // A partition that is named outright is made, or emptied, even by no rows.
    partitions.extend(spec.whole());
    change.commit(&partitions, *overwrite)
}

/// Copies files into a table, once all their rows have been read as the table's.
pub fn load_data(state: &State, path: &str, name: &Name, partition: &PartitionSpec, overwrite: bool) -> Result<()> {
    let mut change = state.change_table(name)?;
    let partition = Spec::one(state, &change.folders, partition)?;
    let folder = change.staging()?.join(&partition);
    let files = storage::list(&state.mounts.resolve(path)?, &state.runtime)?;
    if let Some(odd) = files.iter().find(|file| file.size().is_none() || !file.partition.is_empty()) {
        let error =
            Error::sql("LOAD DATA copies ordinary files into one partition, and this is none").in_file(&odd.path);
        return Err(error.hint("for a pipe or key=value folders, write INSERT … SELECT"));
    }
    fs::create_dir_all(&folder).map_err(cannot_change(&folder))?;
    let (mut names, format) = (FileNames::start(), change.table().format);
    for mut file in files {
        file.partition = partition.split('/').filter_map(storage::parse_folder).collect();
        if format == TableFormat::Parquet {
            require_columns(state, &file.path, change.table(), name)?;
        }
        let mut definitions = Definitions::default();
        definitions.define(&name.last.text, Source::Memory(change.folders.read(vec![file.clone()])?));
        state.job_under(definitions).here().run(&Query::all_of_table(name.last.clone().into()), &mut Discard)?;

        let extension = if format == TableFormat::Text { "txt" } else { format.name() };
        let copy = folder.join(names.next(&format!("{extension}{}", Packing::of(&file.path).0.suffix())));
        let mut from = file.on_disk(&state.runtime)?;
        File::create_new(&copy).and_then(|mut to| io::copy(&mut from, &mut to)).map_err(cannot_change(&copy))?;
    }
    change.commit(&[partition].into(), overwrite)
}

/// A scan reads a column that a Parquet file lacks as NULL, which would let the wrong file pass.
fn require_columns(state: &State, path: &Path, table: &TableDefinition, name: &Name) -> Result<()> {
    let format = Ident { text: table.format.name().into(), span: name.span() };
    let found = state.job().catalog.open(Some(&format), &path.to_string_lossy(), &[])?.fields();
    match table.data_columns().iter().find(|column| !found.iter().any(|field| same_name(&field.name, &column.name))) {
        Some(missing) => Err(Error::sql(format!("the file has no column named `{}`", missing.name)).in_file(path)),
        None => Ok(()),
    }
}
