//! The [`Spark`] that callers give to sessions.

use std::sync::{Arc, Mutex};

use super::common;
use super::live::{Live, SparkConnection};
use super::printed::Printed;
use crate::error::{Error, Result};
use crate::runtime::lock;
use crate::session::answer::Answer;
use crate::session::state::State;
use crate::session::statement;
use crate::spark::{Paths, Translator};
use crate::sql::ast::{ResultTable, Statement};
use crate::sql::redact;

/// Where [`Session::use_spark`](crate::Session::use_spark) sends a session's queries. Clones share one Spark.
///
/// ```
/// use stoa::{Format, Output, Session, Spark};
///
/// let (mut session, spark) = (Session::new(), Spark::printing()?);
/// session.use_spark(&spark)?;
/// session.write("SELECT to_datetime('31.1.2024', 'DD.MM.YYYY') AS day", &mut Output::new(Vec::new(), Format::Csv))?;
/// assert!(spark.printed()?.ends_with("'d.M.yyyy') AS `day`;\n"));
/// # Ok::<(), stoa::Error>(())
/// ```
#[derive(Clone)]
pub struct Spark(Backend);

#[derive(Clone)]
enum Backend {
    Live(Arc<Live>),
    Printed(Arc<Printed>),
}

impl Spark {
    /// A running Spark, whose executors see the files under the same paths as this machine.
    pub fn connected(connection: impl SparkConnection + 'static) -> Self {
        Self(Backend::Live(Arc::new(Live {
            translator: Mutex::default(),
            connection: Mutex::new(Box::new(connection)),
        })))
    }

    /// Runs nothing and stores nothing, but gathers the SQL for [`Spark::printed`].
    pub fn printing() -> Result<Self> {
        Ok(Self(Backend::Printed(Arc::new(Printed { translator: Mutex::default(), stand_in: tempfile::tempdir()? }))))
    }

    /// The statements gathered since the last call, as a script for `spark-sql -f`.
    pub fn printed(&self) -> Result<String> {
        let statements = lock(self.translator()).take();
        // spark-sql reads by lines, and drops those that look like comments, even inside a name.
        let is_altered = |sql: &&String| sql.contains('\r') || sql.lines().any(|line| line.starts_with("--"));
        if let Some(sql) = statements.iter().find(is_altered) {
            let error = Error::sql(format!("spark-sql would alter a name that has a line break, in: {}", redact(sql)));
            return Err(error.hint("rename the column, or leave out --print"));
        }
        let gap = |sql: &String| if sql.starts_with("SET ") { "" } else { "\n" };
        Ok(statements.iter().map(|sql| format!("{}{sql};\n", gap(sql))).collect())
    }

    fn translator(&self) -> &Mutex<Translator> {
        match &self.0 {
            Backend::Live(live) => &live.translator,
            Backend::Printed(printed) => &printed.translator,
        }
    }

    pub(in crate::session) fn attach(&self, state: &mut State) -> Result<()> {
        match &self.0 {
            Backend::Live(live) => state.engine = Some(live.clone()),
            Backend::Printed(printed) => {
                let translator = &mut *lock(&printed.translator);
                if translator.printed_for.replace(state.warehouse.clone()).is_none() {
                    state.warehouse.copy_definitions(printed.stand_in.path(), &state.runtime)?;
                }
                (state.warehouse.root, translator.paths) =
                    (printed.stand_in.path().into(), Paths(state.mounts.clone()));
            }
        }
        Ok(())
    }

    pub(in crate::session) fn run(&self, state: &mut State, statement: Statement) -> Result<Option<Answer>> {
        common::run(self.translator(), state, statement, |state, statement| match &self.0 {
            Backend::Live(_) => statement::run(state, statement),
            Backend::Printed(printed) => printed.run(state, statement),
        })
    }

    pub(in crate::session) fn is_printing(&self) -> bool {
        matches!(self.0, Backend::Printed(_))
    }

    /// Prints a result in place of delivering it.
    pub(in crate::session) fn print(&self, state: &mut State, answer: Answer, into: Option<ResultTable>) -> Result<()> {
        let Backend::Printed(printed) = &self.0 else { return Ok(()) };
        printed.answer(state, answer, into)
    }
}
