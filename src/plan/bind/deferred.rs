//! Adds the plan nodes that produce a block's deferred columns, at the point where an expression first needs them.

use std::collections::HashSet;
use std::sync::Arc;

use super::binder::Binder;
use super::block::{Deferred, Windowed};
use super::typing::text;
use crate::column::DataType;
use crate::error::Result;
use crate::expr::{Column, Expr};
use crate::format::FILE_NAME_COLUMN;
use crate::plan::build::{defined, mentions, passing};
use crate::plan::node::{JoinKind, Plan, SharedPlan};
use crate::sql::with_stack;

/// The most nodes that an expression may have and still be copied to each place that uses it.
/// Without a limit, copies of copies would grow exponentially.
const MAX_COPIED_NODES: usize = 2000;

impl Binder<'_> {
    /// Lets `column` stand for something that a plan node will produce.
    pub(super) fn defer(&mut self, column: Column, mut deferred: Deferred) -> Expr {
        let block = self.block();
        let stages = deferred.inputs().into_iter().filter_map(|input| block.stage(input));
        if let Some(latest) = stages.max_by_key(|(stage, _)| *stage).cloned() {
            block.stages.insert(column.id, latest);
        }
        block.deferred.push((column.clone(), deferred));
        column.into()
    }

    /// An expression for `value` that may be used in several places, and has one value in them all.
    pub(super) fn copyable(&mut self, value: Expr) -> Expr {
        let mut nodes = 0;
        let mut is_too_many = |_: &Expr| {
            nodes += 1;
            nodes > MAX_COPIED_NODES
        };
        if !value.any(&mut is_too_many) && !value.is_volatile() {
            return value;
        }
        let column = self.column_for("value", &value);
        self.defer(column, Deferred::Value(value))
    }

    pub(super) fn needs_deferred(&mut self, value: &Expr) -> bool {
        let deferred = &self.block().deferred;
        !deferred.is_empty() && mentions(value, &defined(deferred))
    }

    /// Adds to `plan` whatever `values` need that is still deferred.
    pub(super) fn provide<'e>(&mut self, mut plan: Plan, values: impl IntoIterator<Item = &'e Expr>) -> Result<Plan> {
        let mut needed = self.take_needed(values);
        while let Some((column, deferred)) = needed.pop() {
            plan = match deferred {
                Deferred::Window(window) => add_windows(plan, column, window, &mut needed),
                other => self.produce(plan, column, other)?,
            };
        }
        Ok(plan)
    }

    /// Takes from the block what `values` need, directly or not. Each depends only on those after it.
    pub(super) fn take_needed<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<(Column, Deferred)> {
        let deferred = &mut self.block().deferred;
        let (mut wanted, mut needed) = (HashSet::new(), Vec::new());
        values.into_iter().for_each(|value| value.for_each_column(&mut |column| _ = wanted.insert(column.id)));
        for index in (0..deferred.len()).rev() {
            if wanted.contains(&deferred[index].0.id) {
                let (column, mut found) = deferred.remove(index);
                found
                    .inputs()
                    .iter()
                    .for_each(|input| input.for_each_column(&mut |column| _ = wanted.insert(column.id)));
                needed.push((column, found));
            }
        }
        needed
    }

    pub(super) fn produce(&mut self, mut plan: Plan, column: Column, deferred: Deferred) -> Result<Plan> {
        let value = match deferred {
            Deferred::Window(window) => return Ok(add_windows(plan, column, window, &mut Vec::new())),
            Deferred::Value(value) => value,
            Deferred::FileName => self.expose_file_name(&mut plan).map_or_else(|| text(""), Expr::from),
            Deferred::Subquery(subquery) => {
                let value;
                (plan, value) = self.join_subquery(plan, *subquery)?;
                value
            }
        };
        Ok(plan.extend(vec![(column, value)]))
    }

    /// Makes `plan` give the name of the file that each row came from, if its rows come from files.
    fn expose_file_name(&mut self, plan: &mut Plan) -> Option<Column> {
        let column = self.ids.column("input_file_name()", DataType::String);
        with_stack(|| match plan {
            Plan::Scan(scan) if !scan.table.has_files() => None,
            Plan::Scan(scan) => {
                if !scan.columns.iter().any(|(_, index)| *index == FILE_NAME_COLUMN) {
                    scan.columns.push((column, FILE_NAME_COLUMN));
                }
                scan.columns.last().map(|(column, _)| column.clone())
            }
            Plan::Project { input, columns } => {
                let below = self.expose_file_name(input)?;
                if !defined(columns).contains(&below) {
                    columns.extend(passing([below.clone()]));
                }
                Some(below)
            }
            Plan::Join(join) => {
                let shows_right = !matches!(join.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. });
                self.expose_file_name(&mut join.left)
                    .or_else(|| shows_right.then(|| self.expose_file_name(&mut join.right))?)
            }
            Plan::Union { inputs, columns } => {
                for (input, listed) in inputs {
                    listed.push(self.expose_file_name(input).unwrap_or_else(|| {
                        let none = self.define("input_file_name()", text(""));
                        *input = input.clone().extend(vec![none.clone()]);
                        none.0
                    }));
                }
                columns.push(column.clone());
                Some(column)
            }
            Plan::Shared { source, columns } => {
                let mut plan = source.plan.clone();
                columns.push((column.clone(), self.expose_file_name(&mut plan)?));
                *source = Arc::new(SharedPlan { name: source.name.clone(), plan });
                Some(column)
            }
            Plan::Aggregate { .. } => None,
            Plan::Filter { input, .. }
            | Plan::Window { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. }
            | Plan::Expand { input, .. }
            | Plan::Explode { input, .. } => self.expose_file_name(input),
        })
    }
}

/// Adds a window function, and with it those of `waiting` that have the same window and wait for nothing else.
fn add_windows(input: Plan, column: Column, first: Windowed, waiting: &mut Vec<(Column, Deferred)>) -> Plan {
    let unknown = [defined(waiting), vec![column.clone()]].concat();
    let Windowed { partition, order, call, .. } = first;
    let mut calls = vec![(column, call)];
    for index in (0..waiting.len()).rev() {
        if let (column, Deferred::Window(other)) = &waiting[index]
            && (&other.partition, &other.order) == (&partition, &order)
            && !other.call.arguments.iter().any(|argument| mentions(argument, &unknown))
        {
            calls.push((column.clone(), other.call.clone()));
            waiting.remove(index);
        }
    }
    Plan::Window { input: Box::new(input), partition, order, calls }
}
