//! Moves each condition as far down as it can go, best of all into a scan.
//!
//! Conditions travel as a list in the order in which they apply. One that can fail never overtakes another,
//! and stays above a join that drops rows; a tentative copy of it, which cannot fail, goes down instead.

use hashbrown::HashMap;

use super::constants::simplify;
use super::facts::{ColumnSet, Definitions, columns_of, conjuncts, equality, reads_only, selectivity};
use crate::column::{DataType, Physical, Value};
use crate::expr::{Column, Expr};
use crate::plan::build::renamed;
use crate::plan::node::{Join, JoinKind, Plan};

/// A condition does not grow past this cost by taking in definitions, which nested views could double at each level.
const MOST_COST: usize = 200;

pub fn push_down(plan: Plan) -> Plan {
    push(plan, Vec::new())
}

/// Splits conditions into those that go below a node, in the form that `lower` gives, and those that stay.
fn split(conditions: Vec<Expr>, mut lower: impl FnMut(&Expr) -> Option<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    let (mut below, mut staying, mut is_blocked) = (Vec::new(), Vec::new(), false);
    for condition in conditions {
        is_blocked |= condition.is_volatile();
        match (!is_blocked).then(|| lower(&condition)).flatten() {
            Some(lowered) if lowered.as_literal() == Some(Value::Boolean(true)) => {}
            Some(lowered) if staying.is_empty() || !lowered.can_fail() => below.extend(lowered.into_conjuncts()),
            _ => staying.push(condition),
        }
    }
    (below, staying)
}

/// `condition` in terms of what its columns are defined as; `None` if it reads others.
fn substituted(condition: &Expr, definitions: &Definitions) -> Option<Expr> {
    let mut added = Some(0);
    condition.for_each_column(&mut |column| {
        added = added.zip(definitions.get(column)).map(|(sum, value)| sum + value.cost())
    });
    added.filter(|&added| added == 0 || added + condition.cost() <= MOST_COST)?;
    let mut lowered = condition.clone();
    definitions.substitute(&mut lowered);
    simplify(&mut lowered);
    Some(lowered)
}

fn push(plan: Plan, mut conditions: Vec<Expr>) -> Plan {
    let within = |columns: ColumnSet, keeps_all_rows: bool| {
        move |it: &Expr| (reads_only(it, &columns) && (keeps_all_rows || !it.can_fail())).then(|| it.clone())
    };
    let (mut below, staying) = match plan {
        Plan::Filter { mut input, condition } => {
            conditions.splice(..0, condition.into_conjuncts());
            input.rewrite(|input| push(input, conditions));
            return *input;
        }
        _ if plan.is_volatile() => (Vec::new(), conditions),
        Plan::Join(join) => return push_into_join(*join, conditions),
        _ if conditions.is_empty() => (Vec::new(), conditions),
        Plan::Scan(mut scan) => {
            let (filters, staying) = split(conditions, |condition| Some(condition.clone()));
            scan.filters = in_best_order(filters);
            return Plan::Scan(scan).filter(staying);
        }
        Plan::Union { mut inputs, columns } => {
            let (below, staying) = split(conditions, |condition| Some(condition.clone()));
            for (input, listed) in &mut inputs {
                let renaming = renamed(columns.clone(), listed.clone());
                let (definitions, mut own) = (Definitions::new(&renaming), below.clone());
                own.iter_mut().for_each(|condition| definitions.substitute(condition));
                input.rewrite(|input| push(input, own));
            }
            return Plan::Union { inputs, columns }.filter(staying);
        }
        // Without keys there is a row even if no input row passes.
        Plan::Aggregate { ref keys, .. } if keys.is_empty() => (Vec::new(), conditions),
        Plan::Project { ref columns, .. } | Plan::Aggregate { keys: ref columns, .. } => {
            let definitions = Definitions::new(columns);
            split(conditions, |condition| substituted(condition, &definitions))
        }
        Plan::Window { ref partition, .. } => {
            split(conditions, within(partition.iter().filter_map(Expr::as_column).map(|key| key.id).collect(), true))
        }
        Plan::Sort { ref input, limit: None, .. } | Plan::Expand { ref input, .. } => {
            split(conditions, within(columns_of(input), true))
        }
        Plan::Explode { ref input, outer, .. } => split(conditions, within(columns_of(input), outer)),
        Plan::Sort { .. } | Plan::Limit { .. } | Plan::Shared { .. } => (Vec::new(), conditions),
    };
    plan.map_inputs(&mut |input| push(input, std::mem::take(&mut below))).filter(staying)
}

/// Puts first the filters that drop the most rows for their cost, which includes converting their columns.
fn in_best_order(filters: Vec<Expr>) -> Vec<Expr> {
    let mut highest = 0.0_f64;
    let rank = |filter: Expr| {
        let mut work = filter.cost();
        filter.for_each_column(&mut |column| work += if column.data_type == DataType::String { 2 } else { 3 });
        let rank = work as f64 / (1.0 - selectivity(&filter)).max(0.01);
        highest = highest.max(rank);
        (if filter.can_fail() { highest } else { rank }, filter)
    };
    let mut ranked: Vec<_> = filters.into_iter().map(rank).collect();
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    ranked.into_iter().map(|(_, filter)| filter).collect()
}

