//! Reorders inner and cross joins: of all joins that a condition allows, the one with the fewest rows goes first.

use hashbrown::HashMap;

use super::estimate::{Estimator, joined_rows};
use super::facts::{conjuncts, selectivity};
use crate::expr::{ColumnId, Expr};
use crate::plan::node::{JoinKind, Plan};

/// A set of the inputs of one tree of joins. A larger tree is ordered in parts.
type Inputs = u128;

struct Condition {
    expr: Expr,
    /// The inputs that must be joined before it applies.
    needs: Inputs,
    /// For an equality between inputs, the distinct values that it compares.
    variety: Option<f64>,
}

/// Some inputs, joined.
struct Part {
    plan: Plan,
    inputs: Inputs,
    rows: f64,
}

pub fn reorder(plan: Plan, estimator: &mut Estimator) -> Plan {
    if !(3..=Inputs::BITS as usize).contains(&count_inputs(&plan)) {
        return plan.map_inputs(&mut |input| reorder(input, estimator));
    }
    let (mut inputs, mut conditions) = (Vec::new(), Vec::new());
    flatten(plan, &mut inputs, &mut conditions);
    let part = |(index, input): (usize, Plan)| {
        let plan = reorder(input, estimator);
        Part { rows: estimator.rows(&plan), plan, inputs: 1 << index }
    };
    let mut parts: Vec<Part> = inputs.into_iter().enumerate().map(part).collect();
    let mut conditions = describe(conditions, &parts, estimator);
    while parts.len() > 1 {
        let (first, second, rows) = cheapest_join(&parts, &conditions);
        let (right, left) = (parts.remove(second), parts.remove(first));
        let inputs = left.inputs | right.inputs;
        let ready =
            conditions.extract_if(.., |condition| condition.needs & !inputs == 0).map(|condition| condition.expr);
        parts.insert(first, Part { plan: left.plan.join(JoinKind::Inner, right.plan, ready.collect()), inputs, rows });
    }
    parts.remove(0).plan
}

fn is_movable(plan: &Plan) -> bool {
    matches!(plan, Plan::Join(join) if join.kind == JoinKind::Inner && join.keys.is_empty()) && !plan.is_volatile()
}

fn count_inputs(plan: &Plan) -> usize {
    if is_movable(plan) { plan.inputs().into_iter().map(count_inputs).sum() } else { 1 }
}

/// Lists the conditions in the order in which the query applies them.
fn flatten(plan: Plan, inputs: &mut Vec<Plan>, conditions: &mut Vec<Expr>) {
    match (is_movable(&plan), plan) {
        (true, Plan::Join(join)) => {
            flatten(join.left, inputs, conditions);
            flatten(join.right, inputs, conditions);
            conditions.extend(conjuncts(join.condition));
        }
        (_, input) => inputs.push(input),
    }
}

fn describe(conditions: Vec<Expr>, parts: &[Part], estimator: &mut Estimator) -> Vec<Condition> {
    let owned =
        |part: &Part| part.plan.columns().into_iter().map(|column| column.id).zip(std::iter::repeat(part.inputs));
    let owners: HashMap<ColumnId, Inputs> = parts.iter().flat_map(owned).collect();
    // The sets of inputs that the conditions so far have tied together.
    let mut tied: Vec<Inputs> = parts.iter().map(|part| part.inputs).collect();
    let describe = |expr: Expr| {
        let mut reads = 0;
        expr.for_each_column(&mut |column| reads |= owners[&column.id]);
        let reached = tied.extract_if(.., |set| *set & reads != 0).fold(0, |all, set| all | set);
        tied.push(reached);
        let variety = if reads.count_ones() > 1 { estimator.key_variety(&expr) } else { None };
        // What can fail waits for every earlier join that could drop rows of its inputs.
        let needs = match reads {
            _ if !expr.can_fail() => reads,
            0 => parts.iter().fold(0, |all, part| all | part.inputs),
            _ => reached,
        };
        Condition { needs, expr, variety }
    };
    conditions.into_iter().map(describe).collect()
}

/// The positions of the two parts to join next, in ascending order, and the rows that this gives.
fn cheapest_join(parts: &[Part], conditions: &[Condition]) -> (usize, usize, f64) {
    let mut candidates = std::collections::BTreeMap::<(usize, usize), (Vec<f64>, f64)>::new();
    for condition in conditions {
        let mut touched = (0..parts.len()).filter(|&index| parts[index].inputs & condition.needs != 0);
        if let (Some(first), Some(second), None) = (touched.next(), touched.next(), touched.next()) {
            let (varieties, share) = candidates.entry((first, second)).or_insert((Vec::new(), 1.0));
            match condition.variety {
                Some(variety) => varieties.push(variety),
                None => *share *= selectivity(&condition.expr),
            }
        }
    }
    if candidates.is_empty() {
        let mut by_size: Vec<usize> = (0..parts.len()).collect();
        by_size.sort_by(|&a, &b| parts[a].rows.total_cmp(&parts[b].rows));
        candidates.insert((by_size[0].min(by_size[1]), by_size[0].max(by_size[1])), (Vec::new(), 1.0));
    }
    let estimate = |((first, second), (varieties, share)): ((usize, usize), (Vec<f64>, f64))| {
        (first, second, (joined_rows(parts[first].rows, parts[second].rows, &varieties) * share).max(1.0))
    };
    candidates.into_iter().map(estimate).min_by(|a, b| a.2.total_cmp(&b.2)).expect("there is a candidate")
}
