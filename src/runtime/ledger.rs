//! What statements have read and remarked, for the footer of a page.

use std::path::PathBuf;
use std::sync::Mutex;

use super::sync::lock;

#[derive(Debug, Default)]
pub struct Ledger(Mutex<Entries>);

#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub reads: Vec<Read>,
    /// Dates that were computed rather than read.
    pub periods: Periods,
    pub notes: Vec<String>,
    /// The labels of the tables that the statements stored themselves.
    pub written: Vec<String>,
}

/// What was read of one table.
#[derive(Clone, Debug, Default)]
pub struct Read {
    pub label: String,
    pub files: Vec<PathBuf>,
    /// `None` if another engine read them.
    pub rows: Option<u64>,
    pub periods: Periods,
}

/// The range of each DATE or TIMESTAMP column.
#[derive(Clone, Debug, Default)]
pub struct Periods(pub Vec<Period>);

#[derive(Clone, Debug)]
pub struct Period {
    pub column: String,
    /// Whether the ends are instants rather than days.
    pub has_time: bool,
    pub ends: [i64; 2],
}

impl Extend<Period> for Periods {
    fn extend<I: IntoIterator<Item = Period>>(&mut self, periods: I) {
        for period in periods {
            let is_same = |known: &&mut Period| (&known.column, known.has_time) == (&period.column, period.has_time);
            match self.0.iter_mut().find(is_same) {
                Some(Period { ends: [first, last], .. }) => {
                    (*first, *last) = (period.ends[0].min(*first), period.ends[1].max(*last));
                }
                None => self.0.push(period),
            }
        }
    }
}

impl Entries {
    pub fn has_read_dates(&self) -> bool {
        self.reads.iter().any(|read| !read.periods.0.is_empty())
    }
}

impl Ledger {
    /// A table that is scanned again still counts once.
    pub fn add_read(&self, read: Read) {
        let reads = &mut lock(&self.0).reads;
        match reads.iter_mut().find(|known| known.label == read.label) {
            Some(known) => {
                known.rows = known.rows.max(read.rows);
                known.periods.extend(read.periods.0);
            }
            None => reads.push(read),
        }
    }

    pub fn add_written(&self, label: String) {
        lock(&self.0).written.push(label);
    }

    pub fn add_period(&self, period: Period) {
        lock(&self.0).periods.extend([period]);
    }

    pub fn add_note(&self, note: &str) {
        let notes = &mut lock(&self.0).notes;
        if !notes.iter().any(|known| known == note) {
            notes.push(note.into());
        }
    }

    pub fn entries(&self) -> Entries {
        lock(&self.0).clone()
    }
}
