//! Looks up the names of one statement.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::definitions::{Definition, Definitions, Source, View};
use super::files::{FileSource, OpenFiles};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Table;
use crate::runtime::lock;
use crate::sql::ast::{Ident, Name, Property};

/// Keeps plans, which are walked by recursion, within the stack.
const MAX_VIEW_DEPTH: usize = 500;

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
    files: OpenFiles,
    used: Arc<Mutex<Used>>,
    /// The views whose queries are being bound, outermost first.
    entered: Vec<Arc<View>>,
}

/// What a statement has looked up so far.
#[derive(Default)]
struct Used {
    tables: Vec<Arc<dyn Table>>,
    names: BTreeSet<String>,
}

impl Catalog {
    pub fn new(definitions: Definitions, files: OpenFiles) -> Self {
        Self { definitions, files, used: Arc::default(), entered: Vec::new() }
    }

    pub fn definition(&self, name: &Name) -> Result<&Arc<Definition>> {
        self.definitions.get(&name.last.text).filter(|_| name.qualifier.is_empty()).ok_or_else(|| self.unknown(name))
    }

    pub fn relation(&self, name: &Name) -> Result<Relation> {
        let definition = self.definition(name)?;
        let cache = lock(&definition.cache);
        if self.entered.iter().all(|view| view.sees.is_none()) {
            let indirect = cache.iter().flat_map(|cache| cache.reads.iter().cloned());
            lock(&self.used).names.extend(indirect.chain([definition.name.to_lowercase()]));
        }
        if let Some(cache) = &*cache {
            return Ok(Relation::Table(cache.rows.clone()));
        }
        match &definition.source {
            Source::Files(source) => {
                self.open_source(source).map(Relation::Table).map_err(|error| error.at(&name.span()))
            }
            Source::Memory(table) => Ok(Relation::Table(table.clone())),
            Source::View(view) if self.entered.iter().any(|outer| Arc::ptr_eq(outer, view)) => {
                let error = Error::sql(format!("recursive view: `{name}` is defined in terms of itself"));
                Err(error.at(&name.span()).hint("give the new view a name of its own"))
            }
            Source::View(_) if self.entered.len() >= MAX_VIEW_DEPTH => {
                let error =
                    Error::of_kind(ErrorKind::Limit, format!("views are nested more than {MAX_VIEW_DEPTH} deep"));
                Err(error.at(&name.span()).hint("store a step's rows with CACHE TABLE"))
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
        self.open_source(&FileSource::found(format, path, options)?)
    }

    fn open_source(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        let table = self.files.open(source)?;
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

    /// The names, in lower case, whose present meaning the statement has relied on.
    pub fn names_read(&self) -> BTreeSet<String> {
        lock(&self.used).names.clone()
    }

    fn unknown(&self, name: &Name) -> Error {
        let error = Error::sql(format!("no table or view named `{name}`")).at(&name.span());
        if !name.qualifier.is_empty() && ["csv", "tsv", "txt", "gz", "zst"].iter().any(|ending| name.last.is(ending)) {
            return error.hint(format!("a file's name goes in quotes: '{name}'"));
        }
        error.suggest(&name.last.text, self.definitions.iter().map(|definition| &definition.name))
    }
}
