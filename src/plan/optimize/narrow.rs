//! Keeps text out of join tables and sorts when all that is wanted of it is a flag or a number.
//!
//! `sum(CASE WHEN page = 'home' THEN 1 END)` over a join stores one byte for each built row instead of the page.

use hashbrown::HashMap;

use super::facts::{ColumnSet, add_null_sources, columns_of};
use crate::expr::{Column, ColumnId, Expr};
use crate::plan::build::passing;
use crate::plan::node::{ColumnIds, Plan, Side};

/// The expression is evaluated for rows that may find no match, so it must be cheap.
const MOST_COST: usize = 2 * Expr::TEXT_COST;

/// More results than this take as much room as the text's view.
const MOST_RESULTS: usize = 2;

/// For each text column, the columns that replace it.
type Replacements = HashMap<ColumnId, Vec<(Column, Expr)>>;

pub fn narrow_carried_text(plan: Plan, ids: &mut ColumnIds) -> Plan {
    let mut reads = HashMap::<ColumnId, usize>::new();
    plan.for_each_node(&mut |node| node.for_each_read(&mut |column| *reads.entry(column.id).or_default() += 1));
    plan.top_down(&mut |mut node| {
        let (Plan::Project { input, .. } | Plan::Aggregate { input, .. }) = &node else { return node };
        let stored = stored_columns(input);
        if stored.is_empty() {
            return node;
        }
        let (mut replacements, mut reads_replaced) = (Replacements::new(), HashMap::<ColumnId, usize>::new());
        let mut survey = |part: &Expr| {
            let text = narrowed_column(part, &stored)?;
            part.for_each_column(&mut |_| *reads_replaced.entry(text).or_default() += 1);
            let results = replacements.entry(text).or_default();
            if results.len() <= MOST_RESULTS && results.iter().all(|(_, known)| known != part) {
                results.push((ids.column("narrowed", part.data_type().clone()), part.clone()));
            }
            Some(part.clone())
        };
        node.exprs_mut().into_iter().for_each(|expr| expr.replace(&mut survey));
        replacements
            .retain(|text, results| results.len() <= MOST_RESULTS && reads.get(text) == reads_replaced.get(text));
        for expr in node.exprs_mut() {
            expr.replace(&mut |part| {
                let results = replacements.get(&narrowed_column(part, &stored)?)?;
                results.iter().find(|(_, known)| known == part).map(|(column, _)| column.clone().into())
            });
        }
        node.map_inputs(&mut |input| compute_early(input, &mut replacements))
    })
}

/// The stored text column that `expr` reduces to something small. As an outer join may pad it, NULL must stay NULL.
fn narrowed_column(expr: &Expr, stored: &ColumnSet) -> Option<ColumnId> {
    if !matches!(expr, Expr::Call { .. }) || !expr.data_type().is_fixed_width() {
        return None;
    }
    let text = expr.sole_column().filter(|column| stored.contains(&column.id) && !column.data_type.is_fixed_width())?;
    let mut null_sources = ColumnSet::new();
    add_null_sources(expr, &mut null_sources);
    (!null_sources.is_empty() && expr.cost() <= MOST_COST && !expr.can_fail() && !expr.is_volatile()).then_some(text.id)
}

/// The input whose rows this node stores, and the one that streams through it.
fn roles(plan: &Plan) -> (Option<usize>, Option<usize>) {
    match plan {
        Plan::Join(join) if join.build == Side::Left => (Some(0), Some(1)),
        Plan::Join(_) => (Some(1), Some(0)),
        Plan::Sort { limit: None, .. } | Plan::Window { .. } => (Some(0), None),
        Plan::Filter { .. } => (None, Some(0)),
        _ => (None, None),
    }
}

/// The columns that are stored somewhere along the pipeline that ends in `plan`.
fn stored_columns(plan: &Plan) -> ColumnSet {
    let pipeline = std::iter::successors(Some(plan), |node| roles(node).1.map(|streamed| node.inputs()[streamed]));
    pipeline.filter_map(|node| roles(node).0.map(|stored| columns_of(node.inputs()[stored]))).flatten().collect()
}

fn compute_early(plan: Plan, replacements: &mut Replacements) -> Plan {
    if replacements.is_empty() {
        return plan;
    }
    let ((stored, streamed), mut positions) = (roles(&plan), 0..);
    plan.map_inputs(&mut |input| match positions.next() {
        position if position == streamed => compute_early(input, replacements),
        position
            if position == stored && input.columns().iter().any(|column| replacements.contains_key(&column.id)) =>
        {
            let replace = |column: Column| replacements.remove(&column.id).unwrap_or_else(|| passing([column]));
            let columns = input.columns().into_iter().flat_map(replace).collect();
            input.project(columns)
        }
        _ => input,
    })
}
