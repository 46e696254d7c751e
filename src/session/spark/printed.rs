//! Translates the statements that store things, for a script that Spark will run on its own.
//!
//! Printing changes nothing. Definitions are made in a stand-in for the warehouse, which has its definitions and none
//! of its rows. A table that the warehouse has is read and written where it lies; one that the script makes is Spark's.

use std::sync::Mutex;

use tempfile::TempDir;

use super::common::translate;
use super::export::{database_refusal, export, refusal, refuse_own_input, through_table};
use crate::catalog::{DEFAULT_DATABASE, Entry, TableDefinition, TableFormat, TableName};
use crate::error::{Error, Result};
use crate::plan::ColumnIds;
use crate::runtime::lock;
use crate::session::answer::Answer;
use crate::session::state::State;
use crate::session::{statement, store};
use crate::spark::Translator;
use crate::sql::ast::{
    ColumnDefinition, CreateTable, ExportTarget, Ident, IfExists, Insert, Name, PartitionSpec, Query, ResultTable,
    SaveMode, Set, SetValue, Statement, StatementKind as Kind,
};
use crate::sql::{ToSql, quoted};
use crate::storage;

pub struct Printed {
    pub translator: Mutex<Translator>,
    pub stand_in: TempDir,
}

/// One statement on its way into the script.
struct Printer<'a> {
    translator: &'a mut Translator,
    state: &'a mut State,
}

impl Printed {
    pub fn run(&self, state: &mut State, statement: Statement) -> Result<Option<Answer>> {
        let mut printer = Printer { translator: &mut lock(&self.translator), state };
        if printer.print(&statement.kind)? { statement::run(state, statement) } else { Ok(None) }
    }

    /// Prints a statement's result as a query, or as what stores it `into` a table.
    pub fn answer(&self, state: &mut State, answer: Answer, into: Option<ResultTable>) -> Result<()> {
        let mut printer = Printer { translator: &mut lock(&self.translator), state };
        match (answer, into) {
            (_, Some(ResultTable::Database(..))) => return Err(database_refusal()),
            (Answer::Query(query), Some(ResultTable::Named(table))) => printer
                .create_or_insert(CreateTable { query: Some(*query), ..CreateTable::named(table) }, Some(true))?,
            (Answer::Query(query), None) => {
                let query = printer.query(&query)?;
                printer.push(&query.to_sql());
            }
            (Answer::Ready(..), _) => {
                printer.note("SHOW, DESCRIBE and the like tell about Stoa, and are left out".into())
            }
        }
        Ok(())
    }
}

