//! From a syntax tree to the plan that runs: the binder, the optimizer and EXPLAIN.

mod bind;
mod node;

pub use bind::bind;
pub use node::{
    AggregateCall, ColumnIds, Join, JoinKey, JoinKind, Plan, SharedPlan, Side, SortKey, TableScan, WindowCall,
};
