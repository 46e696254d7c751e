//! Decides which views and WITH queries are copied into their readers, and which are computed once.
//!
//! Each that stays shared is a tree of its own, optimized apart from the query that reads it.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::prune::{SharedNeeds, drop_unused_columns};
use crate::expr::{Column, ColumnId};
use crate::plan::build::passing;
use crate::plan::node::{ColumnIds, Plan, SharedPlan};

/// Even a plain scan is shared among more readers than this, which also keeps nested copies from multiplying.
const MOST_COPIES: usize = 32;

type Key = *const SharedPlan;

pub fn optimize_each_tree(
    root: Plan,
    ids: &mut ColumnIds,
    optimize: &mut dyn FnMut(Plan, &mut ColumnIds) -> Plan,
) -> Plan {
    let mut sources = Sources::default();
    sources.survey(&root);
    let kept = sources.choose(&root);

    // Readers come before their sources, to say which columns they need.
    let mut needs = SharedNeeds::new();
    let columns = root.columns();
    let root = if matches!(root, Plan::Project { .. }) { root } else { root.project(passing(columns)) };
    let root = drop_unused_columns(inline(root, &kept, ids), &mut needs);
    let mut trees = Vec::new();
    for source in sources.in_order.iter().rev().filter(|source| kept.contains(&Arc::as_ptr(source))) {
        let needed = needs.remove(&Arc::as_ptr(source)).unwrap_or_default();
        let columns = source.plan.columns().into_iter().filter(|column| needed.contains(&column.id));
        let tree = inline(source.plan.clone(), &kept, ids).project(passing(columns));
        trees.push((source, drop_unused_columns(tree, &mut needs)));
    }

    // Sources come before their readers, which estimate from the optimized form.
    let mut optimized = HashMap::new();
    for (source, tree) in trees.into_iter().rev() {
        let plan = optimize(relink(tree, &optimized), ids);
        optimized.insert(Arc::as_ptr(source), Arc::new(SharedPlan { name: source.name.clone(), plan }));
    }
    optimize(relink(root, &optimized), ids)
}

#[derive(Default)]
struct Sources {
    /// Each comes after all that it reads.
    in_order: Vec<Arc<SharedPlan>>,
    is_dear: HashMap<Key, bool>,
}

impl Sources {
    /// Notes the sources under `plan`, and returns whether it is dear itself.
    fn survey(&mut self, plan: &Plan) -> bool {
        let mut is_dear = false;
        plan.for_each_node(&mut |node| {
            is_dear |= match node {
                Plan::Shared { source, .. } => self.is_dear.get(&Arc::as_ptr(source)).copied().unwrap_or_else(|| {
                    let is_dear = self.survey(&source.plan);
                    self.is_dear.insert(Arc::as_ptr(source), is_dear);
                    self.in_order.push(source.clone());
                    is_dear
                }),
                Plan::Join(_) | Plan::Aggregate { .. } | Plan::Window { .. } | Plan::Sort { .. } => true,
                other => other.is_volatile(),
            };
        });
        is_dear
    }

    /// The sources that stay shared.
    fn choose(&self, root: &Plan) -> HashSet<Key> {
        fn count(plan: &Plan, copies: usize, readers: &mut HashMap<Key, usize>) {
            plan.for_each_node(&mut |node| {
                if let Plan::Shared { source, .. } = node {
                    *readers.entry(Arc::as_ptr(source)).or_default() += copies;
                }
            });
        }
        let mut readers = HashMap::new();
        count(root, 1, &mut readers);
        let is_kept = |source: &&Arc<SharedPlan>| {
            let key = Arc::as_ptr(source);
            let own = readers[&key];
            let is_kept = own > if self.is_dear[&key] { 1 } else { MOST_COPIES };
            count(&source.plan, if is_kept { 1 } else { own }, &mut readers);
            is_kept
        };
        self.in_order.iter().rev().filter(is_kept).map(Arc::as_ptr).collect()
    }
}

/// Replaces each reader of a source that is not kept by a copy with fresh column ids.
fn inline(plan: Plan, kept: &HashSet<Key>, ids: &mut ColumnIds) -> Plan {
    plan.top_down(&mut |node| match node {
        Plan::Shared { source, columns } if !kept.contains(&Arc::as_ptr(&source)) => {
            with_fresh_ids(&source.plan, columns, ids)
        }
        other => other,
    })
}

/// A copy of `plan` that shares no id with it. Each pair is a column of the copy, and the plan's column that it shows.
pub fn with_fresh_ids(plan: &Plan, columns: impl IntoIterator<Item = (Column, Column)>, ids: &mut ColumnIds) -> Plan {
    let mut copies = HashMap::<ColumnId, Column>::new();
    let mut copy_of =
        |old: &Column| copies.entry(old.id).or_insert_with(|| ids.column(&old.name, old.data_type.clone())).clone();
    let copy = plan.clone().bottom_up(&mut |mut node| {
        node.definitions_mut().into_iter().for_each(|column| *column = copy_of(column));
        node.rename_reads(&mut |column| Some(copy_of(column)));
        node
    });
    copy.project(columns.into_iter().map(|(own, shown)| (own, copy_of(&shown).into())).collect())
}

/// Whether a second copy of the plan would cost more than keeping its rows, or could give other rows.
pub fn is_dear(plan: &Plan) -> bool {
    Sources::default().survey(plan)
}

fn relink(plan: Plan, optimized: &HashMap<Key, Arc<SharedPlan>>) -> Plan {
    plan.bottom_up(&mut |node| match node {
        Plan::Shared { source, columns } => Plan::Shared { source: optimized[&Arc::as_ptr(&source)].clone(), columns },
        other => other,
    })
}
