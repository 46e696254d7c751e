//! Looks up the names of one statement.

use std::sync::Arc;

use super::definitions::{Definitions, Source, View};
use super::files::{FileSource, OpenFiles};
use crate::error::{Error, Result};
use crate::format::Table;
use crate::runtime::lock;
use crate::sql::ast::{Ident, Name, Property};

/// What a name in FROM stands for.
pub enum Relation {
    Table(Arc<dyn Table>),
    /// Every use of one view gives the same pointer. Its query is bound in [`Catalog::inside`].
    View(Arc<View>),
}

/// The names that a query can see. Cloning it is cheap.
#[derive(Clone)]
pub struct Catalog {
    definitions: Definitions,
    files: Arc<OpenFiles>,
    /// The views whose queries are being bound, outermost first.
    entered: Vec<Arc<View>>,
}

impl Catalog {
    pub fn new(definitions: Definitions, files: Arc<OpenFiles>) -> Self {
        Self { definitions, files, entered: Vec::new() }
    }

    pub fn relation(&self, name: &Name) -> Result<Relation> {
        let definition = self.definitions.get(&name.last.text).filter(|_| name.qualifier.is_empty());
        let definition = definition.ok_or_else(|| self.unknown(name))?;
        if let Some(rows) = &*lock(&definition.cache) {
            return Ok(Relation::Table(rows.clone()));
        }
        match &definition.source {
            Source::Files(source) => self.files.open(source).map(Relation::Table).map_err(|e| e.at(&name.span())),
            Source::Memory(table) => Ok(Relation::Table(table.clone())),
            Source::View(view) if self.entered.iter().any(|outer| Arc::ptr_eq(outer, view)) => {
                let error = Error::sql(format!("recursive view: `{name}` is defined in terms of itself"));
                Err(error.at(&name.span()).hint("give the new view a name of its own"))
            }
            Source::View(view) => Ok(Relation::View(view.clone())),
        }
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
        self.files.open(&FileSource::found(format, path, options)?)
    }

    /// The error for a name that stands for nothing.
    pub fn unknown(&self, name: &Name) -> Error {
        let error = Error::sql(format!("no table or view named `{name}`")).at(&name.span());
        if !name.qualifier.is_empty() && ["csv", "tsv", "txt", "gz", "zst"].iter().any(|ending| name.last.is(ending)) {
            return error.hint(format!("a file's name goes in quotes: '{name}'"));
        }
        error.suggest(&name.last.text, self.definitions.iter().map(|definition| &definition.name))
    }
}
