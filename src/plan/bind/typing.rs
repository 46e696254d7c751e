//! Builds typed expressions. The registry says which types a call takes, and the casts to them are inserted here.

use std::sync::Arc;

use super::binder::Binder;
use crate::column::{DataType, IntervalUnit, Value};
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::function::{self, Argument, CastMode};

pub fn null(data_type: &DataType) -> Expr {
    Expr::literal(&Value::Null, data_type.clone())
}

pub fn text(value: &str) -> Expr {
    Expr::literal(&value.into(), DataType::String)
}

pub fn int(value: i32) -> Expr {
    Expr::literal(&value.into(), DataType::Int)
}

pub fn case(condition: Expr, result: Expr, otherwise: Expr) -> Expr {
    Expr::Case { branches: vec![(condition, result)], otherwise: Box::new(otherwise) }
}

/// The disjunction of one or more conditions.
pub fn any_of(conditions: Vec<Expr>) -> Expr {
    <[Expr; 1]>::try_from(conditions).map_or_else(Expr::Or, |[only]| only)
}

/// The conjunction of one or more conditions.
pub fn all_of(conditions: Vec<Expr>) -> Expr {
    Expr::all(conditions).unwrap_or_else(|| Expr::boolean(true))
}

/// What the registry may know of each argument. A constant that fails is left to fail if a row reaches it.
pub fn describe(arguments: &[Expr]) -> Vec<Argument> {
    let constant =
        |value: &Expr| value.as_literal().or_else(|| value.is_constant().then(|| value.evaluate_constant().ok())?);
    arguments
        .iter()
        .map(|value| Argument {
            data_type: value.data_type().clone(),
            constant: constant(value),
            is_literal: matches!(value, Expr::Literal(_)),
        })
        .collect()
}

/// The type that a literal of this value would have; `None` if no column can hold it.
pub fn type_of(value: &Value) -> Option<DataType> {
    Some(match value {
        Value::Null => DataType::Null,
        Value::Boolean(_) => DataType::Boolean,
        Value::Int(number) if i32::try_from(*number).is_ok() => DataType::Int,
        Value::Int(_) => DataType::BigInt,
        Value::Double(_) => DataType::Double,
        &Value::Decimal { unscaled, scale } => DataType::decimal_for(unscaled, scale)?,
        Value::String(_) => DataType::String,
        Value::Date(_) => DataType::Date,
        Value::Timestamp(_) => DataType::Timestamp,
        Value::Months(_) => DataType::Interval { start: IntervalUnit::Year, end: IntervalUnit::Month },
        Value::Micros(_) => DataType::Interval { start: IntervalUnit::Day, end: IntervalUnit::Second },
        Value::Array(_) => return None,
    })
}

