//! Computes aggregates over whole window partitions by grouping, which needs neither a sort nor the rows in memory.

use super::estimate::Estimator;
use super::shared::{is_dear, with_fresh_ids};
use crate::expr::Expr;
use crate::plan::node::{AggregateCall, ColumnIds, Join, JoinKey, JoinKind, Plan, Side};

/// Reading the input twice pays from this many rows on, and if partitions have this many on average.
const FEWEST_ROWS: f64 = 100_000.0;
const FEWEST_ROWS_PER_PARTITION: f64 = 16.0;

/// `sum(x) OVER (PARTITION BY k)` becomes the input joined to a copy of itself that is grouped by `k`.
pub fn group_whole_partitions(plan: Plan, ids: &mut ColumnIds, estimator: &mut Estimator) -> Plan {
    plan.top_down(&mut |node| as_join(&node, ids, estimator).unwrap_or(node))
}

fn as_join(node: &Plan, ids: &mut ColumnIds, estimator: &mut Estimator) -> Option<Plan> {
    let Plan::Window { input, partition, order, calls } = node else { return None };
    // A further window of this kind is turned into a join in its turn, and adds no rows.
    let mut source = &**input;
    while let Plan::Window { input, .. } = source {
        source = input;
    }
    let known = source.columns();
    let mut reads_source = true;
    node.for_each_read(&mut |column| reads_source &= known.contains(column));
    if !order.is_empty() || !reads_source || node.is_volatile() || is_dear(source) {
        return None;
    }
    let aggregates = calls.iter().map(|(column, call)| {
        let function = call.function.whole_partition.clone()?;
        Some((
            column.clone(),
            AggregateCall { function, arguments: call.arguments.clone(), distinct: false, filter: None },
        ))
    });
    let key = |expr: &Expr| (ids.column("partition", expr.data_type().clone()), expr.clone());
    let grouped = source.clone().group(partition.iter().map(key).collect(), aggregates.collect::<Option<_>>()?);
    let rows = estimator.rows(source);
    if rows < FEWEST_ROWS || estimator.rows(&grouped) * FEWEST_ROWS_PER_PARTITION > rows {
        return None;
    }
    let grouped = with_fresh_ids(&grouped, grouped.columns().into_iter().zip(grouped.columns()), ids);
    let key = |(left, right): (&Expr, _)| JoinKey { left: left.clone(), right: Expr::Column(right), null_safe: true };
    let keys = partition.iter().zip(grouped.columns()).map(key).collect();
    let (left, right) = ((**input).clone(), grouped);
    Some(Plan::Join(Box::new(Join { kind: JoinKind::Left, left, right, keys, condition: None, build: Side::Right })))
}
