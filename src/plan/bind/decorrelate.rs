//! Turns a subquery that reads values of the outer row, its parameters, into a plan that runs once for all rows.
//!
//! Conditions on the parameters are lifted out of the plan, to become the condition of the join with the outer query.
//! An equality passes a grouping, a window or a limit by becoming one more key of it. Where that is not enough,
//! the plan is joined to the *domain*, the distinct parameter values of the outer query, whose columns then take
//! the parameters' place (Neumann and Kemper's unnesting).

use std::collections::HashMap;
use std::sync::Arc;

use super::aggregate::over_no_rows;
use super::binder::{Binder, Reusable};
use super::scope::{Bound, Scope};
use super::typing::case;
use crate::column::order::Direction;
use crate::column::{DataType, Value};
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::function::WindowOptions;
use crate::plan::build::{defined, mentions, mentions_only, passing, renamed, substitute, substitute_all};
use crate::plan::node::{AggregateCall, Join, JoinKind, Plan, SharedPlan, SortKey};
use crate::sql::with_stack;

/// A plan without parameters. For given values of them, the original's rows are those that meet `conditions`.
#[derive(Clone)]
pub struct Lifted {
    pub plan: Plan,
    pub conditions: Vec<Expr>,
}

impl Lifted {
    fn wrap(self, node: impl FnOnce(Box<Plan>) -> Plan) -> Self {
        Self { plan: node(Box::new(self.plan)), conditions: self.conditions }
    }
}

/// Columns, each with what takes its place.
type Renaming = Vec<(Column, Expr)>;

#[derive(Clone)]
struct LiftedSource {
    /// Kept so that no other source takes its address.
    _original: Arc<SharedPlan>,
    source: Arc<SharedPlan>,
    conditions: Vec<Expr>,
}

pub struct Decorrelator<'b, 'a> {
    binder: &'b mut Binder<'a>,
    parameters: Vec<Column>,
    values: &'b [(Column, Expr)],
    /// The outer query, which becomes a reader of itself if the domain is needed.
    outer: Plan,
    shared_outer: Option<Reusable>,
    sources: HashMap<*const SharedPlan, LiftedSource>,
    span: &'b Span,
}

impl Binder<'_> {
    /// Gives the outer query and the subquery, with conditions that read the two of them.
    pub(super) fn decorrelate(
        &mut self,
        outer: Plan,
        plan: Plan,
        values: &[(Column, Expr)],
        span: &Span,
    ) -> Result<(Plan, Lifted)> {
        let mut decorrelator = Decorrelator::new(self, outer, values, span);
        let lifted = decorrelator.lift(plan)?;
        Ok(decorrelator.finish(lifted))
    }
}

impl<'b, 'a> Decorrelator<'b, 'a> {
    /// `values` are the parameters, with what they are in `outer`.
    pub fn new(binder: &'b mut Binder<'a>, outer: Plan, values: &'b [(Column, Expr)], span: &'b Span) -> Self {
        Self { binder, parameters: defined(values), values, outer, shared_outer: None, sources: HashMap::new(), span }
    }

    /// Gives back the outer query, and makes the conditions read it.
    pub fn finish(self, mut lifted: Lifted) -> (Plan, Lifted) {
        substitute_all(&mut lifted.conditions, self.values);
        (self.outer, lifted)
    }

    fn lift(&mut self, plan: Plan) -> Result<Lifted> {
        if self.parameters.is_empty() {
            return Ok(Lifted { plan, conditions: Vec::new() });
        }
        with_stack(|| self.lift_node(plan))
    }

    /// Lifts a scalar subquery, and adjusts the kind of join and the value to read from it.
    ///
    /// One that aggregates all its rows needs no domain: the outer join itself supplies the rows of empty groups.
    pub fn lift_scalar(&mut self, plan: Plan, kind: &mut JoinKind, value: &mut Expr) -> Result<Lifted> {
        match plan {
            Plan::Project { input, columns } if is_total(&input) && !self.parameters.is_empty() => {
                substitute(value, &columns);
                let Plan::Aggregate { input, aggregates, .. } = *input else { unreachable!("it was just seen to be") };
                let (lifted, results) = self.lift_total(*input, aggregates)?;
                substitute(value, &results);
                *kind = JoinKind::Left;
                Ok(lifted)
            }
            other => self.lift(other),
        }
    }

