//! Folds constants, and simplifies the logic around them.

use crate::column::{Batch, Value};
use crate::expr::Expr;
use crate::plan::node::Plan;
use crate::sql::with_stack;

pub fn fold(plan: Plan) -> Plan {
    plan.bottom_up(&mut |mut node| {
        node.exprs_mut().into_iter().for_each(simplify);
        node
    })
}

fn is_null(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(value) if !value.stored().is_valid(0))
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(_))
}

pub fn simplify(expr: &mut Expr) {
    with_stack(|| expr.children_mut().for_each(simplify));
    let null = |expr: &Expr| Expr::literal(&Value::Null, expr.data_type().clone());
    *expr = match expr {
        Expr::Call { function, arguments, .. } if !function.volatile && arguments.iter().all(is_literal) => {
            // An error waits for a row, since the branch that holds it may never be taken.
            let Ok(value) = expr.evaluate(&Batch::new(Vec::new(), 1)) else { return };
            Expr::Literal(value.repeat_row(0, 1))
        }
        Expr::Call { function, arguments, .. } if function.strict && arguments.iter().any(is_null) => null(expr),
        Expr::And(operands) => connect(std::mem::take(operands), false),
        Expr::Or(operands) => factor(connect(std::mem::take(operands), true)),
        Expr::Case { branches, otherwise } => {
            branches.retain(|(test, _)| test.as_literal().is_none_or(|test| test == Value::Boolean(true)));
            if let Some(certain) = branches.iter().position(|(test, _)| is_literal(test)) {
                **otherwise = branches.swap_remove(certain).1;
                branches.truncate(certain);
            }
            if !branches.is_empty() {
                return;
            }
            std::mem::replace(otherwise, Expr::boolean(false))
        }
        Expr::Tentative(condition) if !condition.can_fail() => std::mem::replace(condition, Expr::boolean(false)),
        Expr::Coalesce(operands) if operands.iter().all(is_null) => null(expr),
        Expr::Coalesce(operands) => {
            operands.retain(|operand| !is_null(operand));
            operands.truncate(operands.iter().position(is_literal).map_or(usize::MAX, |certain| certain + 1));
            if operands.len() > 1 {
                return;
            }
            operands.remove(0)
        }
        _ => return,
    };
}

/// The flat AND or OR of `operands`, which one operand equal to `decisive` settles.
fn connect(operands: Vec<Expr>, decisive: bool) -> Expr {
    let mut flat = Vec::new();
    for operand in operands {
        match (operand.as_literal(), operand, decisive) {
            (Some(Value::Boolean(value)), ..) if value == decisive => return Expr::boolean(decisive),
            (Some(Value::Boolean(_)), ..) => {}
            (_, Expr::And(inner), false) | (_, Expr::Or(inner), true) => flat.extend(inner),
            (_, other, _) => flat.push(other),
        }
    }
    match flat.len() {
        0 => Expr::boolean(!decisive),
        1 => flat.remove(0),
        _ if decisive => Expr::Or(flat),
        _ => Expr::And(flat),
    }
}

/// Pulls out the conditions that all arms of an OR have, so that they can become join keys or move down.
fn factor(expr: Expr) -> Expr {
    let Expr::Or(arms) = expr else { return expr };
    let is_common = |&(index, part): &(usize, &Expr)| {
        (index == 0 || !part.can_fail())
            && !part.is_volatile()
            && arms[1..].iter().all(|arm| arm.conjuncts().contains(part))
    };
    let mut common: Vec<Expr> =
        arms[0].conjuncts().iter().enumerate().filter(is_common).map(|(_, part)| part.clone()).collect();
    if common.is_empty() {
        return Expr::Or(arms);
    }
    let rest =
        |arm: Expr| connect(arm.into_conjuncts().into_iter().filter(|part| !common.contains(part)).collect(), false);
    let remainder = connect(arms.into_iter().map(rest).collect(), true);
    common.push(remainder);
    connect(common, false)
}
