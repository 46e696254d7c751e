//! From a syntax tree to the plan that runs: the binder, the optimizer and EXPLAIN.

mod bind;
mod build;
mod explain;
mod node;
mod optimize;
mod store;
mod walk;

pub use bind::{BySpan, Findings, bind, output_name, type_of};
pub use explain::explain;
pub use node::{
    AggregateCall, ColumnIds, Join, JoinKind, Plan, SharedPlan, Side, SortKey, TOP_K_ROWS, TableScan, WindowCall,
};
pub use optimize::optimize;
pub use store::{Assignment, Matching, Target};