impl Binder<'_> {
    /// A call of a scalar function or operator of the registry.
    pub(super) fn apply(&self, name: &str, arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        self.check_interpreted_arguments(name, &arguments)?;
        let function = function::scalar(name, &describe(&arguments), &self.context);
        let function = Arc::new(function.map_err(|error| self.misfit(error, &arguments, span))?);
        if !name.starts_with(char::is_alphabetic) || matches!(name, "in" | "div" | "array" | "greatest" | "least") {
            function.parameters.first().inspect(|common| self.record_meeting(&arguments, common, span));
        }
        let arguments = self.cast_each(arguments, &function.parameters, span)?;
        Ok(Expr::Call { function, arguments, span: Some(span.clone()) })
    }

    fn record_meeting(&self, values: &[Expr], common: &DataType, span: &Span) {
        let Some(findings) = self.findings.filter(|_| function::reads_text_loosely(&self.context)) else { return };
        let has = |test: fn(&DataType) -> bool| values.iter().any(|value| test(value.data_type()));
        let is_mixed = has(|it| *it == DataType::String) && has(|it| !matches!(it, DataType::String | DataType::Null));
        if is_mixed && matches!(common, DataType::Double | DataType::String) {
            findings.meetings.borrow_mut().push((span.clone(), common.clone()));
        }
    }

    /// Places the registry's refusal of a call. If an argument is in doubt, that is the likelier cause.
    pub(super) fn misfit(&self, error: Error, arguments: &[Expr], span: &Span) -> Error {
        arguments.iter().find_map(|argument| self.check_undoubted(argument).err()).unwrap_or(error).at(span)
    }

    pub(super) fn cast_each(&self, values: Vec<Expr>, types: &[DataType], span: &Span) -> Result<Vec<Expr>> {
        debug_assert_eq!(values.len(), types.len());
        values.into_iter().zip(types).map(|(value, to)| self.cast(value, to, span)).collect()
    }

    pub(super) fn cast(&self, value: Expr, to: &DataType, span: &Span) -> Result<Expr> {
        if value.data_type() != to {
            self.check_undoubted(&value)?;
        }
        self.cast_in_mode(value, to, CastMode::Strict, span)
    }

    pub(super) fn cast_in_mode(&self, value: Expr, to: &DataType, mode: CastMode, span: &Span) -> Result<Expr> {
        if value.data_type() == to {
            return Ok(value);
        }
        if matches!(value, Expr::Literal(_)) && *value.data_type() == DataType::Null {
            return Ok(null(to));
        }
        if let Some(Value::String(name)) = value.as_literal()
            && let Some(moment) = function::named_moment(&name, to, &self.context)
        {
            return Ok(Expr::literal(&moment, to.clone()));
        }
        self.call_cast(value, to, mode, span)
    }

    /// The cast as a call, even where it changes nothing.
    pub(super) fn call_cast(&self, value: Expr, to: &DataType, mode: CastMode, span: &Span) -> Result<Expr> {
        let function = function::cast(value.data_type(), to, mode, &self.context).map_err(|error| error.at(span))?;
        Ok(Expr::Call { function: Arc::new(function), arguments: vec![value], span: Some(span.clone()) })
    }

    /// Casts `values` to the one type that suits them all. `what` names them in an error.
    pub(super) fn unify(&self, values: Vec<Expr>, what: &str, span: &Span) -> Result<Vec<Expr>> {
        let mut types: Vec<DataType> = Vec::new();
        for value in &values {
            if !types.contains(value.data_type()) {
                types.push(value.data_type().clone());
            }
        }
        let Some(common) = function::common_type(&types, &self.context) else {
            let listed = types.iter().map(DataType::to_string).collect::<Vec<_>>().join(", ");
            let error = Error::new(format!("{what} have incompatible types: {listed}"));
            return Err(error.at(span).hint("CAST them to one type"));
        };
        self.record_meeting(&values, &common, span);
        values.into_iter().map(|value| self.cast(value, &common, span)).collect()
    }

    /// Unifies each column of `rows`, which are equally long, and gives the columns.
    pub(super) fn unify_columns(&self, rows: Vec<Vec<Expr>>, what: &str, span: &Span) -> Result<Vec<Vec<Expr>>> {
        transpose(rows).into_iter().map(|column| self.unify(column, what, span)).collect()
    }

    /// Checks that `value` can serve as a condition.
    pub(super) fn as_condition(&self, value: Expr, span: &Span) -> Result<Expr> {
        match value.data_type() {
            DataType::Boolean | DataType::Null | DataType::String => self.cast(value, &DataType::Boolean, span),
            other => Err(Error::new(format!("a condition must be of type boolean, but this is {other}")).at(span)),
        }
    }

    pub(super) fn not(&self, value: Expr, span: &Span) -> Result<Expr> {
        self.apply("not", vec![value], span)
    }

    pub(super) fn is_null(&self, value: Expr, span: &Span) -> Result<Expr> {
        self.apply("isnull", vec![value], span)
    }

    /// `left <=> right`.
    pub(super) fn same(&self, left: impl Into<Expr>, right: impl Into<Expr>, span: &Span) -> Result<Expr> {
        self.apply("<=>", vec![left.into(), right.into()], span)
    }

    /// `left[i] <=> right[i]` for each `i`.
    pub(super) fn all_same<T: Into<Expr> + Clone>(&self, left: &[T], right: &[T], span: &Span) -> Result<Vec<Expr>> {
        left.iter().zip(right).map(|(left, right)| self.same(left.clone(), right.clone(), span)).collect()
    }
}

/// Turns equally long rows into columns, or columns into rows.
pub fn transpose(rows: Vec<Vec<Expr>>) -> Vec<Vec<Expr>> {
    let mut columns = vec![Vec::new(); rows.first().map_or(0, Vec::len)];
    for row in rows {
        columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    columns
}