fn push_into_join(mut join: Join, mut conditions: Vec<Expr>) -> Plan {
    use JoinKind::{Anti, Full, Inner, Right, Semi};
    if let Some(mark) = settle_mark(&mut join, &conditions) {
        return push(Plan::Join(Box::new(join)).extend(vec![mark]), conditions);
    }
    let sides = [columns_of(&join.left), columns_of(&join.right)];
    let mut own = conjuncts(join.condition.take());
    if join.kind == Inner {
        // A filter above an inner join is more of its condition.
        let (joining, staying) = split(conditions, |condition| Some(condition.clone()));
        own.extend(joining);
        conditions = staying;
    }
    // For each side, whether a row without a match is dropped; a condition of the join may only filter such a side.
    let drops_unmatched = [matches!(join.kind, Inner | Right | Semi), !matches!(join.kind, Right | Full)];
    let mut below = [Vec::new(), Vec::new()];
    if join.kind != Full {
        let side = usize::from(join.kind == Right);
        let keeps_all_rows = !matches!(join.kind, Inner | Semi | Anti);
        let passes = |it: &Expr| reads_only(it, &sides[side]) && (keeps_all_rows || !it.can_fail());
        (below[side], conditions) = split(conditions, |condition| passes(condition).then(|| condition.clone()));
        below[side].extend(tentative_copies(&conditions, &sides[side]));
    }
    for side in (0..2).filter(|&side| drops_unmatched[side]) {
        let passes = |it: &Expr| reads_only(it, &sides[side]) && !it.can_fail();
        let (lowered, staying) = split(own, |condition| passes(condition).then(|| condition.clone()));
        below[side].extend(lowered);
        below[side].extend(tentative_copies(&staying, &sides[side]));
        own = staying;
    }
    let implied = [0, 1].map(|side| across_equalities(&below[1 - side], &own, &sides[side]));
    for (side, implied) in implied.into_iter().enumerate().filter(|(side, _)| drops_unmatched[*side]) {
        let new: Vec<_> = implied.into_iter().filter(|condition| !below[side].contains(condition)).collect();
        below[side].extend(new);
    }
    join.condition = Expr::all(own);
    let mut below = below.into_iter();
    Plan::Join(Box::new(join)).map_inputs(&mut |input| push(input, below.next().unwrap_or_default())).filter(conditions)
}

/// For the conditions on `side` alone that had to stay because they can fail.
fn tentative_copies(staying: &[Expr], side: &ColumnSet) -> Vec<Expr> {
    let movable = staying.iter().take_while(|condition| !condition.is_volatile());
    let copy = |condition: &Expr| Expr::Tentative(Box::new(condition.clone()));
    movable.filter(|condition| condition.can_fail() && reads_only(condition, side)).map(copy).collect()
}

/// Makes a semi or anti join of a mark join whose mark is one of the conditions. Gives the mark, now a constant.
fn settle_mark(join: &mut Join, conditions: &[Expr]) -> Option<(Column, Expr)> {
    let JoinKind::Mark { column, null_aware } = join.kind.clone() else { return None };
    let mark = Expr::from(column.clone());
    let is_negation = |condition: &Expr| condition.as_call("not").is_some_and(|operands| operands[0] == mark);
    let found = conditions.contains(&mark);
    if !found && (null_aware || !conditions.iter().any(is_negation)) {
        return None;
    }
    join.kind = if found { JoinKind::Semi } else { JoinKind::Anti };
    Some((column, Expr::boolean(found)))
}

/// Copies of the conditions on one column, for each column of `other_side` that the join makes equal to it.
fn across_equalities(conditions: &[Expr], joining: &[Expr], other_side: &ColumnSet) -> Vec<Expr> {
    let mut twins = HashMap::<_, Vec<&Expr>>::new();
    for (a, b, _) in joining.iter().filter_map(equality) {
        for (own, twin) in [(a, b), (b, a)] {
            // Equal doubles can still be told apart, by the sign of a zero.
            if let (Expr::Column(own), Expr::Column(other)) = (own, twin)
                && other_side.contains(&other.id)
                && !matches!(own.data_type.physical(), Physical::F64 | Physical::List)
            {
                twins.entry(own.id).or_default().push(twin);
            }
        }
    }
    let mut copies = Vec::new();
    for condition in conditions.iter().filter(|condition| !condition.can_fail()) {
        for &twin in condition.sole_column().and_then(|column| twins.get(&column.id)).into_iter().flatten() {
            let mut copy = condition.clone();
            copy.replace(&mut |part| part.as_column().map(|_| twin.clone()));
            copies.push(copy);
        }
    }
    copies
}
