//! Fits a query's result to where it is stored: the table's columns and types, with each partition's rows together.

use std::sync::Arc;

use super::build::passing;
use super::node::{ColumnIds, Plan, SortKey};
use crate::column::order::Direction;
use crate::column::{DataType, Field, Value};
use crate::error::{Error, Result};
use crate::expr::{Column, Expr};
use crate::format::{partitions_last, refuse_repeats};
use crate::function::{self, CastMode, Context};
use crate::sql::ast::{Ident, same_name};

/// What the rows of a statement are stored in.
pub struct Target {
    /// `None` if the query says what the columns are.
    pub table: Option<Assignment>,
    pub partitioned_by: Vec<String>,
}

/// How an INSERT fills the columns of a table.
pub struct Assignment {
    pub table: String,
    /// Each with its value, if the PARTITION clause gives one.
    pub columns: Vec<(Field, Option<Value>)>,
    pub matching: Matching,
    /// Whether any cast will do, as in Hive.
    pub is_legacy: bool,
}

/// Which of the table's columns the query gives. The rest are NULL.
pub enum Matching {
    InOrder,
    Listed(Vec<Ident>),
    ByName,
}

impl Target {
    /// Partition columns come last in the result.
    pub fn fit(&self, plan: Plan, context: &Context, ids: &mut ColumnIds) -> Result<Plan> {
        let values = match &self.table {
            Some(assignment) => assignment.values(&plan.columns(), context, ids)?,
            None => passing(plan.columns()),
        };
        let fields: Vec<_> =
            values.iter().map(|(column, _)| Field::new(&*column.name, column.data_type.clone())).collect();
        refuse_repeats(&fields)?;
        let order = partitions_last(&fields, &self.partitioned_by)?;
        let values: Vec<_> = order.into_iter().map(|position| values[position].clone()).collect();
        let varying =
            values[values.len() - self.partitioned_by.len()..].iter().filter(|(_, value)| !value.is_constant());
        let key =
            |(column, _): &(Column, Expr)| SortKey { expr: column.clone().into(), direction: Direction::ASCENDING };
        let keys: Vec<_> = varying.map(key).collect();
        let columns = passing(values.iter().map(|(column, _)| column.clone()));
        let plan = plan.project(values);
        Ok(if keys.is_empty() {
            plan
        } else {
            Plan::Sort { input: Box::new(plan), keys, limit: None, distinct: false }.project(columns)
        })
    }
}

impl Assignment {
    fn values(&self, given: &[Column], context: &Context, ids: &mut ColumnIds) -> Result<Vec<(Column, Expr)>> {
        let filled = self.filled(given)?;
        let value = |(position, (field, constant)): (usize, &(Field, Option<Value>))| {
            let value = match filled.iter().position(|&filled| filled == position) {
                Some(source) => self.cast(&given[source], field, context)?,
                None => Expr::literal(constant.as_ref().unwrap_or(&Value::Null), field.data_type.clone()),
            };
            Ok((ids.column(&field.name, field.data_type.clone()), value))
        };
        self.columns.iter().enumerate().map(value).collect()
    }

    /// For each column of the query, the position of the one that it fills.
    pub fn filled(&self, given: &[Column]) -> Result<Vec<usize>> {
        let name_at = |position: usize| self.columns[position].0.name.as_str();
        let open: Vec<_> = (0..self.columns.len()).filter(|&position| self.columns[position].1.is_none()).collect();
        let find = |name: &str| {
            let unknown = || Error::sql(format!("`{}` has no column named `{name}` left to fill", self.table));
            let found = open.iter().copied().find(|&position| same_name(name_at(position), name));
            found.ok_or_else(|| unknown().suggest(name, open.iter().map(|&position| name_at(position))))
        };
        let filled: Vec<usize> = match &self.matching {
            Matching::InOrder => open.clone(),
            Matching::Listed(names) => names
                .iter()
                .map(|name| find(&name.text).map_err(|error| error.at(&name.span)))
                .collect::<Result<_>>()?,
            Matching::ByName => given.iter().map(|column| find(&column.name)).collect::<Result<_>>()?,
        };
        refuse_repeats(&Vec::from_iter(filled.iter().map(|&position| self.columns[position].0.clone())))?;
        if filled.len() != given.len() {
            let (how, names) = (if filled.len() < given.len() { "too many" } else { "not enough" }, filled.iter());
            return Err(Error::sql(format!(
                "{how} columns for `{}`: the query gives {}, but the insert needs {} ({})",
                self.table,
                given.len(),
                filled.len(),
                Vec::from_iter(names.map(|&position| name_at(position))).join(", ")
            )));
        }
        Ok(filled)
    }

    fn cast(&self, value: &Column, field: &Field, context: &Context) -> Result<Expr> {
        let (from, to) = (&value.data_type, &field.data_type);
        if from == to {
            return Ok(value.clone().into());
        }
        if !self.is_legacy && !is_assignable(from, to) {
            let message =
                format!("cannot safely cast {from} to {to} for the column `{}` of `{}`", field.name, self.table);
            return Err(Error::new(message).hint("check the order of the columns, or write the CAST"));
        }
        let mut function =
            function::cast(from, to, CastMode::Strict, &Context { ansi: !self.is_legacy, ..context.clone() })?;
        let (kernel, hint) =
            (function.kernel, format!("it was to be stored in the column `{}` of `{}`", field.name, self.table));
        function.kernel = Box::new(move |arguments, rows| kernel(arguments, rows).map_err(|error| error.hint(&hint)));
        Ok(Expr::Call { function: Arc::new(function), arguments: vec![value.clone().into()], span: None })
    }
}

/// Spark's ANSI store assignment. A number that does not fit still fails when it is met.
fn is_assignable(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Null, _) => true,
        (DataType::Array(from), DataType::Array(to)) => is_assignable(from, to),
        (DataType::Array(_), _) => false,
        (_, DataType::String) | (DataType::Date | DataType::Timestamp, DataType::Date | DataType::Timestamp) => true,
        _ => from == to || (from.is_numeric() && to.is_numeric()),
    }
}
