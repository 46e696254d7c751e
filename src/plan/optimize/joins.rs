//! Rules for one join at a time: its kind, its keys, and the side that it builds.

use super::estimate::Estimator;
use super::facts::{ColumnSet, add_null_sources, add_rejected_nulls, columns_of, conjuncts, equality, reads_only};
use crate::column::Value;
use crate::expr::Expr;
use crate::plan::node::{Join, JoinKey, JoinKind, Plan, Side};

/// A right side of up to this many rows is always built: that costs next to nothing, and keeps the left side's order.
const SMALL_ROWS: f64 = 4096.0;

/// How much smaller a side must be to be built if its rows have to be marked as matched.
const MARKING_COST: f64 = 1.5;

/// An outer join need not pad a side with NULLs if a condition further up rejects those rows.
pub fn tighten_outer_joins(plan: Plan) -> Plan {
    tighten(plan, ColumnSet::new())
}

/// Rows in which any of `rejected` is NULL never reach the result.
fn tighten(mut plan: Plan, mut rejected: ColumnSet) -> Plan {
    use JoinKind::{Full, Inner, Left, Right, Semi};
    match &mut plan {
        Plan::Filter { condition, .. } => add_rejected_nulls(condition, &mut rejected),
        Plan::Project { columns, .. } => {
            let above = std::mem::take(&mut rejected);
            let sources = columns.iter().filter(|(column, _)| above.contains(&column.id));
            sources.for_each(|(_, value)| add_null_sources(value, &mut rejected));
        }
        Plan::Join(join) => {
            let (left, right) = (&columns_of(&join.left) & &rejected, &columns_of(&join.right) & &rejected);
            join.kind = match (&join.kind, !left.is_empty(), !right.is_empty()) {
                (Left, _, true) | (Right, true, _) | (Full, true, true) => Inner,
                (Full, true, _) => Left,
                (Full, _, true) => Right,
                (kind, ..) => kind.clone(),
            };
            // A scalar subquery must still notice a second row.
            let mut sides = [left, if join.kind == JoinKind::Single { ColumnSet::new() } else { right }];
            let drops_unmatched = [matches!(join.kind, Inner | Right | Semi), !matches!(join.kind, Right | Full)];
            for (side, _) in sides.iter_mut().zip(drops_unmatched).filter(|(_, drops)| *drops) {
                join.condition.iter().for_each(|condition| add_rejected_nulls(condition, side));
            }
            let mut sides = sides.into_iter();
            return plan.map_inputs(&mut |input| tighten(input, sides.next().unwrap_or_default()));
        }
        Plan::Sort { limit: None, .. } | Plan::Expand { .. } | Plan::Explode { .. } => {}
        _ => rejected.clear(),
    }
    plan.map_inputs(&mut |input| tighten(input, std::mem::take(&mut rejected)))
}

fn each_join(plan: Plan, mut change: impl FnMut(&mut Join)) -> Plan {
    plan.bottom_up(&mut |mut node| {
        if let Plan::Join(join) = &mut node {
            change(join);
        }
        node
    })
}

/// Turns the equalities between the two sides into keys, which are matched by hashing.
pub fn lift_keys(plan: Plan) -> Plan {
    each_join(plan, |join| {
        let sides = [columns_of(&join.left), columns_of(&join.right)];
        let mut rest = Vec::new();
        for condition in conjuncts(join.condition.take()) {
            match key_of(&condition, &sides, &rest) {
                Some(key) => join.keys.push(key),
                None => rest.push(condition),
            }
        }
        join.condition = Expr::all(rest);
    })
}

fn key_of(condition: &Expr, sides: &[ColumnSet; 2], earlier: &[Expr]) -> Option<JoinKey> {
    let (a, b, null_safe) =
        equality(condition).filter(|(a, b, _)| !a.is_constant() && !b.is_constant() && !condition.is_volatile())?;
    let fits = |&(left, right): &(&Expr, &Expr)| reads_only(left, &sides[0]) && reads_only(right, &sides[1]);
    let (left, right) = [(a, b), (b, a)].into_iter().find(fits)?;
    // A key that can fail is NULL, and so matches nothing, where an earlier condition on its side does not hold.
    let guarded = |key: &Expr, side: &ColumnSet| {
        let guards = earlier.iter().filter(|guard| key.can_fail() && reads_only(guard, side));
        let Some(guard) = Expr::all(guards.cloned().collect()) else { return Some(key.clone()) };
        let otherwise = Box::new(Expr::literal(&Value::Null, key.data_type().clone()));
        (!null_safe && !guard.is_volatile()).then(|| Expr::Case { branches: vec![(guard, key.clone())], otherwise })
    };
    Some(JoinKey { left: guarded(left, &sides[0])?, right: guarded(right, &sides[1])?, null_safe })
}

pub fn choose_build_sides(plan: Plan, estimator: &mut Estimator) -> Plan {
    each_join(plan, |join| {
        let left_cost = match join.kind {
            JoinKind::Single | JoinKind::Mark { .. } => return,
            JoinKind::Inner | JoinKind::Full => 1.0,
            JoinKind::Right => 1.0 / MARKING_COST,
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti => MARKING_COST,
        };
        let right_rows = estimator.rows(&join.right);
        if right_rows > SMALL_ROWS && estimator.rows(&join.left) * left_cost < right_rows {
            join.build = Side::Left;
        }
    })
}
