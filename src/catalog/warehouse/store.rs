//! The warehouse's folder: where each database and definition lies, and reading them under their locks.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use super::entry::{Entry, database_text};
use super::table::TableName;
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::storage::commit::{ReadLock, Site, cannot_change};
use crate::storage::unreadable;

/// It always exists, and has no definition.
pub const DEFAULT_DATABASE: &str = "default";

const DEFAULT_FOLDER: &str = "stoa-warehouse";

/// How the name of a definition's file ends.
const DEFINITION: &str = ".stoa";

/// Only a path: nothing is read until a name is looked up, and nothing made until something is stored.
#[derive(Clone)]
pub struct Warehouse {
    pub root: PathBuf,
}

impl Default for Warehouse {
    fn default() -> Self {
        Self { root: DEFAULT_FOLDER.into() }
    }
}

pub fn definition_file(name: &str) -> String {
    format!("{name}{DEFINITION}")
}

/// The names that have a definition in a folder, in order. A folder that the session may not use has none.
fn defined_in(folder: &Path, runtime: &Runtime) -> Result<Vec<String>> {
    if runtime.confinement.check(folder).is_err() {
        return Ok(Vec::new());
    }
    Site::clear_up_in(folder, runtime)?;
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|cause| unreadable(folder, &cause))?,
    };
    let name = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(DEFINITION)?.to_owned());
    let mut names: Vec<_> = entries.flatten().filter_map(name).collect();
    names.retain(|name| !name.is_empty() && !name.contains('.'));
    names.sort_unstable();
    Ok(names)
}

impl Warehouse {
    pub(super) fn database_folder(&self, database: &str) -> PathBuf {
        self.root.join(format!("{database}.db"))
    }

    /// Where a table keeps its files, unless it is external.
    pub fn table_folder(&self, name: &TableName) -> PathBuf {
        self.database_folder(&name.database).join(&name.table)
    }

    fn definition_path(&self, name: &TableName) -> PathBuf {
        self.database_folder(&name.database).join(definition_file(&name.table))
    }

    pub(super) fn table_site(&self, name: &TableName) -> Site {
        Site::of_file(&self.database_folder(&name.database), &definition_file(&name.table))
    }

    fn database_site(&self, database: &str) -> Site {
        Site::of_file(&self.root, &definition_file(database))
    }

    pub fn databases(&self, runtime: &Runtime) -> Result<Vec<String>> {
        let mut names = defined_in(&self.root, runtime)?;
        names.push(DEFAULT_DATABASE.into());
        names.sort_unstable();
        Ok(names)
    }

    /// Makes `root` a warehouse with the same databases, views and tables, but none of their rows.
    pub fn copy_definitions(&self, root: &Path, runtime: &Runtime) -> Result<()> {
        let copy = Self { root: root.into() };
        for database in self.databases(runtime)? {
            copy.create_database(&database, None, runtime)?;
            fs::create_dir_all(copy.database_folder(&database))?;
            for table in self.names(&database, runtime)? {
                let name = TableName { database: database.clone(), table };
                fs::copy(self.definition_path(&name), copy.definition_path(&name))?;
            }
        }
        Ok(())
    }

    /// The locks that keep a database from being dropped; `None` if there is no such database.
    fn try_hold_database(&self, database: &str, runtime: &Runtime) -> Result<Option<Vec<ReadLock>>> {
        match database {
            DEFAULT_DATABASE => Ok(Some(Vec::new())),
            _ => Ok(self.database_site(database).read(runtime)?.map(|lock| vec![lock])),
        }
    }

    /// Fails if there is no such database.
    pub fn hold_database(&self, database: &str, runtime: &Runtime) -> Result<Vec<ReadLock>> {
        self.try_hold_database(database, runtime)?.ok_or_else(|| self.unknown_database(database, runtime))
    }

    fn unknown_database(&self, database: &str, runtime: &Runtime) -> Error {
        Error::sql(format!("no database named `{database}`"))
            .hint(format!("the warehouse is `{}`", self.root.display()))
            .suggest(database, self.databases(runtime).unwrap_or_default())
    }

    /// The tables and views of a database, in order.
    pub fn names(&self, database: &str, runtime: &Runtime) -> Result<Vec<String>> {
        defined_in(&self.database_folder(database), runtime)
    }

    /// An entry, and the locks that keep it and its files as they are.
    pub fn hold(&self, name: &TableName, runtime: &Runtime) -> Result<Option<(Entry, Vec<ReadLock>)>> {
        if runtime.confinement.check(&self.root).is_err() {
            return Ok(None);
        }
        let Some(mut locks) = self.try_hold_database(&name.database, runtime)? else { return Ok(None) };
        let Some(lock) = self.table_site(name).read(runtime)? else { return Ok(None) };
        locks.push(lock);
        Ok(self.read(name)?.map(|entry| (entry, locks)))
    }

    /// A definition is replaced in one step, so this alone needs no lock.
    pub fn read(&self, name: &TableName) -> Result<Option<Entry>> {
        let path = self.definition_path(name);
        match fs::read_to_string(&path) {
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
            text => Entry::parse(name, &text.map_err(|cause| unreadable(&path, &cause))?, &path).map(Some),
        }
    }

    /// What goes when an entry is dropped, with its definition last.
    pub(super) fn belongings(&self, name: &TableName, entry: &Entry) -> Vec<PathBuf> {
        let is_managed = matches!(entry, Entry::Table(table) if table.location.is_none());
        is_managed.then(|| self.table_folder(name)).into_iter().chain([self.definition_path(name)]).collect()
    }

    /// Returns false if the database exists already.
    pub fn create_database(&self, database: &str, comment: Option<&str>, runtime: &Runtime) -> Result<bool> {
        if self.try_hold_database(database, runtime)?.is_some() {
            return Ok(false);
        }
        let mut turn = self.database_site(database).turn(runtime)?;
        if self.root.join(definition_file(database)).exists() {
            return Ok(false);
        }
        let path = turn.staging().join(definition_file(database));
        fs::write(&path, database_text(database, comment)).map_err(cannot_change(&path))?;
        turn.commit(runtime, || Ok(Vec::new())).map(|()| true)
    }

    /// Whatever else lies in the database's folder stays there.
    pub fn drop_database(&self, database: &str, cascade: bool, if_exists: bool, runtime: &Runtime) -> Result<()> {
        if database == DEFAULT_DATABASE {
            return Err(Error::sql("the default database cannot be dropped"));
        }
        if self.try_hold_database(database, runtime)?.is_none() {
            return if if_exists { Ok(()) } else { Err(self.unknown_database(database, runtime)) };
        }
        let mut turn = self.database_site(database).turn(runtime)?;
        turn.commit(runtime, || {
            let mut leaving = vec![self.root.join(definition_file(database))];
            for table in self.names(database, runtime)? {
                if !cascade {
                    let error = Error::sql(format!("the database `{database}` is not empty: it holds `{table}`"));
                    return Err(error.hint("add CASCADE to drop its tables and views too"));
                }
                let name = TableName { database: database.into(), table };
                leaving.extend(self.read(&name)?.iter().flat_map(|entry| self.belongings(&name, entry)));
            }
            Ok(leaving)
        })?;
        drop(fs::remove_dir(self.database_folder(database)));
        Ok(())
    }
}
