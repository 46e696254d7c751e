//! Expressions, with the parentheses that their operators need.

use super::text::{ToSql, clause, list_clause, subquery, tuple_clause, when, word};
use crate::column::Value;
use crate::sql::ast::{
    BinaryOperator, Call, Expr, ExprKind, Frame, FrameBound, Literal, OrderKey, UnaryOperator, Window,
};
use crate::sql::parser::{TIME_UNITS, with_stack};
use crate::sql::quote::quoted;

/// How tightly an expression holds together, loosest first. It is coarser than the parser's scale: where few readers
/// know the order, as among the bit operators, parentheses show it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Grip {
    Or,
    And,
    Not,
    Test,
    Bits,
    Sum,
    Product,
    Sign,
    Operand,
}

fn symbol(operator: BinaryOperator) -> (&'static str, Grip) {
    use BinaryOperator as Op;
    match operator {
        Op::Add => ("+", Grip::Sum),
        Op::Subtract => ("-", Grip::Sum),
        Op::Concat => ("||", Grip::Sum),
        Op::Multiply => ("*", Grip::Product),
        Op::Divide => ("/", Grip::Product),
        Op::Remainder => ("%", Grip::Product),
        Op::IntegerDivide => ("DIV", Grip::Product),
        Op::BitAnd => ("&", Grip::Bits),
        Op::BitOr => ("|", Grip::Bits),
        Op::BitXor => ("^", Grip::Bits),
        Op::ShiftLeft => ("<<", Grip::Bits),
        Op::ShiftRight => (">>", Grip::Bits),
        Op::ShiftRightUnsigned => (">>>", Grip::Bits),
        Op::Equal => ("=", Grip::Test),
        Op::NotEqual => ("<>", Grip::Test),
        Op::NullSafeEqual => ("<=>", Grip::Test),
        Op::Less => ("<", Grip::Test),
        Op::LessOrEqual => ("<=", Grip::Test),
        Op::Greater => (">", Grip::Test),
        Op::GreaterOrEqual => (">=", Grip::Test),
    }
}

fn grip(kind: &ExprKind) -> Grip {
    use ExprKind::{And, Between, Binary, InList, InQuery, IsNull, LikeMany, Not, Or, Unary};
    match kind {
        Or(_) => Grip::Or,
        And(_) => Grip::And,
        Not(_) => Grip::Not,
        IsNull(_) | Between { .. } | InList(..) | InQuery(..) | LikeMany { .. } => Grip::Test,
        Binary(operator, ..) => symbol(*operator).1,
        Unary(..) => Grip::Sign,
        _ => Grip::Operand,
    }
}

/// An operand of an operator whose grip is `outer`.
fn inside(expr: &Expr, outer: Grip) -> String {
    if grip(&expr.kind) > outer { expr.to_sql() } else { format!("({})", expr.to_sql()) }
}

/// An expression where the grammar would take `AND` or `IN` for the next clause.
pub fn value(expr: &Expr) -> String {
    inside(expr, Grip::Test)
}

/// An expression where the grammar takes no operator.
pub fn operand(expr: &Expr) -> String {
    inside(expr, Grip::Sign)
}

impl ToSql for Expr {
    fn to_sql(&self) -> String {
        let joined = |operands: &[Expr], word| {
            Vec::from_iter(operands.iter().map(|operand| inside(operand, grip(&self.kind)))).join(word)
        };
        with_stack(|| match &self.kind {
            ExprKind::Literal(literal) => literal.to_sql(),
            ExprKind::Column(name) => name.to_sql(),
            ExprKind::Parameter(name) => format!(":{}", quoted(name)),
            ExprKind::Star(star) => {
                let qualifier: String = star.qualifier.iter().map(|part| part.to_sql() + ".").collect();
                format!("{qualifier}*{}", tuple_clause(" EXCEPT ", &star.except))
            }
            ExprKind::Unary(operator, signed) => unary(*operator, signed),
            ExprKind::Binary(operator, left, right) => binary(*operator, left, right),
            ExprKind::And(operands) => joined(operands, " AND "),
            ExprKind::Or(operands) => joined(operands, " OR "),
            ExprKind::Not(negated) => match &negated.kind {
                ExprKind::IsNull(tested) => format!("{} IS NOT NULL", value(tested)),
                _ => format!("NOT {}", operand(negated)),
            },
            ExprKind::IsNull(tested) => format!("{} IS NULL", value(tested)),
            ExprKind::Between { value: tested, low, high } => {
                format!("{} BETWEEN {} AND {}", value(tested), value(low), value(high))
            }
            ExprKind::InList(tested, items) => format!("{} IN ({})", value(tested), items.to_sql()),
            ExprKind::InQuery(tested, query) => format!("{} IN {}", value(tested), subquery(&**query)),
            ExprKind::LikeMany { function, value: tested, patterns, all } => {
                let quantifier = if *all { "ALL" } else { "ANY" };
                format!("{} {} {quantifier} ({})", value(tested), function.text.to_uppercase(), patterns.to_sql())
            }
            ExprKind::Exists(query) => format!("EXISTS {}", subquery(&**query)),
            ExprKind::Subquery(query) => subquery(&**query),
            ExprKind::Case { operand, branches, otherwise } => {
                let branch =
                    |(test, result): &(Expr, Expr)| format!(" WHEN {} THEN {}", test.to_sql(), result.to_sql());
                let branches: String = branches.iter().map(branch).collect();
                format!(
                    "CASE{}{branches}{} END",
                    clause(" ", operand.as_deref()),
                    clause(" ELSE ", otherwise.as_deref())
                )
            }
            ExprKind::Cast { value, to, or_null } => {
                format!("{}CAST({} AS {})", when(*or_null, "TRY_"), value.to_sql(), to.to_sql())
            }
            ExprKind::Call(call) => call.to_sql(),
            ExprKind::Index(array, index) => format!("{}[{}]", operand(array), index.to_sql()),
            ExprKind::Row(items) => format!("({})", items.to_sql()),
        })
    }
}

