//! The binder's state for one statement.

use std::collections::HashMap;
use std::sync::Arc;

use super::block::Block;
use super::findings::Findings;
use super::scope::{Bound, Entry, Scope};
use crate::catalog::{Catalog, View};
use crate::column::Value;
use crate::error::{Error, Result};
use crate::expr::{Column, ColumnId, Expr};
use crate::function::Context;
use crate::plan::node::{ColumnIds, Plan, SharedPlan};

pub struct Binder<'a> {
    pub catalog: Catalog,
    pub context: Context,
    pub parameters: &'a [(String, Value)],
    pub ids: &'a mut ColumnIds,
    /// The SELECT whose expressions are being bound is the last. Each of the others is waiting for a subquery.
    pub blocks: Vec<Block>,
    /// The WITH queries in sight, innermost last.
    pub ctes: Vec<Reusable>,
    pub views: Vec<(Arc<View>, Reusable)>,
    /// For each column that is text only because its values are in doubt, the error for computing with it.
    pub doubts: HashMap<ColumnId, Error>,
    /// Where to record what is learnt, if anyone asks.
    pub findings: Option<&'a Findings>,
}

/// A query that is bound once and may be read many times.
#[derive(Clone)]
pub struct Reusable {
    pub source: Arc<SharedPlan>,
    pub scope: Scope,
}

impl Reusable {
    pub fn new(name: &str, bound: Bound) -> Self {
        Self { source: Arc::new(SharedPlan { name: name.into(), plan: bound.plan }), scope: bound.scope }
    }
}

impl<'a> Binder<'a> {
    pub fn new(catalog: Catalog, context: &Context, parameters: &'a [(String, Value)], ids: &'a mut ColumnIds) -> Self {
        let (blocks, ctes, views, doubts) = Default::default();
        Self { catalog, context: context.clone(), parameters, ids, blocks, ctes, views, doubts, findings: None }
    }

    pub fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("expressions are only bound inside a block")
    }

    /// Runs `bind` in a new block over `scope`, and hands the scope back.
    pub fn in_block<T>(&mut self, scope: Scope, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Scope)> {
        self.blocks.push(Block::over(scope));
        let outcome = bind(self);
        let scope = self.blocks.pop().map(|block| block.scope).unwrap_or_default();
        Ok((outcome?, scope))
    }

    /// A new column to hold `value`.
    pub fn column_for(&mut self, name: &str, value: &Expr) -> Column {
        let column = self.ids.column(name, value.data_type().clone());
        self.inherit_doubt(&column, value);
        column
    }

    /// A new column to hold each of `values` in turn. They have one type.
    pub fn column_for_all(&mut self, name: &str, values: &[Expr]) -> Column {
        let column = self.column_for(name, &values[0]);
        values[1..].iter().for_each(|value| self.inherit_doubt(&column, value));
        column
    }

    pub fn define(&mut self, name: &str, value: Expr) -> (Column, Expr) {
        (self.column_for(name, &value), value)
    }

    /// A new column for the same values as `column`.
    pub fn copy_of(&mut self, column: &Column) -> (Column, Expr) {
        self.define(&column.name, column.clone().into())
    }

    /// One more reader of a shared query, with columns of its own.
    pub fn read(&mut self, shared: &Reusable) -> Bound {
        let (mut columns, mut scope) = (Vec::new(), Scope::default());
        for entry in shared.scope.visible() {
            let column = self.column_for(&entry.name, &entry.column.clone().into());
            columns.push((column.clone(), entry.column.clone()));
            scope.entries.push(Entry { column, ..entry.clone() });
        }
        Bound { plan: Plan::Shared { source: shared.source.clone(), columns }, scope }
    }
}
