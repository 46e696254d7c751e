//! What the translation of one statement leaves for the next, and the views of tables.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::paths::{Paths, real_path};
use super::reader::{Files, file_name};
use super::script::{Mode, Script};
use crate::catalog::{Catalog, TableDefinition, TableFolders, TableFormat, View, Warehouse};
use crate::column::Value;
use crate::error::{Error, Result};
use crate::format::outline::{Outline, misread};
use crate::format::{KeepAll, Table};
use crate::function::Context;
use crate::plan::Findings;
use crate::runtime::Runtime;
use crate::storage::name_of;

/// A query as Stoa has bound it, with every guessed type verified.
pub struct Analysis<'a> {
    pub catalog: &'a Catalog,
    pub context: &'a Context,
    pub parameters: &'a [(String, Value)],
    pub runtime: &'a Runtime,
    pub findings: Findings,
    /// Each table, with the columns of it that bear on the result.
    pub scans: Vec<(Arc<dyn Table>, Vec<usize>)>,
}

#[derive(Default)]
pub struct Translator {
    pub(super) script: Script,
    pub paths: Paths,
    /// For a script that is printed, the warehouse in which the stored tables lie. Nothing has run on it yet.
    pub printed_for: Option<Warehouse>,
    /// The tables that a printed script has made in Spark's own catalog.
    pub own_tables: BTreeSet<String>,
    /// The views that Spark should cache. One that stands for a temporary table has the count of writes before it.
    pub(super) kept: Vec<(Arc<View>, Option<usize>)>,
    /// The stored tables and the folders that have been written, in order.
    writes: Vec<String>,
    /// The labels and paths of the tables in the last query.
    pub(super) last_reads: Vec<String>,
    outlines: Vec<(Arc<dyn Table>, Arc<Outline>)>,
}

/// A view in Spark.
#[derive(Clone, Default)]
pub struct Source {
    pub name: String,
    /// For each table of files in it, what stands for `input_file_name()`.
    pub file_names: Vec<Option<String>>,
    /// The labels of its tables.
    pub reads: Vec<String>,
    /// Whether it calls `rand`.
    pub is_random: bool,
}

impl Translator {
    /// Adds a statement, to run under the settings of `context`.
    pub fn push(&mut self, statement: &str, context: &Context) {
        self.script.enter(&mode_of(context));
        self.script.push(statement);
    }

    /// Neither the key nor the value may need quotes.
    pub fn set(&mut self, key: &str, value: &str) {
        self.script.set(key, value);
    }

    /// The name of a view of `query`, which keeps the settings of `context`.
    pub fn view(&mut self, name: &str, query: &str, context: &Context) -> String {
        self.script.view(name, format!("AS\n{query}"), &mode_of(context), &[])
    }

    /// The statements since the last call.
    pub fn take(&mut self) -> Vec<String> {
        self.script.take()
    }

    /// Has Spark cache a view. If it `is_table`, its rows must also stay as they are now.
    pub fn keep(&mut self, view: Arc<View>, is_table: bool) {
        self.kept.push((view, is_table.then_some(self.writes.len())));
    }

    /// Takes note that a stored table, such as `shop.orders`, or a path has changed.
    pub fn wrote(&mut self, place: &str) {
        self.writes.push(place.into());
        self.script.forget_views();
    }

    /// Whether any write after the first `since` may have changed the table of this label.
    pub(super) fn has_changed(&self, label: &str, since: usize) -> bool {
        self.writes[since..].iter().any(|written| overlap(written, label))
    }

    /// Whether the last query reads a stored table, or anything in a folder.
    pub fn reads(&self, place: &str) -> bool {
        self.last_reads.iter().any(|read| overlap(read, place))
    }

