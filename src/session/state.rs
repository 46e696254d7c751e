//! All that one statement leaves for the next.

use std::sync::Arc;

use hashbrown::HashSet;

use super::job::{Engine, Job};
use super::settings::Settings;
use crate::catalog::{
    Catalog, Change, DEFAULT_DATABASE, Definitions, FileCache, OpenFiles, TableChange, TableName, Warehouse,
};
use crate::column::Value;
use crate::database::Connections;
use crate::error::Result;
use crate::format::csv::CsvOptions;
use crate::function::Context;
use crate::runtime::Runtime;
use crate::sql::ast::{Ident, Name};
use crate::sql::string_value;
use crate::storage::Mounts;

#[derive(Default)]
pub struct State {
    pub definitions: Definitions,
    pub settings: Settings,
    pub parameters: Vec<(String, Value)>,
    pub files: FileCache,
    /// Options that every CSV read starts from.
    pub csv_defaults: CsvOptions,
    pub warehouse: Warehouse,
    /// `None` until USE chooses one.
    pub database: Option<String>,
    pub mounts: Mounts,
    pub connections: Connections,
    pub runtime: Runtime,
    pub engine: Option<Arc<dyn Engine>>,
    /// Whether the running script is Byzer's.
    pub is_byzer: bool,
    /// The variables that SET has given a value as it was written, with any quotes.
    pub set_verbatim: HashSet<String>,
}

impl State {
    pub fn job(&self) -> Job {
        self.job_under(self.definitions.clone())
    }

    /// A job that sees other definitions than the session's own.
    pub fn job_under(&self, definitions: Definitions) -> Job {
        Job {
            catalog: Catalog::new(definitions, self.open_files(), self.warehouse.clone(), self.database()),
            context: self.context(),
            parameters: self.parameters.clone(),
            runtime: self.settings.tune(self.runtime.clone()),
            optimizes: self.settings.optimizes(),
            engine: self.engine.clone(),
            target: None,
            is_stale: false.into(),
        }
    }

    pub fn context(&self) -> Context {
        self.settings.context(self.is_byzer, self.database())
    }

    /// Byzer's SET takes the quotes off. A script of its kind finds earlier variables as if it had set them itself.
    pub fn set_byzer(&mut self, is_byzer: bool) -> Result<()> {
        self.is_byzer = is_byzer;
        if is_byzer {
            for key in std::mem::take(&mut self.set_verbatim) {
                let text = self.settings.lookup(&key).and_then(|value| string_value(&value));
                text.into_iter().try_for_each(|text| self.set(&key, &text))?;
            }
        }
        Ok(())
    }

    fn open_files(&self) -> OpenFiles {
        OpenFiles {
            cache: self.files.clone(),
            csv_defaults: self.csv_defaults.clone(),
            zone: self.settings.chosen_zone().cloned(),
            mounts: self.mounts.clone(),
            runtime: self.runtime.clone(),
        }
    }

    pub fn database(&self) -> &str {
        self.database.as_deref().unwrap_or(DEFAULT_DATABASE)
    }

    pub fn use_database(&mut self, name: &Ident) -> Result<()> {
        let database = TableName::part(name)?;
        self.warehouse.hold_database(&database, &self.runtime)?;
        self.database = Some(database);
        Ok(())
    }

    /// Takes the turn to write a name in the warehouse.
    pub fn change(&self, name: &Name) -> Result<Change> {
        let name = TableName::of(name, self.database())?;
        self.definitions.outdate_readers(&name.to_string());
        self.runtime.ledger.upgrade().into_iter().for_each(|ledger| ledger.add_written(name.to_string()));
        Change::begin(&self.warehouse, name, &self.open_files())
    }

    /// Takes the turn to write a table that exists.
    pub fn change_table(&self, name: &Name) -> Result<TableChange> {
        self.job().catalog.refuse_temporary(name)?;
        self.change(name).and_then(Change::into_table).map_err(|error| error.at(&name.span()))
    }

    /// What `${name}` stands for.
    pub fn variable(&self, name: &str) -> Option<String> {
        let in_environment = name.strip_prefix("env:").filter(|_| !self.runtime.confinement.is_set());
        self.settings.lookup(name).or_else(|| std::env::var(in_environment?).ok())
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.settings.set(key, value)?.into_iter().for_each(|note| self.runtime.note(note));
        Ok(())
    }
}
