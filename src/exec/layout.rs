//! From column ids to positions in a batch.
//!
//! An operator asks its input for exactly the expressions that it needs, so nothing else is carried.

use hashbrown::HashMap;

use crate::column::DataType;
use crate::expr::{Column, ColumnId, Expr};

/// The columns that an operator wants from its input, in the order in which it first asked for them.
#[derive(Default)]
pub struct Layout {
    pub columns: Vec<Column>,
    positions: HashMap<ColumnId, usize>,
}

impl Layout {
    pub fn position(&mut self, column: &Column) -> usize {
        *self.positions.entry(column.id).or_insert_with(|| {
            self.columns.push(column.clone());
            self.columns.len() - 1
        })
    }

    /// The expression, ready to evaluate on batches of this layout.
    pub fn place(&mut self, expr: &Expr) -> Expr {
        let mut placed = expr.clone();
        placed.replace(&mut |part| {
            let column = part.as_column()?;
            Some(Column { id: ColumnId(self.position(column)), ..column.clone() }.into())
        });
        placed
    }
}

/// The values that a blocking operator keeps of each row, each computed once.
#[derive(Default)]
pub struct Inputs {
    pub exprs: Vec<Expr>,
    positions: HashMap<Expr, usize>,
}

impl Inputs {
    pub fn position(&mut self, expr: &Expr) -> usize {
        self.positions.get(expr).copied().filter(|_| !expr.is_volatile()).unwrap_or_else(|| {
            self.positions.insert(expr.clone(), self.exprs.len());
            self.exprs.push(expr.clone());
            self.exprs.len() - 1
        })
    }

    pub fn positions<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<usize> {
        exprs.into_iter().map(|expr| self.position(expr)).collect()
    }

    pub fn column_position(&mut self, column: &Column) -> usize {
        self.position(&column.clone().into())
    }

    pub fn types(&self) -> Vec<DataType> {
        self.exprs.iter().map(|expr| expr.data_type().clone()).collect()
    }
}

/// Looks up what a node defines for each of its columns.
pub fn by_id<'a, T>(pairs: impl IntoIterator<Item = (&'a Column, T)>) -> HashMap<ColumnId, T> {
    pairs.into_iter().map(|(column, definition)| (column.id, definition)).collect()
}
