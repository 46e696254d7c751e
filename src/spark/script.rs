//! The statements that Spark is yet to run, and what those before them have set and defined.

use std::collections::{BTreeMap, HashMap};

use crate::column::Zone;
use crate::sql::{indented, literal, quoted};

/// What Stoa's results rest on, and a cluster's defaults might say otherwise. The first keeps `${…}` in a name a name.
const FOUNDATIONS: [(&str, &str); 7] = [
    ("spark.sql.variable.substitute", "false"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.files.ignoreCorruptFiles", "false"),
    ("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"),
];

/// The settings that a view keeps, in Spark as in Stoa.
#[derive(Clone)]
pub struct Mode {
    pub zone: Zone,
    pub ansi: bool,
}

pub struct Script {
    pending: Vec<String>,
    settings: BTreeMap<String, String>,
    /// The name of each view, by all that decides its rows.
    views: HashMap<(String, String, bool), String>,
    cached: Vec<String>,
}

impl Default for Script {
    fn default() -> Self {
        let (pending, settings, views, cached) = Default::default();
        let mut script = Self { pending, settings, views, cached };
        FOUNDATIONS.iter().for_each(|(key, value)| script.set(key, value));
        script
    }
}

impl Script {
    pub fn push(&mut self, statement: &str) {
        self.pending.push(indented(statement));
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.pending)
    }

    /// Neither the key nor the value may need quotes.
    pub fn set(&mut self, key: &str, value: &str) {
        if self.change(key, value) {
            self.pending.push(format!("SET {key} = {value}"));
        }
    }

    fn change(&mut self, key: &str, value: &str) -> bool {
        self.settings.insert(key.into(), value.into()).is_none_or(|before| before != value)
    }

    pub fn enter(&mut self, mode: &Mode) {
        self.set("spark.sql.ansi.enabled", &mode.ansi.to_string());
        if self.change("spark.sql.session.timeZone", &mode.zone.name()) {
            self.pending.push(format!("SET TIME ZONE {}", literal(&mode.zone.name())));
        }
    }

    /// The name of a view, which is made unless it is there. `definition` follows the name. The name is `wanted`, as
    /// far as that is plain, and is neither another view's nor one of `hiding`, which are in lower case.
    pub fn view(&mut self, wanted: &str, definition: String, mode: &Mode, hiding: &[String]) -> String {
        let key = (definition, mode.zone.name(), mode.ansi);
        if let Some(name) = self.views.get(&key) {
            let name = name.clone();
            return match hiding.contains(&name) {
                true => self.view(wanted, format!("AS SELECT * FROM {}", quoted(&name)), mode, hiding),
                false => name,
            };
        }
        let stem: String =
            wanted.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' }).collect();
        let mut names =
            (1..).map(|number| if number == 1 && !stem.is_empty() { stem.clone() } else { format!("{stem}_{number}") });
        let is_free = |name: &String| !hiding.contains(name) && !self.views.values().any(|taken| taken == name);
        let name = names.find(is_free).expect("names are finite");
        self.enter(mode);
        self.push(&format!("CREATE OR REPLACE TEMPORARY VIEW {} {}", quoted(&name), key.0));
        self.views.insert(key, name.clone());
        name
    }

    pub fn cache(&mut self, view: &str) {
        if !self.cached.iter().any(|known| known == view) {
            self.cached.push(view.into());
            self.push(&format!("CACHE TABLE {}", quoted(view)));
        }
    }

    /// Has every view made anew when it is next needed. Spark lists a view's files only once.
    pub fn forget_views(&mut self) {
        for view in std::mem::take(&mut self.cached) {
            self.push(&format!("UNCACHE TABLE {}", quoted(&view)));
        }
        self.views.clear();
    }
}
