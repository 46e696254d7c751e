//! Expressions, by precedence climbing.

use super::cursor::Parser;
use crate::column::{DataType, Value};
use crate::error::{Error, Result, Span};
use crate::sql::ast::{BinaryOperator, Call, Expr, ExprKind, Ident, Literal, Star, UnaryOperator};
use crate::sql::lexer::TokenKind;

/// How tightly an operator holds its operands, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    /// IS, IN, BETWEEN and LIKE.
    Predicate,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
}

/// Words that end an expression, so that finding one where an operand belongs means the operand is missing.
const NEVER_OPERANDS: [&str; 15] = [
    "SELECT", "FROM", "WHERE", "GROUP BY", "ORDER BY", "HAVING", "UNION", "JOIN", "ON", "AND", "OR", "AS", "WHEN",
    "THEN", "ELSE",
];

const PATTERN_OPERATORS: [(&str, &str); 4] =
    [("LIKE", "like"), ("ILIKE", "ilike"), ("RLIKE", "rlike"), ("REGEXP", "rlike")];

impl Parser {
    pub fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Lowest)
    }

    /// An expression that stops before IN, AND and the other words that also separate clauses.
    pub(super) fn value_expr(&mut self) -> Result<Expr> {
        self.expr_above(Precedence::Predicate)
    }

    /// An expression whose operators all hold more tightly than `floor`.
    fn expr_above(&mut self, floor: Precedence) -> Result<Expr> {
        self.nested(|parser| {
            parser.chain(|parser| {
                let start = parser.span();
                let mut expr = parser.prefixed(&start)?;
                while parser.next_precedence().is_some_and(|precedence| precedence > floor) {
                    let kind = parser.infix(expr)?;
                    expr = parser.finish(kind, &start);
                    parser.grow()?;
                }
                Ok(expr)
            })
        })
    }

    /// The expression that began at `start` and ends here.
    pub(super) fn finish(&self, kind: ExprKind, start: &Span) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// The operator that comes next, and how many tokens it has.
    fn binary_operator(&self) -> Option<(BinaryOperator, Precedence, usize)> {
        use {BinaryOperator as Op, Precedence as P};
        let (operator, precedence) = match self.text(0) {
            ">" if self.is("> > >") => return Some((Op::ShiftRightUnsigned, P::Shift, 3)),
            ">" if self.is("> >") => return Some((Op::ShiftRight, P::Shift, 2)),
            "*" => (Op::Multiply, P::Product),
            "/" => (Op::Divide, P::Product),
            "%" => (Op::Remainder, P::Product),
            "+" => (Op::Add, P::Sum),
            "-" => (Op::Subtract, P::Sum),
            "||" => (Op::Concat, P::Sum),
            "<<" => (Op::ShiftLeft, P::Shift),
            "&" => (Op::BitAnd, P::BitAnd),
            "^" => (Op::BitXor, P::BitXor),
            "|" => (Op::BitOr, P::BitOr),
            "=" | "==" => (Op::Equal, P::Comparison),
            "<>" | "!=" => (Op::NotEqual, P::Comparison),
            "<=>" => (Op::NullSafeEqual, P::Comparison),
            "<" => (Op::Less, P::Comparison),
            "<=" | "!>" => (Op::LessOrEqual, P::Comparison),
            ">" => (Op::Greater, P::Comparison),
            ">=" | "!<" => (Op::GreaterOrEqual, P::Comparison),
            _ if self.is("DIV") => (Op::IntegerDivide, P::Product),
            _ => return None,
        };
        Some((operator, precedence, 1))
    }

    fn next_precedence(&self) -> Option<Precedence> {
        if let Some((_, precedence, _)) = self.binary_operator() {
            return Some(precedence);
        }
        match self.kind(0) {
            TokenKind::Word if self.is("OR") => Some(Precedence::Or),
            TokenKind::Word if self.is("AND") => Some(Precedence::And),
            TokenKind::Word => {
                let is_predicate = self.is_any(&["IS", "NOT", "IN", "BETWEEN"])
                    || PATTERN_OPERATORS.iter().any(|(word, _)| self.is(word));
                is_predicate.then_some(Precedence::Predicate)
            }
            _ => None,
        }
    }

    fn infix(&mut self, left: Expr) -> Result<ExprKind> {
        if let Some((operator, precedence, length)) = self.binary_operator() {
            self.skip(length);
            return Ok(ExprKind::Binary(operator, Box::new(left), Box::new(self.expr_above(precedence)?)));
        }
        if self.is("OR") {
            return self.operands(left, "OR", Precedence::Or).map(ExprKind::Or);
        }
        if self.is("AND") {
            return self.operands(left, "AND", Precedence::And).map(ExprKind::And);
        }
        let (start, value) = (left.span.clone(), Box::new(left));
        let is_test = self.eat("IS");
        let negated = self.eat("NOT");
        let kind = if is_test { self.test(value)? } else { self.predicate(value, negated)? };
        Ok(if negated { ExprKind::Not(Box::new(self.finish(kind, &start))) } else { kind })
    }

    fn operands(&mut self, first: Expr, word: &str, precedence: Precedence) -> Result<Vec<Expr>> {
        let mut operands = vec![first];
        while self.eat(word) {
            operands.push(self.expr_above(precedence)?);
        }
        Ok(operands)
    }

    /// What follows `IS [NOT]`.
    fn test(&mut self, value: Box<Expr>) -> Result<ExprKind> {
        if self.eat_any(&["NULL", "UNKNOWN"]) {
            return Ok(ExprKind::IsNull(value));
        }
        let start = value.span.clone();
        if self.is_any(&["TRUE", "FALSE"]) {
            return Ok(ExprKind::Binary(BinaryOperator::NullSafeEqual, value, Box::new(self.operand()?)));
        }
        if !self.eat("DISTINCT FROM") {
            return Err(self.expected("NULL, TRUE, FALSE or DISTINCT FROM"));
        }
        let same = ExprKind::Binary(BinaryOperator::NullSafeEqual, value, Box::new(self.value_expr()?));
        Ok(ExprKind::Not(Box::new(self.finish(same, &start))))
    }

    fn predicate(&mut self, value: Box<Expr>, negated: bool) -> Result<ExprKind> {
        if self.eat("BETWEEN") {
            let low = Box::new(self.value_expr()?);
            self.expect("AND")?;
            return Ok(ExprKind::Between { value, low, high: Box::new(self.value_expr()?) });
        }
        if self.eat("IN") {
            if self.at_parenthesized_query() {
                return Ok(ExprKind::InQuery(value, self.subquery()?));
            }
            return Ok(ExprKind::InList(value, self.tuple(Self::expr)?));
        }
        let span = self.span();
        let Some(name) = self.choose(&PATTERN_OPERATORS) else { return Err(self.expected("IN, BETWEEN or LIKE")) };
        let function = Ident { text: name.into(), span };
        if self.is_any(&["ANY (", "SOME (", "ALL ("]) {
            // `NOT LIKE ALL` means like none of them, which is the negation of `LIKE ANY`.
            let all = self.take().is("ALL") != negated;
            return Ok(ExprKind::LikeMany { function, value, patterns: self.tuple(Self::expr)?, all });
        }
        let mut args = vec![*value, self.value_expr()?];
        args.extend(self.after("ESCAPE", Self::operand)?);
        Ok(ExprKind::Call(Box::new(Call::plain(function, args))))
    }

    /// An operand with the operators before it, and the subscripts and casts after it.
    fn prefixed(&mut self, start: &Span) -> Result<Expr> {
        if self.eat_any(&["NOT", "!"]) {
            let operand = self.expr_above(Precedence::Not)?;
            return Ok(self.finish(ExprKind::Not(Box::new(operand)), start));
        }
        let signs = [("-", UnaryOperator::Minus), ("+", UnaryOperator::Plus), ("~", UnaryOperator::BitNot)];
        if !self.at_negative_number()
            && let Some(sign) = self.choose(&signs)
        {
            let operand = self.expr_above(Precedence::Sign)?;
            return Ok(self.finish(ExprKind::Unary(sign, Box::new(operand)), start));
        }
        let mut expr = self.operand()?;
        while self.is_any(&["::", "[", ".", "->", "COLLATE"]) {
            let kind = self.suffix(Box::new(expr))?;
            expr = self.finish(kind, start);
            self.grow()?;
        }
        Ok(expr)
    }

    fn at_negative_number(&self) -> bool {
        self.is("-") && self.kind(1) == TokenKind::Number
    }

    fn suffix(&mut self, value: Box<Expr>) -> Result<ExprKind> {
        if self.eat("::") {
            return Ok(ExprKind::Cast { value, to: self.type_name()?, or_null: false });
        }
        if self.eat("[") {
            let index = Box::new(self.expr()?);
            self.expect("]")?;
            return Ok(ExprKind::Index(value, index));
        }
        Err(self.unsupported(match self.text(0) {
            "." => "the fields of a STRUCT",
            "->" => "lambda functions",
            _ => "COLLATE",
        }))
    }

    pub(super) fn operand(&mut self) -> Result<Expr> {
        let start = self.span();
        let kind = match self.kind(0) {
            _ if self.at_string(0) => ExprKind::Literal(Literal::text(self.string()?)),
            kind if kind == TokenKind::Number || self.at_negative_number() => ExprKind::Literal(self.number()?),
            TokenKind::Word | TokenKind::Backticked => self.named_operand()?,
            _ if self.at_parenthesized_query() => ExprKind::Subquery(self.subquery()?),
            _ if self.is("(") => match <[Expr; 1]>::try_from(self.tuple(Self::expr)?) {
                Ok([only]) => only.kind,
                Err(items) => ExprKind::Row(items),
            },
            _ if self.is("*") => self.star(Vec::new())?,
            _ if self.eat(":") => ExprKind::Parameter(self.ident()?.text),
            _ if self.is("?") => {
                return Err(self.unsupported("`?` parameters").hint("name the parameter, as in `:day`"));
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.finish(kind, &start))
    }

    /// An operand that starts with a word.
    fn named_operand(&mut self) -> Result<ExprKind> {
        if let Some(literal) = self.named_literal()? {
            return Ok(ExprKind::Literal(literal));
        }
        if self.is_any(&NEVER_OPERANDS) {
            return Err(self.expected("an expression"));
        }
        if self.eat("CASE") {
            return self.case();
        }
        if self.is("EXISTS (") {
            self.skip(1);
            if !self.at_parenthesized_query() {
                return Err(self.expected("a subquery").hint("Stoa does not support lambda functions"));
            }
            return self.subquery().map(ExprKind::Exists);
        }
        if self.is_any(&["CAST (", "TRY_CAST ("]) {
            let or_null = self.take().is("TRY_CAST");
            return self.parenthesized(|parser| parser.cast(or_null));
        }
        if self.is_at(1, "(") {
            return self.call().map(ExprKind::Call);
        }
        let mut name = self.name()?;
        if self.eat(".") {
            name.qualifier.push(name.last);
            return self.star(name.qualifier);
        }
        if self.is("(") {
            return Err(Error::sql(format!("no function named `{name}`")).at(&name.span()));
        }
        Ok(ExprKind::Column(Box::new(name)))
    }

    fn named_literal(&mut self) -> Result<Option<Literal>> {
        if self.eat("NULL") {
            return Ok(Some(Literal::Value(Value::Null, DataType::Null)));
        }
        if let Some(value) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            return Ok(Some(Literal::Value(value.into(), DataType::Boolean)));
        }
        if self.is("INTERVAL") && self.at_interval_amount(1) {
            return Ok(Some(self.interval()?.into()));
        }
        if self.at_string(1) && self.is("X") {
            return Err(self.unsupported("the type BINARY"));
        }
        if !self.at_string(1) || !self.is_any(&["DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIME"]) {
            return Ok(None);
        }
        let data_type = self.type_name()?;
        Ok(Some(Literal::Typed(self.string()?, data_type)))
    }

    fn star(&mut self, qualifier: Vec<Ident>) -> Result<ExprKind> {
        self.expect("*")?;
        let mut except = Vec::new();
        if self.is("EXCEPT (") && !self.at_query(2) {
            self.skip(1);
            except = self.tuple(Self::name)?;
        }
        Ok(ExprKind::Star(Star { qualifier, except }))
    }

    fn cast(&mut self, or_null: bool) -> Result<ExprKind> {
        let value = Box::new(self.expr()?);
        self.expect("AS")?;
        Ok(ExprKind::Cast { value, to: self.type_name()?, or_null })
    }

    fn case(&mut self) -> Result<ExprKind> {
        let operand = if self.is("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.is("WHEN") {
            self.expect("WHEN")?;
            let condition = self.expr()?;
            self.expect("THEN")?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.after("ELSE", Self::expr)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }
}
