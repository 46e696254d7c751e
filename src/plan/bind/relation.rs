//! What FROM reads: tables, views, files, table functions and VALUES.

use std::sync::Arc;

use super::binder::{Binder, Reusable};
use super::block::Stage;
use super::call::is_generator;
use super::scope::{Bound, Scope};
use super::typing::transpose;
use crate::catalog::{self, View};
use crate::column::{Batch, DataType, Field, Value, Vector};
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::format::{MemoryTable, RangeTable, Table};
use crate::function::Context;
use crate::plan::node::{Plan, TableScan};
use crate::sql::ast::{self, Ident, Name, Property, Relation, RelationKind, Step};
use crate::sql::with_stack;

/// The table functions that read files, with their formats.
const READERS: [(&str, &str); 6] = [
    ("read_csv", "csv"),
    ("read_csv_auto", "csv"),
    ("read_parquet", "parquet"),
    ("read_json", "json"),
    ("read_xlsx", "xlsx"),
    ("read_excel", "xlsx"),
];

impl Binder<'_> {
    pub(super) fn relation(&mut self, relation: &Relation) -> Result<Bound> {
        let span = &relation.span;
        let mut bound = match &relation.kind {
            RelationKind::Named(name) => self.named(name)?,
            RelationKind::File { format, path } => self.file(format.as_ref(), path, &[], span)?,
            RelationKind::Function { name, args, options } => self.table_function(name, args, options, span)?,
            RelationKind::Values(rows) => self.values(rows, span)?,
            RelationKind::Derived(query) => {
                let mut bound = self.query(query)?;
                bound.scope.qualify(Vec::new());
                bound
            }
            RelationKind::Chain(first, steps) => {
                let first = with_stack(|| self.relation(first))?;
                steps.iter().try_fold(first, |input, step| self.step(input, step))?
            }
        };
        relation.alias.iter().try_for_each(|alias| bound.scope.apply_alias(alias))?;
        Ok(bound)
    }

    fn step(&mut self, input: Bound, step: &Step) -> Result<Bound> {
        let (mut bound, alias) = match step {
            Step::Join(join) => (with_stack(|| self.join(input, join))?, &None),
            Step::LateralView(view) => (self.lateral_view(input, view)?, &None),
            Step::Pivot(pivot) => (self.pivot(input, pivot)?, &pivot.alias),
            Step::Unpivot(unpivot) => (self.unpivot(input, unpivot)?, &unpivot.alias),
        };
        alias.iter().try_for_each(|alias| bound.scope.apply_alias(alias))?;
        Ok(bound)
    }

    fn named(&mut self, name: &Name) -> Result<Bound> {
        if let Some(cte) = self.ctes.iter().rfind(|cte| name.qualifier.is_empty() && name.last.is(&cte.source.name)) {
            return Ok(self.read(&cte.clone()));
        }
        let found = self.catalog.relation(name).map_err(|error| match error.help() {
            None if name.qualifier.is_empty() => {
                error.suggest(&name.last.text, self.ctes.iter().map(|cte| &cte.source.name))
            }
            _ => error,
        });
        let found = found?;
        self.findings.inspect(|findings| findings.relations.insert(&name.span(), found.clone()));
        let mut bound = match found {
            catalog::Relation::Table(table) => self.scan(table),
            catalog::Relation::View(view) => {
                let shared = self.view(view)?;
                self.read(&shared)
            }
        };
        let database = name.qualifier.last().map_or(&self.context.database, |database| &database.text);
        bound.scope.qualify(vec![database.clone(), name.last.text.clone()]);
        Ok(bound)
    }

    /// Binds a view at its first use. Its query sees nothing of the query that uses it.
    fn view(&mut self, view: Arc<View>) -> Result<Reusable> {
        if let Some((_, shared)) = self.views.iter().find(|(known, _)| Arc::ptr_eq(known, &view)) {
            return Ok(shared.clone());
        }
        let inside = self.catalog.inside(&view);
        let context = Context { now: self.context.now, ..view.context.clone() };
        let outside = (
            std::mem::replace(&mut self.context, context),
            std::mem::replace(&mut self.catalog, inside),
            std::mem::take(&mut self.blocks),
            std::mem::take(&mut self.ctes),
        );
        let bound = self.query(&view.query);
        (self.context, self.catalog, self.blocks, self.ctes) = outside;
        let mut shared = Reusable::new(&view.name, bound?);
        shared.scope.rename(&view.columns)?;
        let names = || shared.scope.visible().map(|entry| entry.name.to_string()).collect();
        self.findings.inspect(|findings| findings.columns.insert(&view.query.span, names()));
        self.views.push((view, shared.clone()));
        Ok(shared)
    }

    fn scan(&mut self, table: Arc<dyn Table>) -> Bound {
        let mut columns = Vec::new();
        for (index, field) in table.fields().into_iter().enumerate() {
            let column = self.ids.column(&field.name, field.data_type);
            self.doubts.extend(table.doubt(index).map(|doubt| (column.id, doubt)));
            columns.push((column, index));
        }
        let plan = Plan::Scan(TableScan { table, columns, unreturned: Vec::new(), filters: Vec::new() });
        Bound { scope: Scope::of(plan.columns()), plan }
    }

    pub(super) fn single_row(&mut self) -> Bound {
        self.scan(Arc::new(MemoryTable::single_row()))
    }

    fn file(&mut self, format: Option<&Ident>, path: &str, options: &[Property], span: &Span) -> Result<Bound> {
        let table = self.catalog.open(format, path, options).map_err(|error| error.at(span))?;
        self.findings.inspect(|findings| findings.relations.insert(span, catalog::Relation::Table(table.clone())));
        Ok(self.scan(table))
    }

    fn table_function(
        &mut self,
        name: &Ident,
        args: &[ast::Expr],
        options: &[(Ident, ast::Expr)],
        span: &Span,
    ) -> Result<Bound> {
        if let Some((_, format)) = READERS.iter().find(|(reader, _)| name.is(reader)) {
            let [path] = args else {
                let error = Error::sql(format!("`{name}` takes one path, and then named options")).at(span);
                return Err(error.hint(format!("write it as {name}('folder/*', option => 'value')")));
            };
            let path = self.constant_text(path, "a file's path")?;
            let property = |(key, value): &(Ident, _)| {
                Ok(Property { key: key.clone(), value: self.constant_text(value, "an option")? })
            };
            let options = options.iter().map(property).collect::<Result<Vec<_>>>()?;
            return self.file(Some(&Ident { text: (*format).into(), span: name.span.clone() }), &path, &options, span);
        }
        if !name.is("range") && !is_generator(&name.text) {
            let error = Error::sql(format!("no table function named `{name}`")).at(&name.span);
            return Err(
                error.suggest(&name.text, READERS.map(|(reader, _)| reader).into_iter().chain(["range", "explode"]))
            );
        }
        if let Some((option, _)) = options.first() {
            return Err(Error::sql(format!("`{name}` takes no named arguments")).at(&option.span));
        }
        if name.is("range") {
            return self.range(args, span);
        }
        let input = self.single_row();
        self.generated_beside(input, name, args, false, |_| Ok(()))
    }

    fn constant_text(&mut self, expr: &ast::Expr, what: &str) -> Result<String> {
        let value = self.constant(expr, what)?;
        match self.cast(value, &DataType::String, &expr.span)?.evaluate_constant()? {
            Value::String(text) => Ok(text),
            _ => Err(Error::sql(format!("{what} cannot be NULL")).at(&expr.span)),
        }
    }

    /// `range(end)` or `range(start, end [, step [, partitions]])`.
    fn range(&mut self, args: &[ast::Expr], span: &Span) -> Result<Bound> {
        let mut numbers = Vec::new();
        for argument in args {
            let value = self.constant(argument, "an argument of `range`")?;
            let number = self.cast(value, &DataType::BigInt, span)?.evaluate_constant()?.as_int();
            numbers.push(number.ok_or_else(|| Error::sql("an argument of `range` cannot be NULL").at(&argument.span))?);
        }
        let table = match numbers[..] {
            [_, _, 0, ..] => return Err(Error::sql("the step of `range` cannot be zero").at(&args[2].span)),
            [start, end, step] | [start, end, step, _] => RangeTable { start, end, step },
            [start, end] => RangeTable { start, end, step: 1 },
            [end] => RangeTable { start: 0, end, step: 1 },
            _ => return Err(Error::sql("`range` takes an end, or a start, an end and perhaps a step").at(span)),
        };
        Ok(self.scan(Arc::new(table)))
    }

    fn values(&mut self, rows: &[Vec<ast::Expr>], span: &Span) -> Result<Bound> {
        if let Some(odd) = rows.iter().find(|row| row.len() != rows[0].len()) {
            let message = format!(
                "the number of columns differs in VALUES: {} in the first row, {} here",
                rows[0].len(),
                odd.len()
            );
            return Err(Error::sql(message).at(&odd[0].span));
        }
        let bind = |binder: &mut Self| {
            let rows = rows.iter().map(|row| binder.exprs(row)).collect::<Result<_>>()?;
            let columns = binder.unify_columns(rows, "the values in a column of VALUES", span)?;
            columns.iter().flatten().try_for_each(|value| binder.block().check_stage(value, Stage::Input, "VALUES"))?;
            if columns.iter().flatten().all(Expr::is_constant) {
                binder.constant_rows(&columns)
            } else {
                binder.computed_rows(columns)
            }
        };
        Ok(self.in_block(Scope::default(), bind)?.0)
    }

    fn constant_rows(&mut self, columns: &[Vec<Expr>]) -> Result<Bound> {
        let (mut fields, mut vectors) = (Vec::new(), Vec::new());
        for (column, number) in columns.iter().zip(1..) {
            let values = column.iter().map(Expr::evaluate_constant).collect::<Result<Vec<_>>>()?;
            fields.push(Field::new(format!("col{number}"), column[0].data_type().clone()));
            vectors.push(Vector::from_values(column[0].data_type().clone(), &values));
        }
        Ok(self.scan(Arc::new(MemoryTable::new("VALUES", fields, vec![Batch::new(vectors, columns[0].len())]))))
    }

    fn computed_rows(&mut self, values: Vec<Vec<Expr>>) -> Result<Bound> {
        let input = self.single_row().plan;
        let input = Box::new(self.provide(input, values.iter().flatten())?);
        let columns: Vec<_> = values
            .iter()
            .zip(1..)
            .map(|(values, number)| self.column_for_all(&format!("col{number}"), values))
            .collect();
        Ok(Bound { scope: Scope::of(columns.clone()), plan: Plan::Expand { input, columns, rows: transpose(values) } })
    }
}