    fn lift_node(&mut self, plan: Plan) -> Result<Lifted> {
        match plan {
            Plan::Scan(_) => Ok(Lifted { plan, conditions: Vec::new() }),
            Plan::Shared { source, columns } => self.lift_shared(source, columns),
            Plan::Filter { input, condition } => {
                let input = self.lift(*input)?;
                let (lifted, staying) = self.split(condition.into_conjuncts());
                Ok(Lifted { plan: input.plan.filter(staying), conditions: [input.conditions, lifted].concat() })
            }
            Plan::Project { input, mut columns } => {
                let input = self.lift_under(*input, columns.iter_mut().map(|(_, value)| value))?;
                let kept = defined(&columns);
                columns.extend(passing(
                    columns_read(&input.plan, &input.conditions).into_iter().filter(|column| !kept.contains(column)),
                ));
                Ok(input.wrap(|input| Plan::Project { input, columns }))
            }
            Plan::Join(join) => self.lift_join(*join),
            Plan::Aggregate { input, keys, aggregates } if keys.is_empty() => {
                let (groups, results) = self.lift_total(*input, aggregates)?;
                let Lifted { mut plan, mut conditions } = groups;
                if !conditions.is_empty() {
                    let (domain, renaming) = self.domain();
                    substitute_all(&mut conditions, &renaming);
                    plan = domain.join(JoinKind::Left, plan, conditions);
                    conditions = self.ties(&renaming)?;
                }
                Ok(Lifted { plan: plan.extend(results), conditions })
            }
            Plan::Aggregate { input, keys, aggregates } => self.lift_groups(*input, keys, aggregates),
            Plan::Window { input, mut partition, mut order, mut calls } => {
                let values = (partition.iter_mut().chain(order.iter_mut().map(|key| &mut key.expr)))
                    .chain(calls.iter_mut().flat_map(|(_, call)| &mut call.arguments));
                let input = self.lift_under(*input, values)?;
                let (input, keys) = self.keyed(input)?;
                partition.extend(keys.into_iter().map(Expr::from));
                Ok(input.wrap(|input| Plan::Window { input, partition, order, calls }))
            }
            // The binder sorts by columns alone, and sets no limit.
            Plan::Sort { input, keys, limit, distinct } => {
                Ok(self.lift(*input)?.wrap(|input| Plan::Sort { input, keys, limit, distinct }))
            }
            Plan::Limit { input, offset, count } => self.lift_limit(*input, offset, count),
            Plan::Union { inputs, columns } => self.lift_union(inputs, columns),
            Plan::Expand { input, columns, mut rows } => Ok(self
                .lift_under(*input, rows.iter_mut().flatten())?
                .wrap(|input| Plan::Expand { input, columns, rows })),
            Plan::Explode { input, mut array, position, element, outer } => Ok(self
                .lift_under(*input, [&mut array])?
                .wrap(|input| Plan::Explode { input, array, position, element, outer })),
        }
    }

    /// The conditions that read parameters, and the others.
    fn split(&self, conditions: Vec<Expr>) -> (Vec<Expr>, Vec<Expr>) {
        conditions.into_iter().partition(|condition| mentions(condition, &self.parameters))
    }

