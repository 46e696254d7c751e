//! The temporary tables and views of a session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::files::FileSource;
use crate::format::Table;
use crate::function::Context;
use crate::runtime::lock;
use crate::sql::ast::{Ident, Name, Query};

/// Names and what they stand for. A clone is a snapshot, and costs nothing until one side changes.
#[derive(Clone, Default)]
pub struct Definitions(Arc<BTreeMap<String, Arc<Definition>>>);

pub struct Definition {
    pub name: String,
    pub source: Source,
    pub cache: Mutex<Option<Cache>>,
}

/// The rows that `CACHE TABLE` keeps.
pub struct Cache {
    pub rows: Arc<dyn Table>,
    /// The names, in lower case, that a view's query reads; stored ones with their database. Redefining one outdates the rows.
    pub reads: BTreeSet<String>,
}

pub enum Source {
    /// Opened anew by each statement, which so sees the files as they are now.
    Files(FileSource),
    Memory(Arc<dyn Table>),
    View(Arc<View>),
}

/// A query under a name. It is bound at each use.
pub struct View {
    pub name: String,
    /// New names for the query's columns, if any.
    pub columns: Vec<Ident>,
    /// The settings that it was made under. Later changes of zone or ANSI mode do not alter its meaning.
    pub context: Context,
    pub query: Query,
    /// A Byzer step sees names as they stood when it was made, so it may replace one that it reads.
    /// A view of `CREATE VIEW` has `None`, and sees them as they stand when it is used.
    pub sees: Option<Definitions>,
    /// For a stored view, the folder that its relative paths start from.
    pub folder: Option<PathBuf>,
}

impl Definition {
    pub fn uncache(&self) -> Option<Cache> {
        lock(&self.cache).take()
    }
}

impl Definitions {
    pub fn get(&self, name: &str) -> Option<&Arc<Definition>> {
        self.0.get(&name.to_lowercase())
    }

    /// A name with a database is never a temporary one.
    pub fn find(&self, name: &Name) -> Option<&Arc<Definition>> {
        self.get(&name.last.text).filter(|_| name.qualifier.is_empty())
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.0.values()
    }

    /// Adds or replaces a name.
    pub fn define(&mut self, name: &str, source: Source) {
        self.remove(name);
        let definition = Definition { name: name.into(), source, cache: Mutex::default() };
        Arc::make_mut(&mut self.0).insert(name.to_lowercase(), Arc::new(definition));
    }

    pub fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).remove(&name.to_lowercase());
        self.outdate_readers(name);
    }

    /// Drops the cached rows of every view that reads `name`.
    pub fn outdate_readers(&self, name: &str) {
        let name = name.to_lowercase();
        self.outdate(&|read| *read == name);
    }

    /// Drops the cached rows of every view that reads anything in a database.
    pub fn outdate_database(&self, database: &str) {
        self.outdate(&|read| read.split_once('.').is_some_and(|(known, _)| known == database));
    }

    fn outdate(&self, has_changed: &dyn Fn(&String) -> bool) {
        for definition in self.iter() {
            lock(&definition.cache).take_if(|cache| cache.reads.iter().any(has_changed));
        }
    }
}
