//! Expressions other than calls and subqueries.

use super::binder::Binder;
use super::block::Stage;
use super::scope::Scope;
use super::typing::{all_of, any_of, null, text, type_of};
use crate::column::{DataType, Value};
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::function::CastMode;
use crate::sql::ast::{self, BinaryOperator, ExprKind, Literal, Name, UnaryOperator};
use crate::sql::with_stack;

/// Functions that may be written without parentheses, where no column has their name.
const BARE_FUNCTIONS: [(&str, &str); 6] = [
    ("current_date", "current_date"),
    ("current_timestamp", "current_timestamp"),
    ("current_schema", "current_database"),
    ("current_user", "current_user"),
    ("session_user", "current_user"),
    ("grouping__id", "grouping_id"),
];

/// The registry's name for an operator.
pub fn operator_name(operator: BinaryOperator) -> &'static str {
    match operator {
        BinaryOperator::Add => "+",
        BinaryOperator::Subtract => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Remainder => "%",
        BinaryOperator::IntegerDivide => "div",
        BinaryOperator::Concat => "concat",
        BinaryOperator::BitAnd => "&",
        BinaryOperator::BitOr => "|",
        BinaryOperator::BitXor => "^",
        BinaryOperator::ShiftLeft => "shiftleft",
        BinaryOperator::ShiftRight => "shiftright",
        BinaryOperator::ShiftRightUnsigned => "shiftrightunsigned",
        BinaryOperator::Equal => "=",
        BinaryOperator::NotEqual => "!=",
        BinaryOperator::NullSafeEqual => "<=>",
        BinaryOperator::Less => "<",
        BinaryOperator::LessOrEqual => "<=",
        BinaryOperator::Greater => ">",
        BinaryOperator::GreaterOrEqual => ">=",
    }
}

/// The items of `(a, b)`, or a lone expression.
pub fn row_items(expr: &ast::Expr) -> &[ast::Expr] {
    if let ExprKind::Row(items) = &expr.kind { items } else { std::slice::from_ref(expr) }
}

fn check_row_lengths(left: &ast::Expr, right: &ast::Expr) -> Result<()> {
    let length = row_items(left).len();
    if row_items(right).len() != length {
        return Err(Error::sql(format!("expected a row of {length} values")).at(&right.span));
    }
    Ok(())
}

/// The two sides of `a = b OR (a IS NULL AND b IS NULL)`. That keeps the same rows as `a <=> b`, which a join can hash.
fn spelt_out_null_safe(condition: &Expr) -> Option<[&Expr; 2]> {
    let Expr::Or(choices) = condition else { return None };
    let ([Expr::And(tests), equality] | [equality, Expr::And(tests)]) = &choices[..] else { return None };
    let ([left, right], [first, second]) = (equality.as_call("=")?, &tests[..]) else { return None };
    let tests_for_null = |test: &Expr, side: &Expr| {
        let is_widened = |inner: &&[Expr]| inner[0].data_type().is_integer() && *side.data_type() == DataType::BigInt;
        let widened = side.as_call("cast").filter(is_widened);
        test.as_call("isnull").is_some_and(|tested| tested[0] == *side || widened == Some(tested))
    };
    let tests_both = |one, other| tests_for_null(one, left) && tests_for_null(other, right);
    (!condition.is_volatile() && (tests_both(first, second) || tests_both(second, first))).then_some([left, right])
}

