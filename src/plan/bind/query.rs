//! Whole queries: WITH, and the set operations, which become unions, joins and groupings.

use super::binder::{Binder, Reusable};
use super::scope::{Bound, Entry, Scope};
use super::typing::{int, transpose};
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::plan::build::{defined, passing};
use crate::plan::node::{JoinKind, Plan};
use crate::sql::ast::{Cte, Query, QueryBody, Select, SetOperator};
use crate::sql::with_stack;

/// Each WITH query may read the one before it, so their number bounds the depth of the plan.
const MAX_CTES: usize = 2000;

/// A plan and the columns of it that take part, in order.
type Operand = (Plan, Vec<Column>);

impl Binder<'_> {
    pub(super) fn query(&mut self, query: &Query) -> Result<Bound> {
        let outer_ctes = self.ctes.len();
        self.define_ctes(&query.with)?;
        let bound = with_stack(|| self.query_body(query));
        self.ctes.truncate(outer_ctes);
        bound
    }

    fn define_ctes(&mut self, ctes: &[Cte]) -> Result<()> {
        for (index, Cte { alias, query }) in ctes.iter().enumerate() {
            if ctes[..index].iter().any(|earlier| earlier.alias.name.is(&alias.name.text)) {
                return Err(Error::sql(format!("WITH has a duplicate name, `{}`", alias.name)).at(&alias.name.span));
            }
            if self.ctes.len() == MAX_CTES {
                return Err(Error::sql(format!("WITH names more than {MAX_CTES} queries")).at(&alias.name.span));
            }
            let mut bound = self.query(query)?;
            bound.scope.apply_alias(alias)?;
            self.ctes.push(Reusable::new(&alias.name.text, bound));
        }
        Ok(())
    }

    fn query_body(&mut self, query: &Query) -> Result<Bound> {
        let input = match &query.body {
            QueryBody::Select(select) => {
                let input = match &select.from {
                    Some(from) => self.relation(from)?,
                    None => self.single_row(),
                };
                return self.select(select, input, query);
            }
            // The parentheses change nothing, so ORDER BY still sees the SELECT's input.
            QueryBody::Nested(inner)
                if !query.order_by.is_empty() && inner.with.is_empty() && !inner.has_order_or_limit() =>
            {
                return self.query_body(&Query { body: inner.body.clone(), with: Vec::new(), ..query.clone() });
            }
            QueryBody::Nested(inner) => self.query(inner)?,
            QueryBody::SetOperation { operator, all, inputs } => {
                self.set_operation(*operator, *all, inputs, &query.span)?
            }
        };
        if !query.has_order_or_limit() {
            return Ok(input);
        }
        self.select(&Select::star(&query.span), input, query)
    }

    fn set_operation(&mut self, operator: SetOperator, all: bool, queries: &[Query], span: &Span) -> Result<Bound> {
        let inputs = queries.iter().map(|query| self.query(query)).collect::<Result<Vec<_>>>()?;
        // ORDER BY knows the columns as the first query does, with their tables' names.
        let names: Vec<_> = inputs[0].scope.visible().cloned().collect();
        let word = format!("{operator:?}").to_uppercase();
        for (input, query) in inputs.iter().zip(queries) {
            let count = input.scope.visible().count();
            if count != names.len() {
                let message = format!(
                    "the number of columns differs in {word}: {} in the first query, {count} here",
                    names.len()
                );
                return Err(Error::sql(message).at(&query.span));
            }
        }
        let mut operands = self.conform(inputs, &word, span)?;
        let (plan, columns) = if operator == SetOperator::Union {
            let union = self.union(operands);
            if all { union } else { self.distinct(union) }
        } else {
            let first = operands.remove(0);
            let combine = if all { Self::combine_counts } else { Self::combine_distinct };
            operands.into_iter().try_fold(first, |left, right| combine(self, operator, left, right, span))?
        };
        let entries = names.into_iter().zip(columns).map(|(entry, column)| Entry { column, ..entry });
        Ok(Bound { plan, scope: Scope { entries: entries.collect() } })
    }

    /// Casts the inputs' columns to common types.
    fn conform(&mut self, inputs: Vec<Bound>, word: &str, span: &Span) -> Result<Vec<Operand>> {
        let rows = inputs.iter().map(|input| input.scope.columns().into_iter().map(Expr::from).collect()).collect();
        let rows = transpose(self.unify_columns(rows, &format!("the columns that {word} puts together"), span)?);
        let operand = |(input, values): (Bound, Vec<Expr>)| {
            let columns: Vec<_> =
                input.scope.visible().zip(values).map(|(entry, value)| self.define(&entry.name, value)).collect();
            let listed = defined(&columns);
            (input.plan.project(columns), listed)
        };
        Ok(inputs.into_iter().zip(rows).map(operand).collect())
    }

    fn union(&mut self, inputs: Vec<Operand>) -> Operand {
        let columns: Vec<_> = inputs[0].1.iter().map(|column| self.copy_of(column).0).collect();
        for (column, part) in inputs.iter().flat_map(|(_, parts)| columns.iter().zip(parts)) {
            self.inherit_doubt(column, &part.clone().into());
        }
        (Plan::Union { inputs, columns: columns.clone() }, columns)
    }

    fn distinct(&mut self, (plan, columns): Operand) -> Operand {
        let keys: Vec<_> = columns.iter().map(|column| self.copy_of(column)).collect();
        let columns = defined(&keys);
        (plan.group(keys, Vec::new()), columns)
    }

    fn combine_distinct(
        &mut self,
        operator: SetOperator,
        left: Operand,
        right: Operand,
        span: &Span,
    ) -> Result<Operand> {
        let kind = if operator == SetOperator::Intersect { JoinKind::Semi } else { JoinKind::Anti };
        let conditions = self.all_same(&left.1, &right.1, span)?;
        Ok(self.distinct((left.0.join(kind, right.0, conditions), left.1)))
    }

    /// INTERSECT ALL and EXCEPT ALL: counts each row on both sides, and repeats it as often as the counts say.
    fn combine_counts(&mut self, operator: SetOperator, left: Operand, right: Operand, span: &Span) -> Result<Operand> {
        let ((left, columns), left_count) = self.counted(left, span)?;
        let ((right, others), right_count) = self.counted(right, span)?;
        let (kind, repeats) = if operator == SetOperator::Intersect {
            (JoinKind::Inner, self.apply("least", vec![left_count, right_count], span)?)
        } else {
            (JoinKind::Left, self.apply("-", vec![left_count, self.coalesce(vec![right_count, int(0)], span)?], span)?)
        };
        let joined = left.join(kind, right, self.all_same(&columns, &others, span)?);
        let input = Box::new(joined.filter(vec![self.apply(">", vec![repeats.clone(), int(0)], span)?]));
        let array = self.apply("sequence", vec![int(1), repeats], span)?;
        let (position, element) = (self.ids.column("pos", DataType::Int), self.ids.column("repeat", DataType::BigInt));
        let repeated = Plan::Explode { input, array, position, element, outer: false };
        Ok((repeated.project(passing(columns.clone())), columns))
    }

    /// The distinct rows, and how often each occurs.
    fn counted(&mut self, operand: Operand, span: &Span) -> Result<(Operand, Expr)> {
        let (mut plan, columns) = self.distinct(operand);
        let count = self.row_count(span)?;
        if let Plan::Aggregate { aggregates, .. } = &mut plan {
            aggregates.push(count.clone());
        }
        Ok(((plan, columns), count.0.into()))
    }
}
