//! The temporary tables and views of a session.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::files::FileSource;
use crate::format::Table;
use crate::sql::ast::{Ident, Query};

/// Names and what they stand for. A clone is a snapshot, and costs nothing until one side changes.
#[derive(Clone, Default)]
pub struct Definitions(Arc<BTreeMap<String, Arc<Definition>>>);

pub struct Definition {
    pub name: String,
    pub source: Source,
    /// The rows that `CACHE TABLE` keeps.
    pub cache: Mutex<Option<Arc<dyn Table>>>,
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
    pub query: Query,
    /// A Byzer step sees names as they stood when it was made, so it may replace one that it reads.
    /// A view of `CREATE VIEW` has `None`, and sees them as they stand when it is used.
    pub sees: Option<Definitions>,
}

impl Definitions {
    pub fn get(&self, name: &str) -> Option<&Arc<Definition>> {
        self.0.get(&name.to_lowercase())
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.0.values()
    }

    /// Adds or replaces a name.
    pub fn define(&mut self, name: &str, source: Source) {
        let definition = Definition { name: name.into(), source, cache: Mutex::default() };
        Arc::make_mut(&mut self.0).insert(name.to_lowercase(), Arc::new(definition));
    }

    pub fn remove(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).remove(&name.to_lowercase());
    }
}
