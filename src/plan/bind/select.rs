//! One SELECT, with the ORDER BY and LIMIT that follow it.
//!
//! All clauses are bound against the input's columns first. Only then is it known whether the query groups,
//! and the expressions are rewritten to read the groups.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::binder::Binder;
use super::block::Stage;
use super::generator::{Generator, as_generator};
use super::grouping::{GroupKeys, regrouper};
use super::item::{Item, item_at};
use super::naming::output_name;
use super::scope::{Bound, Entry, Scope};
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::format::check_column_count;
use crate::plan::build::passing;
use crate::plan::node::{Plan, SortKey};
use crate::sql::ast::{self, ExprKind, OrderKey, Query, Select, SelectItem, same_name};

/// The clauses that are evaluated after grouping.
struct Outputs<'q> {
    items: Vec<Item<'q>>,
    generators: Vec<Generator>,
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortKey>,
}

impl Binder<'_> {
    /// `query` gives the order and the limit; its body has been taken apart into `select` and `input`.
    pub(super) fn select(&mut self, select: &Select, input: Bound, query: &Query) -> Result<Bound> {
        let (bound, _) = self.in_block(input.scope, |binder| {
            binder.block().windows = select.windows.clone();
            binder.block().all_aliases = select.items.iter().flat_map(|item| item.aliases.clone()).collect();
            let condition = select.filter.as_ref().map(|filter| binder.clause_condition(filter, Stage::Input, "WHERE"));
            let plan = binder.keep_rows(input.plan, condition.transpose()?)?;
            binder.block().mentions.clear();
            binder.select_from(plan, select, query)
        })?;
        Ok(bound)
    }

    fn select_from(&mut self, mut plan: Plan, select: &Select, query: &Query) -> Result<Bound> {
        let (items, generators) = self.items(&select.items)?;
        let keys = select.group_by.as_ref().map(|group_by| self.group_keys(group_by, &items));
        let keys = keys.transpose().map_err(|error| error.at(&query.span))?;
        let mut outputs = Outputs { items, generators, having: None, qualify: None, order: Vec::new() };
        self.late_clauses(&mut outputs, keys.as_ref(), select, query)?;

        let block = self.block();
        if keys.is_some() || outputs.having.is_some() || !block.aggregates.is_empty() || !block.groupings.is_empty() {
            let Outputs { items, generators, having, qualify, order } = &mut outputs;
            let values = (items.iter_mut().map(|item| &mut item.value))
                .chain(generators.iter_mut().flat_map(Generator::inputs))
                .chain(having.iter_mut().chain(qualify))
                .chain(order.iter_mut().map(|key| &mut key.expr));
            plan = self.group(plan, keys.unwrap_or_default(), values.collect(), &query.span)?;
        }

        let Outputs { mut items, generators, having, qualify, mut order } = outputs;
        plan = self.keep_rows(plan, having)?;
        plan = generators.into_iter().try_fold(plan, |plan, generator| self.generate(plan, generator))?;
        let values = items.iter().map(|item| &item.value).chain(order.iter().map(|key| &key.expr)).chain(&qualify);
        plan = self.provide(plan, values)?.filter(qualify.into_iter().collect());
        if select.distinct {
            plan = self.distinct_items(plan, &mut items, &mut order, &query.order_by)?;
        }
        self.finish_select(plan, items, order, query)
    }

    fn items<'q>(&mut self, written: &'q [SelectItem]) -> Result<(Vec<Item<'q>>, Vec<Generator>)> {
        // Generators come first, since any other item may use their columns.
        let mut generated = Vec::new();
        let mut generators = Vec::new();
        for SelectItem { expr, aliases } in written {
            if let Some(call) = as_generator(expr) {
                let (generator, mut scope) = self.generator(&call.name, &call.args, false, Stage::Grouped)?;
                scope.rename(aliases)?;
                for entry in &scope.entries {
                    self.block().stages.insert(entry.column.id, (Stage::Generated, expr.span.clone()));
                    self.block().aliases.push((entry.name.to_string(), entry.column.clone().into()));
                }
                generated.push(scope.entries);
                generators.push(generator);
            }
        }
        let mut generated = generated.into_iter();
        let mut items = Vec::new();
        for SelectItem { expr, aliases } in written {
            let entries = match &expr.kind {
                _ if as_generator(expr).is_some() => generated.next().unwrap_or_default(),
                ExprKind::Star(star) if aliases.is_empty() => self.star(star, &expr.span)?,
                _ => {
                    items.push(self.item(expr, aliases)?);
                    continue;
                }
            };
            let item = |Entry { name, table, column, .. }| Item {
                name: name.to_string(),
                table,
                value: column.into(),
                written: expr,
            };
            items.extend(entries.into_iter().map(item));
            // Each `*` may double the count.
            check_column_count(items.len()).map_err(|error| error.at(&expr.span))?;
        }
        check_column_count(items.len())?;
        Ok((items, generators))
    }

    fn star(&mut self, star: &ast::Star, span: &Span) -> Result<Vec<Entry>> {
        let block = self.block();
        let entries = block.scope.expand(star)?;
        if entries.is_empty() {
            return Err(Error::sql("`*` stands for no column here").at(span));
        }
        block.mentions.extend(entries.iter().map(|entry| (entry.column.id, span.clone())));
        Ok(entries)
    }

    fn item<'q>(&mut self, written: &'q ast::Expr, aliases: &[ast::Ident]) -> Result<Item<'q>> {
        let value = self.expr(written)?;
        match aliases {
            [] => {
                let entry =
                    if let ExprKind::Column(name) = &written.kind { self.block().scope.find(name)? } else { None };
                let table = entry.map(|entry| entry.table.clone()).unwrap_or_default();
                Ok(Item { name: output_name(written), table, value, written })
            }
            [alias] => {
                let value = self.copyable(value);
                self.block().aliases.push((alias.text.clone(), value.clone()));
                Ok(Item { name: alias.text.clone(), table: Arc::default(), value, written })
            }
            [_, extra, ..] => {
                Err(Error::sql("only a generator, such as `stack`, takes several aliases").at(&extra.span))
            }
        }
    }

    /// Binds the clauses that see the result's columns by name.
    fn late_clauses(
        &mut self,
        outputs: &mut Outputs,
        keys: Option<&GroupKeys>,
        select: &Select,
        query: &Query,
    ) -> Result<()> {
        self.block().aliases = outputs.items.iter().map(|item| (item.name.clone(), item.value.clone())).collect();
        if let Some(qualify) = &select.qualify {
            outputs.qualify = Some(self.condition(qualify)?);
        }
        self.block().prefers_aliases = true;
        if let Some(having) = &select.having {
            self.block().keys = keys.map(|keys| keys.written.clone()).unwrap_or_default();
            outputs.having = Some(self.clause_condition(having, Stage::Grouped, "HAVING")?);
            self.block().keys.clear();
        }
        outputs.order = self.order_by(&query.order_by, &outputs.items)?;
        Ok(())
    }

    fn order_by(&mut self, keys: &[OrderKey], items: &[Item]) -> Result<Vec<SortKey>> {
        if let [key] = keys
            && let ExprKind::Column(name) = &key.expr.kind
            && name.last.is("all")
            && self.block().resolve(name)?.is_none()
        {
            return items.iter().map(|item| self.sort_key(item.value.clone(), key)).collect();
        }
        let bind = |key: &OrderKey| {
            let value = match item_at(&key.expr, items, "ORDER BY")? {
                Some(item) => item.value.clone(),
                None => self.expr(&key.expr)?,
            };
            self.sort_key(value, key)
        };
        keys.iter().map(bind).collect()
    }

    fn distinct_items(
        &mut self,
        plan: Plan,
        items: &mut [Item],
        order: &mut [SortKey],
        written: &[OrderKey],
    ) -> Result<Plan> {
        let input = plan.columns();
        let mut equal: HashMap<Expr, Vec<_>> = HashMap::new();
        let mut keys = Vec::new();
        for item in items {
            let earlier = equal.entry(item.value.clone()).or_default();
            let count = earlier.len();
            item.value = self.column_among(earlier, &item.name, &item.value).into();
            keys.extend_from_slice(&earlier[count..]);
        }
        let regroup = regrouper(&keys, &input);
        for (key, written) in order.iter_mut().zip(written.iter().cycle()) {
            if let Some(column) = regroup(&mut key.expr) {
                let message = format!("cannot order by `{}`, which SELECT DISTINCT does not keep", column.name);
                return Err(Error::sql(message).at(&written.expr.span).hint("add it to the select list"));
            }
        }
        drop(regroup);
        Ok(plan.group(keys, Vec::new()))
    }

    /// The column that `definitions` have for `value`, which is added if there is none.
    pub(super) fn column_among(&mut self, definitions: &mut Vec<(Column, Expr)>, name: &str, value: &Expr) -> Column {
        if let Some((column, _)) = definitions.iter().find(|(_, other)| other == value && !value.is_volatile()) {
            return column.clone();
        }
        let column = self.column_for(name, value);
        definitions.push((column.clone(), value.clone()));
        column
    }

    /// Computes the items, sorts, and cuts to the limit.
    fn finish_select(&mut self, plan: Plan, items: Vec<Item>, mut order: Vec<SortKey>, query: &Query) -> Result<Bound> {
        let input: HashSet<_> = plan.columns().iter().map(|column| column.id).collect();
        let (mut kept, mut seen, mut computed) = (Vec::new(), HashSet::new(), Vec::new());
        let mut passed = |value: &Expr| {
            let column = value.as_column().filter(|column| input.contains(&column.id))?;
            kept.extend(seen.insert(column.id).then(|| column.clone()));
            Some(column.clone())
        };
        let (mut scope, mut shown) = (Scope::default(), HashMap::new());
        for Item { name, table, value, .. } in items {
            // A column under two names is two columns, as grouping sets may leave out one and keep the other.
            let has_one_name =
                |column: &Column| same_name(shown.entry(column.id).or_insert_with(|| name.clone()), &name);
            let column = passed(&value).filter(has_one_name).unwrap_or_else(|| {
                computed.push(self.define(&name, value));
                computed[computed.len() - 1].0.clone()
            });
            scope.entries.push(Entry { name: name.into(), table, ..Entry::of(column) });
        }
        order.retain(|key| !key.expr.is_constant());
        for SortKey { expr, .. } in &mut order {
            *expr = passed(expr).unwrap_or_else(|| self.column_among(&mut computed, "sort key", expr)).into();
        }
        let mut plan = plan.project([passing(kept), computed].concat());
        if !order.is_empty() {
            plan = Plan::Sort { input: Box::new(plan), keys: order, limit: None, distinct: false };
        }
        let mut rows =
            |clause: &Option<ast::Expr>, what| clause.as_ref().map(|count| self.row_limit(count, what)).transpose();
        let (count, offset) = (rows(&query.limit, "LIMIT")?, rows(&query.offset, "OFFSET")?.unwrap_or(0));
        if count.is_some() || offset > 0 {
            plan = Plan::Limit { input: Box::new(plan), offset, count };
        }
        Ok(Bound { plan, scope })
    }

    fn row_limit(&mut self, count: &ast::Expr, clause: &str) -> Result<usize> {
        let number = self.constant_integer(count, clause)?;
        usize::try_from(number).map_err(|_| Error::sql(format!("{clause} cannot be negative")).at(&count.span))
    }
}
