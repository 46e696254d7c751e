//! The optimizer: rules that each turn a plan into a faster one with the same result.
//!
//! Every rule keeps two promises. An expression that can fail is not moved to where it would see rows that a filter,
//! a join or a CASE excludes; and a volatile one is neither copied nor moved. As in Spark, the equalities of one join
//! do not shield each other: all are computed for every row that passes the conditions on its own side.

mod constants;
mod estimate;
mod facts;
mod filters;
mod join_order;
mod joins;
mod narrow;
mod order;
mod projections;
mod prune;
mod repeats;
mod sample;
mod shared;
mod windows;

use estimate::Estimator;

use super::node::{ColumnIds, Plan};

/// The root keeps its columns and their order.
pub fn optimize(plan: Plan, ids: &mut ColumnIds) -> Plan {
    let estimator = &mut Estimator::default();
    shared::optimize_each_tree(plan, ids, &mut |plan, ids| apply_rules(plan, ids, estimator))
}

/// The rules, in order. They get a tree with a projection on top, and without the columns that the query never uses.
fn apply_rules(plan: Plan, ids: &mut ColumnIds, estimator: &mut Estimator) -> Plan {
    let plan = projections::drop_renames(plan);
    let plan = constants::fold(plan);
    let plan = order::drop_unobserved_sorts(plan);
    let plan = joins::tighten_outer_joins(plan);
    let plan = filters::push_down(plan);
    let plan = order::push_limits(plan);
    let plan = prune::drop_folded_columns(plan);
    let plan = projections::drop_renames(plan);
    let plan = projections::merge(plan);
    let plan = constants::fold(plan);
    let plan = join_order::reorder(plan, estimator);
    let plan = joins::lift_keys(plan);
    let plan = joins::choose_build_sides(plan, estimator);
    let plan = windows::group_whole_partitions(plan, ids, estimator);
    let plan = narrow::narrow_carried_text(plan, ids);
    let plan = order::fuse_distinct(plan);
    let plan = repeats::compute_once(plan, ids);
    prune::drop_folded_columns(plan)
}
