//! Rewrites the expressions that Spark lacks, refuses, or gives another value for.

use super::translator::Analysis;
use crate::column::{DataType, DatePattern, Value};
use crate::error::{Error, Result};
use crate::function::{self, Context};
use crate::plan::{BySpan, type_of};
use crate::sql::ast::{BinaryOperator, Call, Expr, ExprKind, Literal};
use crate::sql::{ToSql, literal, parse_expr};

/// Functions whose value no engine promises, by their main names, and why.
const UNREPEATABLE: [(&[&str], &str); 3] = [
    (&["rand"], "gives other numbers on Spark, also with a seed"),
    (&["approx_count_distinct", "approx_percentile"], "is an estimate, and Spark's may be another"),
    (
        &["first", "last", "any_value", "collect_list", "collect_set", "listagg"],
        "depends on the order of the rows, which Spark does not keep",
    ),
];

pub struct Rewriter<'a> {
    analysis: &'a Analysis<'a>,
    /// The type in which text meets other values, at each place where no cast says so yet.
    unstated: BySpan<Option<DataType>>,
    is_all_ansi: bool,
    pub random_calls: usize,
}

impl<'a> Rewriter<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let unstated = BySpan::default();
        analysis.findings.meetings.borrow().iter().for_each(|(span, to)| unstated.insert(span, Some(to.clone())));
        Self { analysis, unstated, is_all_ansi: true, random_calls: 0 }
    }

    fn type_of(&self, expr: &Expr) -> Option<DataType> {
        self.analysis.findings.types.get(&expr.span)
    }

    /// Whether a select item gives one column, as a generator or a `*` need not.
    pub fn is_value(&self, expr: &Expr) -> bool {
        self.type_of(expr).is_some()
    }

    /// Rewrites one node, whose operands are done. `files` has what stands for `input_file_name()` in each table.
    pub fn rewrite(
        &mut self,
        expr: &mut Expr,
        context: &Context,
        is_condition: bool,
        files: &[Option<String>],
    ) -> Result<()> {
        self.is_all_ansi &= context.ansi;
        self.state_meeting(expr);
        let sql = match &mut expr.kind {
            ExprKind::Call(call) => self.call(call, context, files)?,
            ExprKind::InQuery(value, query) if !is_condition => Some(three_valued_in(value, &query.to_sql())?),
            ExprKind::Column(name) if name.qualifier.is_empty() && name.last.is("current_schema") => {
                Some(literal(&context.database))
            }
            ExprKind::Parameter(name) => {
                self.analysis.parameters.iter().rfind(|(known, _)| known == name).map(|(_, value)| constant(value))
            }
            ExprKind::Binary(BinaryOperator::Add | BinaryOperator::Subtract, left, right) => {
                if [&left, &right].iter().any(|side| self.type_of(side) == Some(DataType::Date)) {
                    self.cast_each([&mut **left, right], |from| *from == DataType::BigInt, &DataType::Int);
                }
                None
            }
            _ => None,
        };
        if let Some(sql) = sql {
            expr.kind = parse_expr(&sql)?.kind;
        }
        Ok(())
    }

    fn cast_each<'e>(
        &self,
        values: impl IntoIterator<Item = &'e mut Expr>,
        wanted: impl Fn(&DataType) -> bool,
        to: &DataType,
    ) {
        for value in values.into_iter().filter(|value| self.type_of(value).is_some_and(|from| wanted(&from))) {
            value.kind = ExprKind::Cast { value: Box::new(value.clone()), to: to.clone(), or_null: false };
        }
    }

    /// Beside a whole number, Spark reads text as a whole number, and outside ANSI mode drops its fraction.
    fn state_meeting(&self, expr: &mut Expr) {
        let Some(to) = self.unstated.get(&expr.span).flatten() else { return };
        let (is_text, span) = (|from: &DataType| *from == DataType::String, expr.span.clone());
        let is_other = |from: &DataType| !matches!(from, DataType::String | DataType::Null | DataType::Boolean);
        let is_call = |expr: &Expr, names: &[&str]| matches!(&expr.kind, ExprKind::Call(call) if names.contains(&&*call.name.text));
        let compares_too = is_call(expr, &["nullif", "nullifzero", "zeroifnull", "decode"]);
        match (&mut expr.kind, &to) {
            _ if compares_too => return,
            (ExprKind::Not(_) | ExprKind::InQuery(..), _) => return,
            (ExprKind::Case { branches, otherwise, .. }, DataType::String) => self.cast_each(
                branches.iter_mut().map(|(_, result)| result).chain(otherwise.as_deref_mut()),
                is_other,
                &to,
            ),
            (ExprKind::Case { operand: Some(operand), branches, .. }, _) => {
                self.cast_each(branches.iter_mut().map(|(test, _)| test).chain([&mut **operand]), is_text, &to)
            }
            (ExprKind::Case { branches, otherwise, .. }, _) => self.cast_each(
                branches.iter_mut().map(|(_, result)| result).chain(otherwise.as_deref_mut()),
                is_text,
                &to,
            ),
            (ExprKind::Call(call), DataType::String) => self.cast_each(&mut call.args, is_other, &to),
            (_, DataType::String) => self.cast_each(expr.operands_mut(), is_other, &to),
            _ => self.cast_each(expr.operands_mut(), is_text, &to),
        }
        self.unstated.insert(&span, None);
    }

    /// Fails if text meets a number where no cast could be put, and Spark might quietly choose another type.
    pub fn finish(self) -> Result<()> {
        if !self.is_all_ansi {
            self.analysis.runtime.note("with ANSI mode off, Spark lets whole numbers overflow without an error".into());
        }
        for (span, _) in self.analysis.findings.meetings.borrow().iter() {
            // In ANSI mode, Spark compares text with a number as Stoa does, or fails. Outside it, text absorbs numbers.
            match (self.unstated.get(span).flatten(), self.is_all_ansi) {
                (None, _) | (Some(DataType::Double), true) | (Some(DataType::String), false) => {}
                _ => {
                    let error = Error::sql("text and numbers meet here, and Spark would convert them differently");
                    return Err(error.at(span).hint("CAST them to one type"));
                }
            }
        }
        Ok(())
    }

    /// The SQL that takes the call's place, if any does.
    fn call(&mut self, call: &mut Call, context: &Context, files: &[Option<String>]) -> Result<Option<String>> {
        let name = function::lookup(&call.name.text).map_or("", |function| function.name);
        let is_ordered = call.over.is_some() || !call.within_group.is_empty();
        if let Some((_, why)) = UNREPEATABLE.iter().find(|(names, _)| names.contains(&name) && !is_ordered) {
            self.analysis.runtime.note(format!("`{}` {why}", call.name));
        }
        match (name, &mut call.args[..]) {
            ("to_datetime", [text, pattern]) => return to_timestamp(text, pattern).map(Some),
            ("sum" | "avg" | "try_sum" | "try_avg", [value])
                if matches!(self.type_of(value), Some(DataType::Double | DataType::Float | DataType::String)) =>
            {
                self.analysis.runtime.note("Spark's sums and averages of DOUBLE may differ in their last digits".into())
            }
            ("rand", _) => self.random_calls += 1,
            ("current_database", _) => return Ok(Some(literal(&context.database))),
            ("input_file_name", _) => return file_name(files),
            ("date_add" | "date_sub", [_, days]) => {
                self.cast_each([days], |from| *from == DataType::BigInt, &DataType::Int)
            }
            ("md5" | "sha1" | "sha2" | "crc32", [value, ..]) => {
                self.cast_each([value], |from| *from != DataType::String, &DataType::String)
            }
            ("format_string", values) => {
                self.cast_each(values, |from| matches!(from, DataType::Date | DataType::Timestamp), &DataType::String)
            }
            _ => {}
        }
        Ok(None)
    }
}

