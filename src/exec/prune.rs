//! Tells a table which of its files and row groups a scan's filters, or the bound of a sort above it, rule out.

use std::cmp::Ordering;
use std::sync::Arc;

use super::sort::Cutoff;
use crate::column::order::compare_rows;
use crate::column::{Batch, DataType, Value, Vector, selection};
use crate::expr::Expr;
use crate::format::{Bounds, Pruner};

/// A filter, which reads a batch of the table's `columns`.
#[derive(Clone)]
pub struct Condition {
    pub expr: Expr,
    pub columns: Vec<usize>,
}

pub struct Restrictions {
    pub conditions: Vec<Condition>,
    /// A column of the table, and its bound.
    pub cutoff: Option<(usize, Arc<Cutoff>)>,
}

impl Pruner for Restrictions {
    fn select(&self, columns: &[usize], values: &Batch) -> Vec<u32> {
        let mut parts: Vec<u32> = (0..values.rows as u32).collect();
        for condition in self.conditions.iter().filter(|condition| !condition.expr.is_volatile()) {
            let position = |column| columns.iter().position(|known| known == column);
            let Some(positions) = condition.columns.iter().map(position).collect::<Option<Vec<_>>>() else { continue };
            // A filter that fails rules nothing out. The scan raises the error if a row gets that far.
            if let Ok(passed) = condition.expr.select(&values.pick(&positions).select(&parts)) {
                parts = selection::within(Some(&parts), passed);
            }
        }
        parts
    }

    fn may_match(&self, bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        let holds = |condition: &Condition| may_hold(&condition.expr, &|position| bounds(condition.columns[position]));
        let admits =
            |(column, cutoff): &(usize, Arc<Cutoff>)| bounds(*column).is_none_or(|keys| cutoff.may_admit(keys));
        self.conditions.iter().all(holds) && self.cutoff.as_ref().is_none_or(admits)
    }
}

type Known<'a> = &'a dyn Fn(usize) -> Option<Bounds>;

/// False only if the condition is true in no row within the bounds.
fn may_hold(condition: &Expr, known: Known<'_>) -> bool {
    let (name, arguments) = match condition {
        Expr::And(operands) => return operands.iter().all(|operand| may_hold(operand, known)),
        Expr::Or(operands) => return operands.iter().any(|operand| may_hold(operand, known)),
        Expr::Call { function, arguments, .. } => (function.name, arguments.as_slice()),
        _ => return true,
    };
    let bounds = |expr| bounds_of(expr, known);
    match (name, arguments) {
        ("isnull", [value]) => bounds(value).is_none_or(|bounds| bounds.may_have_nulls),
        ("isnotnull", [value]) => bounds(value).is_none_or(|bounds| bounds.may_have_values),
        ("=" | "in", [value, list @ ..]) => bounds(value).is_none_or(|value| {
            let may_equal = |item: Bounds| may_precede(&value, &item, true) && may_precede(&item, &value, true);
            list.iter().any(|item| bounds(item).is_none_or(may_equal))
        }),
        ("<" | "<=", [low, high]) | (">" | ">=", [high, low]) => {
            bounds(low).zip(bounds(high)).is_none_or(|(low, high)| may_precede(&low, &high, name.ends_with('=')))
        }
        _ => true,
    }
}

/// Whether a value within `low` may be below one within `high`.
fn may_precede(low: &Bounds, high: &Bounds, or_equal: bool) -> bool {
    let order = match (&low.least, &high.greatest) {
        (Some(least), Some(greatest)) if least.data_type() == greatest.data_type() => {
            compare_rows(&least.flat(), 0, &greatest.flat(), 0)
        }
        _ => Ordering::Less,
    };
    low.may_have_values && high.may_have_values && (order.is_lt() || or_equal && order.is_eq())
}

fn bounds_of(expr: &Expr, known: Known<'_>) -> Option<Bounds> {
    match expr {
        Expr::Column(column) => known(column.id.0),
        Expr::Literal(value) => Some(Bounds::of_constant(value)),
        Expr::Call { function, arguments, .. } if function.name == "cast" => {
            let from = arguments[0].data_type();
            let keeps_order = from.is_numeric() && function.returns.is_numeric()
                || (from, &function.returns) == (&DataType::Date, &DataType::Timestamp);
            let inner = bounds_of(&arguments[0], known).filter(|_| keeps_order)?;
            if !inner.may_have_values {
                return Some(Bounds { least: None, greatest: None, ..inner });
            }
            // If both ends convert, so does all between them, and the cast neither fails nor makes a NULL.
            let cast = |end: Option<Vector>| (function.kernel)(&[end?], 1).ok().filter(|it| it.value(0) != Value::Null);
            Some(Bounds { least: Some(cast(inner.least)?), greatest: Some(cast(inner.greatest)?), ..inner })
        }
        _ => None,
    }
}