    /// Lifts the input of a node that computes `values`, and frees those of parameters.
    fn lift_under<'e>(&mut self, input: Plan, values: impl IntoIterator<Item = &'e mut Expr>) -> Result<Lifted> {
        let input = self.lift(input)?;
        let values: Vec<_> = values.into_iter().filter(|value| mentions(value, &self.parameters)).collect();
        if values.is_empty() {
            return Ok(input);
        }
        let (plan, renaming) = self.ground(input);
        values.into_iter().for_each(|value| substitute(value, &renaming));
        Ok(Lifted { plan, conditions: self.ties(&renaming)? })
    }

    /// A plan for the distinct parameter values, and its column for each parameter.
    fn domain(&mut self) -> (Plan, Renaming) {
        let shared = self.shared_outer.get_or_insert_with(|| {
            let columns = self.outer.columns();
            let shared =
                Reusable::new("outer query", Bound { plan: self.outer.clone(), scope: Scope::of(columns.clone()) });
            // This reader keeps the ids, which the rest of the outer query already uses.
            let columns = columns.into_iter().map(|column| (column.clone(), column)).collect();
            self.outer = Plan::Shared { source: shared.source.clone(), columns };
            shared
        });
        let reader = self.binder.read(shared);
        let renaming = renamed(shared.scope.columns(), reader.scope.columns());
        let mut keys = Vec::new();
        for (parameter, value) in self.values {
            keys.push(self.binder.define(&parameter.name, value.clone()));
        }
        keys.iter_mut().for_each(|(_, value)| substitute(value, &renaming));
        let columns = defined(&keys);
        (reader.plan.group(keys, Vec::new()), renamed(self.parameters.clone(), columns))
    }

    /// Gives each row the parameter values that it belongs to, as columns, repeating it if there are several.
    fn ground(&mut self, lifted: Lifted) -> (Plan, Renaming) {
        let Lifted { plan, mut conditions } = lifted;
        let tie = |parameter: &Column| {
            conditions.iter().find_map(|condition| match condition.as_call("<=>")? {
                [inner @ Expr::Column(column), Expr::Column(tied)]
                    if tied == parameter && !self.parameters.contains(column) =>
                {
                    Some((parameter.clone(), inner.clone()))
                }
                _ => None,
            })
        };
        let (domain, renaming) = match self.parameters.iter().map(tie).collect() {
            Some(renaming) => (None, renaming),
            None => {
                let (domain, renaming) = self.domain();
                (Some(domain), renaming)
            }
        };
        substitute_all(&mut conditions, &renaming);
        conditions.retain(|condition| !matches!(condition.as_call("<=>"), Some([a, b]) if a == b));
        match domain {
            Some(domain) => (plan.join(JoinKind::Inner, domain, conditions), renaming),
            None => (plan.filter(conditions), renaming),
        }
    }

    /// The conditions of a grounded plan.
    fn ties(&self, renaming: &Renaming) -> Result<Vec<Expr>> {
        renaming
            .iter()
            .map(|(parameter, column)| self.binder.same(column.clone(), parameter.clone(), self.span))
            .collect()
    }

    /// Makes each condition either read no column, or equate one with parameters. Gives those columns.
    /// Rows that agree in them belong to the same parameter values, so they can be grouped or ranked together.
    fn keyed(&mut self, mut lifted: Lifted) -> Result<(Lifted, Vec<Column>)> {
        let is_outer = |value: &Expr| mentions_only(value, &self.parameters) && !value.is_volatile();
        let inner_side = |condition: &Expr| match condition.as_call("=").or(condition.as_call("<=>"))? {
            [a, b] if is_outer(b) && !mentions(a, &self.parameters) => Some(0),
            [a, b] if is_outer(a) && !mentions(b, &self.parameters) => Some(1),
            _ => None,
        };
        let sides: Option<Vec<_>> = lifted
            .conditions
            .iter()
            .map(|condition| if is_outer(condition) { Some(None) } else { inner_side(condition).map(Some) })
            .collect();
        match sides {
            Some(sides) => {
                let mut computed = Vec::new();
                for (condition, side) in lifted.conditions.iter_mut().zip(sides) {
                    if let Some(inner) = side.and_then(|side| condition.children_mut().nth(side))
                        && inner.as_column().is_none()
                    {
                        *inner = self.binder.column_among(&mut computed, "key", inner).into();
                    }
                }
                lifted.plan = lifted.plan.extend(computed);
            }
            None => {
                let (plan, renaming) = self.ground(lifted);
                lifted = Lifted { plan, conditions: self.ties(&renaming)? };
            }
        }
        let keys = columns_read(&lifted.plan, &lifted.conditions);
        Ok((lifted, keys))
    }

    fn lift_groups(
        &mut self,
        input: Plan,
        mut keys: Vec<(Column, Expr)>,
        mut aggregates: Vec<(Column, AggregateCall)>,
    ) -> Result<Lifted> {
        let values = (keys.iter_mut().map(|(_, key)| key))
            .chain(aggregates.iter_mut().flat_map(|(_, call)| call.arguments.iter_mut().chain(&mut call.filter)));
        let input = self.lift_under(input, values)?;
        let (Lifted { plan, mut conditions }, added) = self.keyed(input)?;
        let copies: Vec<_> = added.iter().map(|column| self.binder.copy_of(column)).collect();
        let renaming = renamed(added, defined(&copies));
        substitute_all(&mut conditions, &renaming);
        keys.extend(copies);
        Ok(Lifted { plan: plan.group(keys, aggregates), conditions })
    }

    /// Lifts an aggregation without keys. Its groups lack the empty ones, which a left join must restore,
    /// after which the aggregates have the values given here: `count` is 0 there, not NULL.
    fn lift_total(&mut self, input: Plan, aggregates: Vec<(Column, AggregateCall)>) -> Result<(Lifted, Renaming)> {
        let (count, counter) = self.binder.row_count(self.span)?;
        let is_empty = self.binder.is_null(count.clone().into(), self.span)?;
        let (mut inner, mut results) = (vec![(count, counter)], Vec::new());
        for (column, call) in aggregates {
            let (found, empty) = (self.binder.aggregate_column(&call), over_no_rows(&call)?);
            let is_null = empty.as_literal() == Some(Value::Null);
            results.push((
                column,
                if is_null { found.clone().into() } else { case(is_empty.clone(), empty, found.clone().into()) },
            ));
            inner.push((found, call));
        }
        Ok((self.lift_groups(input, Vec::new(), inner)?, results))
    }

    /// A limit for each outer row is a bound on the row's number within its keys.
    fn lift_limit(&mut self, input: Plan, offset: usize, count: Option<usize>) -> Result<Lifted> {
        let (input, mut order) = match input {
            Plan::Sort { input, keys, .. } => (*input, keys),
            unsorted => (unsorted, Vec::new()),
        };
        let input = self.lift(input)?;
        let (Lifted { mut plan, conditions }, keys) = self.keyed(input)?;
        let Some(first_key) = keys.first() else {
            if !order.is_empty() {
                plan = Plan::Sort { input: Box::new(plan), keys: order, limit: None, distinct: false };
            }
            return Ok(Lifted { plan: Plan::Limit { input: Box::new(plan), offset, count }, conditions });
        };
        if order.is_empty() {
            order.push(SortKey {
                expr: first_key.clone().into(),
                direction: Direction { descending: false, nulls_first: true },
            });
        }
        let options = WindowOptions {
            order: order.iter().map(|key| key.expr.data_type().clone()).collect(),
            ..WindowOptions::default()
        };
        let (number, call) = self.binder.window_function("row_number", Vec::new(), &options, self.span)?;
        let bound = |operator, rows: usize| {
            let rows = Expr::literal(&Value::Int(rows.min(i32::MAX as usize) as i64), DataType::Int);
            self.binder.apply(operator, vec![number.clone().into(), rows], self.span)
        };
        let bounds =
            vec![bound(">", offset)?, bound("<=", count.map_or(usize::MAX, |count| count.saturating_add(offset)))?];
        let partition = keys.into_iter().map(Expr::from).collect();
        let numbered = Plan::Window { input: Box::new(plan), partition, order, calls: vec![(number, call)] };
        Ok(Lifted { plan: numbered.filter(bounds), conditions })
    }

    fn lift_join(&mut self, mut join: Join) -> Result<Lifted> {
        let mut conditions = join.condition.take().map(Expr::into_conjuncts).unwrap_or_default();
        if join.kind == JoinKind::Inner {
            let (left, right) = (self.lift(join.left)?, self.lift(join.right)?);
            let (lifted, staying) = self.split(conditions);
            let plan = left.plan.join(JoinKind::Inner, right.plan, staying);
            return Ok(Lifted { plan, conditions: [left.conditions, right.conditions, lifted].concat() });
        }
        if join.kind == JoinKind::Right {
            join = Join { kind: JoinKind::Left, left: join.right, right: join.left, ..join };
        }
        // Every left row is judged on its own, so the right side's conditions are simply more of the join's.
        let right = self.lift(join.right)?;
        let is_null_aware = !join.keys.is_empty();
        if is_null_aware && !right.conditions.is_empty() {
            return Err(self.too_tangled("IN over a WITH query that reads the outer row"));
        }
        conditions.extend(right.conditions);
        let left =
            self.lift_under(join.left, conditions.iter_mut().chain(join.keys.iter_mut().map(|key| &mut key.left)))?;
        if join.kind == JoinKind::Full && !left.conditions.is_empty() {
            return Err(self.too_tangled("a FULL JOIN that reads the outer row"));
        }
        let join = Join { left: left.plan, right: right.plan, condition: Expr::all(conditions), ..join };
        Ok(Lifted { plan: Plan::Join(Box::new(join)), conditions: left.conditions })
    }

    fn too_tangled(&self, what: &str) -> Error {
        Error::sql(format!("Stoa does not support a correlated subquery with {what}"))
            .at(self.span)
            .hint("write it as a join")
    }

    fn lift_union(&mut self, inputs: Vec<(Plan, Vec<Column>)>, mut columns: Vec<Column>) -> Result<Lifted> {
        let inputs =
            inputs.into_iter().map(|(input, listed)| Ok((self.lift(input)?, listed))).collect::<Result<Vec<_>>>()?;
        let is_correlated = inputs.iter().any(|(input, _)| !input.conditions.is_empty());
        let added: Vec<_> = self
            .parameters
            .iter()
            .filter(|_| is_correlated)
            .map(|parameter| self.binder.copy_of(parameter).0)
            .collect();
        let complete = |(input, mut listed): (Lifted, Vec<Column>)| {
            if !is_correlated {
                return (input.plan, listed);
            }
            let (plan, renaming) = self.ground(input);
            listed.extend(renaming.iter().filter_map(|(_, column)| column.as_column().cloned()));
            (plan, listed)
        };
        let inputs = inputs.into_iter().map(complete).collect();
        columns.extend(added.clone());
        Ok(Lifted {
            plan: Plan::Union { inputs, columns },
            conditions: self.ties(&renamed(self.parameters.clone(), added))?,
        })
    }

    /// A source is lifted once. Each reader also reads the columns that the conditions need.
    fn lift_shared(&mut self, source: Arc<SharedPlan>, mut columns: Vec<(Column, Column)>) -> Result<Lifted> {
        let key = Arc::as_ptr(&source);
        if !self.sources.contains_key(&key) {
            let Lifted { plan, conditions } = self.lift(source.plan.clone())?;
            let lifted = if conditions.is_empty() {
                source.clone()
            } else {
                Arc::new(SharedPlan { name: source.name.clone(), plan })
            };
            self.sources.insert(key, LiftedSource { _original: source, source: lifted, conditions });
        }
        let LiftedSource { source, mut conditions, .. } = self.sources[&key].clone();
        let read = columns_read(&source.plan, &conditions);
        let copies: Vec<_> = read.iter().map(|column| self.binder.copy_of(column).0).collect();
        columns.extend(copies.iter().cloned().zip(read.clone()));
        let renaming = renamed(read, copies);
        substitute_all(&mut conditions, &renaming);
        Ok(Lifted { plan: Plan::Shared { source, columns }, conditions })
    }
}

fn is_total(plan: &Plan) -> bool {
    matches!(plan, Plan::Aggregate { keys, .. } if keys.is_empty())
}

/// The columns of `plan` that `conditions` read.
fn columns_read(plan: &Plan, conditions: &[Expr]) -> Vec<Column> {
    let is_read =
        |column: &Column| conditions.iter().any(|condition| mentions(condition, std::slice::from_ref(column)));
    plan.columns().into_iter().filter(is_read).collect()
}
