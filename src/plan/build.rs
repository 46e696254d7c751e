//! Short ways to put a node on top of a plan.

use super::node::{AggregateCall, Join, JoinKind, Plan, Side};
use crate::expr::{Column, Expr};

/// Columns that a projection hands on unchanged.
pub fn passing(columns: impl IntoIterator<Item = Column>) -> Vec<(Column, Expr)> {
    columns.into_iter().map(|column| (column.clone(), column.into())).collect()
}

pub fn defined<T>(definitions: &[(Column, T)]) -> Vec<Column> {
    definitions.iter().map(|(column, _)| column.clone()).collect()
}

/// Whether `expr` reads any of `columns`.
pub fn mentions(expr: &Expr, columns: &[Column]) -> bool {
    expr.any(&mut |part| part.as_column().is_some_and(|column| columns.contains(column)))
}

/// Whether `expr` reads nothing but `columns`.
pub fn mentions_only(expr: &Expr, columns: &[Column]) -> bool {
    !expr.any(&mut |part| part.as_column().is_some_and(|column| !columns.contains(column)))
}

/// Puts each column's definition in its place.
pub fn substitute(expr: &mut Expr, definitions: &[(Column, Expr)]) {
    expr.replace(&mut |part| {
        let column = part.as_column()?;
        definitions.iter().find(|(defined, _)| defined == column).map(|(_, definition)| definition.clone())
    });
}

pub fn substitute_all(exprs: &mut [Expr], definitions: &[(Column, Expr)]) {
    exprs.iter_mut().for_each(|expr| substitute(expr, definitions));
}

/// The definitions that put each of `new` in the place of its counterpart in `old`.
pub fn renamed(old: Vec<Column>, new: Vec<Column>) -> Vec<(Column, Expr)> {
    old.into_iter().zip(new.into_iter().map(Expr::from)).collect()
}

impl Plan {
    pub(super) fn filter(self, conditions: Vec<Expr>) -> Self {
        match Expr::all(conditions) {
            Some(condition) => Self::Filter { input: Box::new(self), condition },
            None => self,
        }
    }

    pub(super) fn project(self, columns: Vec<(Column, Expr)>) -> Self {
        Self::Project { input: Box::new(self), columns }
    }

    /// Adds columns to those that the plan has.
    pub(super) fn extend(self, added: Vec<(Column, Expr)>) -> Self {
        if added.is_empty() {
            return self;
        }
        let columns = passing(self.columns()).into_iter().chain(added).collect();
        self.project(columns)
    }

    pub(super) fn group(self, keys: Vec<(Column, Expr)>, aggregates: Vec<(Column, AggregateCall)>) -> Self {
        Self::Aggregate { input: Box::new(self), keys, aggregates }
    }

    pub(super) fn join(self, kind: JoinKind, right: Self, conditions: Vec<Expr>) -> Self {
        let condition = Expr::all(conditions);
        Self::Join(Box::new(Join { kind, left: self, right, keys: Vec::new(), condition, build: Side::Right }))
    }
}
