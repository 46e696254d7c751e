//! Drops the columns that nothing reads, and the work that computes them.

use hashbrown::HashMap;

use super::facts::ColumnSet;
use crate::expr::Column;
use crate::plan::node::{Plan, SharedPlan};

/// For each shared source, the columns that its readers need.
pub type SharedNeeds = HashMap<*const SharedPlan, ColumnSet>;

/// The first pruning, of a tree as the query has it. A table's column that goes here is never looked at.
pub fn drop_unused_columns(plan: Plan, shared: &mut SharedNeeds) -> Plan {
    let plan = prune(plan, false);
    plan.for_each_node(&mut |node| {
        if let Plan::Shared { source, columns } = node {
            let needed = shared.entry(std::sync::Arc::as_ptr(source)).or_default();
            needed.extend(columns.iter().map(|(_, shown)| shown.id));
        }
    });
    plan
}

/// Pruning after other rules. Scans still check the columns that go here, so no error or type depends on the rules.
pub fn drop_folded_columns(plan: Plan) -> Plan {
    prune(plan, true)
}

fn prune(plan: Plan, keeps_checks: bool) -> Plan {
    // Ids are unique, so one set serves all branches.
    let mut needed: ColumnSet = plan.columns().iter().map(|column| column.id).collect();
    plan.top_down(&mut |node| {
        let node = trim(node, &|column| needed.contains(&column.id), keeps_checks);
        node.for_each_read(&mut |column| needed.extend([column.id]));
        node
    })
}

fn keep_flagged<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next() == Some(&true));
}

fn trim(mut node: Plan, is_needed: &dyn Fn(&Column) -> bool, keeps_checks: bool) -> Plan {
    match &mut node {
        Plan::Scan(scan) => {
            let unneeded: Vec<_> = scan.columns.extract_if(.., |(column, _)| !is_needed(column)).collect();
            if keeps_checks {
                scan.unreturned.extend(unneeded);
            }
        }
        Plan::Project { columns, .. } => columns.retain(|(column, _)| is_needed(column)),
        Plan::Aggregate { aggregates, .. } => aggregates.retain(|(column, _)| is_needed(column)),
        Plan::Window { calls, .. } => calls.retain(|(column, _)| is_needed(column)),
        Plan::Shared { columns, .. } => columns.retain(|(column, _)| is_needed(column)),
        Plan::Union { inputs, columns } => {
            let flags: Vec<bool> = columns.iter().map(is_needed).collect();
            inputs.iter_mut().map(|(_, listed)| listed).chain([columns]).for_each(|list| keep_flagged(list, &flags));
        }
        Plan::Expand { columns, rows, .. } => {
            let flags: Vec<bool> = columns.iter().map(is_needed).collect();
            rows.iter_mut().for_each(|row| keep_flagged(row, &flags));
            keep_flagged(columns, &flags);
        }
        _ => {}
    }
    match node {
        Plan::Window { input, calls, .. } if calls.is_empty() => trim(*input, is_needed, keeps_checks),
        other => other,
    }
}
