//! A stored table as a [`Table`], which lists its files only when a scan says which partitions it wants.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::folders::TableFolders;
use super::table::TableFormat;
use crate::column::Field;
use crate::error::Result;
use crate::format::{KeepAll, Pruner, Scan, Table};
use crate::runtime::Runtime;

/// The caller holds the table's locks for as long as it is read.
pub fn open_table(folders: TableFolders) -> Result<Arc<dyn Table>> {
    if folders.table.finds_layout() {
        // What is found out about its files, all scans must share.
        return folders.read(folders.files(&KeepAll)?);
    }
    Ok(Arc::new(StoredTable { folders, rows: OnceLock::new(), scanned: boxcar::Vec::new() }))
}

struct StoredTable {
    folders: TableFolders,
    rows: OnceLock<u64>,
    /// The files of each scan, which it borrows.
    scanned: boxcar::Vec<Arc<dyn Table>>,
}

impl Table for StoredTable {
    fn fields(&self) -> Vec<Field> {
        self.folders.table.columns.clone()
    }

    fn label(&self) -> String {
        self.folders.table.name.to_string()
    }

    fn estimated_rows(&self) -> u64 {
        let estimate = || {
            let (count, folder) = self.folders.sample()?;
            let sample = self.folders.read(self.folders.files_of(folder).ok()?).ok()?;
            Some(sample.estimated_rows().max(1) * count as u64)
        };
        *self.rows.get_or_init(|| estimate().unwrap_or(1))
    }

    fn decoding_can_fail(&self) -> bool {
        self.folders.table.format == TableFormat::Parquet
    }

    fn scan<'a>(
        &'a self,
        columns: &[usize],
        pruner: Box<dyn Pruner>,
        runtime: &'a Runtime,
    ) -> Result<Box<dyn Scan + 'a>> {
        let files = self.folders.read(self.folders.files(&*pruner)?)?;
        self.scanned[self.scanned.push(files)].scan(columns, pruner, runtime)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.folders.files(&KeepAll).unwrap_or_default().into_iter().map(|file| file.path).collect()
    }

    fn has_files(&self) -> bool {
        true
    }
}
