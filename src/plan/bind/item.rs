//! The bound select list, which GROUP BY and ORDER BY refer to.

use std::sync::Arc;

use crate::column::{DataType, Value};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::sql::ast::{self, ExprKind, Literal};

/// A column of the result.
pub struct Item<'q> {
    pub name: String,
    /// The table that it is a column of, unless it is computed or renamed.
    pub table: Arc<[String]>,
    pub value: Expr,
    /// The select item that it came from, perhaps with others.
    pub written: &'q ast::Expr,
}

/// The item that `key` names by its position, if it is a number.
pub fn item_at<'i, 'q>(key: &ast::Expr, items: &'i [Item<'q>], clause: &str) -> Result<Option<&'i Item<'q>>> {
    let ExprKind::Literal(Literal::Value(Value::Int(position), DataType::Int)) = key.kind else { return Ok(None) };
    let item = usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?));
    let message = || format!("{clause} position {position} is not in the select list, which has {}", items.len());
    item.map(Some).ok_or_else(|| Error::sql(message()).at(&key.span))
}
