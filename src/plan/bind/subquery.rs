//! Scalar, EXISTS and IN subqueries, each planned as a join with the query around it.

use super::binder::{Binder, Reusable};
use super::block::{Deferred, Subquery, SubqueryTest};
use super::decorrelate::{Decorrelator, Lifted};
use super::expr::row_items;
use super::scope::{Bound, Scope};
use super::typing::{all_of, any_of, null};
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::plan::build::{mentions, renamed, substitute, substitute_all};
use crate::plan::node::{JoinKey, JoinKind, Plan};
use crate::sql::ast::{self, Query};

impl Binder<'_> {
    pub(super) fn scalar_subquery(&mut self, query: &Query) -> Result<Expr> {
        let (mut subquery, columns) = self.subquery(query, Some(1))?;
        subquery.test = SubqueryTest::Scalar(columns[0].clone());
        let (column, _) = self.copy_of(&columns[0]);
        Ok(self.defer(column, Deferred::Subquery(subquery)))
    }

    pub(super) fn exists(&mut self, query: &Query) -> Result<Expr> {
        let (mut subquery, _) = self.subquery(query, None)?;
        subquery.plan = rows_only(subquery.plan);
        let column = self.ids.column("exists", DataType::Boolean);
        Ok(self.defer(column, Deferred::Subquery(subquery)))
    }

    pub(super) fn in_subquery(&mut self, value: &ast::Expr, query: &Query, span: &Span) -> Result<Expr> {
        let values = self.exprs(row_items(value))?;
        let (mut subquery, columns) = self.subquery(query, Some(values.len()))?;
        let mut pairs = Vec::new();
        for (value, column) in values.into_iter().zip(columns) {
            let value = self.copyable(value);
            let equality = self.apply("=", vec![value, column.into()], span)?;
            let sides = equality.as_call("=").expect("an operator keeps its name");
            pairs.push((sides[0].clone(), sides[1].clone()));
        }
        subquery.test = SubqueryTest::In(pairs);
        let column = self.ids.column("in", DataType::Boolean);
        Ok(self.defer(column, Deferred::Subquery(subquery)))
    }

    /// Binds a subquery that must have `width` columns, as if for EXISTS.
    fn subquery(&mut self, query: &Query, width: Option<usize>) -> Result<(Box<Subquery>, Vec<Column>)> {
        let Bound { plan, scope } = self.query(query)?;
        let columns = scope.columns();
        if let Some(width) = width.filter(|width| *width != columns.len()) {
            let message = format!("the subquery's number of columns is {}, but must be {width}", columns.len());
            return Err(Error::sql(message).at(&query.span));
        }
        let parameters = std::mem::take(&mut self.block().lent);
        Ok((Box::new(Subquery { test: SubqueryTest::Exists, plan, parameters, span: query.span.clone() }), columns))
    }

    /// Keeps the rows for which `condition` holds. As in Spark, the parts without a subquery are tested first.
    pub(super) fn keep_rows(&mut self, plan: Plan, condition: Option<Expr>) -> Result<Plan> {
        let parts = condition.map(Expr::into_conjuncts).unwrap_or_default();
        let (late, early): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| self.needs_deferred(part));
        let mut plan = plan.filter(early);
        for part in late {
            plan = match self.take_whole_test(&part) {
                Some((kind, mut test)) => {
                    let plan = self.provide(plan, test.inputs().into_iter().map(|input| &*input))?;
                    let Deferred::Subquery(subquery) = test else { unreachable!("only a subquery is taken") };
                    self.join_test(plan, kind, *subquery)?
                }
                None => self.provide(plan, [&part])?.filter(vec![part]),
            };
        }
        Ok(plan)
    }

    /// Takes the subquery that `condition` is, if a semi or anti join can stand for it. NOT IN needs more: see below.
    fn take_whole_test(&mut self, condition: &Expr) -> Option<(JoinKind, Deferred)> {
        let negated = condition.as_call("not");
        let column = negated.map_or(condition, |operands| &operands[0]).as_column()?;
        let block = self.block();
        if block.aliases.iter().any(|(_, value)| mentions(value, std::slice::from_ref(column))) {
            return None;
        }
        let index = block.deferred.iter().position(|(deferred, _)| deferred == column)?;
        let Deferred::Subquery(subquery) = &block.deferred[index].1 else { return None };
        let kind = match (&subquery.test, negated) {
            (SubqueryTest::Exists | SubqueryTest::In(_), None) => JoinKind::Semi,
            (SubqueryTest::Exists, Some(_)) => JoinKind::Anti,
            _ => return None,
        };
        Some((kind, block.deferred.remove(index).1))
    }

    /// Joins `outer` to the rows of an EXISTS or IN subquery that match.
    fn join_test(&mut self, outer: Plan, kind: JoinKind, subquery: Subquery) -> Result<Plan> {
        let Subquery { test, plan, parameters, span } = subquery;
        let (outer, mut inner) = self.decorrelate(outer, plan, &parameters, &span)?;
        if let SubqueryTest::In(pairs) = test {
            inner.conditions.extend(self.equalities(&pairs, &span)?);
        } else if inner.conditions.is_empty() {
            inner.plan = Plan::Limit { input: Box::new(inner.plan), offset: 0, count: Some(1) };
        }
        Ok(outer.join(kind, inner.plan, inner.conditions))
    }

    fn equalities(&self, pairs: &[(Expr, Expr)], span: &Span) -> Result<Vec<Expr>> {
        pairs.iter().map(|(outer, inner)| self.apply("=", vec![outer.clone(), inner.clone()], span)).collect()
    }

    /// Joins a subquery to `outer`, keeping every row of it once, and gives the subquery's value.
    pub(super) fn join_subquery(&mut self, outer: Plan, subquery: Subquery) -> Result<(Plan, Expr)> {
        let (column, span) = (self.ids.column("found", DataType::Boolean), subquery.span.clone());
        match subquery.test {
            SubqueryTest::Exists => {
                let kind = JoinKind::Mark { column: column.clone(), null_aware: false };
                Ok((self.join_test(outer, kind, subquery)?, column.into()))
            }
            SubqueryTest::In(mut pairs) if pairs.len() == 1 && subquery.parameters.is_empty() => {
                let mut plan =
                    outer.join(JoinKind::Mark { column: column.clone(), null_aware: true }, subquery.plan, Vec::new());
                if let Plan::Join(join) = &mut plan {
                    join.keys.extend(pairs.pop().map(|(left, right)| JoinKey { left, right, null_safe: false }));
                }
                Ok((plan, column.into()))
            }
            SubqueryTest::In(pairs) => {
                let (outer, inner) = self.decorrelate(outer, subquery.plan, &subquery.parameters, &span)?;
                self.three_valued_in(outer, inner, &pairs, &span)
            }
            SubqueryTest::Scalar(column) => {
                let (mut kind, mut value) = (JoinKind::Single, Expr::from(column));
                let mut decorrelator = Decorrelator::new(self, outer, &subquery.parameters, &span);
                let inner = decorrelator.lift_scalar(subquery.plan, &mut kind, &mut value)?;
                let (outer, inner) = decorrelator.finish(inner);
                substitute(&mut value, &subquery.parameters);
                Ok((outer.join(kind, inner.plan, inner.conditions), value))
            }
        }
    }

    /// IN is true if a row is equal, and otherwise NULL if a row might be, but for a NULL on one side or the other.
    ///
    /// Each of the three is a join of its own, so that all but the rows with a NULL are matched by hashing.
    fn three_valued_in(
        &mut self,
        mut outer: Plan,
        inner: Lifted,
        pairs: &[(Expr, Expr)],
        span: &Span,
    ) -> Result<(Plan, Expr)> {
        let has_null = |values: Vec<&Expr>| {
            values.into_iter().map(|value| self.is_null(value.clone(), span)).collect::<Result<_>>().map(any_of)
        };
        let outer_has_null = has_null(pairs.iter().map(|(outer, _)| outer).collect())?;
        let inner_has_null = has_null(pairs.iter().map(|(_, inner)| inner).collect())?;
        let equal = all_of(self.equalities(pairs, span)?);
        let unknown = self.is_null(equal.clone(), span)?;
        // Equality with a column that is always true is a join key, which a test of the outer row alone is not.
        let always = self.define("true", Expr::boolean(true));
        let outer_has_null = self.apply("=", vec![outer_has_null, always.0.clone().into()], span)?;

        let plan = inner.plan.extend(vec![always]);
        let shared = Reusable::new("subquery", Bound { scope: Scope::of(plan.columns()), plan });
        let mut marks = Vec::new();
        for test in [vec![equal], vec![inner_has_null, unknown.clone()], vec![outer_has_null, unknown]] {
            let reader = self.read(&shared);
            let mut conditions = [inner.conditions.clone(), test].concat();
            substitute_all(&mut conditions, &renamed(shared.scope.columns(), reader.scope.columns()));
            let column = self.ids.column("found", DataType::Boolean);
            marks.push(Expr::from(column.clone()));
            outer = outer.join(JoinKind::Mark { column, null_aware: false }, reader.plan, conditions);
        }
        let branches = vec![(marks.remove(0), Expr::boolean(true)), (Expr::Or(marks), null(&DataType::Boolean))];
        Ok((outer, Expr::Case { branches, otherwise: Box::new(Expr::boolean(false)) }))
    }
}

/// Drops the top nodes that cannot change whether there is a row.
fn rows_only(plan: Plan) -> Plan {
    match plan {
        Plan::Project { input, .. } | Plan::Sort { input, .. } | Plan::Limit { input, offset: 0, count: Some(1..) } => {
            rows_only(*input)
        }
        other => other,
    }
}
