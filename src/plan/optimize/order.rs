//! Sorts and limits: drops a sort whose order is lost anyway, and lets one under a limit keep only its first rows.

use crate::column::order::Direction;
use crate::plan::node::{Plan, SortKey, TOP_K_ROWS};

pub fn drop_unobserved_sorts(plan: Plan) -> Plan {
    visit(plan, true)
}

/// `is_observed` says whether the order of the plan's rows can show in the result.
fn visit(plan: Plan, is_observed: bool) -> Plan {
    let mut observes_input = match plan {
        Plan::Sort { input, limit: None, .. } if !is_observed => return visit(*input, false),
        Plan::Aggregate { ref aggregates, .. } => aggregates.iter().any(|(_, call)| call.function.depends_on_order),
        // Sorting keeps the order of ties.
        Plan::Sort { .. } | Plan::Window { .. } | Plan::Limit { .. } => true,
        _ => is_observed || plan.is_volatile(),
    };
    let is_join = matches!(plan, Plan::Join(_));
    plan.map_inputs(&mut |input| {
        let input = visit(input, observes_input);
        // A join can only keep the order of its left side.
        observes_input &= !is_join;
        input
    })
}

pub fn push_limits(plan: Plan) -> Plan {
    plan.bottom_up(&mut |node| match node {
        Plan::Limit { input, offset, count } => limited(*input, offset, count),
        other => other,
    })
}

fn limited(plan: Plan, offset: usize, count: Option<usize>) -> Plan {
    let input = match (plan, count) {
        (plan @ Plan::Project { .. }, _) if !plan.is_volatile() => {
            return plan.map_inputs(&mut |input| limited(input, offset, count));
        }
        (Plan::Sort { input, keys, limit, distinct }, Some(count)) => {
            let kept = offset.saturating_add(count).min(limit.unwrap_or(usize::MAX));
            let top = Plan::Sort { input, keys, limit: Some(kept), distinct };
            if offset == 0 {
                return top;
            }
            top
        }
        (other, _) => other,
    };
    Plan::Limit { input: Box::new(input), offset, count }
}

/// The first few of some distinct rows can be found without remembering all the others.
pub fn fuse_distinct(plan: Plan) -> Plan {
    plan.bottom_up(&mut |node| {
        let Plan::Sort { input, mut keys, limit: limit @ Some(..=TOP_K_ROWS), distinct: false } = node else {
            return node;
        };
        match *input {
            Plan::Aggregate { input, keys: columns, aggregates }
                if aggregates.is_empty()
                    && !columns.is_empty()
                    && keys.iter().all(|key| key.expr.as_column().is_some()) =>
            {
                let unordered =
                    columns.iter().filter(|(column, _)| keys.iter().all(|key| key.expr.as_column() != Some(column)));
                let more = Vec::from_iter(
                    unordered
                        .map(|(column, _)| SortKey { expr: column.clone().into(), direction: Direction::ASCENDING }),
                );
                keys.extend(more);
                Plan::Sort { input: Box::new(input.project(columns)), keys, limit, distinct: true }
            }
            other => Plan::Sort { input: Box::new(other), keys, limit, distinct: false },
        }
    })
}
