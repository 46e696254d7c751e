//! Looks up the names of one statement: first the session's own, and then those of the warehouse.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::definitions::{Definition, Definitions, Source, View};
use super::files::{FileSource, OpenFiles};
use super::warehouse::{Entry, StoredView, TableDefinition, TableFolders, TableName, Warehouse, open_table};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Table;
use crate::runtime::lock;
use crate::sql::ast::{Ident, Name, Property};
use crate::sql::{parse_query, quoted};
use crate::storage::commit::{ReadLock, Site};
use crate::storage::{folder_of, is_in_bucket};

/// Keeps plans, which are walked by recursion, within the stack.
const MAX_VIEW_DEPTH: usize = 500;

/// What a name in FROM stands for.
#[derive(Clone)]
pub enum Relation {
    Table(Arc<dyn Table>),
    /// Every use of one view gives the same pointer. Its query is bound in [`Catalog::inside`].
    View(Arc<View>),
}

/// The names that a query can see. Cloning it is cheap.
///
/// Each stored table and folder that it has looked up stays as it is until the last clone is dropped.
#[derive(Clone)]
pub struct Catalog {
    definitions: Definitions,
    files: OpenFiles,
    warehouse: Warehouse,
    database: String,
    used: Arc<Mutex<Used>>,
    /// The views whose queries are being bound, outermost first.
    entered: Vec<Arc<View>>,
}

/// What a statement has looked up so far.
#[derive(Default)]
struct Used {
    tables: Vec<Arc<dyn Table>>,
    names: BTreeSet<String>,
    stored: Vec<(TableName, Relation)>,
    paths: BTreeSet<String>,
    locks: Vec<ReadLock>,
}

impl Catalog {
    pub fn new(definitions: Definitions, files: OpenFiles, warehouse: Warehouse, database: &str) -> Self {
        Self { definitions, files, warehouse, database: database.into(), used: Arc::default(), entered: Vec::new() }
    }

    /// Where a name without a database is looked for.
    fn database(&self) -> &str {
        self.entered.last().map_or(&self.database, |view| &view.context.database)
    }

    pub fn relation(&self, name: &Name) -> Result<Relation> {
        let found = match self.definitions.find(name) {
            Some(definition) => self.temporary(definition),
            None => self.stored(name),
        };
        match found.map_err(|error| error.at(&name.span()))? {
            Relation::View(view) if self.entered.iter().any(|outer| Arc::ptr_eq(outer, &view)) => {
                let error = Error::sql(format!("recursive view: `{name}` is defined in terms of itself"));
                Err(error.at(&name.span()).hint("give the new view a name of its own"))
            }
            Relation::View(_) if self.entered.len() >= MAX_VIEW_DEPTH => {
                let error =
                    Error::of_kind(ErrorKind::Limit, format!("views are nested more than {MAX_VIEW_DEPTH} deep"));
                Err(error.at(&name.span()).hint("store a step's rows with CACHE TABLE"))
            }
            relation => Ok(relation),
        }
    }

    fn temporary(&self, definition: &Definition) -> Result<Relation> {
        let cache = lock(&definition.cache);
        if self.entered.iter().all(|view| view.sees.is_none()) {
            let indirect = cache.iter().flat_map(|cache| cache.reads.iter().cloned());
            lock(&self.used).names.extend(indirect.chain([definition.name.to_lowercase()]));
        }
        if let Some(cache) = &*cache {
            return Ok(Relation::Table(cache.rows.clone()));
        }
        match &definition.source {
            Source::Files(source) => self.open_source(source.clone()).map(Relation::Table),
            Source::Memory(table) => Ok(Relation::Table(table.clone())),
            Source::View(view) => Ok(Relation::View(view.clone())),
        }
    }

    fn stored(&self, name: &Name) -> Result<Relation> {
        let stored = TableName::of(name, self.database()).map_err(|_| self.unknown(name))?;
        if let Some((_, relation)) = lock(&self.used).stored.iter().find(|(known, _)| *known == stored) {
            return Ok(relation.clone());
        }
        let relation = match self.entry(name)?.ok_or_else(|| self.unknown(name))? {
            Entry::View(view) => Relation::View(Arc::new(view_of(*view)?)),
            Entry::Table(table) => {
                let table = open_table(self.folders(*table)?)?;
                self.files.cache.remember(None, &table);
                lock(&self.used).tables.push(table.clone());
                Relation::Table(table)
            }
        };
        let used = &mut *lock(&self.used);
        used.names.insert(stored.to_string());
        used.stored.push((stored, relation.clone()));
        Ok(relation)
    }

