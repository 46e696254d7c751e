//! Estimates how many rows a plan gives, from table sizes, samples of key columns and the form of conditions.

use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;

use super::facts::{equality, selectivity};
use super::sample;
use crate::expr::{ColumnId, Expr};
use crate::format::Table;
use crate::plan::node::{Join, JoinKind, Plan, SharedPlan};
use crate::runtime::Runtime;
use crate::sql::with_stack;

/// The guess at an array's length.
const ELEMENTS: f64 = 4.0;

/// What is known of the number of distinct values in a column.
enum Variety {
    Known(f64),
    /// A table is only sampled once an estimate depends on it.
    OfTable(Arc<dyn Table>, usize),
    /// That of the most varied of these columns, but at most so many.
    Derived(Vec<ColumnId>, f64),
}

#[derive(Default)]
pub struct Estimator {
    columns: HashMap<ColumnId, Variety>,
    shared: HashMap<*const SharedPlan, f64>,
    /// For sampling. What it notes is dropped, since the real scan will note it again.
    runtime: LazyLock<Runtime>,
}

/// The rows of an inner join whose keys have these numbers of distinct values.
pub fn joined_rows(left: f64, right: f64, varieties: &[f64]) -> f64 {
    // The parts of a compound key are seldom independent.
    let combinations = varieties.iter().product::<f64>().min(left.max(right));
    (left * right / varieties.iter().copied().fold(combinations, f64::max)).clamp(1.0, f64::MAX)
}

impl Estimator {
    /// Also learns about the plan's columns.
    pub fn rows(&mut self, plan: &Plan) -> f64 {
        let rows = with_stack(|| self.node_rows(plan)).max(1.0);
        let read = |value: &Expr| {
            let mut ids = Vec::new();
            value.for_each_column(&mut |column| ids.push(column.id));
            ids
        };
        let mut learn = |id, variety: &dyn Fn() -> Variety| _ = self.columns.entry(id).or_insert_with(variety);
        match plan {
            Plan::Scan(scan) => {
                scan.columns
                    .iter()
                    .for_each(|(own, index)| learn(own.id, &|| Variety::OfTable(scan.table.clone(), *index)));
            }
            Plan::Project { columns, .. } | Plan::Aggregate { keys: columns, .. } => {
                columns.iter().for_each(|(own, value)| learn(own.id, &|| Variety::Derived(read(value), rows)));
            }
            Plan::Shared { columns, .. } => {
                columns.iter().for_each(|(own, shown)| learn(own.id, &|| Variety::Derived(vec![shown.id], rows)));
            }
            _ => {}
        }
        plan.definitions().into_iter().for_each(|own| learn(own.id, &|| Variety::Known(rows)));
        rows
    }

    fn node_rows(&mut self, plan: &Plan) -> f64 {
        let at_most = |limit: Option<usize>| limit.map_or(f64::MAX, |limit| limit as f64);
        match plan {
            Plan::Scan(scan) => {
                scan.table.estimated_rows() as f64 * scan.filters.iter().map(selectivity).product::<f64>()
            }
            Plan::Filter { input, condition } => self.rows(input) * selectivity(condition),
            Plan::Project { input, .. } | Plan::Window { input, .. } => self.rows(input),
            Plan::Join(join) => self.join_rows(join),
            Plan::Aggregate { keys, .. } if keys.is_empty() => 1.0,
            Plan::Aggregate { input, keys, .. } => {
                self.rows(input).min(keys.iter().map(|(_, key)| self.variety(key)).product())
            }
            Plan::Sort { input, limit, .. } | Plan::Limit { input, count: limit, .. } => {
                self.rows(input).min(at_most(*limit))
            }
            Plan::Union { inputs, .. } => inputs.iter().map(|(input, _)| self.rows(input)).sum(),
            Plan::Expand { input, rows, .. } => self.rows(input) * rows.len() as f64,
            Plan::Explode { input, .. } => self.rows(input) * ELEMENTS,
            Plan::Shared { source, .. } => self.shared.get(&Arc::as_ptr(source)).copied().unwrap_or_else(|| {
                let rows = self.rows(&source.plan);
                *self.shared.entry(Arc::as_ptr(source)).or_insert(rows)
            }),
        }
    }

    fn join_rows(&mut self, join: &Join) -> f64 {
        let (left, right) = (self.rows(&join.left), self.rows(&join.right));
        match join.kind {
            JoinKind::Semi | JoinKind::Anti => return left / 2.0,
            JoinKind::Single | JoinKind::Mark { .. } => return left,
            _ => {}
        }
        let mut varieties: Vec<f64> =
            join.keys.iter().map(|key| self.variety(&key.left).max(self.variety(&key.right))).collect();
        let mut share = 1.0;
        for condition in join.condition.iter().flat_map(Expr::conjuncts) {
            match self.key_variety(condition) {
                Some(variety) => varieties.push(variety),
                None => share *= selectivity(condition),
            }
        }
        let matched = joined_rows(left, right, &varieties) * share;
        match join.kind {
            JoinKind::Left => matched.max(left),
            JoinKind::Right => matched.max(right),
            JoinKind::Full => matched.max(left).max(right),
            _ => matched,
        }
    }

    /// The distinct values on the more varied side of an equality; `None` for any other condition.
    pub fn key_variety(&mut self, condition: &Expr) -> Option<f64> {
        equality(condition).map(|(left, right, _)| self.variety(left).max(self.variety(right)))
    }

    fn variety(&mut self, expr: &Expr) -> f64 {
        let mut most = 1.0_f64;
        expr.for_each_column(&mut |column| most = most.max(self.column_variety(column.id)));
        most
    }

    fn column_variety(&mut self, id: ColumnId) -> f64 {
        let variety = match self.columns.remove(&id) {
            None => return 1.0,
            Some(Variety::Known(variety)) => variety,
            Some(Variety::OfTable(table, index)) => {
                sample::distinct_values(&*table, index, &self.runtime).unwrap_or_else(|| table.estimated_rows() as f64)
            }
            Some(Variety::Derived(ids, most)) => {
                ids.into_iter().map(|id| self.column_variety(id)).fold(1.0, f64::max).min(most)
            }
        };
        self.columns.insert(id, Variety::Known(variety));
        variety
    }
}
