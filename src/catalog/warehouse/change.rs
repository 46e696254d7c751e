//! One statement's change to one name: what is staged, and which files leave when it commits.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::folders::TableFolders;
use super::store::{Warehouse, definition_file};
use super::table::{TableDefinition, TableName};
use crate::catalog::files::OpenFiles;
use crate::error::{Error, Result};
use crate::format::KeepAll;
use crate::storage::commit::{ReadLock, Site, Turn, cannot_change};
use crate::storage::{is_glob, is_in_bucket, own_contents, read_only};

/// The turn to write a name. Begin it before reading anything, and let go of all that was read before committing.
pub struct Change {
    pub name: TableName,
    /// What the name stands for now.
    pub entry: Option<Entry>,
    warehouse: Warehouse,
    files: OpenFiles,
    turn: Turn,
    _database: Vec<ReadLock>,
}

impl Change {
    pub fn begin(warehouse: &Warehouse, name: TableName, files: &OpenFiles) -> Result<Self> {
        let database = warehouse.hold_database(&name.database, &files.runtime)?;
        Site::clear_up_in(&warehouse.database_folder(&name.database), &files.runtime)?;
        let turn = warehouse.table_site(&name).turn(&files.runtime)?;
        let entry = warehouse.read(&name)?;
        Ok(Self { name, entry, warehouse: warehouse.clone(), files: files.clone(), turn, _database: database })
    }

    /// Drops what the name stands for.
    pub fn remove(self) -> Result<()> {
        let leaving = self.belongings();
        self.commit(None, leaving)
    }

    /// Makes the name stand for `entry`, and drops what it stood for.
    pub fn replace(self, entry: &Entry) -> Result<()> {
        // The new definition is renamed over the old, so that no reader finds the name missing.
        let mut leaving = self.belongings();
        leaving.pop();
        self.commit(Some(entry), leaving)
    }

    fn belongings(&self) -> Vec<PathBuf> {
        self.entry.iter().flat_map(|entry| self.warehouse.belongings(&self.name, entry)).collect()
    }

    fn commit(mut self, definition: Option<&Entry>, leaving: Vec<PathBuf>) -> Result<()> {
        if let Some(entry) = definition {
            let path = self.turn.staging().join(definition_file(&self.name.table));
            fs::write(&path, entry.to_text()).map_err(cannot_change(&path))?;
        }
        self.turn.commit(&self.files.runtime, || Ok(leaving))
    }

    /// Goes on to make a table, in place of whatever the name stands for.
    pub fn into_new_table(self, table: TableDefinition) -> Result<TableChange> {
        let own = self.warehouse.table_folder(&self.name);
        let folders = TableFolders::new(table, &self.warehouse, &self.files)?;
        // Even a hidden file would go with the table when it is dropped.
        let is_taken = own.is_file() || fs::read_dir(&own).is_ok_and(|mut entries| entries.next().is_some());
        let real = |path: &Path| fs::canonicalize(path).ok();
        let problem = match (&folders.table.location, self.belongings().contains(&own)) {
            (None, false) if is_taken => "already exists, and is not Stoa's",
            (Some(_), true) if real(&folders.root).zip(real(&own)).is_some_and(|(new, old)| new.starts_with(old)) => {
                "belongs to the table that is being replaced"
            }
            _ => return Ok(TableChange { folders, change: self, outside: None, is_new: true }),
        };
        let error = Error::sql(format!("the folder `{}` {problem}", folders.root.display()));
        Err(error.hint("to read files where they lie, give a new table their folder as its LOCATION"))
    }

    /// Goes on to change the table that the name stands for.
    pub fn into_table(self) -> Result<TableChange> {
        let table = match &self.entry {
            Some(Entry::Table(table)) => TableDefinition::clone(table),
            Some(Entry::View(_)) => return Err(Error::sql(format!("`{}` is a view, not a table", self.name))),
            None => {
                let error = Error::sql(format!("no table named `{}`", self.name));
                return Err(
                    error.suggest(&self.name.table, self.warehouse.names(&self.name.database, &self.files.runtime)?)
                );
            }
        };
        let folders = TableFolders::new(table, &self.warehouse, &self.files)?;
        Ok(TableChange { folders, change: self, outside: None, is_new: false })
    }
}

