//! Counts the rows and dates that a scan meets, if a ledger is kept.

use std::sync::{Arc, Mutex};

use crate::column::{Batch, DataType};
use crate::format::write::period;
use crate::format::{FILE_NAME_COLUMN, Table};
use crate::runtime::{Ledger, Read, Runtime, lock};

/// Enters its count in the ledger when it is dropped.
pub struct Tally {
    ledger: Arc<Ledger>,
    /// `None` once the scan has failed, since its dates may have been read under a wrong guess.
    read: Mutex<Option<Read>>,
    /// Those of the scan's columns that hold dates, and their names.
    pub dated: Vec<usize>,
    names: Vec<String>,
}

impl Tally {
    pub fn of(table: &dyn Table, columns: &[usize], runtime: &Runtime) -> Option<Self> {
        let ledger = runtime.ledger.upgrade().filter(|_| !table.is_in_memory())?;
        let fields = table.fields();
        let is_dated = |&&at: &&usize| {
            at != FILE_NAME_COLUMN && matches!(fields[at].data_type, DataType::Date | DataType::Timestamp)
        };
        let (dated, names) = columns.iter().filter(is_dated).map(|&at| (at, fields[at].name.clone())).unzip();
        // The sheets of a workbook share its label.
        let sheet = table.details().into_iter().find(|(detail, _)| detail == "sheet");
        let label = table.label() + &sheet.map(|(_, name)| format!("#{name}")).unwrap_or_default();
        let read = Read { label, files: table.files(), rows: Some(0), ..Read::default() };
        Some(Self { ledger, read: Mutex::new(Some(read)), dated, names })
    }

    pub fn add_rows(&self, rows: usize) {
        lock(&self.read).iter_mut().for_each(|read| *read.rows.get_or_insert(0) += rows as u64);
    }

    /// `batch` has the columns of [`Tally::dated`].
    pub fn add_dates(&self, batch: &Batch) {
        let periods =
            Vec::from_iter(self.names.iter().zip(&batch.columns).filter_map(|(name, dates)| period(name, dates)));
        if let Some(read) = &mut *lock(&self.read) {
            read.periods.extend(periods);
        }
    }

    pub fn abandon(&self) {
        lock(&self.read).take();
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        lock(&self.read).take().into_iter().for_each(|read| self.ledger.add_read(read));
    }
}
