//! Computes once what a projection or a grouping would compute several times.

use hashbrown::HashMap;

use super::facts::is_trivial;
use crate::expr::{Column, Expr};
use crate::plan::node::{ColumnIds, Plan};

/// A single operation on numbers is not worth a column of its own.
const LEAST_COST: usize = 2;

#[derive(Default)]
struct Occurrences {
    count: usize,
    /// One of them is evaluated on every row, so computing it beforehand adds neither work nor errors.
    is_certain: bool,
}

fn survey<'a>(expr: &'a Expr, is_certain: bool, seen: &mut HashMap<&'a Expr, Occurrences>) {
    if is_trivial(expr) {
        return;
    }
    let occurrences = seen.entry(expr).or_default();
    occurrences.count += 1;
    // The parts of a repeat are only computed once, so they are no repeats themselves.
    if std::mem::replace(&mut occurrences.is_certain, is_certain) {
        occurrences.is_certain = true;
        return;
    }
    let is_eager = matches!(expr, Expr::Call { .. });
    expr.children().enumerate().for_each(|(index, child)| survey(child, is_certain && (is_eager || index == 0), seen));
}

/// The parts of a node's expressions that are worth computing beforehand.
fn repeats(node: &Plan) -> Vec<Expr> {
    let mut seen = HashMap::new();
    match node {
        Plan::Project { columns, .. } => columns.iter().for_each(|(_, value)| survey(value, true, &mut seen)),
        Plan::Aggregate { keys, aggregates, .. } => {
            keys.iter().for_each(|(_, key)| survey(key, true, &mut seen));
            for (_, call) in aggregates {
                call.filter.iter().for_each(|filter| survey(filter, true, &mut seen));
                call.arguments.iter().for_each(|argument| survey(argument, call.filter.is_none(), &mut seen));
            }
        }
        _ => {}
    }
    seen.retain(|expr, it| it.count > 1 && it.is_certain && expr.cost() >= LEAST_COST && !expr.is_volatile());
    seen.into_keys().cloned().collect()
}

pub fn compute_once(plan: Plan, ids: &mut ColumnIds) -> Plan {
    plan.top_down(&mut |mut node| {
        let mut columns: HashMap<Expr, Option<Column>> = repeats(&node).into_iter().map(|expr| (expr, None)).collect();
        if columns.is_empty() {
            return node;
        }
        let mut computed = Vec::new();
        for expr in node.exprs_mut() {
            expr.replace(&mut |part| {
                let column = columns.get_mut(part)?.get_or_insert_with(|| {
                    let column = ids.column("repeated", part.data_type().clone());
                    computed.push((column.clone(), part.clone()));
                    column
                });
                Some(column.clone().into())
            });
        }
        node.map_inputs(&mut |input| input.extend(std::mem::take(&mut computed)))
    })
}
