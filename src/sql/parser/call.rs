//! Function calls: their arguments, the modifiers after them, and windows.

use super::cursor::Parser;
use crate::error::{Error, Result};
use crate::sql::ast::{Call, Expr, ExprKind, Frame, FrameBound, Literal, Window, WindowSpec};
use crate::sql::lexer::TokenKind;

pub const TIME_UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Parser {
    pub(super) fn call(&mut self) -> Result<Box<Call>> {
        let mut call = Box::new(Call::plain(self.ident()?, Vec::new()));
        call.name.text.make_ascii_lowercase();
        self.expect("(")?;
        if !self.is(")") {
            self.arguments(&mut call)?;
        }
        self.null_treatment(&mut call);
        self.expect(")")?;
        self.modifiers(&mut call)?;
        Ok(call)
    }

    /// Reads the arguments. Those that keywords separate are put in the order of the function's plain form.
    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        let separators: &[&str] = match call.name.text.as_str() {
            "trim" => return self.trim_arguments(call),
            "extract" if self.is_at(1, "FROM") => {
                call.args = vec![self.word_as_string()];
                self.skip(1);
                call.args.push(self.expr()?);
                return Ok(());
            }
            "position" => {
                call.args = vec![self.value_expr()?];
                while self.eat_any(&["IN", ","]) {
                    call.args.push(self.expr()?);
                }
                return Ok(());
            }
            "timestampadd" | "dateadd" | "date_add" => return self.unit_arguments(call, "timestampadd"),
            "timestampdiff" | "datediff" | "date_diff" | "timediff" => {
                return self.unit_arguments(call, "timestampdiff");
            }
            "substr" | "substring" => &[",", "FROM", "FOR"],
            "overlay" => &[",", "PLACING", "FROM", "FOR"],
            _ => &[","],
        };
        call.distinct = self.set_quantifier() == Some(true);
        loop {
            if self.is("SELECT") {
                let hint =
                    "a subquery takes parentheses of its own; for `= ANY` write IN, and for `> ALL` compare with max()";
                return Err(self.expected("an argument").hint(hint));
            }
            if self.is_at(1, "=>") {
                return Err(self.error(format!("`{}` takes no named arguments", call.name)));
            }
            call.args.push(self.expr()?);
            if !self.eat_any(separators) {
                return Ok(());
            }
        }
    }

    /// `DISTINCT` gives true and `ALL` false, unless it is a column named `all`.
    pub(super) fn set_quantifier(&mut self) -> Option<bool> {
        if self.is_any(&["ALL ,", "ALL )", "ALL FROM", "ALL AS"]) {
            return None;
        }
        self.choose(&[("DISTINCT", true), ("ALL", false)])
    }

    fn word_as_string(&mut self) -> Expr {
        let word = self.take();
        Expr { kind: ExprKind::Literal(Literal::text(word.text)), span: word.span }
    }

    /// Three arguments, of which the first is a bare unit, make the call one of `with_unit`.
    fn unit_arguments(&mut self, call: &mut Call, with_unit: &str) -> Result<()> {
        let unit =
            (self.kind(0) == TokenKind::Word && self.is_at(1, ",")).then(|| (self.is_any(&TIME_UNITS), self.span()));
        call.args = self.list(Self::expr)?;
        if let (Some((is_known, span)), 3) = (unit, call.args.len()) {
            if !is_known {
                let error = Error::sql(format!("`{}` is not a unit of time", span.text())).at(&span);
                return Err(error.hint(format!("the units are {}", TIME_UNITS.join(", "))));
            }
            call.args[0].kind = ExprKind::Literal(Literal::text(span.text().to_uppercase()));
            call.name.text = with_unit.into();
        }
        Ok(())
    }

    /// `trim(LEADING 'x' FROM s)` is `ltrim('x', s)`.
    fn trim_arguments(&mut self, call: &mut Call) -> Result<()> {
        if !self.is_at(1, ")")
            && let Some(name) = self.choose(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")])
        {
            call.name.text = name.into();
        }
        if !self.is("FROM") {
            call.args = self.list(Self::expr)?;
        }
        call.args.extend(self.after("FROM", Self::expr)?);
        Ok(())
    }

    fn null_treatment(&mut self, call: &mut Call) {
        call.ignore_nulls |= self.choose(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]) == Some(true);
    }

    fn modifiers(&mut self, call: &mut Call) -> Result<()> {
        if self.eat("WITHIN GROUP") {
            self.expect("( ORDER BY")?;
            call.within_group = self.list(Self::order_key)?;
            self.expect(")")?;
        }
        if self.eat("FILTER (") {
            self.expect("WHERE")?;
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        self.null_treatment(call);
        if self.is("OVER (") || (self.is("OVER") && self.at_ident(1) && !self.is_at(1, "FROM")) {
            self.skip(1);
            call.over = Some(self.window()?);
        }
        Ok(())
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        if !self.is("(") {
            return self.ident().map(Window::Named);
        }
        if self.at_ident(1) && self.is_at(2, ")") {
            return self.parenthesized(Self::ident).map(Window::Named);
        }
        self.parenthesized(|parser| {
            let is_partitioned = parser.eat_any(&["PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY"]);
            let partition_by = if is_partitioned { parser.list(Self::expr)? } else { Vec::new() };
            let order_by =
                if parser.eat_any(&["ORDER BY", "SORT BY"]) { parser.list(Self::order_key)? } else { Vec::new() };
            Ok(Window::Spec(Box::new(WindowSpec { partition_by, order_by, frame: parser.frame()? })))
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        let span = self.span();
        if self.is("GROUPS") {
            return Err(self.unsupported("GROUPS frames"));
        }
        let Some(by_value) = self.choose(&[("ROWS", false), ("RANGE", true)]) else { return Ok(None) };
        let has_end = self.eat("BETWEEN");
        let start = self.frame_bound("PRECEDING")?;
        let mut end = FrameBound::CurrentRow;
        if has_end {
            self.expect("AND")?;
            end = self.frame_bound("FOLLOWING")?;
        }
        Ok(Some(Frame { by_value, start, end, span: self.since(&span) }))
    }

    /// `outwards` is the one direction in which this end of the frame may be unbounded.
    fn frame_bound(&mut self, outwards: &str) -> Result<FrameBound> {
        if self.eat("UNBOUNDED") {
            return self.expect(outwards).map(|()| FrameBound::Unbounded);
        }
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = self.value_expr()?;
        match self.choose(&[("PRECEDING", true), ("FOLLOWING", false)]) {
            Some(true) => Ok(FrameBound::Preceding(distance)),
            Some(false) => Ok(FrameBound::Following(distance)),
            None => Err(self.expected("PRECEDING or FOLLOWING")),
        }
    }
}
