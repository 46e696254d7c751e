//! Takes a query from its syntax tree to its rows, and starts it again when a guessed type proves wrong.
//!
//! A table may guess its types from a sample. Any error about data may come of a wrong guess, so the guesses are then
//! checked against every row, and if one changes, the query is bound and run anew. Rows that cannot be taken
//! back leave only when the query has ended, or when the guesses behind them have been checked.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::destination::{Collected, Destination, HoldBack};
use crate::catalog::Catalog;
use crate::column::{Field, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::exec;
use crate::format::{FILE_NAME_COLUMN, Table};
use crate::function::Context;
use crate::plan::{self, ColumnIds, Plan, Target};
use crate::runtime::Runtime;
use crate::sql::ast::Query;

/// Something other than Stoa's executor that works out a job's rows.
pub trait Engine: Send + Sync {
    fn run(&self, job: &Job, query: &Query, destination: &mut dyn Destination) -> Result<()>;

    /// Does the work that statements without a result have left for it.
    fn catch_up(&self) -> Result<()>;

    /// Writes the rows into an empty folder, with a subfolder for each partition. Gives the stored columns.
    fn write_parquet(&self, job: &Job, query: &Query, folder: &Path, codec: &str) -> Result<Vec<Field>>;
}

/// All that the queries of one statement run under.
pub struct Job {
    pub catalog: Catalog,
    pub context: Context,
    pub parameters: Vec<(String, Value)>,
    pub runtime: Runtime,
    pub optimizes: bool,
    pub engine: Option<Arc<dyn Engine>>,
    /// What the query's rows are to be stored in.
    pub target: Option<Target>,
    /// Whether a type has changed since the running plan was made.
    pub is_stale: AtomicBool,
}

impl Job {
    /// The same job, run by Stoa whatever engine the session has.
    pub fn here(self) -> Self {
        Self { engine: None, ..self }
    }

    /// Binds a query without reading its rows, so the types of its columns may still be guesses.
    pub fn bind(&self, query: &Query, ids: &mut ColumnIds) -> Result<Plan> {
        loop {
            match self.bind_once(query, ids) {
                // A fault met in a column that the query may never read must not hide the query's own.
                Err(error) if error.kind() == ErrorKind::Data && self.verify_opened().unwrap_or(false) => {}
                outcome => return outcome,
            }
        }
    }

    /// Binds a query under the types as they are known now.
    pub fn bind_once(&self, query: &Query, ids: &mut ColumnIds) -> Result<Plan> {
        let plan = plan::bind(query, &self.catalog, &self.context, &self.parameters, ids, None)?;
        self.target.iter().try_fold(plan, |plan, target| target.fit(plan, &self.context, ids))
    }

    /// The optimized plan, and the columns of its result.
    pub fn plan(&self, query: &Query) -> Result<(Plan, Vec<Field>)> {
        let mut ids = ColumnIds::default();
        let plan = self.bind(query, &mut ids)?;
        let fields = fields_of(&plan);
        Ok((if self.optimizes { plan::optimize(plan, &mut ids) } else { plan }, fields))
    }

    /// The columns of a query's result, with every guess behind them checked.
    pub fn settled_fields(&self, query: &Query) -> Result<Vec<Field>> {
        loop {
            let (plan, fields) = self.plan(query)?;
            if !self.verify(&plan)? {
                return Ok(fields);
            }
        }
    }

    /// Calls `attempt` with the query's plan, and again with a new one for as long as its failure changes a type.
    pub fn attempt<T>(&self, query: &Query, mut attempt: impl FnMut(&Plan, &[Field]) -> Result<T>) -> Result<T> {
        loop {
            let (plan, fields) = self.plan(query)?;
            self.is_stale.store(false, Relaxed);
            match attempt(&plan, &fields) {
                Err(error)
                    if error.kind() == ErrorKind::Data && (self.verify(&plan)? || self.is_stale.load(Relaxed)) => {}
                outcome => return outcome,
            }
        }
    }

    pub fn run(&self, query: &Query, destination: &mut dyn Destination) -> Result<()> {
        if let Some(engine) = &self.engine {
            return engine.run(self, query, destination);
        }
        let can_retract = destination.can_retract();
        self.attempt(query, |plan, fields| {
            let draft = destination.draft(fields, &self.context.zone, &self.runtime)?;
            if can_retract {
                exec::execute(plan, &self.runtime, &*draft)?;
                self.runtime.watch.check()?;
                return draft.finish().map(Ok);
            }
            let confirm = || match reads_all_first(plan) || !self.verify(plan)? {
                true => Ok(()),
                false => Err(Error::new("a column's type changed while the query ran")),
            };
            let held = HoldBack::new(&*draft, &confirm, &self.runtime.watch);
            match exec::execute(plan, &self.runtime, &held).and_then(|()| held.release()) {
                // Rows have left, so this failure is final.
                Err(error) if held.has_released() => return Ok(Err(error)),
                outcome => outcome?,
            }
            draft.finish().map(Ok)
        })?
    }

    pub fn collect(&self, query: &Query) -> Result<Collected> {
        let mut collected = Collected::new(&self.runtime);
        self.run(query, &mut collected)?;
        Ok(collected)
    }

    /// Checks the guessed columns that a plan reads. Returns whether a type changed.
    fn verify(&self, plan: &Plan) -> Result<bool> {
        let check = |changed, (table, columns): &(Arc<dyn Table>, Vec<usize>)| {
            table.verify(columns, &self.runtime).map(|now| now | changed)
        };
        let changed = scans(plan).iter().try_fold(false, check)?;
        self.is_stale.fetch_or(changed, Relaxed);
        Ok(changed)
    }

    /// Checks every column of every table that has been looked up. Returns whether a type changed.
    pub fn verify_opened(&self) -> Result<bool> {
        self.catalog.opened().iter().try_fold(false, |changed, table| {
            Ok(table.verify(&Vec::from_iter(0..table.fields().len()), &self.runtime)? | changed)
        })
    }
}

pub fn fields_of(plan: &Plan) -> Vec<Field> {
    plan.columns().iter().map(|column| Field::new(&*column.name, column.data_type.clone())).collect()
}

/// Each table that a plan scans, with the columns that it reads there.
pub fn scans(plan: &Plan) -> Vec<(Arc<dyn Table>, Vec<usize>)> {
    let mut found: Vec<(Arc<dyn Table>, Vec<usize>)> = Vec::new();
    let (mut pending, mut shared) = (vec![plan], Vec::new());
    while let Some(plan) = pending.pop() {
        pending.extend(plan.inputs());
        match plan {
            Plan::Shared { source, .. } if !shared.contains(&Arc::as_ptr(source)) => {
                shared.push(Arc::as_ptr(source));
                pending.push(&source.plan);
            }
            Plan::Scan(scan) => {
                let at = found.iter().position(|(table, _)| Arc::ptr_eq(table, &scan.table)).unwrap_or_else(|| {
                    found.push((scan.table.clone(), Vec::new()));
                    found.len() - 1
                });
                let columns = &mut found[at].1;
                columns.extend(scan.columns.iter().chain(&scan.unreturned).map(|&(_, index)| index));
                columns.retain(|&index| index != FILE_NAME_COLUMN);
                columns.sort_unstable();
                columns.dedup();
            }
            _ => {}
        }
    }
    found
}

/// Whether the plan gives its first row only after its scans have ended, and so have checked every guess.
fn reads_all_first(mut plan: &Plan) -> bool {
    loop {
        match (plan, plan.inputs().as_slice()) {
            (Plan::Aggregate { .. } | Plan::Sort { .. }, _) => return true,
            (_, [input]) => plan = input,
            _ => return false,
        }
    }
}
