//! The names that Spark gives to select items without an alias: `sum(qty)`, `(a + 1)`, `CAST(1 AS INT)`.

use super::expr::operator_name;
use crate::column::{Value, Vector, Zone, print};
use crate::sql::ast::{
    BinaryOperator, Call, Expr, ExprKind, FrameBound, Literal, OrderKey, UnaryOperator, Window, WindowSpec,
};
use crate::sql::{parse_type, with_stack};

/// For a function and a number of arguments, the defaults that Spark shows after them.
const SHOWN_DEFAULTS: [(&str, usize, &str); 18] = [
    ("round", 1, "0"),
    ("bround", 1, "0"),
    ("substr", 2, "2147483647"),
    ("substring", 2, "2147483647"),
    ("split", 2, "-1"),
    ("replace", 2, ""),
    ("regexp_replace", 3, "1"),
    ("regexp_extract", 2, "1"),
    ("locate", 2, "1"),
    ("position", 2, "1"),
    ("sort_array", 1, "true"),
    ("months_between", 2, "true"),
    ("percentile", 2, "1"),
    ("percentile_approx", 2, "10000"),
    ("unix_timestamp", 1, "yyyy-MM-dd HH:mm:ss"),
    ("from_unixtime", 1, "yyyy-MM-dd HH:mm:ss"),
    ("lag", 1, "1, NULL"),
    ("lead", 1, "1, NULL"),
];

pub fn output_name(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Cast { value, .. } if matches!(value.kind, ExprKind::Column(_)) => shown(value),
        ExprKind::Call(call) if call.args.len() == 1 && parse_type(&call.name.text).is_ok() => shown(&call.args[0]),
        _ => shown(expr),
    }
}

fn joined<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> String {
    exprs.into_iter().map(shown).collect::<Vec<_>>().join(", ")
}

/// `((a AND b) AND c)`.
fn chained(operands: &[Expr], word: &str) -> String {
    let rest: String = operands[1..].iter().map(|operand| format!(" {word} {})", shown(operand))).collect();
    "(".repeat(operands.len() - 1) + &shown(&operands[0]) + &rest
}

fn shown(expr: &Expr) -> String {
    with_stack(|| match &expr.kind {
        ExprKind::Literal(literal) => shown_literal(literal),
        ExprKind::Column(name) => name.last.text.clone(),
        ExprKind::Parameter(name) => name.clone(),
        ExprKind::Star(_) => "1".into(),
        ExprKind::Unary(UnaryOperator::Minus, operand) => format!("(- {})", shown(operand)),
        ExprKind::Unary(UnaryOperator::Plus, operand) => format!("(+ {})", shown(operand)),
        ExprKind::Unary(UnaryOperator::BitNot, operand) => format!("~{}", shown(operand)),
        ExprKind::Binary(BinaryOperator::Concat, left, right) => format!("concat({}, {})", shown(left), shown(right)),
        ExprKind::Binary(BinaryOperator::NotEqual, left, right) => {
            format!("(NOT ({} = {}))", shown(left), shown(right))
        }
        ExprKind::Binary(operator, left, right) => {
            format!("({} {} {})", shown(left), operator_name(*operator), shown(right))
        }
        ExprKind::And(operands) => chained(operands, "AND"),
        ExprKind::Or(operands) => chained(operands, "OR"),
        ExprKind::Not(operand) => match &operand.kind {
            ExprKind::IsNull(value) => format!("({} IS NOT NULL)", shown(value)),
            _ => format!("(NOT {})", shown(operand)),
        },
        ExprKind::IsNull(value) => format!("({} IS NULL)", shown(value)),
        ExprKind::Between { value, low, high } => format!("between({})", joined([&**value, low, high])),
        ExprKind::InList(value, list) => format!("({} IN ({}))", shown(value), joined(list)),
        ExprKind::InQuery(value, _) => format!("({} IN (listquery()))", shown(value)),
        ExprKind::LikeMany { value, all, .. } => format!("like{}({})", if *all { "all" } else { "any" }, shown(value)),
        ExprKind::Exists(_) => "exists()".into(),
        ExprKind::Subquery(_) => "scalarsubquery()".into(),
        ExprKind::Case { operand, branches, otherwise } => {
            let operand = operand.as_deref().map(shown);
            let branch = |(when, result): &(Expr, Expr)| match &operand {
                // A nested CASE would double the name at each level.
                Some(operand) if operand.len() < 200 => {
                    format!(" WHEN ({operand} = {}) THEN {}", shown(when), shown(result))
                }
                _ => format!(" WHEN {} THEN {}", shown(when), shown(result)),
            };
            let otherwise = otherwise.as_ref().map(|otherwise| format!(" ELSE {}", shown(otherwise)));
            format!("CASE{}{} END", branches.iter().map(branch).collect::<String>(), otherwise.unwrap_or_default())
        }
        ExprKind::Cast { value, to, or_null } => {
            let word = if *or_null { "TRY_CAST" } else { "CAST" };
            format!("{word}({} AS {})", shown(value), to.to_string().to_uppercase())
        }
        ExprKind::Call(call) => shown_call(call),
        ExprKind::Index(array, index) => format!("{}[{}]", shown(array), shown(index)),
        ExprKind::Row(items) => format!("({})", joined(items)),
    })
}