pub struct TableChange {
    /// The definition may be changed here, and is then stored by the commit.
    pub folders: TableFolders,
    change: Change,
    /// The turn at an external table's folder, which other tables may share. Taken only to change its files.
    outside: Option<Turn>,
    is_new: bool,
}

impl TableChange {
    pub fn table(&self) -> &TableDefinition {
        &self.folders.table
    }

    /// The folder for new files, laid out as the table's own. Call it before reading anything.
    pub fn staging(&mut self) -> Result<PathBuf> {
        let root = &self.folders.root;
        if self.folders.table.location.is_none() {
            let folder = self.change.turn.staging().join(&self.change.name.table);
            fs::create_dir_all(&folder).map_err(cannot_change(&folder))?;
            return Ok(folder);
        }
        if is_in_bucket(root) {
            return Err(read_only(&root.to_string_lossy()));
        } else if !root.is_dir() && (root.exists() || is_glob(&root.to_string_lossy())) {
            let error = Error::sql(format!("`{}` cannot be written: its location is not a folder", self.change.name));
            return Err(error.in_file(root));
        }
        let turn = self.outside.take().map_or_else(|| Site::of_folder(root).turn(&self.change.files.runtime), Ok)?;
        Ok(self.outside.insert(turn).staging())
    }

    /// Commits the staged files. These `partitions` then exist, and with `overwrite`, hold no other files.
    pub fn commit(mut self, partitions: &BTreeSet<String>, overwrite: bool) -> Result<()> {
        for name in partitions {
            if let Some(Some(location)) = self.folders.table.exceptions.remove(name) {
                let error = Error::sql(format!("the partition `{name}` has a LOCATION of its own, and is only read"));
                return Err(error.hint(format!("drop the partition first; its files stay in `{location}`")));
            }
            let folder = self.staging()?.join(name);
            fs::create_dir_all(&folder).map_err(cannot_change(&folder))?;
        }
        let mut leaving = Vec::new();
        if overwrite {
            for partition in self.folders.on_disk(&KeepAll)?.into_iter().filter(|it| partitions.contains(&it.name)) {
                let folder = partition.folder.path;
                leaving.extend(if self.table().location.is_some() { own_contents(&folder)? } else { vec![folder] });
            }
        }
        self.finish(leaving)
    }

    /// Takes partitions out of the table. Files that are not the warehouse's stay where they are.
    pub fn drop_partitions(mut self, partitions: &BTreeSet<String>) -> Result<()> {
        let (dropped, kept): (Vec<_>, Vec<_>) =
            self.folders.on_disk(&KeepAll)?.into_iter().partition(|partition| partitions.contains(&partition.name));
        let TableFolders { table, root, .. } = &mut self.folders;
        table.exceptions.retain(|name, _| !partitions.contains(name));
        if table.location.is_some() {
            table.exceptions.extend(dropped.into_iter().map(|partition| (partition.name, None)));
            return self.finish(Vec::new());
        }
        // A folder with no partition left in it goes too.
        let needed: HashSet<_> = kept.iter().flat_map(|it| it.folder.path.ancestors()).chain([&**root]).collect();
        let outermost = |path: &Path| path.ancestors().take_while(|it| !needed.contains(it)).last().map(PathBuf::from);
        let leaving: BTreeSet<_> = dropped.iter().filter_map(|partition| outermost(&partition.folder.path)).collect();
        self.finish(leaving.into_iter().collect())
    }

    /// An external table's files are committed first, so its definition never names what is not there.
    fn finish(self, mut leaving: Vec<PathBuf>) -> Result<()> {
        let Self { folders, change, outside, is_new } = self;
        if let Some(mut turn) = outside {
            turn.commit(&change.files.runtime, || Ok(std::mem::take(&mut leaving)))?;
        }
        let is_external = folders.table.location.is_some();
        let is_altered = matches!(&change.entry, Some(Entry::Table(old)) if old.exceptions != folders.table.exceptions);
        let entry = Entry::Table(Box::new(folders.table));
        match (is_new, is_altered) {
            (true, _) => change.replace(&entry),
            (false, false) if is_external => Ok(()),
            (false, _) => change.commit(is_altered.then_some(&entry), leaving),
        }
    }
}
