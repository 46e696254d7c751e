//! Walks a query: puts a view in place of each thing that it reads, and has each expression rewritten.

use std::collections::HashSet;
use std::sync::Arc;

use super::expr::Rewriter;
use super::translator::{Analysis, Source, Translator, mode_of};
use crate::catalog::{self, Catalog, Entry, View};
use crate::error::{Error, Result};
use crate::format::outline::with_conversion;
use crate::function::Context;
use crate::plan::output_name;
use crate::sql::ast::{
    Alias, Expr, ExprKind, GroupBy, Grouping, Ident, JoinCondition, Name, Query, QueryBody, Relation, RelationKind,
    Select, Step,
};
use crate::sql::{ToSql, quoted, with_stack};

/// The query as Spark must be given it. The views that it needs are added to the translator's statements.
pub fn translate(translator: &mut Translator, analysis: &Analysis, query: &Query) -> Result<Query> {
    let (catalog, context, mut query) = (analysis.catalog.clone(), analysis.context.clone(), query.clone());
    let (with_names, views, sources, tables) = Default::default();
    let rewriter = Rewriter::new(analysis);
    let mut walk = Walk { translator, analysis, catalog, context, rewriter, with_names, views, sources, tables };
    walk.query(&mut query)?;
    walk.rewriter.finish()?;
    walk.translator.last_reads = walk.sources.into_iter().flat_map(|source| source.reads).collect();
    Ok(query)
}

struct Walk<'a> {
    translator: &'a mut Translator,
    analysis: &'a Analysis<'a>,
    /// Those of the view whose query is being walked.
    catalog: Catalog,
    context: Context,
    rewriter: Rewriter<'a>,
    /// In lower case. They would hide a view of the same name.
    with_names: Vec<String>,
    views: Vec<(Arc<View>, Source)>,
    /// What has been read so far, in order.
    sources: Vec<Source>,
    /// The names that have a database.
    tables: Vec<Name>,
}