    /// A stored table's folders. Those of a printed script's catalog are only a stand-in.
    pub fn folders(&self, table: TableDefinition, catalog: &Catalog) -> Result<TableFolders> {
        let mut folders = catalog.folders(table)?;
        if let (Some(warehouse), None) = (&self.printed_for, &folders.table.location) {
            folders.root = warehouse.table_folder(&folders.table.name);
        }
        Ok(folders)
    }

    /// A view of a table that a query has found, under its `stored` definition if it has one.
    pub(super) fn table(
        &mut self,
        table: &Arc<dyn Table>,
        stored: Option<TableFolders>,
        analysis: &Analysis,
        hiding: &[String],
    ) -> Result<Source> {
        let (label, runtime) = (table.label(), analysis.runtime);
        let (root, files) = match &stored {
            Some(folders) if !folders.table.finds_layout() => (&*folders.root, folders.read(folders.files(&KeepAll)?)?),
            Some(folders) => (&*folders.root, table.clone()),
            None => (Path::new(&label), table.clone()),
        };
        let outline = self.outline(&files, runtime)?;
        let used = analysis.scans.iter().filter(|(scanned, _)| Arc::ptr_eq(scanned, table)).flat_map(|(_, used)| used);
        used.into_iter().try_for_each(|&column| outline.spellings[column].clone().map(drop))?;

        let is_parquet_table = stored.as_ref().is_some_and(|folders| folders.table.format == TableFormat::Parquet);
        let name = if stored.is_some() { label.clone() } else { name_of(root) };
        let files =
            Files { name: &name, root, fields: &table.fields(), outline: &outline, awaits_parquet: is_parquet_table };
        let (name, is_whole) = files.define(&mut self.script, &self.paths, hiding)?;
        if self.printed_for.is_some() {
            let is_written = self.has_changed(&root.to_string_lossy(), 0);
            if is_written && !(is_whole && is_parquet_table) {
                let error = Error::sql(format!("the script writes `{label}` first, so its files cannot be known yet"));
                return Err(error.hint("leave out --print, or pass the rows on in a table or a temporary view"));
            } else if !is_whole && !root.is_file() {
                runtime
                    .note(format!("the SQL lists the files of `{label}` one by one: print it again when they change"));
            }
        }
        Ok(Source {
            name,
            file_names: vec![file_name(&outline)],
            reads: vec![label.clone(), root.to_string_lossy().into()],
            is_random: false,
        })
    }

    /// The name of a view of all of some files that no query names.
    pub fn files(&mut self, table: &Arc<dyn Table>, root: &Path, runtime: &Runtime) -> Result<String> {
        self.last_reads = vec![root.to_string_lossy().into()];
        let outline = self.outline(table, runtime)?;
        outline.spellings.iter().try_for_each(|spelling| spelling.clone().map(drop))?;
        let files =
            Files { name: &name_of(root), root, fields: &table.fields(), outline: &outline, awaits_parquet: false };
        Ok(files.define(&mut self.script, &self.paths, &[])?.0)
    }

    fn outline(&mut self, table: &Arc<dyn Table>, runtime: &Runtime) -> Result<Arc<Outline>> {
        // A table that only this list still holds cannot come again.
        self.outlines.retain(|(known, _)| Arc::strong_count(known) > 1);
        if let Some((_, outline)) = self.outlines.iter().find(|(known, _)| Arc::ptr_eq(known, table)) {
            return Ok(outline.clone());
        }
        let unknown = || misread(&format!("it has no reader for `{}`", table.label()));
        let outline = Arc::new(table.outline(runtime).ok_or_else(unknown)??);
        self.outlines.push((table.clone(), outline.clone()));
        Ok(outline)
    }
}

/// Whether one path lies in the other. The name of a stored table is a path that overlaps only itself.
fn overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|place| real_path(place.as_ref()).unwrap_or_default());
    one.starts_with(&other) || other.starts_with(one)
}

pub(super) fn mode_of(context: &Context) -> Mode {
    Mode { zone: context.zone.clone(), ansi: context.ansi }
}