    /// The stored table or view that a name means, unless a temporary one hides it.
    pub fn entry(&self, name: &Name) -> Result<Option<Entry>> {
        let (None, Ok(stored)) = (self.definitions.find(name), TableName::of(name, self.database())) else {
            return Ok(None);
        };
        let Some((entry, locks)) = self.warehouse.hold(&stored, &self.files.runtime)? else { return Ok(None) };
        lock(&self.used).locks.extend(locks);
        Ok(Some(entry))
    }

    /// The files of a table that [`Self::entry`] gave.
    pub fn folders(&self, table: TableDefinition) -> Result<TableFolders> {
        let mut folders = TableFolders::new(table, &self.warehouse, &self.files)?;
        folders.notes_strays = true;
        if folders.table.location.is_some() {
            self.hold_folder(&folders.root.to_string_lossy())?;
        }
        Ok(folders)
    }

    /// A folder may be one that Stoa writes to.
    fn hold_folder(&self, path: &str) -> Result<()> {
        self.files.runtime.confinement.check(Path::new(path))?;
        let held = folder_of(path).map(|folder| Site::of_folder(&folder).read(&self.files.runtime)).transpose()?;
        lock(&self.used).locks.extend(held.flatten());
        Ok(())
    }

    pub fn refuse_temporary(&self, name: &Name) -> Result<()> {
        let error = || Error::sql(format!("`{name}` is a temporary table or view, but this needs a stored table"));
        self.definitions.find(name).map_or(Ok(()), |_| Err(error().at(&name.span())))
    }

    /// The names that a view's query sees.
    pub fn inside(&self, view: &Arc<View>) -> Catalog {
        let mut inner = self.clone();
        inner.definitions = view.sees.clone().unwrap_or(inner.definitions);
        inner.entered.push(view.clone());
        inner
    }

    /// A file, glob or folder named in FROM, whose types are found from its content.
    pub fn open(&self, format: Option<&Ident>, path: &str, options: &[Property]) -> Result<Arc<dyn Table>> {
        self.open_source(FileSource::found(format, path, options)?)
    }

    fn open_source(&self, mut source: FileSource) -> Result<Arc<dyn Table>> {
        let local = self.files.mounts.resolve(&source.path)?;
        let start = self
            .entered
            .last()
            .and_then(|view| view.folder.clone())
            .filter(|_| local == source.path && !is_in_bucket(&local));
        source.path = start.unwrap_or_default().join(local).to_string_lossy().into();
        if lock(&self.used).paths.insert(source.path.clone()) {
            self.hold_folder(&source.path)?;
        }
        let table = self.files.open(&source)?;
        let tables = &mut lock(&self.used).tables;
        if !tables.iter().any(|known| Arc::ptr_eq(known, &table)) {
            tables.push(table.clone());
        }
        Ok(table)
    }

    /// The tables over files that the statement has looked up.
    pub fn opened(&self) -> Vec<Arc<dyn Table>> {
        lock(&self.used).tables.clone()
    }

    /// Whether the statement has named a file or folder.
    pub fn has_read_paths(&self) -> bool {
        !lock(&self.used).paths.is_empty()
    }

    /// Whether the statement has read a stored table or view.
    pub fn has_read_stored(&self) -> bool {
        !lock(&self.used).stored.is_empty()
    }

    /// The names, in lower case, whose present meaning the statement has relied on.
    pub fn names_read(&self) -> BTreeSet<String> {
        lock(&self.used).names.clone()
    }

    pub fn unknown(&self, name: &Name) -> Error {
        let error = Error::sql(format!("no table or view named `{name}`")).at(&name.span());
        let endings = ["csv", "tsv", "txt", "gz", "zst", "parquet", "xlsx"];
        if !name.qualifier.is_empty() && endings.iter().any(|ending| name.last.is(ending)) {
            return error.hint(format!("a file's name goes in quotes: '{name}'"));
        }
        let stored = TableName::of(name, self.database())
            .and_then(|stored| self.warehouse.names(&stored.database, &self.files.runtime));
        let temporary = self.definitions.iter().map(|definition| definition.name.clone());
        error.suggest(&name.last.text, temporary.chain(stored.unwrap_or_default()))
    }
}

/// A stored view sees no temporary name, and gives the columns that it gave when it was made.
fn view_of(StoredView { name, statement, context, folder, selects }: StoredView) -> Result<View> {
    let mut query = statement.query;
    if !selects.is_empty() {
        let columns = Vec::from_iter(selects.iter().map(|column| quoted(column))).join(", ");
        query = parse_query(&name.to_string(), &format!("SELECT {columns} FROM (\n{}\n)", query.span.text()))?;
    }
    Ok(View {
        name: name.table,
        columns: statement.columns,
        query,
        sees: Some(Definitions::default()),
        context,
        folder,
    })
}
