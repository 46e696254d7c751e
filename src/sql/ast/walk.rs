//! The expressions directly inside an expression or clause, for rewriting them in place. Subqueries are not entered.

use super::query::{Expr, ExprKind, FrameBound, Grouping, Window};

impl Expr {
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        use ExprKind::*;
        match &mut self.kind {
            Literal(_) | Column(_) | Parameter(_) | Star(_) | Exists(_) | Subquery(_) => Vec::new(),
            Unary(_, value) | Not(value) | IsNull(value) | InQuery(value, _) | Cast { value, .. } => vec![value],
            Binary(_, left, right) | Index(left, right) => vec![left, right],
            And(items) | Or(items) | Row(items) => items.iter_mut().collect(),
            Between { value, low, high } => vec![value, low, high],
            InList(value, items) | LikeMany { value, patterns: items, .. } => {
                [&mut **value].into_iter().chain(items).collect()
            }
            Case { operand, branches, otherwise } => (operand.as_deref_mut().into_iter())
                .chain(branches.iter_mut().flat_map(|(test, result)| [test, result]))
                .chain(otherwise.as_deref_mut())
                .collect(),
            Call(call) => (call.args.iter_mut())
                .chain(call.within_group.iter_mut().map(|key| &mut key.expr))
                .chain(&mut call.filter)
                .chain(call.over.iter_mut().flat_map(Window::exprs_mut))
                .collect(),
        }
    }
}

impl Window {
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let Self::Spec(spec) = self else { return Vec::new() };
        let bounds = spec.frame.iter_mut().flat_map(|frame| [&mut frame.start, &mut frame.end]);
        let distances = bounds.filter_map(|bound| match bound {
            FrameBound::Preceding(distance) | FrameBound::Following(distance) => Some(distance),
            FrameBound::Unbounded | FrameBound::CurrentRow => None,
        });
        spec.partition_by.iter_mut().chain(spec.order_by.iter_mut().map(|key| &mut key.expr)).chain(distances).collect()
    }
}

impl Grouping {
    pub fn keys_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Keys(keys) => keys.iter_mut().collect(),
            Self::Rollup(groups) | Self::Cube(groups) => groups.iter_mut().flatten().collect(),
            Self::Sets { keys, sets } => keys.iter_mut().chain(sets.iter_mut().flat_map(Self::keys_mut)).collect(),
        }
    }
}
