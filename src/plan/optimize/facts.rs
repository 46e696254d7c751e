//! What several rules want to know about an expression.

use hashbrown::{HashMap, HashSet};

use crate::expr::{Column, ColumnId, Expr};
use crate::plan::node::Plan;

pub type ColumnSet = HashSet<ColumnId>;

pub fn columns_of(plan: &Plan) -> ColumnSet {
    plan.columns().iter().map(|column| column.id).collect()
}

/// Whether `expr` reads no column outside `columns`.
pub fn reads_only(expr: &Expr, columns: &ColumnSet) -> bool {
    !expr.any(&mut |part| part.as_column().is_some_and(|column| !columns.contains(&column.id)))
}

pub fn conjuncts(condition: Option<Expr>) -> Vec<Expr> {
    condition.map(Expr::into_conjuncts).unwrap_or_default()
}

/// The sides of `=` or `<=>`, and whether it is the latter.
pub fn equality(condition: &Expr) -> Option<(&Expr, &Expr, bool)> {
    let [left, right] = condition.as_call("=").or(condition.as_call("<=>"))? else { return None };
    (left.data_type() == right.data_type()).then(|| (left, right, condition.as_call("=").is_none()))
}

/// The expressions that columns stand for.
pub struct Definitions<'a>(HashMap<ColumnId, &'a Expr>);

impl<'a> Definitions<'a> {
    pub fn new(definitions: &'a [(Column, Expr)]) -> Self {
        Self(definitions.iter().map(|(column, value)| (column.id, value)).collect())
    }

    pub fn get(&self, column: &Column) -> Option<&'a Expr> {
        self.0.get(&column.id).copied()
    }

    pub fn substitute(&self, expr: &mut Expr) {
        expr.replace(&mut |part| self.get(part.as_column()?).cloned());
    }
}

/// Whether it takes no work to evaluate.
pub fn is_trivial(expr: &Expr) -> bool {
    matches!(expr, Expr::Column(_) | Expr::Literal(_))
}

/// A guess, from its form alone, at the share of rows that meet a condition.
pub fn selectivity(condition: &Expr) -> f64 {
    match condition {
        Expr::Tentative(condition) => selectivity(condition),
        Expr::And(operands) => operands.iter().map(selectivity).product(),
        Expr::Or(operands) => 1.0 - operands.iter().map(|operand| 1.0 - selectivity(operand)).product::<f64>(),
        Expr::Call { function, arguments, .. } => match function.name {
            "=" | "<=>" | "isnull" => 0.1,
            "!=" | "isnotnull" => 0.9,
            "in" => (0.1 * (arguments.len() - 1) as f64).min(0.5),
            "not" => 1.0 - selectivity(&arguments[0]),
            _ => 0.4,
        },
        _ => 0.5,
    }
}

/// Adds the columns that make `expr` NULL whenever they are.
pub fn add_null_sources(expr: &Expr, found: &mut ColumnSet) {
    match expr {
        Expr::Column(column) => found.extend([column.id]),
        Expr::Call { function, arguments, .. } if function.strict => {
            arguments.iter().for_each(|argument| add_null_sources(argument, found));
        }
        Expr::Call { function, arguments, .. } if function.name == "in" => add_null_sources(&arguments[0], found),
        _ => {}
    }
}

/// Adds the columns that are not NULL in any row that meets `condition`.
pub fn add_rejected_nulls(condition: &Expr, found: &mut ColumnSet) {
    let tested = condition.as_call("isnotnull").or_else(|| condition.as_call("not")?[0].as_call("isnull"));
    match condition {
        Expr::And(operands) => operands.iter().for_each(|operand| add_rejected_nulls(operand, found)),
        Expr::Or(operands) => {
            let of_operand = |operand| {
                let mut own = ColumnSet::new();
                add_rejected_nulls(operand, &mut own);
                own
            };
            found.extend(operands.iter().map(of_operand).reduce(|a, b| &a & &b).unwrap_or_default());
        }
        _ => add_null_sources(tested.map_or(condition, |operands| &operands[0]), found),
    }
}
