//! The [`Session`] that callers hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::answer::Answer;
use super::destination::Discard;
use super::job::fields_of;
use super::output::{Output, several_for_table};
use super::rows::Rows;
use super::spark::Spark;
use super::state::State;
use super::{statement, store};
use crate::catalog::Source;
use crate::column::{Batch, Field, Value, Vector};
use crate::error::{Error, Result};
use crate::format::{MemoryTable, refuse_repeats};
use crate::plan::ColumnIds;
use crate::runtime::{Confinement, MemoryBudget, Monitor, STACK_BYTES};
use crate::{sql, storage};

/// Runs SQL, and keeps its temporary tables, views, variables and settings from one call to the next.
///
/// Sessions share nothing and cost next to nothing to make. One can be moved to another thread.
///
/// ```
/// use stoa::{Session, Value};
///
/// let mut session = Session::new();
/// session.execute("CREATE TEMPORARY VIEW squares AS SELECT id, id * id AS square FROM range(10)")?;
/// let rows = session.query("SELECT max(square) FROM squares")?.into_values()?;
/// assert_eq!(rows, [[Value::Int(81)]]);
/// # Ok::<(), stoa::Error>(())
/// ```
pub struct Session(State, Option<Spark>);

/// SQL text to be run one statement at a time, by [`Session::step`].
pub struct Script {
    name: String,
    text: String,
    statements: sql::Script,
    has_started: bool,
    /// The line from which the caller will pass over all results.
    pub(crate) results_end: usize,
}

impl Script {
    /// `name` is what errors call the script, such as its path. It may be empty.
    pub fn new(name: &str, text: &str) -> Self {
        let statements = sql::Script::new(name, text);
        Self { name: name.into(), text: text.into(), statements, has_started: false, results_end: usize::MAX }
    }

    /// Whether it is read by Byzer's rules, as it is if it has a statement that only Byzer has.
    pub fn is_byzer(&self) -> bool {
        self.statements.is_byzer()
    }

    /// Has it read by those rules in any case, since it continues such a script.
    pub fn set_byzer(&mut self) {
        self.statements.set_byzer();
    }

    /// The name and the text that it was made from.
    pub fn source(&self) -> (&str, &str) {
        (&self.name, &self.text)
    }

    /// The line on which the next statement starts; `None` if none is left.
    pub fn next_line(&self) -> Option<usize> {
        self.statements.next_line()
    }
}