fn shown_literal(literal: &Literal) -> String {
    match literal {
        Literal::Value(Value::Null, _) => "NULL".into(),
        Literal::Value(value, data_type) => print::to_string(
            Vector::constant(data_type.clone(), value, 1).stored(),
            0,
            data_type,
            &Zone::UTC,
            print::Notation::Cast,
        ),
        Literal::Typed(text, data_type) => format!("{} '{text}'", data_type.to_string().to_uppercase()),
    }
}

fn shown_call(call: &Call) -> String {
    let name = match call.name.text.as_str() {
        "rlike" => "RLIKE",
        "array_agg" => "collect_list",
        other => other,
    };
    let mut text = match (name, &call.args[..]) {
        ("like", [value, pattern, ..]) => format!("{} LIKE {}", shown(value), shown(pattern)),
        ("extract", [field, source]) => format!("extract({} FROM {})", shown(field), shown(source)),
        ("rank" | "dense_rank" | "percent_rank", []) => format!("{}()", name.to_uppercase()),
        ("first" | "last", [value, _]) => format!("{name}({})", shown(value)),
        ("if", arguments) => format!("(IF({}))", joined(arguments)),
        (_, arguments) => {
            let defaults =
                SHOWN_DEFAULTS.iter().find(|(function, count, _)| (*function, *count) == (name, arguments.len()));
            let defaults = defaults.map(|(.., defaults)| format!(", {defaults}")).unwrap_or_default();
            format!("{name}({}{}{defaults})", if call.distinct { "DISTINCT " } else { "" }, joined(arguments))
        }
    };
    if !call.within_group.is_empty() {
        text += &format!(" WITHIN GROUP (ORDER BY {})", joined(call.within_group.iter().map(|key| &key.expr)));
    }
    if let Some(filter) = &call.filter {
        text += &format!(" FILTER (WHERE {})", shown(filter));
    }
    match &call.over {
        Some(Window::Named(window)) => format!("{text} OVER {window}"),
        Some(Window::Spec(spec)) => format!("{text} OVER ({})", shown_window(spec, name)),
        None => text,
    }
}

fn shown_window(spec: &WindowSpec, function: &str) -> String {
    let key = |key: &OrderKey| {
        let (direction, nulls) =
            (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
        format!("{} {direction} NULLS {nulls}", shown(&key.expr))
    };
    let bound = |bound: &FrameBound, outwards| match bound {
        FrameBound::Unbounded => format!("UNBOUNDED {outwards}"),
        FrameBound::Preceding(distance) => format!("{} PRECEDING", shown(distance)),
        FrameBound::CurrentRow => "CURRENT ROW".into(),
        FrameBound::Following(distance) => format!("{} FOLLOWING", shown(distance)),
    };
    let mut parts = Vec::new();
    if !spec.partition_by.is_empty() {
        parts.push(format!("PARTITION BY {}", joined(&spec.partition_by)));
    }
    if !spec.order_by.is_empty() {
        parts.push(format!("ORDER BY {}", spec.order_by.iter().map(key).collect::<Vec<_>>().join(", ")));
    }
    let is_ranking = matches!(function, "row_number" | "rank" | "dense_rank" | "percent_rank" | "ntile");
    let (by_value, start, end) = match &spec.frame {
        Some(frame) => (frame.by_value, &frame.start, &frame.end),
        None if spec.order_by.is_empty() => (false, &FrameBound::Unbounded, &FrameBound::Unbounded),
        None => (!is_ranking, &FrameBound::Unbounded, &FrameBound::CurrentRow),
    };
    let units = if by_value { "RANGE" } else { "ROWS" };
    parts.push(format!("{units} BETWEEN {} AND {}", bound(start, "PRECEDING"), bound(end, "FOLLOWING")));
    parts.join(" ")
}
