//! Turns each plan node into a stream of exactly the columns that its parent wants.

use std::sync::Arc;

use hashbrown::HashMap;

use super::aggregate::Aggregation;
use super::join::{HashJoin, JoinLayout};
use super::layout::{Inputs, Layout, by_id};
use super::ordered::{self, Collected};
use super::pipeline::{Sink, Stream};
use super::profile::{Meter, Profile, Tally};
use super::rowwise::{Expand, Explode, Exploded, Filter, Pick, Project};
use super::scan::{ColumnCutoff, scan};
use super::sort::{Cutoff, TopK, sort};
use super::window::{Window, WindowArgument, WindowOutput};
use crate::column::Batch;
use crate::column::sort::SortColumn;
use crate::error::Result;
use crate::expr::{Column, Expr};
use crate::format::Writer;
use crate::plan::{AggregateCall, Plan, SharedPlan, SortKey, TOP_K_ROWS, TableScan, WindowCall};
use crate::runtime::Runtime;

/// Runs a plan, and gives its rows to `writer` in order.
pub fn execute(plan: &Plan, runtime: &Runtime, writer: &dyn Writer) -> Result<()> {
    ordered::write(Executor::new(runtime).stream(plan, &plan.columns())?, writer, runtime)
}

/// Runs a plan for its measurements alone.
pub fn analyze(plan: &Plan, runtime: &Runtime) -> Result<Profile> {
    struct Discard;

    impl Sink for Discard {
        fn push(&mut self, _: usize, _: Batch) -> Result<()> {
            Ok(())
        }
    }

    let mut executor = Executor { measuring: Some(Arc::default()), ..Executor::new(runtime) };
    executor.stream(plan, &plan.columns())?.run(runtime, || Discard)?;
    Ok(executor.profile)
}

struct Executor<'a> {
    runtime: &'a Runtime,
    shared: HashMap<*const SharedPlan, Arc<Collected>>,
    /// Whether the nearest blocking operator above, or else the result, shows the order of the rows.
    order_shows: bool,
    /// What a sort with a limit has for the scan right below it.
    cutoff: Option<ColumnCutoff>,
    profile: Profile,
    /// The tally of the node being turned into a stream, when measuring.
    measuring: Option<Arc<Tally>>,
}

impl<'a> Executor<'a> {
    fn new(runtime: &'a Runtime) -> Self {
        Self {
            runtime,
            shared: HashMap::new(),
            order_shows: true,
            cutoff: None,
            profile: Profile::default(),
            measuring: None,
        }
    }