impl Walk<'_> {
    fn query(&mut self, query: &mut Query) -> Result<()> {
        with_stack(|| {
            self.with_names.extend(query.with.iter().map(|cte| cte.alias.name.text.to_lowercase()));
            query.with.iter_mut().try_for_each(|cte| self.query(&mut cte.query))?;
            let mut file_names = Vec::new();
            match &mut query.body {
                QueryBody::Select(select) => file_names = self.select(select)?,
                QueryBody::SetOperation { inputs, .. } => inputs.iter_mut().try_for_each(|input| self.query(input))?,
                QueryBody::Nested(inner) => self.query(inner)?,
            }
            let keys = query.order_by.iter_mut().map(|key| &mut key.expr);
            self.values(keys.chain(&mut query.limit).chain(&mut query.offset), &file_names)
        })
    }

    /// Gives what stands for `input_file_name()` in each table that FROM reads.
    fn select(&mut self, select: &mut Select) -> Result<Vec<Option<String>>> {
        let before = self.sources.len();
        select.from.iter_mut().try_for_each(|from| self.relation(from))?;
        let files = Vec::from_iter(self.sources[before..].iter().flat_map(|source| source.file_names.clone()));
        for item in &mut select.items {
            // Spark makes a column's name from its expression, and so must not see the new one.
            let name = output_name(&item.expr);
            self.expr(&mut item.expr, false, &files)?;
            if item.aliases.is_empty() && name != output_name(&item.expr) && self.rewriter.is_value(&item.expr) {
                item.aliases.push(Ident { text: name, span: item.expr.span.clone() });
            }
        }
        for condition in [&mut select.filter, &mut select.having, &mut select.qualify].into_iter().flatten() {
            self.expr(condition, true, &files)?;
        }
        if let Some(GroupBy::Elements(elements)) = &mut select.group_by {
            elements.iter_mut().try_for_each(refuse_constant_keys)?;
            self.values(elements.iter_mut().flat_map(Grouping::keys_mut), &files)?;
        }
        self.values(select.windows.iter_mut().flat_map(|(_, window)| window.exprs_mut()), &files)?;
        Ok(files)
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>, files: &[Option<String>]) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.expr(expr, false, files))
    }

    /// In a condition, false and NULL come to the same.
    fn expr(&mut self, expr: &mut Expr, is_condition: bool, files: &[Option<String>]) -> Result<()> {
        let passes_on = match &expr.kind {
            ExprKind::Not(negated) => matches!(negated.kind, ExprKind::InQuery(..)),
            kind => matches!(kind, ExprKind::And(_) | ExprKind::Or(_)),
        };
        for operand in expr.operands_mut() {
            with_stack(|| self.expr(operand, is_condition && passes_on, files))?;
        }
        match &mut expr.kind {
            ExprKind::InQuery(_, query) | ExprKind::Exists(query) | ExprKind::Subquery(query) => self.query(query)?,
            ExprKind::Column(name) => self.drop_database(&mut name.qualifier)?,
            ExprKind::Star(star) => self.drop_database(&mut star.qualifier)?,
            _ => {}
        }
        self.rewriter.rewrite(expr, &self.context, is_condition, files).map_err(|error| error.at(&expr.span))
    }

    /// A view has no database, so `shop.orders.qty` becomes `orders.qty`.
    fn drop_database(&self, qualifier: &mut Vec<Ident>) -> Result<()> {
        let [.., database, table] = &qualifier[..] else { return Ok(()) };
        let is_namesake =
            |name: &Name| name.last.is(&table.text) && name.qualifier.last().is_some_and(|it| !it.is(&database.text));
        if self.tables.iter().any(is_namesake) {
            let error =
                Error::sql(format!("on Spark, the two tables named `{table}` cannot be told apart by their databases"));
            return Err(error.at(&table.span).hint("give each an alias"));
        }
        qualifier.drain(..qualifier.len() - 1);
        Ok(())
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<()> {
        let relations = &self.analysis.findings.relations;
        match &mut relation.kind {
            RelationKind::Named(name) => {
                let Some(found) = relations.get(&name.span()) else { return Ok(()) };
                let last = name.last.clone();
                *name = self
                    .named(name, found)
                    .map_err(|error| with_conversion(error, relation.span.text()).at(&last.span))?;
                if !name.last.is(&last.text) {
                    relation.alias.get_or_insert(Alias { name: last, columns: Vec::new() });
                }
            }
            RelationKind::Chain(first, steps) => {
                with_stack(|| self.relation(first))?;
                steps.iter_mut().try_for_each(|step| self.step(step))?;
            }
            RelationKind::Derived(query) => self.query(query)?,
            RelationKind::Values(rows) => self.values(rows.iter_mut().flatten(), &[])?,
            _ if let Some(catalog::Relation::Table(table)) = relations.get(&relation.span) => {
                let source = self.translator.table(&table, None, self.analysis, &self.with_names);
                let source = source.map_err(|error| with_conversion(error, relation.span.text()).at(&relation.span))?;
                relation.kind =
                    RelationKind::Named(Ident { text: source.name.clone(), span: relation.span.clone() }.into());
                self.sources.push(source);
            }
            RelationKind::Function { args, .. } => self.values(args, &[])?,
            RelationKind::File { .. } => unreachable!("the binder opens every file"),
        }
        Ok(())
    }

    fn step(&mut self, step: &mut Step) -> Result<()> {
        match step {
            Step::Join(join) => {
                self.relation(&mut join.right)?;
                let JoinCondition::On(condition) = &mut join.condition else { return Ok(()) };
                self.expr(condition, true, &[None])
            }
            Step::LateralView(view) => self.values(&mut view.args, &[None]),
            Step::Pivot(pivot) => {
                self.values(pivot.aggregates.iter_mut().chain(&mut pivot.values).map(|item| &mut item.expr), &[None])
            }
            Step::Unpivot(_) => Ok(()),
        }
    }

    /// What Spark calls the table or view.
    fn named(&mut self, name: &Name, found: catalog::Relation) -> Result<Name> {
        let ident = |text: &str| Ident { text: text.into(), span: name.span() };
        let entry = self.catalog.entry(name)?;
        self.tables.extend(entry.as_ref().map(|entry| entry.name().written_at(&name.span())));
        let source = match (found, entry) {
            (catalog::Relation::View(view), _) => self.view(&view)?,
            (_, Some(Entry::Table(table))) if self.translator.own_tables.contains(&table.name.to_string()) => {
                let reads = vec![table.name.to_string()];
                self.sources.push(Source { reads, ..Source::default() });
                return Ok(table.name.written_at(&name.span()));
            }
            (catalog::Relation::Table(table), Some(Entry::Table(stored))) => {
                let folders = self.translator.folders(*stored, &self.catalog)?;
                self.translator.table(&table, Some(folders), self.analysis, &self.with_names)?
            }
            (catalog::Relation::Table(table), _) => {
                self.translator.table(&table, None, self.analysis, &self.with_names)?
            }
        };
        let name = ident(&source.name).into();
        self.sources.push(source);
        Ok(name)
    }

    fn view(&mut self, view: &Arc<View>) -> Result<Source> {
        let is_done = |(known, source): &&(Arc<View>, Source)| {
            Arc::ptr_eq(known, view) && !self.with_names.contains(&source.name)
        };
        if let Some((_, source)) = self.views.iter().find(is_done) {
            return Ok(source.clone());
        }
        let (inside, before, mut query) = (self.catalog.inside(view), self.sources.len(), view.query.clone());
        let outside =
            (std::mem::replace(&mut self.catalog, inside), std::mem::replace(&mut self.context, view.context.clone()));
        let calls = self.rewriter.random_calls;
        self.query(&mut query)?;
        (self.catalog, self.context) = outside;

        let columns = self.analysis.findings.columns.get(&view.query.span).unwrap_or_default();
        let distinct = distinct_names(&columns);
        let mut sql = query.to_sql();
        if !view.columns.is_empty() || distinct != columns {
            let names = Vec::from_iter(distinct.iter().map(|name| quoted(name))).join(", ");
            sql = format!("SELECT * FROM (\n{sql}\n) AS renamed ({names})");
        }
        let name =
            self.translator.script.view(&view.name, format!("AS\n{sql}"), &mode_of(&view.context), &self.with_names);
        let mut source = Source { name, is_random: self.rewriter.random_calls > calls, ..Source::default() };
        for inner in self.sources.drain(before..) {
            source.file_names.extend(inner.file_names);
            source.reads.extend(inner.reads);
            source.is_random |= inner.is_random;
        }
        // All that matters is whether there is more than one.
        source.file_names.truncate(2);
        source.reads.sort_unstable();
        source.reads.dedup();
        self.keep(view, &source)?;
        self.views.push((view.clone(), source.clone()));
        Ok(source)
    }

    fn keep(&mut self, view: &Arc<View>, source: &Source) -> Result<()> {
        let Some(&(_, since)) = self.translator.kept.iter().find(|(kept, _)| Arc::ptr_eq(kept, view)) else {
            return Ok(());
        };
        let changed = since.and_then(|since| source.reads.iter().find(|read| self.translator.has_changed(read, since)));
        let fault = changed.map(|read| format!("follow the later change to `{read}`"));
        if let Some(fault) = fault.or(source.is_random.then(|| "get new random numbers at each use".into())) {
            let message = format!("Spark has no temporary tables, so `{}` would {fault}", view.name);
            return Err(Error::sql(message).hint("store its rows with CREATE TABLE … AS"));
        }
        self.translator.script.cache(&source.name);
        Ok(())
    }
}

/// A Byzer step may repeat a column's name, and Spark's views may not.
fn distinct_names(names: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct = |(at, name): (usize, &String)| {
        if seen.insert(name.to_lowercase()) { name.clone() } else { format!("{name}#{at}") }
    };
    names.iter().enumerate().map(distinct).collect()
}

/// Spark makes such a key NULL wherever the same constant stands. A whole number is a position.
fn refuse_constant_keys(grouping: &mut Grouping) -> Result<()> {
    let is_constant =
        |key: &&mut Expr| matches!(key.kind, ExprKind::Literal(_)) && key.to_sql().parse::<i32>().is_err();
    let is_plain = matches!(grouping, Grouping::Keys(_));
    grouping.keys_mut().into_iter().find(is_constant).filter(|_| !is_plain).map_or(Ok(()), |key| {
        let error = Error::sql("Spark treats a constant among the keys of ROLLUP, CUBE or GROUPING SETS differently");
        Err(error.at(&key.span).hint("give it a name in a subquery, and group by that"))
    })
}
