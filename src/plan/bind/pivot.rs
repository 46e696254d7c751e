//! PIVOT and UNPIVOT.

use super::aggregate::over_no_rows;
use super::binder::Binder;
use super::block::Stage;
use super::expr::row_items;
use super::grouping::GroupKeys;
use super::naming::output_name;
use super::scope::{Bound, Entry, Scope};
use super::typing::{all_of, any_of, text, transpose};
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::function::AggregateOptions;
use crate::plan::build::{defined, mentions, substitute};
use crate::plan::node::{AggregateCall, Plan};
use crate::sql::ast::{Pivot, SelectItem, Unpivot};

/// The input of a PIVOT, grouped by the columns that stay and by those that are pivoted.
struct Cells {
    plan: Plan,
    staying: Vec<Entry>,
    pivoted: Vec<Expr>,
    /// Each aggregate, and if a missing cell is not NULL, what it is.
    aggregates: Vec<(Expr, Option<Expr>)>,
}

impl Binder<'_> {
    /// Groups twice: into one row for each cell, and then into the result's rows, picking each column's cell.
    pub(super) fn pivot(&mut self, input: Bound, pivot: &Pivot) -> Result<Bound> {
        let span = &pivot.aggregates[0].expr.span;
        let (cells, _) = self.in_block(input.scope, |binder| binder.pivot_cells(input.plan, pivot, span))?;
        let keys: Vec<_> = cells.staying.iter().map(|entry| self.copy_of(&entry.column)).collect();
        let entries = cells.staying.into_iter().zip(defined(&keys)).map(|(entry, column)| Entry { column, ..entry });
        let mut scope = Scope { entries: entries.collect() };
        let (mut picks, mut results) = (Vec::new(), Vec::new());
        for value in &pivot.values {
            let (label, condition) = self.pivot_value(value, &cells.pivoted)?;
            for (written, (cell, missing)) in pivot.aggregates.iter().zip(&cells.aggregates) {
                let pick = self.aggregate("first", vec![cell.clone()], &AggregateOptions::default(), span)?;
                let picked = self.aggregate_column(&pick);
                picks.push((picked.clone(), AggregateCall { filter: Some(condition.clone()), ..pick }));
                let name = match written.aliases.first() {
                    _ if pivot.aggregates.len() == 1 => label.clone(),
                    Some(alias) => format!("{label}_{alias}"),
                    None => format!("{label}_{}", output_name(&written.expr)),
                };
                let value = missing
                    .clone()
                    .map_or(picked.clone().into(), |missing| Expr::Coalesce(vec![picked.into(), missing]));
                results.push(self.define(&name, value));
            }
        }
        scope.entries.extend(Scope::of(defined(&results)).entries);
        Ok(Bound { plan: cells.plan.group(keys, picks).extend(results), scope })
    }

    fn pivot_cells(&mut self, plan: Plan, pivot: &Pivot, span: &Span) -> Result<Cells> {
        let mut pivoted = self.exprs(&pivot.columns)?;
        pivoted.iter().try_for_each(|column| self.block().check_stage(column, Stage::Input, "PIVOT's FOR"))?;
        let mut aggregates = Vec::new();
        for SelectItem { expr, .. } in &pivot.aggregates {
            let value = self.expr(expr)?;
            if self.block().stage(&value).is_none_or(|(stage, _)| *stage != Stage::Grouped)
                || self.needs_deferred(&value)
            {
                return Err(Error::sql("PIVOT needs an aggregate here, such as sum(x)").at(&expr.span));
            }
            aggregates.push(value);
        }
        let block = self.block();
        let calls = || block.aggregates.iter().map(|(column, noted)| (column, &noted.call));
        let used = || calls().flat_map(|(_, call)| call.arguments.iter().chain(&call.filter)).chain(&pivoted);
        let stays = |entry: &&Entry| !used().any(|value| mentions(value, std::slice::from_ref(&entry.column)));
        let mut staying: Vec<_> = block.scope.visible().filter(stays).cloned().collect();

        // In Spark a missing cell is NULL, even for `count`, unless some aggregate is not a number.
        let is_number = |value: &Expr| value.data_type().is_numeric() || *value.data_type() == DataType::Boolean;
        let empty =
            calls().map(|(column, call)| Ok((column.clone(), over_no_rows(call)?))).collect::<Result<Vec<_>>>()?;
        let mut missing: Vec<_> =
            aggregates.iter().map(|value| (!aggregates.iter().all(is_number)).then(|| value.clone())).collect();
        missing.iter_mut().flatten().for_each(|value| substitute(value, &empty));

        let mut kept: Vec<Expr> = staying.iter().map(|entry| entry.column.clone().into()).collect();
        let keys = GroupKeys::plain([&kept[..], &pivoted].concat());
        let plan =
            self.group(plan, keys, kept.iter_mut().chain(&mut pivoted).chain(&mut aggregates).collect(), span)?;
        staying
            .iter_mut()
            .zip(kept.iter().filter_map(Expr::as_column))
            .for_each(|(entry, key)| entry.column = key.clone());
        Ok(Cells { plan, staying, pivoted, aggregates: aggregates.into_iter().zip(missing).collect() })
    }

    /// The label of one item of PIVOT's IN list, and the condition for its cells.
    fn pivot_value(&mut self, SelectItem { expr, aliases }: &SelectItem, pivoted: &[Expr]) -> Result<(String, Expr)> {
        if row_items(expr).len() != pivoted.len() {
            return Err(
                Error::sql(format!("PIVOT needs one value for each of its {} columns", pivoted.len())).at(&expr.span)
            );
        }
        let (mut parts, mut conditions) = (Vec::new(), Vec::new());
        for (written, column) in row_items(expr).iter().zip(pivoted) {
            let value = self.constant(written, "a value of PIVOT")?;
            let shown = self.cast(value.clone(), &DataType::String, &written.span)?.evaluate_constant()?;
            parts.push(shown.as_str().unwrap_or("null").to_owned());
            conditions.push(self.same(
                column.clone(),
                self.cast(value, column.data_type(), &written.span)?,
                &written.span,
            )?);
        }
        let label = match (aliases.first(), &parts[..]) {
            (Some(alias), _) => alias.text.clone(),
            (None, [only]) => only.clone(),
            (None, _) => format!("{{{}}}", parts.join(", ")),
        };
        Ok((label, all_of(conditions)))
    }

    pub(super) fn unpivot(&mut self, mut input: Bound, unpivot: &Unpivot) -> Result<Bound> {
        let span = &unpivot.name_column.span;
        let (mut rows, mut used): (Vec<Vec<Expr>>, Vec<Entry>) = (Vec::new(), Vec::new());
        for (names, label) in &unpivot.sources {
            if names.len() != unpivot.value_columns.len() {
                let message =
                    format!("UNPIVOT needs one column for each of its {} values", unpivot.value_columns.len());
                return Err(Error::sql(message).at(&names[0].span()));
            }
            let entries = names.iter().map(|name| input.scope.get(name).cloned()).collect::<Result<Vec<_>>>()?;
            let joined = || names.iter().map(|name| name.last.text.as_str()).collect::<Vec<_>>().join("_");
            let label = text(&label.as_ref().map_or_else(joined, |label| label.text.clone()));
            rows.push(std::iter::once(label).chain(entries.iter().map(|entry| entry.column.clone().into())).collect());
            used.extend(entries);
        }
        let values = self.stacked_columns(rows, "UNPIVOT", span)?;
        let names = std::iter::once(&unpivot.name_column).chain(&unpivot.value_columns);
        let columns: Vec<Column> =
            names.zip(&values).map(|(name, values)| self.column_for_all(&name.text, values)).collect();
        let present = columns[1..].iter().map(|column| self.apply("isnotnull", vec![column.clone().into()], span));
        let conditions = if unpivot.include_nulls { Vec::new() } else { vec![any_of(present.collect::<Result<_>>()?)] };

        input
            .scope
            .entries
            .retain(|entry| !used.iter().any(|gone| gone.column == entry.column && gone.name == entry.name));
        input.scope.entries.extend(Scope::of(columns.clone()).entries);
        let plan = Plan::Expand { input: Box::new(input.plan), columns, rows: transpose(values) };
        Ok(Bound { plan: plan.filter(conditions), scope: input.scope })
    }
}
