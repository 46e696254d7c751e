//! All that one statement leaves for the next.

use super::job::Job;
use super::settings::Settings;
use crate::catalog::{Catalog, Definitions, FileCache, OpenFiles};
use crate::column::Value;
use crate::error::Result;
use crate::format::csv::CsvOptions;
use crate::runtime::Runtime;

#[derive(Default)]
pub struct State {
    pub definitions: Definitions,
    pub settings: Settings,
    pub parameters: Vec<(String, Value)>,
    pub files: FileCache,
    /// Options that every CSV read starts from.
    pub csv_defaults: CsvOptions,
    pub runtime: Runtime,
    /// Whether the running script is Byzer's.
    pub is_byzer: bool,
}

impl State {
    pub fn job(&self) -> Job {
        self.job_under(self.definitions.clone())
    }

    /// A job that sees other definitions than the session's own.
    pub fn job_under(&self, definitions: Definitions) -> Job {
        let context = self.settings.context(self.is_byzer);
        let files = OpenFiles {
            cache: self.files.clone(),
            csv_defaults: self.csv_defaults.clone(),
            zone: self.settings.chosen_zone().cloned(),
            runtime: self.runtime.clone(),
        };
        Job {
            catalog: Catalog::new(definitions, files),
            context,
            parameters: self.parameters.clone(),
            runtime: self.settings.tune(self.runtime.clone()),
            optimizes: self.settings.optimizes(),
            is_stale: false.into(),
        }
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.settings.set(key, value)?.into_iter().for_each(|note| self.runtime.note(note));
        Ok(())
    }
}