impl Printer<'_> {
    fn push(&mut self, sql: &str) {
        self.translator.push(sql, &self.state.context());
    }

    fn note(&self, note: String) {
        self.state.runtime.note(note);
    }

    fn query(&mut self, query: &Query) -> Result<Query> {
        Ok(translate(self.translator, &self.state.job(), query)?.0)
    }

    /// Gives whether the session is to run the statement as well.
    fn print(&mut self, kind: &Kind) -> Result<bool> {
        match kind {
            Kind::Summarize(_) => return Err(refusal("Spark SQL has no SUMMARIZE")),
            Kind::Set(Set { key, value: SetValue::Query(query), .. }) => {
                return self.check_variable(key, query).map(|()| true);
            }
            Kind::CreateView(view) if !view.temporary => {
                self.note(format!("the view `{}` is not stored: it lasts for this script", view.name));
                return Ok(true);
            }
            Kind::CreateDatabase { name, .. } => {
                self.create_database(&TableName::part(name)?);
                return Ok(true);
            }
            Kind::DropDatabase { name, cascade, .. } => {
                let start = TableName::part(name)? + ".";
                self.translator.own_tables.retain(|table| !table.starts_with(&start));
                self.push(&Kind::DropDatabase { name: name.clone(), if_exists: true, cascade: *cascade }.to_sql());
                return Ok(true);
            }
            Kind::Drop { name, view: false, .. } if self.state.definitions.find(name).is_none() => {
                self.drop_table(name)?;
                return Ok(true);
            }
            Kind::CreateTable(table) if !table.temporary => self.create_table(table)?,
            Kind::Insert(insert) => {
                let query = self.query(&insert.query)?;
                self.insert(Insert { query, ..Insert::clone(insert) })?;
            }
            Kind::LoadData { path, overwrite, table, partition } => self.load(path, table, partition, *overwrite)?,
            Kind::AddPartitions { table, .. } | Kind::DropPartitions { table, .. } | Kind::Truncate { table, .. } => {
                return self.alter(kind.clone(), table);
            }
            Kind::Export(statement) => match &statement.target {
                ExportTarget::Table(name) => {
                    let appends = statement.mode == SaveMode::Append;
                    self.create_or_insert(store::saved_table(statement, name), appends.then_some(false))?;
                }
                _ => export(self.translator, self.state, statement)?,
            },
            _ => return Ok(true),
        }
        Ok(false)
    }

    /// Later statements are translated with the variable's value in them, so its query runs here and now.
    fn check_variable(&mut self, key: &str, query: &Query) -> Result<()> {
        let job = self.state.job();
        job.bind(query, &mut ColumnIds::default())?;
        if job.catalog.has_read_stored() {
            return Err(refusal(format!("`{key}` would need its value before Spark has read the stored tables")));
        }
        self.note(format!("`{key}` has been worked out now, and the SQL holds its value"));
        Ok(())
    }

    fn stored(&self, name: &Name) -> Result<TableDefinition> {
        let catalog = self.state.job().catalog;
        catalog.refuse_temporary(name)?;
        match catalog.entry(name)?.ok_or_else(|| catalog.unknown(name))? {
            Entry::Table(table) => Ok(*table),
            Entry::View(_) => Err(Error::sql(format!("`{name}` is a view, not a table"))),
        }
    }

    fn is_own(&self, name: &TableName) -> bool {
        self.translator.own_tables.contains(&name.to_string())
    }

    fn create_database(&mut self, database: &str) {
        if database != DEFAULT_DATABASE {
            self.push(&format!("CREATE DATABASE IF NOT EXISTS {}", quoted(database)));
        }
    }

    fn drop_table(&mut self, name: &Name) -> Result<()> {
        let stored = TableName::of(name, self.state.database())?;
        match self.stored(name) {
            Ok(table) if !self.translator.own_tables.remove(&stored.to_string()) && table.location.is_none() => {
                self.note(format!("the warehouse keeps its `{stored}`: from here on, the name means Spark's own table"))
            }
            _ => {}
        }
        self.push(&format!("DROP TABLE IF EXISTS {}", stored.to_sql()));
        Ok(())
    }

    /// With `overwrite`, a table that exists gets an insert by name.
    fn create_or_insert(&mut self, table: CreateTable, overwrite: Option<bool>) -> Result<()> {
        match (overwrite, &table.query, self.state.job().catalog.entry(&table.name)?) {
            (Some(overwrite), Some(query), Some(_)) => {
                let query = self.query(query)?;
                self.insert(Insert { by_name: true, ..Insert::of(table.name, overwrite, query) })
            }
            _ => self.create_table(&table),
        }
    }

    fn create_table(&mut self, statement: &CreateTable) -> Result<()> {
        let (span, name) = (statement.name.span(), TableName::of(&statement.name, self.state.database())?);
        let exists = self.state.job().catalog.entry(&statement.name)?.is_some();
        let location = TableDefinition::of(name.clone(), statement)?.location;
        let local = location.as_deref().and_then(|location| self.state.mounts.resolve(location).ok());
        let has_files = local.as_ref().is_some_and(|path| storage::list(path, &self.state.runtime).is_ok());
        if exists && statement.if_exists != IfExists::Replace || has_files && statement.query.is_none() {
            return store::create_table(self.state, statement);
        }

        let mut declared = CreateTable { external: false, location: None, query: None, ..statement.clone() };
        declared.storage.take_option("path");
        let mut rows = String::new();
        if let Some(query) = &statement.query {
            let (translated, fields) = translate(self.translator, &self.state.job(), query)?;
            refuse_own_input(self.translator, &name.to_string())?;
            let ident = |text| Ident { text, span: span.clone() };
            let columns = fields.into_iter().map(|it| (ident(it.name), it.data_type));
            declared.columns.extend(columns.map(|(name, data_type)| ColumnDefinition {
                name,
                data_type,
                not_null: false,
                comment: None,
            }));
            rows = format!(" AS\n{}", translated.to_sql());
        }
        self.create_database(&name.database);
        if statement.if_exists == IfExists::Replace {
            self.drop_table(&statement.name)?;
        }
        store::create_table(self.state, &declared)?;

        // Spark's text formats are not Stoa's. Where only Spark reads the files, Parquet holds the same rows.
        let table = self.stored(&statement.name)?;
        if location.is_some() && table.format != TableFormat::Parquet {
            return Err(refusal("Spark would write and read the text files of this table by other rules"));
        }
        let location = local.map_or(Ok(location), |path| self.translator.paths.location(path.as_ref()).map(Some))?;
        let own = TableDefinition { format: TableFormat::Parquet, options: Vec::new(), location, ..table };
        let own = TableDefinition { columns: if rows.is_empty() { own.columns } else { Vec::new() }, ..own };
        let keep = if statement.if_exists == IfExists::Keep { "CREATE TABLE IF NOT EXISTS" } else { "CREATE TABLE" };
        self.push(&(own.to_sql().replacen("CREATE TABLE", keep, 1) + &rows));
        self.note(format!("`{name}` is not in the warehouse, so the SQL makes it in Spark's own catalog"));
        self.translator.own_tables.insert(name.to_string());
        Ok(())
    }

    /// The insert's query has been translated.
    fn insert(&mut self, insert: Insert) -> Result<()> {
        let table = self.stored(&insert.table)?;
        let is_dynamic =
            insert.partition.iter().filter(|(_, value)| value.is_some()).count() < table.partitioned_by.len();
        if insert.overwrite {
            // Only in the static mode do no rows empty a partition, and only in the dynamic one are the others kept.
            self.translator
                .set("spark.sql.sources.partitionOverwriteMode", if is_dynamic { "dynamic" } else { "static" });
        }
        let policy = if self.state.settings.assigns_as_hive() { "LEGACY" } else { "ANSI" };
        self.translator.set("spark.sql.storeAssignmentPolicy", policy);
        let empties_first = insert.overwrite && !is_dynamic;
        if self.is_own(&table.name) {
            empties_first.then(|| refuse_own_input(self.translator, &table.name.to_string())).transpose()?;
            self.push(&Insert { table: table.name.written_at(&insert.table.span()), ..insert }.to_sql());
            return Ok(());
        }
        if table.format != TableFormat::Parquet || !table.exceptions.is_empty() || insert.if_partition_absent {
            let what = "text files, partitions that lie elsewhere, or IF NOT EXISTS";
            return Err(refusal(format!("Spark would not write `{}` as Stoa does: it has {what}", table.name)));
        }
        let folders = self.translator.folders(table, &self.state.job().catalog)?;
        empties_first.then(|| refuse_own_input(self.translator, &folders.root.to_string_lossy())).transpose()?;
        if insert.overwrite && folders.table.location.is_some() {
            storage::require_only_parts(&folders.root)?;
        }
        through_table(self.translator, self.state, folders.table, &folders.root, insert)
    }

    /// Spark's LOAD DATA would move the files, and takes only tables in Hive's formats.
    fn load(&mut self, path: &str, name: &Name, partition: &PartitionSpec, overwrite: bool) -> Result<()> {
        let (mut table, path) = (self.stored(name)?, self.state.mounts.resolve(path)?);
        table.columns.truncate(table.data_columns().len());
        table.partitioned_by.clear();
        let files = self.state.job().catalog.folders(table)?.read(storage::list(&path, &self.state.runtime)?)?;
        files.verify(&Vec::from_iter(0..files.fields().len()), &self.state.runtime)?;
        let view =
            Ident { text: self.translator.files(&files, path.as_ref(), &self.state.runtime)?, span: name.span() };
        let insert = Insert::of(name.clone(), overwrite, Query::all_of_table(view.into()));
        self.insert(Insert { partition: partition.clone(), ..insert })
    }

    /// Gives whether the stand-in is to be altered.
    fn alter(&mut self, mut kind: Kind, name: &Name) -> Result<bool> {
        let stored = self.stored(name)?.name;
        let is_located = |(_, location): &(PartitionSpec, Option<String>)| location.is_some();
        match &mut kind {
            // Every folder counts already, so only a partition that lies elsewhere brings rows.
            Kind::AddPartitions { partitions, .. } if !self.is_own(&stored) && !partitions.iter().any(is_located) => {
                return Ok(false);
            }
            Kind::AddPartitions { partitions, .. } if !self.is_own(&stored) && partitions.iter().all(is_located) => {
                return Ok(true);
            }
            Kind::AddPartitions { table, partitions, .. } if !partitions.iter().any(is_located) => {
                *table = stored.written_at(&name.span())
            }
            Kind::DropPartitions { table, .. } | Kind::Truncate { table, .. } if self.is_own(&stored) => {
                *table = stored.written_at(&name.span())
            }
            _ => return Err(refusal(format!("Spark cannot make this change to `{stored}`"))),
        }
        self.push(&kind.to_sql());
        Ok(false)
    }
}
