//! Finds a table's partitions and files. Folders are pruned level by level, so only those that count are opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::store::Warehouse;
use super::table::{TableDefinition, TableFormat};
use crate::catalog::files::{FileSource, OpenFiles};
use crate::column::{Batch, Zone};
use crate::error::Result;
use crate::format::{KeepAll, Pruner, Table, folder_column, partition_name};
use crate::storage::{self, DataFile, parse_folder, runtime_for_opening};

pub struct Partition {
    /// The folders that Stoa would give it, such as `region=east/mon=1`, so `mon=01` and `MON=1` are one partition.
    /// Empty for the whole of a table that has no partition columns.
    pub name: String,
    /// Its folder, and the keys and values as they stand there.
    pub folder: DataFile,
}

/// A table and the folder in which its files lie.
pub struct TableFolders {
    pub table: TableDefinition,
    /// For an external table it may also be a file or a glob.
    pub root: PathBuf,
    files: OpenFiles,
    /// Whether to note folders that are no partitions. Only a reader may be misled by them.
    pub(in crate::catalog) notes_strays: bool,
}

impl TableFolders {
    pub fn new(table: TableDefinition, warehouse: &Warehouse, files: &OpenFiles) -> Result<Self> {
        let root: PathBuf = match &table.location {
            Some(location) => files.mounts.resolve(location)?.into(),
            None => warehouse.table_folder(&table.name),
        };
        files.runtime.confinement.check(&root)?;
        let mut files = files.clone();
        // Text in UTC is the same instant in every session. Hive's TEXTFILE keeps the wall clock instead.
        if table.format == TableFormat::Csv && !table.finds_layout() {
            files.zone = Some(Zone::UTC);
        }
        Ok(Self { table, root, files, notes_strays: false })
    }

    /// The zone of the times that are stored as text.
    pub fn zone(&self) -> Zone {
        self.files.zone.clone().unwrap_or_default()
    }

    /// Reads some files as this table's.
    pub fn read(&self, files: Vec<DataFile>) -> Result<Arc<dyn Table>> {
        let (table, verbatim) = (&self.table, !self.table.finds_layout());
        let options = if verbatim { table.all_options() } else { table.stated_options() };
        let (label, format) = (table.name.to_string(), table.format.file_format());
        self.files.read(&FileSource::stored(label, format, options, &table.columns, verbatim)?, files)
    }

    /// The files of the partitions that `pruner` leaves.
    pub fn files(&self, pruner: &dyn Pruner) -> Result<Vec<DataFile>> {
        let folders = Vec::from_iter(self.partitions(pruner)?.into_iter().map(|partition| partition.folder));
        self.list_each(folders, |folder| self.files_of(folder))
    }

    /// Lists folders side by side if that is mostly waiting.
    fn list_each(
        &self,
        folders: Vec<DataFile>,
        list: impl Fn(DataFile) -> Result<Vec<DataFile>> + Sync,
    ) -> Result<Vec<DataFile>> {
        let alone = self.files.runtime.with_threads(1);
        Ok(runtime_for_opening(folders.first(), &alone).map(folders, list)?.into_iter().flatten().collect())
    }

    pub(super) fn files_of(&self, folder: DataFile) -> Result<Vec<DataFile>> {
        let mut files = storage::find(&folder.path, &self.files.runtime)?;
        if !self.table.partitioned_by.is_empty() {
            files.iter_mut().for_each(|file| file.partition.clone_from(&folder.partition));
        }
        Ok(files)
    }

    /// The partitions that `pruner` leaves, in the order of their names.
    pub fn partitions(&self, pruner: &dyn Pruner) -> Result<Vec<Partition>> {
        let mut partitions = self.on_disk(pruner)?;
        partitions.retain(|partition| !self.table.exceptions.contains_key(&partition.name));
        let mut elsewhere = Vec::new();
        for (name, location) in &self.table.exceptions {
            if let Some(location) = location {
                let partition = name.split('/').filter_map(parse_folder).collect();
                elsewhere.push(DataFile::new(self.files.mounts.resolve(location)?, partition));
            }
        }
        partitions.extend(self.named(self.pruned(elsewhere, self.table.partitioned_by.len(), pruner)?)?);
        partitions.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| a.folder.path.cmp(&b.folder.path)));
        Ok(partitions)
    }

    /// The partitions that have folders below the root, whatever the definition says of them.
    pub(super) fn on_disk(&self, pruner: &dyn Pruner) -> Result<Vec<Partition>> {
        // A copy of the warehouse may lack its empty folders. A missing external one is a mistake.
        let is_there = self.table.location.is_some() || self.root.exists();
        let mut level = Vec::from_iter(is_there.then(|| self.top()));
        for (key, depth) in self.table.partitioned_by.iter().zip(1..) {
            level = self.pruned(self.list_each(level, |folder| self.subfolders(&folder, key))?, depth, pruner)?;
        }
        self.named(level)
    }

    /// A guess at the number of partitions, and one of them, from one way down the folders.
    pub(super) fn sample(&self) -> Option<(usize, DataFile)> {
        let (mut count, mut folder) = (1, self.top());
        for key in &self.table.partitioned_by {
            let below = self.subfolders(&folder, key).ok()?;
            count *= below.len();
            folder = below.into_iter().next()?;
        }
        Some((count, folder))
    }

    /// The partitions' names, in order.
    pub fn partition_names(&self) -> Result<Vec<String>> {
        let mut names: Vec<_> = self.partitions(&KeepAll)?.into_iter().map(|partition| partition.name).collect();
        names.dedup();
        Ok(names)
    }

    fn top(&self) -> DataFile {
        DataFile::new(&self.root, Vec::new())
    }

    fn subfolders(&self, folder: &DataFile, key: &str) -> Result<Vec<DataFile>> {
        let (found, others) = storage::partition_folders(folder, key, &self.files.runtime)?;
        if let Some(other) = others.iter().find(|other| self.notes_strays && !self.leads_to_location(other)) {
            let (path, table) = (other.display(), &self.table.name);
            self.files.runtime.note(format!("`{path}` was left out of `{table}`: it is not a `{key}=` folder"));
        }
        Ok(found)
    }

    fn leads_to_location(&self, path: &Path) -> bool {
        let locations = self.table.exceptions.values().flatten();
        locations.filter_map(|it| self.files.mounts.resolve(it).ok()).any(|local| Path::new(&local).starts_with(path))
    }

    /// The values of the first `depth` partition columns, with a row for each folder.
    fn values(&self, folders: &[DataFile], depth: usize) -> Result<Batch> {
        let column = |field| folder_column(folders, field, &self.zone());
        Ok(Batch::new(
            self.table.partition_columns()[..depth].iter().map(column).collect::<Result<_>>()?,
            folders.len(),
        ))
    }

    fn pruned(&self, folders: Vec<DataFile>, depth: usize, pruner: &dyn Pruner) -> Result<Vec<DataFile>> {
        if folders.is_empty() {
            return Ok(folders);
        }
        let columns: Vec<_> = (self.table.data_columns().len()..).take(depth).collect();
        let wanted = pruner.select(&columns, &self.values(&folders, depth)?);
        Ok(wanted.into_iter().map(|index| folders[index as usize].clone()).collect())
    }

    fn named(&self, folders: Vec<DataFile>) -> Result<Vec<Partition>> {
        let (keys, zone) = (self.table.partition_columns(), self.zone());
        let values = self.values(&folders, keys.len())?.columns;
        let partition = |(row, folder)| Partition { name: partition_name(keys, &values, row, &zone), folder };
        Ok(folders.into_iter().enumerate().map(partition).collect())
    }
}
