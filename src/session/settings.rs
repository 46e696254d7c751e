//! Script variables, and the few settings among them that change what a query means.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::column::{Zone, print};
use crate::error::{Error, Result};
use crate::function::Context;
use crate::runtime::Runtime;

const ANSI: &str = "spark.sql.ansi.enabled";
const STORE_ASSIGNMENT: &str = "spark.sql.storeAssignmentPolicy";
pub const TIME_ZONE: &str = "spark.sql.session.timeZone";

/// Switches for testing the engine. None of them changes a result.
const OPTIMIZER: &str = "stoa.optimizer";
const BATCH_ROWS: &str = "stoa.batchRows";
const ALWAYS_SPILL: &str = "stoa.alwaysSpill";

/// The prefixes under which Hive and Spark keep variables. A name without one is in them all.
const NAMESPACES: [&str; 5] = ["hivevar", "hiveconf", "spark", "sparkconf", "system"];

/// Settings that would change results in Spark, and so are not passed over in silence as tuning is.
const UNHEEDED: [&str; 12] = [
    "spark.sql.legacy.",
    "spark.sql.caseSensitive",
    "spark.sql.decimalOperations.",
    "spark.sql.parser.escapedStringLiterals",
    "spark.sql.parser.quotedRegexColumnNames",
    "spark.sql.ansi.doubleQuotedIdentifiers",
    "spark.sql.groupByOrdinal",
    "spark.sql.groupByAliases",
    "spark.sql.orderByOrdinal",
    "spark.sql.timestampType",
    "spark.sql.variable.substitute",
    "hive.variable.substitute",
];

/// What may stand around a setting's value.
const QUOTES: [char; 3] = ['\'', '"', '`'];

#[derive(Clone)]
pub struct Settings {
    /// A key that was given with a namespace is here both with and without it.
    variables: BTreeMap<String, String>,
    zone: Option<Zone>,
    ansi: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let variables = [(ANSI, "true"), (TIME_ZONE, "UTC")].map(|(key, value)| (key.into(), value.into())).into();
        Self { variables, zone: None, ansi: true }
    }
}

fn bare(key: &str) -> &str {
    key.split_once(':').filter(|(namespace, _)| NAMESPACES.contains(namespace)).map_or(key, |(_, name)| name)
}

impl Settings {
    /// Returns a note if the setting is one that Stoa does not heed.
    pub fn set(&mut self, key: &str, value: &str) -> Result<Option<String>> {
        let mut name = bare(key);
        let unquoted = value.trim_matches(QUOTES);
        if name.eq_ignore_ascii_case(ANSI) {
            let invalid = |_| Error::sql(format!("{ANSI} must be true or false, not `{value}`"));
            (self.ansi, name) = (unquoted.to_lowercase().parse().map_err(invalid)?, ANSI);
        } else if name.eq_ignore_ascii_case(TIME_ZONE) {
            (self.zone, name) = (Some(Zone::named(unquoted)?), TIME_ZONE);
        }
        if bare(key) == key {
            self.variables.retain(|known, _| bare(known) != name);
        } else {
            self.variables.insert(key.into(), value.into());
        }
        self.variables.insert(name.into(), value.into());
        let is_unheeded = UNHEEDED.iter().any(|prefix| name.starts_with(prefix));
        Ok(is_unheeded.then(|| format!("{name} has no effect in Stoa")))
    }

    /// Puts one setting, or all, back to the default.
    pub fn reset(&mut self, key: Option<&str>) -> Result<()> {
        let Some(name) = key.map(bare) else {
            *self = Self::default();
            return Ok(());
        };
        self.variables.retain(|known, _| bare(known) != name);
        match Self::default().variables.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((key, default)) => self.set(key, default).map(drop),
            None => Ok(()),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.variables.get(key).or_else(|| self.variables.get(bare(key))).map(String::as_str)
    }

    /// Every name that is set, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(key, value)| (key.as_str(), value.as_str())).filter(|(key, _)| bare(key) == *key)
    }

    /// A variable that is set or built in.
    pub fn lookup(&self, name: &str) -> Option<String> {
        match (self.get(name), name) {
            (Some(value), _) => Some(value.into()),
            (None, "today") => Some(self.day(0)),
            (None, "yesterday") => Some(self.day(-1)),
            (None, _) => None,
        }
    }

    /// The date, in the session's zone, some days from now.
    fn day(&self, offset: i64) -> String {
        let mut text = Vec::new();
        print::date(&mut text, self.zone().date(Timestamp::now().as_microsecond()) + offset);
        String::from_utf8_lossy(&text).into()
    }

    /// Whether an INSERT may cast any type to any other, as Hive does.
    pub fn assigns_as_hive(&self) -> bool {
        self.get(STORE_ASSIGNMENT).is_some_and(|policy| policy.trim_matches(QUOTES).eq_ignore_ascii_case("legacy"))
    }

    pub fn optimizes(&self) -> bool {
        self.get(OPTIMIZER) != Some("false")
    }

    /// The runtime with the switches for testing applied.
    pub fn tune(&self, mut runtime: Runtime) -> Runtime {
        let batch_rows = self.get(BATCH_ROWS).and_then(|rows| rows.parse::<usize>().ok());
        runtime.batch_rows = batch_rows.map_or(runtime.batch_rows, |rows| rows.clamp(1, runtime.batch_rows));
        runtime.always_spill = self.get(ALWAYS_SPILL) == Some("true");
        runtime
    }

    pub fn chosen_zone(&self) -> Option<&Zone> {
        self.zone.as_ref()
    }

    pub fn zone(&self) -> Zone {
        self.zone.clone().unwrap_or(Zone::UTC)
    }

    /// What the functions of a statement that starts now run under.
    pub fn context(&self, is_byzer: bool, database: &str) -> Context {
        Context {
            zone: self.zone(),
            ansi: self.ansi,
            text_as_double: is_byzer || !self.ansi,
            now: Timestamp::now().as_microsecond(),
            database: database.into(),
        }
    }
}