    fn stream(&mut self, plan: &'a Plan, wanted: &[Column]) -> Result<Stream<'a>> {
        let above = self.order_shows;
        self.order_shows = match plan {
            Plan::Aggregate { aggregates, .. } => aggregates.iter().any(|(_, call)| call.function.depends_on_order),
            Plan::Sort { .. } | Plan::Window { .. } | Plan::Limit { .. } | Plan::Shared { .. } => true,
            _ => above,
        };
        let stream = self.measured(plan, wanted);
        self.order_shows = above;
        stream
    }

    fn measured(&mut self, plan: &'a Plan, wanted: &[Column]) -> Result<Stream<'a>> {
        let Some(parent) = self.measuring.take() else { return self.node(plan, wanted) };
        parent.charge();
        let node = self.profile.tally(plan);
        self.measuring = Some(node.clone());
        let stream = self.node(plan, wanted)?;
        node.charge();
        self.measuring = Some(parent.clone());
        Ok(stream.through(Meter { node, parent }))
    }

    /// A stream of these expressions over the rows of `plan`.
    fn compute<'e>(&mut self, plan: &'a Plan, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Stream<'a>> {
        let mut layout = Layout::default();
        let exprs: Vec<Expr> = exprs.into_iter().map(|expr| layout.place(expr)).collect();
        let stream = self.stream(plan, &layout.columns)?;
        let only_columns = exprs.len() == layout.columns.len() && exprs.iter().all(|expr| expr.as_column().is_some());
        Ok(if only_columns { stream } else { stream.through(Project::new(exprs, layout.columns.len())) })
    }

    fn node(&mut self, plan: &'a Plan, wanted: &[Column]) -> Result<Stream<'a>> {
        let runtime = self.runtime;
        match plan {
            Plan::Scan(node) => Ok(scan(node, wanted, self.cutoff.take(), runtime)),
            Plan::Filter { input, condition } => {
                let mut layout = Layout::default();
                let outputs = wanted.iter().map(|column| layout.position(column)).collect();
                let condition = layout.place(condition);
                Ok(self.stream(input, &layout.columns)?.through(Filter { condition, outputs }))
            }
            Plan::Project { input, columns } => {
                let exprs = by_id(columns.iter().map(|(column, expr)| (column, expr)));
                self.compute(input, wanted.iter().map(|column| exprs[&column.id]))
            }
            Plan::Join(node) => {
                let layout = JoinLayout::new(node, wanted);
                let join =
                    HashJoin::build(self.compute(layout.build.plan, &layout.build.inputs.exprs)?, layout, runtime)?;
                let rows = self.compute(join.layout.probe.plan, &join.layout.probe.inputs.exprs)?;
                join.probe(rows)
            }
            Plan::Aggregate { input, keys, aggregates } => {
                let exprs: Vec<&Expr> = keys.iter().map(|(_, key)| key).collect();
                let calls: Vec<&AggregateCall> = aggregates.iter().map(|(_, call)| call).collect();
                let aggregation = Aggregation::new(&exprs, &calls);
                let rows = self.compute(input, &aggregation.inputs.exprs)?;
                Ok(aggregation.run(rows, runtime)?.through(pick(&plan.columns(), wanted)))
            }
            Plan::Window { input, partition, order, calls } => self.window(input, partition, order, calls, wanted),
            Plan::Sort { input, keys, limit, distinct } => self.sort(input, keys, *limit, *distinct, wanted),
            Plan::Limit { input, offset, count } => {
                let rows = self.stream(input, wanted)?;
                Ok(ordered::limit(rows, *offset, count.unwrap_or(usize::MAX), runtime)?.into_stream())
            }
            Plan::Union { inputs, columns } => {
                let Pick(positions) = pick(columns, wanted);
                inputs.iter().try_fold(Stream::default(), |all, (input, columns)| {
                    let wanted: Vec<Column> = positions.iter().map(|&position| columns[position].clone()).collect();
                    Ok(all.chain(self.stream(input, &wanted)?))
                })
            }
            Plan::Expand { input, columns, rows } => self.expand(input, columns, rows, wanted),
            Plan::Explode { input, array, position, element, outer } => {
                let mut layout = Layout::default();
                let output = |column: &Column| match column {
                    _ if column == position => Exploded::Position,
                    _ if column == element => Exploded::Element(element.data_type.clone()),
                    _ => Exploded::Input(layout.position(column)),
                };
                let outputs = wanted.iter().map(output).collect();
                let explode =
                    Explode { array: layout.place(array), outer: *outer, outputs, batch_rows: runtime.batch_rows };
                Ok(self.stream(input, &layout.columns)?.through(explode))
            }
            Plan::Shared { source, columns } => self.shared(source, columns, wanted),
        }
    }

    fn sort(
        &mut self,
        input: &'a Plan,
        keys: &[SortKey],
        limit: Option<usize>,
        distinct: bool,
        wanted: &[Column],
    ) -> Result<Stream<'a>> {
        let mut inputs = Inputs::default();
        let outputs: Vec<usize> = wanted.iter().map(|column| inputs.column_position(column)).collect();
        let keys = sort_columns(keys, &mut inputs);
        let (types, runtime) = (inputs.types(), self.runtime);
        if let Some(limit @ ..=TOP_K_ROWS) = limit {
            let (first, exprs) = (keys[0], &inputs.exprs);
            let cutoff = Arc::new(Cutoff::new(first.direction));
            if let Some((node, column)) = scanned_column(input, &exprs[first.position])
                && exprs.iter().all(may_skip_rows)
            {
                if !node.table.decoding_can_fail() {
                    self.cutoff = Some((column.id, cutoff.clone()));
                } else if !distinct && exprs.len() > 2 && !node.filters.iter().any(Expr::is_volatile) {
                    // Reading the key twice only pays where that spares several other columns.
                    settle_cutoff(node, column, limit, &cutoff, runtime)?;
                    self.cutoff = Some((column.id, cutoff.clone()));
                }
            }
            let top_k = TopK { keys: &keys, limit, distinct, cutoff: &cutoff };
            return top_k.run(self.compute(input, exprs)?, &types, &outputs, runtime);
        }
        let sorted = sort(self.compute(input, &inputs.exprs)?, &types, &keys, outputs, runtime)?;
        let Some(limit) = limit else { return Ok(sorted) };
        Ok(ordered::limit(sorted, 0, limit, runtime)?.into_stream())
    }

    fn window(
        &mut self,
        input: &'a Plan,
        partition: &[Expr],
        order: &[SortKey],
        calls: &'a [(Column, WindowCall)],
        wanted: &[Column],
    ) -> Result<Stream<'a>> {
        let mut inputs = Inputs::default();
        let partition = inputs.positions(partition.iter().filter(|key| !matches!(key, Expr::Literal(_))));
        let order = sort_columns(order, &mut inputs);
        let calls = by_id(calls.iter().map(|(column, call)| (column, call)));
        let output = |column: &Column| {
            let Some(call) = calls.get(&column.id) else { return WindowOutput::Input(inputs.column_position(column)) };
            let argument = |argument: &Expr| match argument {
                Expr::Literal(value) => WindowArgument::Constant(value.clone()),
                _ => WindowArgument::Input(inputs.position(argument)),
            };
            WindowOutput::Call(&call.function, call.arguments.iter().map(argument).collect())
        };
        let outputs = wanted.iter().map(output).collect();
        Window { types: inputs.types(), partition, order, outputs }
            .run(self.compute(input, &inputs.exprs)?, self.runtime)
    }