fn constant(value: &Value) -> String {
    match (value, type_of(value)) {
        (Value::Array(items), _) => format!("array({})", Vec::from_iter(items.iter().map(constant)).join(", ")),
        (_, data_type) => Literal::Value(value.clone(), data_type.expect("the binder has typed it")).to_sql(),
    }
}

fn to_timestamp(text: &Expr, pattern: &Expr) -> Result<String> {
    let ExprKind::Literal(Literal::Value(Value::String(oracle), _)) = &pattern.kind else {
        let error = Error::sql("Spark has no TO_DATETIME, and only a pattern in quotes can be translated");
        return Err(error.at(&pattern.span).hint("write to_timestamp, with Spark's letters"));
    };
    let pattern = DatePattern::oracle(oracle)?.oracle_in_spark_letters();
    Ok(format!("to_timestamp(CAST({} AS STRING), {})", text.to_sql(), literal(&pattern)))
}

fn file_name(files: &[Option<String>]) -> Result<Option<String>> {
    if let [Some(name)] = files {
        return Ok(Some(name.clone()));
    }
    let error = Error::sql("on Spark, input_file_name() needs a FROM of one table, whose files lie at one depth");
    Err(error.hint("select it in a subquery of each table"))
}

/// Where a NULL leaves the answer open, Spark's IN is false.
fn three_valued_in(value: &Expr, query: &str) -> Result<String> {
    if matches!(value.kind, ExprKind::Row(_)) {
        let error = Error::sql("as a value, Spark's IN of several columns is false where Stoa's is NULL");
        return Err(error.hint("write EXISTS, or put the IN in a WHERE"));
    }
    let value = value.to_sql();
    Ok(format!(
        "CASE WHEN ({value}) IN ({query}) THEN true
              WHEN EXISTS (SELECT 1 FROM ({query}) AS candidates (candidate) WHERE candidate IS NULL)
                OR ({value}) IS NULL AND EXISTS ({query}) THEN NULL
              ELSE false END"
    ))
}