/// Stops a session's work from another thread.
#[derive(Clone, Debug)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Makes the running script fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). Later ones run as usual.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl Session {
    /// A session that may use every core, and four fifths of the memory of the machine or container.
    pub fn new() -> Self {
        let mut session = Self(State::default(), None);
        session.0.runtime.memory = MemoryBudget::of_machine();
        session
    }

    /// Sets how many threads a statement may use. Zero counts as one.
    pub fn set_threads(&mut self, threads: usize) {
        self.0.runtime.threads = threads.max(1);
    }

    /// Limits the bytes that statements and cached tables hold. What cannot move to a temporary file then fails.
    pub fn set_memory_limit(&mut self, bytes: usize) {
        self.0.runtime.memory = MemoryBudget::new(bytes);
    }

    /// Does what `SET name = value` does. `${name}` is then replaced as text, so never pass untrusted values here.
    pub fn set_variable(&mut self, name: &str, value: &str) -> Result<()> {
        self.0.set(name, value)
    }

    /// What `${name}` stands for now.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.0.variable(name)
    }

    /// Gives `:name` a value in all later statements. It is never read as SQL.
    ///
    /// ```
    /// let mut session = stoa::Session::new();
    /// session.set_parameter("who", "O'Brien");
    /// assert_eq!(session.query("SELECT upper(:who)")?.into_values()?, [["O'BRIEN".into()]]);
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn set_parameter(&mut self, name: &str, value: impl Into<Value>) {
        self.0.parameters.retain(|(known, _)| !sql::ast::same_name(known, name));
        self.0.parameters.push((name.into(), value.into()));
    }

    /// Sets an option, such as `encoding`, for every CSV read that does not state it.
    pub fn set_csv_default(&mut self, option: &str, value: &str) -> Result<()> {
        self.0.csv_defaults.set(option, value)
    }

    /// Sets the folder of stored tables and views, which is `stoa-warehouse` until then.
    /// The first statement that stores something makes it. A URL must have been mounted.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let mut session = stoa::Session::new();
    /// session.set_warehouse(folder.path())?;
    /// session.execute("CREATE DATABASE shop; CREATE TABLE shop.ids AS SELECT * FROM range(3)")?;
    /// session.set_database("shop")?;
    /// assert_eq!(session.query("SELECT sum(id) FROM ids")?.into_values()?, [[3.into()]]);
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn set_warehouse(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        self.0.warehouse.root = self.writable_path(folder)?;
        Ok(())
    }

    /// The local path to write in place of one that may be mounted. Any other URL is an error.
    pub fn writable_path(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = path.as_ref();
        path.to_str().map_or_else(|| Ok(path.into()), |path| self.0.mounts.writable(path))
    }

    /// Lets SQL read and write only in these folders, which must exist, and hides the environment from `${env:…}`.
    ///
    /// That holds for mounts and the warehouse too. Any other path, link, device or pipe, and any bucket or server, fails with
    /// [`PermissionDenied`](std::io::ErrorKind::PermissionDenied). No statement can lift it.
    ///
    /// ```
    /// let mut session = stoa::Session::new();
    /// session.confine(["testdata/shop"])?;
    /// session.execute("SELECT count(*) FROM 'testdata/shop/user_table.csv'")?;
    /// assert!(session.execute("SELECT * FROM csv.`testdata/shop/../../LICENSE`").is_err());
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn confine(&mut self, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        self.0.runtime.confinement = Confinement::to(folders)?;
        Ok(())
    }

    /// Does what `USE name` does.
    pub fn set_database(&mut self, name: &str) -> Result<()> {
        self.execute(&format!("USE {}", sql::quoted(name)))
    }

    /// Lets a local folder stand in for all paths that start with `url`, such as `obs://bucket`.
    pub fn mount(&mut self, url: &str, folder: impl AsRef<Path>) {
        self.0.mounts.add(url, folder.as_ref());
    }

    /// Has Spark work out the rows of all later statements, but for those that [`Session::query`] hands out.
    /// Set the warehouse and the mounts first.
    pub fn use_spark(&mut self, spark: &Spark) -> Result<()> {
        self.1.insert(spark.clone()).attach(&mut self.0)
    }

    /// Makes columns of one length a temporary table, in place of any other of that name.
    ///
    /// ```
    /// use stoa::{Session, Value, Vector};
    ///
    /// let mut session = Session::new();
    /// session.register("stock", [("sku", Vector::from_iter(["a", "b"])), ("units", vec![3_i64, 4].into())])?;
    /// assert_eq!(session.query("SELECT sum(units) FROM stock")?.into_values()?, [[Value::Int(7)]]);
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn register<'a>(&mut self, name: &str, columns: impl IntoIterator<Item = (&'a str, Vector)>) -> Result<()> {
        let described = |(name, column): (&str, Vector)| (Field::new(name, column.data_type().clone()), column);
        let (fields, columns): (Vec<_>, Vec<_>) = columns.into_iter().map(described).unzip();
        refuse_repeats(&fields)?;
        let rows = columns.first().map(Vector::len).filter(|&rows| columns.iter().all(|column| column.len() == rows));
        let rows = rows.ok_or_else(|| Error::new(format!("`{name}` needs one or more columns, all of one length")))?;
        let table = MemoryTable::new(name, fields, vec![Batch::new(columns, rows)]);
        self.0.definitions.define(name, Source::Memory(Arc::new(table)));
        Ok(())
    }

    /// Runs statements and discards their results. The first error stops them.
    pub fn execute(&mut self, sql: &str) -> Result<()> {
        self.execute_script(Script::new("", sql))
    }

    /// Like [`Session::execute`], for a script with a name.
    pub fn execute_script(&mut self, mut script: Script) -> Result<()> {
        while script.next_line().is_some() {
            match self.1.as_ref().is_some_and(Spark::is_printing) {
                true => self.skip(&mut script)?,
                false => self.advance(&mut script, &mut |state, answer| answer.deliver(&state.job(), &mut Discard))?,
            }
        }
        Ok(())
    }

    /// Runs statements and streams the result of the last, which must have one.
    ///
    /// ```
    /// let mut session = stoa::Session::new();
    /// let mut sum = 0;
    /// for batch in session.query("SELECT id FROM range(100000)")? {
    ///     sum += batch?.columns()[0].integers().unwrap().iter().sum::<i64>();
    /// }
    /// assert_eq!(sum, 4_999_950_000);
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn query(&mut self, sql: &str) -> Result<Rows<'_>> {
        let mut script = Script::new("", sql);
        self.guarded(|session| {
            while script.next_line().is_some() {
                match session.next_answer(&mut script)? {
                    Some(answer) if script.next_line().is_none() => return Rows::start(answer, session.0.job().here()),
                    Some(answer) => answer.deliver(&session.0.job(), &mut Discard)?,
                    None => {}
                }
            }
            Err(Error::sql("the last statement gives no result").hint("run such statements with `execute`"))
        })
    }

    /// The names of a query's columns, found without running it.
    pub fn column_names(&mut self, query: &str) -> Result<Vec<String>> {
        self.guarded(|session| {
            session.0.runtime.cancelled.store(false, Relaxed);
            session.0.files.close_files();
            let plan = session.0.job().bind_once(&sql::parse_query("", query)?, &mut ColumnIds::default())?;
            Ok(fields_of(&plan).into_iter().map(|field| field.name).collect())
        })
    }

    /// Runs statements and writes each result.
    pub fn write(&mut self, sql: &str, output: &mut Output) -> Result<()> {
        let mut script = Script::new("", sql);
        while script.next_line().is_some() {
            self.step(&mut script, output)?;
        }
        Ok(())
    }

    /// Runs a script's next statement and writes its result, if it has one.
    pub fn step(&mut self, script: &mut Script, output: &mut Output) -> Result<()> {
        self.report_to(output);
        if output.is_table() {
            self.guarded(|session| session.refuse_second_result(script))?;
        }
        script.statements.next_text().into_iter().for_each(|sql| output.add_statement(sql));
        let printer = self.1.clone().filter(Spark::is_printing);
        let outcome = self.advance(script, &mut |state, answer| match output
            .next_table()?
            .map(|table| store::locate_result(state, table))
        {
            table if let Some(printer) = &printer => printer.print(state, answer, table),
            Some(table) => store::store_result(state, answer, &table),
            None => answer.deliver(&state.job(), output),
        });
        self.0.runtime.enter_notes_in_ledger();
        output.spare(|| self.0.files.paths()).and(outcome)
    }

    /// Lets the footer of a page tell what statements read from now on. [`Session::step`] does this itself.
    pub fn report_to(&mut self, output: &Output) {
        self.0.runtime.ledger = output.ledger();
    }

    /// Runs a script's next statement only for what it defines or sets. A query is passed over.
    pub fn skip(&mut self, script: &mut Script) -> Result<()> {
        self.advance(script, &mut |_, _| Ok(()))
    }

    /// The remarks that statements have left since the last call, such as that rows were dropped.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.0.runtime.take_notes()
    }

    /// A handle that stops whatever this session is running.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.0.runtime.cancelled.clone())
    }

    /// A handle that tells how far the session's work has come.
    pub fn monitor(&self) -> Monitor {
        self.0.runtime.monitor.clone()
    }

    /// All that lies directly in a folder, which may be mounted or in a bucket.
    pub(crate) fn folder_entries(&self, folder: &Path) -> Result<Vec<storage::Entry>> {
        self.0.runtime.cancelled.store(false, Relaxed);
        let resolved = folder.to_str().map(|path| self.0.mounts.resolve(path)).transpose()?;
        storage::folder_entries(resolved.as_ref().map_or(folder, Path::new), &self.0.runtime)
    }

    pub(crate) fn note(&self, note: String) {
        self.0.runtime.note(note);
    }

    /// Has all later notes pass through `wording`.
    pub(crate) fn reword_notes(&mut self, wording: fn(String) -> String) {
        self.0.runtime.wording = wording;
    }

    /// A table takes its result at once, so a second one has to be foreseen.
    fn refuse_second_result(&self, script: &Script) -> Result<()> {
        let lookup = |name: &str| self.0.variable(name);
        let mut coming = script.statements.foresee(&lookup);
        if !matches!(coming.next(), Some(Ok(next)) if next.kind.gives_result()) {
            return Ok(());
        }
        coming.try_for_each(|statement| match statement? {
            later if later.kind.gives_result() && later.span.line() < script.results_end => {
                Err(several_for_table().at(&later.span))
            }
            _ => Ok(()),
        })
    }

    fn advance(
        &mut self,
        script: &mut Script,
        deliver: &mut dyn FnMut(&mut State, Answer) -> Result<()>,
    ) -> Result<()> {
        self.guarded(|session| session.next_answer(script)?.map_or(Ok(()), |answer| deliver(&mut session.0, answer)))
    }

    /// Runs statements on a stack that holds the deepest SQL, and blames a file that changed for their failure.
    /// No secret leaves in an error.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _running = self.0.runtime.monitor.begin_statement();
        let watch = self.0.runtime.watch.clone();
        stacker::grow(STACK_BYTES, || watch.explain_failure(|| work(self))).map_err(sql::redact_error)
    }

    /// Runs the next statement, if there is one, short of delivering its answer.
    fn next_answer(&mut self, script: &mut Script) -> Result<Option<Answer>> {
        let state = &mut self.0;
        if !std::mem::replace(&mut script.has_started, true) {
            state.runtime.cancelled.store(false, Relaxed);
            state.files.close_files();
        }
        state.runtime.watch.clear();
        state.set_byzer(script.is_byzer())?;
        let statement = script.statements.next_statement(&|name| state.variable(name));
        state.runtime.check_cancelled()?;
        statement.map_or(Ok(None), |statement| match &self.1 {
            Some(spark) => spark.run(state, statement?),
            None => statement::run(state, statement?),
        })
    }
}