    fn expand(
        &mut self,
        input: &'a Plan,
        columns: &[Column],
        rows: &[Vec<Expr>],
        wanted: &[Column],
    ) -> Result<Stream<'a>> {
        let added = by_id(columns.iter().zip(0..));
        let mut layout = Layout::default();
        let mut output = |row: &[Expr], column: &Column| match added.get(&column.id) {
            Some(&index) => layout.place(&row[index]),
            None => layout.place(&column.clone().into()),
        };
        let variants = rows.iter().map(|row| wanted.iter().map(|column| output(row, column)).collect()).collect();
        Ok(self.stream(input, &layout.columns)?.through(Expand {
            variants,
            in_order: self.order_shows,
            batch_rows: self.runtime.batch_rows,
        }))
    }

    fn shared(
        &mut self,
        source: &'a Arc<SharedPlan>,
        shown: &[(Column, Column)],
        wanted: &[Column],
    ) -> Result<Stream<'a>> {
        let columns = source.plan.columns();
        if !self.shared.contains_key(&Arc::as_ptr(source)) {
            let rows =
                ordered::collect(self.stream(&source.plan, &columns)?, "a view that is read twice", self.runtime)?;
            self.shared.insert(Arc::as_ptr(source), Arc::new(rows));
        }
        let rows = self.shared[&Arc::as_ptr(source)].clone();
        let shown = by_id(shown.iter().map(|(own, of_source)| (own, of_source)));
        let wanted: Vec<Column> = wanted.iter().map(|column| shown[&column.id].clone()).collect();
        Ok(Stream::of_tasks(rows.batches.len(), move |task, emit| emit(rows.batch(task)))
            .through(pick(&columns, &wanted)))
    }
}

/// Finds a sort's final bound in a pass over its first key alone. The scan that follows then decodes the same rows
/// whatever the timing, and so meets the same faults.
fn settle_cutoff(node: &TableScan, key: &Column, limit: usize, cutoff: &Cutoff, runtime: &Runtime) -> Result<()> {
    let mut needed = Layout::default();
    needed.position(key);
    node.filters.iter().for_each(|filter| drop(needed.place(filter)));
    let named = node.columns.iter().chain(&node.unreturned);
    let columns = named.filter(|(column, _)| needed.columns.contains(column)).cloned().collect();
    let narrow = TableScan { columns, unreturned: Vec::new(), ..node.clone() };
    let keys = [SortColumn { position: 0, direction: cutoff.direction }];
    let (rows, types) = (scan(&narrow, std::slice::from_ref(key), None, runtime), [key.data_type.clone()]);
    TopK { keys: &keys, limit, distinct: false, cutoff }.run(rows, &types, &[], runtime).map(drop)
}

/// The scan, and the column of it, that `expr` stands for in `plan`, if rows may be dropped there unnoticed.
fn scanned_column<'p>(plan: &'p Plan, expr: &'p Expr) -> Option<(&'p TableScan, &'p Column)> {
    let column = expr.as_column()?;
    match plan {
        Plan::Scan(node) => Some((node, column)),
        Plan::Project { input, columns } if columns.iter().all(|(_, expr)| may_skip_rows(expr)) => {
            scanned_column(input, &columns.iter().find(|(made, _)| made.id == column.id)?.1)
        }
        _ => None,
    }
}

/// Which rows a bound drops depends on timing, so that must neither hide an error nor shift a seeded `rand`.
fn may_skip_rows(expr: &Expr) -> bool {
    !expr.can_fail() && !expr.is_volatile()
}

fn sort_columns(keys: &[SortKey], inputs: &mut Inputs) -> Vec<SortColumn> {
    keys.iter().map(|key| SortColumn { position: inputs.position(&key.expr), direction: key.direction }).collect()
}

fn pick(given: &[Column], wanted: &[Column]) -> Pick {
    let positions = by_id(given.iter().zip(0..));
    Pick(wanted.iter().map(|column| positions[&column.id]).collect())
}