fn unary(operator: UnaryOperator, signed: &Expr) -> String {
    let sign = match operator {
        UnaryOperator::Minus => '-',
        UnaryOperator::Plus => '+',
        UnaryOperator::BitNot => '~',
    };
    // Before a number, a minus would become part of it, or of a comment.
    match signed.kind {
        ExprKind::Column(_) | ExprKind::Call(_) => format!("{sign}{}", signed.to_sql()),
        _ => format!("{sign}({})", signed.to_sql()),
    }
}

fn binary(operator: BinaryOperator, left: &Expr, right: &Expr) -> String {
    let (symbol, own) = symbol(operator);
    let continues_chain = match left.kind {
        ExprKind::Binary(inner, ..) if own == Grip::Bits => inner == operator,
        _ => own > Grip::Bits && grip(&left.kind) == own,
    };
    let left = if continues_chain { left.to_sql() } else { inside(left, own) };
    format!("{left} {symbol} {}", inside(right, own))
}

impl ToSql for Call {
    fn to_sql(&self) -> String {
        [
            format!("{}({}{})", word(&self.name), when(self.distinct, "DISTINCT "), arguments(self)),
            list_clause(" WITHIN GROUP (ORDER BY ", &self.within_group) + when(!self.within_group.is_empty(), ")"),
            clause(" FILTER (WHERE ", self.filter.as_ref()) + when(self.filter.is_some(), ")"),
            when(self.ignore_nulls, " IGNORE NULLS").into(),
            clause(" OVER ", self.over.as_ref()),
        ]
        .concat()
    }
}

fn arguments(call: &Call) -> String {
    let Some((first, rest)) = call.args.split_first() else { return String::new() };
    let first = match (call.name.text.as_str(), &first.kind) {
        // Spark takes a unit only as a bare word.
        ("timestampadd" | "timestampdiff", ExprKind::Literal(Literal::Value(Value::String(unit), _)))
            if TIME_UNITS.contains(&unit.as_str()) && rest.len() == 2 =>
        {
            unit.clone()
        }
        ("position", _) => value(first),
        _ => first.to_sql(),
    };
    first + &list_clause(", ", rest)
}

impl ToSql for OrderKey {
    fn to_sql(&self) -> String {
        let nulls = if self.nulls_first { " NULLS FIRST" } else { " NULLS LAST" };
        self.expr.to_sql() + when(self.descending, " DESC") + when(self.nulls_first == self.descending, nulls)
    }
}

impl ToSql for Window {
    fn to_sql(&self) -> String {
        let spec = match self {
            Self::Named(name) => return name.to_sql(),
            Self::Spec(spec) => spec,
        };
        let clauses = list_clause(" PARTITION BY ", &spec.partition_by)
            + &list_clause(" ORDER BY ", &spec.order_by)
            + &clause(" ", spec.frame.as_ref());
        format!("({})", clauses.trim_start())
    }
}

impl ToSql for Frame {
    fn to_sql(&self) -> String {
        let bound = |bound: &FrameBound, outwards| match bound {
            FrameBound::Unbounded => format!("UNBOUNDED {outwards}"),
            FrameBound::Preceding(distance) => value(distance) + " PRECEDING",
            FrameBound::CurrentRow => "CURRENT ROW".into(),
            FrameBound::Following(distance) => value(distance) + " FOLLOWING",
        };
        let units = if self.by_value { "RANGE" } else { "ROWS" };
        format!("{units} BETWEEN {} AND {}", bound(&self.start, "PRECEDING"), bound(&self.end, "FOLLOWING"))
    }
}
