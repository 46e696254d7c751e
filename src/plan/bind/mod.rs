//! The binder: from a query's syntax tree to a typed plan.
//!
//! It looks up names, has the function registry settle each call's types, inserts the casts, and turns every clause
//! into a few kinds of plan node. Subqueries leave here as joins. `binder` holds the state, and the other files each
//! add the methods for a part of SQL.
//!
//! An unknown name is an error of kind `Sql`. A wrong type is one of kind `Data`, since a guessed type may yet change.

mod aggregate;
mod binder;
mod block;
mod call;
mod decorrelate;
mod deferred;
mod doubt;
mod expr;
mod findings;
mod generator;
mod grouping;
mod item;
mod join;
mod naming;
mod pivot;
mod query;
mod relation;
mod scope;
mod select;
mod subquery;
mod typing;

use binder::Binder;
pub use findings::{BySpan, Findings};
pub use naming::output_name;
pub use typing::type_of;

use super::node::{ColumnIds, Plan};
use crate::catalog::Catalog;
use crate::column::Value;
use crate::error::Result;
use crate::function::Context;
use crate::sql::ast::Query;

/// Plans `query`. The root's columns have the result's names. `parameters` give each `:name` its value.
pub fn bind(
    query: &Query,
    catalog: &Catalog,
    context: &Context,
    parameters: &[(String, Value)],
    ids: &mut ColumnIds,
    findings: Option<&Findings>,
) -> Result<Plan> {
    let mut binder = Binder::new(catalog.clone(), context, parameters, ids);
    binder.findings = findings;
    let bound = binder.query(query)?;
    let named = bound.scope.visible().map(|entry| binder.define(&entry.name, entry.column.clone().into()));
    Ok(bound.plan.project(named.collect()))
}
