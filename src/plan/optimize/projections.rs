//! Removes the projections that only rename, and merges those that follow each other.

use hashbrown::HashMap;

use super::facts::{ColumnSet, Definitions, is_trivial};
use crate::expr::{Column, ColumnId, Expr};
use crate::plan::node::Plan;

/// Makes every node read a column under its first id. What then computes nothing goes, except at the root.
pub fn drop_renames(root: Plan) -> Plan {
    let mut origins = HashMap::<ColumnId, Column>::new();
    let mut root = root.map_inputs(&mut |input| input.bottom_up(&mut |node| drop_own_renames(node, &mut origins)));
    root.rename_reads(&mut |column| origins.get(&column.id).cloned());
    root
}

fn drop_own_renames(mut node: Plan, origins: &mut HashMap<ColumnId, Column>) -> Plan {
    node.rename_reads(&mut |column| origins.get(&column.id).cloned());
    // A grouping may give a key the id of its input column.
    node.definitions().into_iter().for_each(|column| drop(origins.remove(&column.id)));
    let Plan::Project { input, mut columns } = node else { return node };
    let mut passed = ColumnSet::new();
    columns.retain_mut(|(column, value)| {
        let Expr::Column(origin) = value else { return true };
        origins.insert(std::mem::replace(column, origin.clone()).id, origin.clone());
        passed.insert(origin.id)
    });
    if columns.len() == passed.len() { *input } else { input.project(columns) }
}

/// Merges a projection into the projection or grouping above it, unless that would compute something twice.
pub fn merge(plan: Plan) -> Plan {
    plan.bottom_up(&mut |mut node| {
        let (Plan::Project { input, .. } | Plan::Aggregate { input, .. }) = &node else { return node };
        let Plan::Project { columns, .. } = &**input else { return node };
        let mut reads = HashMap::<ColumnId, usize>::new();
        node.for_each_read(&mut |column| *reads.entry(column.id).or_default() += 1);
        let is_repeated = |(column, value): &(Column, Expr)| !is_trivial(value) && reads.get(&column.id) > Some(&1);
        if input.is_volatile() || columns.iter().any(is_repeated) {
            return node;
        }
        let mut merged = Vec::new();
        node = node.map_inputs(&mut |input| {
            let Plan::Project { input, columns } = input else { return input };
            merged = columns;
            *input
        });
        let definitions = Definitions::new(&merged);
        node.exprs_mut().into_iter().for_each(|expr| definitions.substitute(expr));
        node
    })
}
