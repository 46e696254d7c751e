//! ALTER TABLE, TRUNCATE and MSCK REPAIR.

use std::collections::BTreeSet;
use std::path::Path;

use super::spec::Spec;
use crate::catalog::{Entry, TableFolders};
use crate::error::{Error, Result};
use crate::session::state::State;
use crate::sql::ast::{Name, PartitionSpec};
use crate::storage;

pub fn add_partitions(
    state: &State,
    name: &Name,
    partitions: &[(PartitionSpec, Option<String>)],
    if_not_exists: bool,
) -> Result<()> {
    let mut change = state.change_table(name)?;
    let folders = &mut change.folders;
    let (mut existing, mut to_make) = (BTreeSet::from_iter(folders.partition_names()?), BTreeSet::new());
    for (clause, location) in partitions {
        let partition = Spec::one(state, folders, clause)?;
        let is_new = existing.insert(partition.clone());
        // Hive is told of each folder that appears in an external table, so for scripts that is no mistake.
        let is_only_found = folders.table.location.is_some() && !folders.table.exceptions.contains_key(&partition);
        if !is_new && !is_only_found {
            if if_not_exists {
                continue;
            }
            return Err(Error::sql(format!("the partition `{partition}` of `{name}` already exists")));
        }
        let (usual, real) = (folders.root.join(&partition), |path: &Path| path.canonicalize().ok());
        let location = location.as_deref().map(|path| state.mounts.anchored(path)).transpose()?;
        match location.as_deref().map(|path| state.mounts.resolve(path)).transpose()?.as_deref().map(Path::new) {
            Some(local) if local != usual && real(local).is_none_or(|local| real(&usual) != Some(local)) => {
                storage::find(local, &state.runtime)?;
                folders.table.exceptions.insert(partition, location);
            }
            _ if usual.is_dir() || storage::is_in_bucket(&usual) => drop(folders.table.exceptions.remove(&partition)),
            _ if is_new => drop(to_make.insert(partition)),
            _ => {}
        }
    }
    change.commit(&to_make, false)
}

pub fn drop_partitions(state: &State, name: &Name, clauses: &[PartitionSpec], if_exists: bool) -> Result<()> {
    let change = state.change_table(name)?;
    let (existing, mut dropped) = (change.folders.partition_names()?, BTreeSet::new());
    for clause in clauses {
        let spec = removal(state, &change.folders, clause)?;
        let matching = spec.select(&existing);
        if matching.is_empty() && !if_exists {
            return Err(no_partition(&spec, name));
        }
        dropped.extend(matching);
    }
    change.drop_partitions(&dropped)
}

/// Empties partitions, which go on existing.
pub fn truncate(state: &State, name: &Name, clause: &PartitionSpec) -> Result<()> {
    let change = state.change_table(name)?;
    if change.table().location.is_some() {
        return Err(Error::sql(format!("`{name}` is an external table, which TRUNCATE does not empty")));
    }
    let spec = removal(state, &change.folders, clause)?;
    let partitions = spec.select(&change.folders.partition_names()?);
    if partitions.is_empty() && !clause.is_empty() && spec.whole().is_some() {
        return Err(no_partition(&spec, name));
    }
    change.commit(&partitions, true)
}

/// A column without a value would mean all partitions, which is too much to do on what may be a slip.
fn removal(state: &State, folders: &TableFolders, clause: &PartitionSpec) -> Result<Spec> {
    match clause.iter().find(|(_, value)| value.is_none()) {
        Some((bare, _)) => Err(Error::sql(format!("the partition column `{bare}` needs a value")).at(&bare.span)),
        None => Spec::of(state, folders, clause),
    }
}

fn no_partition(spec: &Spec, table: &Name) -> Error {
    Error::sql(format!("`{table}` has no partition `{spec}`"))
}

/// Folders always count, so there is nothing to find but the partitions that an external table was told to forget.
pub fn repair(state: &State, name: &Name) -> Result<()> {
    let entry = state.job().catalog.entry(name)?;
    if !matches!(entry, Some(Entry::Table(table)) if table.exceptions.values().any(Option::is_none)) {
        return Ok(());
    }
    let mut change = state.change_table(name)?;
    change.folders.table.exceptions.retain(|_, location| location.is_some());
    change.commit(&BTreeSet::new(), false)
}