impl Binder<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let block = self.block();
        if let Some((_, key)) = block.keys.iter().find(|(written, _)| block.prefers_aliases && written == expr) {
            return Ok(key.clone());
        }
        let bound = with_stack(|| self.expr_kind(&expr.kind, &expr.span))?;
        self.findings.inspect(|findings| findings.types.insert(&expr.span, bound.data_type().clone()));
        Ok(bound)
    }

    pub(super) fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.expr(expr)?;
        self.as_condition(value, &expr.span)
    }

    /// The condition of `clause`, which is tested at `stage`.
    pub(super) fn clause_condition(&mut self, expr: &ast::Expr, stage: Stage, clause: &str) -> Result<Expr> {
        let condition = self.condition(expr)?;
        self.block().check_stage(&condition, stage, clause)?;
        // HAVING stays as it is written, since it may repeat a key of GROUP BY.
        if stage != Stage::Input {
            return Ok(condition);
        }
        let shorten = |part: Expr| match spelt_out_null_safe(&part) {
            Some([left, right]) => self.same(left.clone(), right.clone(), &expr.span),
            None => Ok(part),
        };
        condition.into_conjuncts().into_iter().map(shorten).collect::<Result<_>>().map(all_of)
    }

    /// An expression that reads no column. `what` names it in an error.
    pub(super) fn constant(&mut self, expr: &ast::Expr, what: &str) -> Result<Expr> {
        let (value, _) = self.in_block(Scope::default(), |binder| binder.expr(expr))?;
        if !value.is_constant() {
            return Err(Error::sql(format!("{what} must be a constant")).at(&expr.span));
        }
        Ok(value)
    }

    pub(super) fn constant_integer(&mut self, expr: &ast::Expr, what: &str) -> Result<i64> {
        let number = self.constant(expr, what)?.evaluate_constant()?.as_int();
        number.ok_or_else(|| Error::sql(format!("{what} must be an integer")).at(&expr.span))
    }

    fn expr_kind(&mut self, kind: &ExprKind, span: &Span) -> Result<Expr> {
        match kind {
            ExprKind::Literal(literal) => self.literal(literal, span),
            ExprKind::Column(name) => self.column(name),
            ExprKind::Parameter(name) => self.parameter(name, span),
            ExprKind::Unary(operator, operand) => {
                let name = match operator {
                    UnaryOperator::Minus => "negative",
                    UnaryOperator::Plus => "positive",
                    UnaryOperator::BitNot => "~",
                };
                self.operator(name, [&**operand], span)
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            ExprKind::And(operands) => self.conditions(operands).map(Expr::And),
            ExprKind::Or(operands) => self.conditions(operands).map(Expr::Or),
            ExprKind::Not(operand) => match &operand.kind {
                ExprKind::IsNull(value) => self.operator("isnotnull", [&**value], span),
                _ => self.condition(operand).and_then(|operand| self.not(operand, span)),
            },
            ExprKind::IsNull(value) => self.operator("isnull", [&**value], span),
            ExprKind::Between { value, low, high } => {
                self.compare_each(value, [(">=", &**low), ("<=", high)], span).map(all_of)
            }
            ExprKind::InList(value, list) if matches!(value.kind, ExprKind::Row(_)) => {
                list.iter().map(|row| self.same_rows(value, row)).collect::<Result<_>>().map(any_of)
            }
            ExprKind::InList(value, list) => self.operator("in", std::iter::once(&**value).chain(list), span),
            ExprKind::LikeMany { function, value, patterns, all } => {
                let tests = patterns.iter().map(|pattern| (function.text.as_str(), pattern));
                self.compare_each(value, tests, span).map(if *all { all_of } else { any_of })
            }
            ExprKind::InQuery(value, query) => self.in_subquery(value, query, span),
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::Subquery(query) => self.scalar_subquery(query),
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), span)
            }
            ExprKind::Cast { value, to, or_null } => {
                let value = self.expr(value)?;
                if value.data_type() == to && to.is_integer() && matches!(value, Expr::Literal(_)) {
                    // Beside a DECIMAL, `3` has one digit but `CAST(3 AS INT)` has ten.
                    return self.call_cast(value, to, CastMode::Strict, span);
                }
                if *or_null { self.cast_in_mode(value, to, CastMode::Try, span) } else { self.cast(value, to, span) }
            }
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::Index(array, index) => self.operator("[]", [&**array, index], span),
            ExprKind::Star(_) => {
                Err(Error::sql("`*` stands only in a select list or among a function's arguments").at(span))
            }
            ExprKind::Row(_) => {
                Err(Error::sql("Stoa does not support the type STRUCT, which `(a, b)` would be here").at(span))
            }
        }
    }

    fn operator<'e>(
        &mut self,
        name: &str,
        operands: impl IntoIterator<Item = &'e ast::Expr>,
        span: &Span,
    ) -> Result<Expr> {
        let operands = operands.into_iter().map(|operand| self.expr(operand)).collect::<Result<_>>()?;
        self.apply(name, operands, span)
    }

    fn conditions(&mut self, operands: &[ast::Expr]) -> Result<Vec<Expr>> {
        operands.iter().map(|operand| self.condition(operand)).collect()
    }

    fn binary(&mut self, operator: BinaryOperator, left: &ast::Expr, right: &ast::Expr, span: &Span) -> Result<Expr> {
        use BinaryOperator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, NullSafeEqual};
        match (operator, &left.kind) {
            (Equal | NullSafeEqual, ExprKind::Row(_)) => self.same_rows(left, right),
            (NotEqual, ExprKind::Row(_)) => self.same_rows(left, right).and_then(|same| self.not(same, span)),
            (Less | LessOrEqual | Greater | GreaterOrEqual, ExprKind::Row(_)) => {
                self.ordered_rows(operator, left, right, span)
            }
            _ => self.operator(operator_name(operator), [left, right], span),
        }
    }

    /// The fields of a row. Spark takes a row for a struct, in which NULL is a value like any other, and the least.
    /// So it is in an array, and each field is put in one.
    pub(super) fn fields(&mut self, row: &ast::Expr) -> Result<Vec<Expr>> {
        row_items(row).iter().map(|field| self.operator("array", [field], &field.span)).collect()
    }

    /// `(a, b) = (c, d)`, in which NULL equals NULL.
    fn same_rows(&mut self, left: &ast::Expr, right: &ast::Expr) -> Result<Expr> {
        check_row_lengths(left, right)?;
        let (values, others) = (self.exprs(row_items(left))?, self.exprs(row_items(right))?);
        self.all_same(&values, &others, &right.span).map(all_of)
    }

    /// `(a, b) < (c, d)`: the first field that differs decides, or else the last.
    fn ordered_rows(
        &mut self,
        operator: BinaryOperator,
        left: &ast::Expr,
        right: &ast::Expr,
        span: &Span,
    ) -> Result<Expr> {
        check_row_lengths(left, right)?;
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for (value, other) in self.fields(left)?.into_iter().zip(self.fields(right)?) {
            conditions.push(self.apply("!=", vec![value.clone(), other.clone()], span)?);
            results.push(self.apply(operator_name(operator), vec![value, other], span)?);
        }
        conditions.pop();
        self.choice(conditions, results, span)
    }

    /// Tests one value with several operators and operands.
    fn compare_each<'e>(
        &mut self,
        value: &ast::Expr,
        tests: impl IntoIterator<Item = (&'e str, &'e ast::Expr)>,
        span: &Span,
    ) -> Result<Vec<Expr>> {
        let value = self.expr(value).map(|value| self.copyable(value))?;
        let test = |(operator, operand)| {
            self.expr(operand).and_then(|operand| self.apply(operator, vec![value.clone(), operand], span))
        };
        tests.into_iter().map(test).collect()
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
        span: &Span,
    ) -> Result<Expr> {
        let conditions = match operand {
            Some(operand) => self.compare_each(operand, branches.iter().map(|(when, _)| ("=", when)), span)?,
            None => branches.iter().map(|(when, _)| self.condition(when)).collect::<Result<_>>()?,
        };
        let results = branches.iter().map(|(_, result)| result).chain(otherwise).map(|result| self.expr(result));
        let results = results.collect::<Result<_>>()?;
        self.choice(conditions, results, span)
    }

    /// A CASE with a result for each condition, and perhaps one more for when none holds.
    pub(super) fn choice(&self, conditions: Vec<Expr>, results: Vec<Expr>, span: &Span) -> Result<Expr> {
        let mut results = self.unify(results, "the possible results", span)?;
        let otherwise = if results.len() > conditions.len() { results.pop() } else { None };
        let otherwise = Box::new(otherwise.unwrap_or_else(|| null(results[0].data_type())));
        Ok(Expr::Case { branches: conditions.into_iter().zip(results).collect(), otherwise })
    }

    fn column(&mut self, name: &Name) -> Result<Expr> {
        let innermost = self.blocks.len() - 1;
        for level in (0..=innermost).rev() {
            if let Some(value) = self.blocks[level].resolve(name)? {
                return Ok((level..innermost).fold(value, |value, lender| self.lend(lender, value)));
            }
        }
        match BARE_FUNCTIONS.iter().find(|(word, _)| name.qualifier.is_empty() && name.last.is(word)) {
            Some((_, function)) => {
                let function = ast::Ident { text: (*function).into(), span: name.span() };
                self.call(&ast::Call::plain(function, Vec::new()), &name.span())
            }
            None => Err(self.block().unknown(name)),
        }
    }

    /// The column that stands for `value`, of the block at `level`, inside that block's subquery.
    pub(super) fn lend(&mut self, level: usize, value: Expr) -> Expr {
        if let Some((column, _)) = self.blocks[level].lent.iter().find(|(_, lent)| *lent == value) {
            return column.clone().into();
        }
        let column = self.column_for(value.as_column().map_or("outer", |column| &column.name), &value);
        self.blocks[level].lent.push((column.clone(), value));
        column.into()
    }

    fn parameter(&self, name: &str, span: &Span) -> Result<Expr> {
        let Some((_, value)) = self.parameters.iter().rfind(|(known, _)| known == name) else {
            let error = Error::sql(format!("the parameter `:{name}` has no value")).at(span);
            return Err(error.suggest(name, self.parameters.iter().map(|(known, _)| known)));
        };
        self.value(value, span)
    }

    fn value(&self, value: &Value, span: &Span) -> Result<Expr> {
        match (value, type_of(value)) {
            (Value::Array(elements), _) => self.apply(
                "array",
                elements.iter().map(|element| self.value(element, span)).collect::<Result<_>>()?,
                span,
            ),
            (_, Some(data_type)) => Ok(Expr::literal(value, data_type)),
            (_, None) => Err(Error::sql("the parameter has more digits than a DECIMAL holds").at(span)),
        }
    }

    fn literal(&self, literal: &Literal, span: &Span) -> Result<Expr> {
        let (written, data_type) = match literal {
            Literal::Value(value, data_type) => return Ok(Expr::literal(value, data_type.clone())),
            Literal::Typed(written, data_type) => (written, data_type),
        };
        // A bad literal is an error even with ANSI mode off.
        match self.cast_in_mode(text(written), data_type, CastMode::Try, span)?.evaluate_constant()? {
            Value::Null => Err(Error::sql(format!("'{written}' is not a valid {data_type}")).at(span)),
            value => Ok(Expr::literal(&value, data_type.clone())),
        }
    }
}
