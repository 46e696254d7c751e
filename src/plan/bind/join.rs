//! Joins as FROM writes them: ON, USING, NATURAL and LATERAL.

use super::binder::Binder;
use super::block::Stage;
use super::call::is_generator;
use super::scope::{Bound, Entry, Scope};
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::plan::build::mentions;
use crate::plan::node::{JoinKind, Plan};
use crate::sql::ast::{self, Ident, JoinCondition, Name, RelationKind, same_name};

/// The inputs of a join whose condition is yet to be bound.
struct Inputs {
    kind: JoinKind,
    left: Plan,
    right: Plan,
    /// What ties a LATERAL right side to the left.
    conditions: Vec<Expr>,
}

impl Binder<'_> {
    pub(super) fn join(&mut self, mut left: Bound, join: &ast::Join) -> Result<Bound> {
        let span = &join.right.span;
        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
            ast::JoinKind::Semi => JoinKind::Semi,
            ast::JoinKind::Anti => JoinKind::Anti,
        };
        let (right, conditions) = if !join.lateral {
            (self.relation(&join.right)?, Vec::new())
        } else if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return Err(Error::sql("LATERAL goes only with an inner, cross or left join").at(span));
        } else if let (RelationKind::Function { name, args, .. }, JoinKind::Inner, JoinCondition::None) =
            (&join.right.kind, &kind, &join.condition)
            && is_generator(&name.text)
        {
            let rename = |scope: &mut Scope| join.right.alias.iter().try_for_each(|alias| scope.apply_alias(alias));
            return self.generated_beside(left, name, args, false, rename);
        } else {
            let bind =
                |binder: &mut Self| Ok((binder.relation(&join.right)?, std::mem::take(&mut binder.block().lent)));
            let ((right, parameters), scope) = self.in_block(left.scope, bind)?;
            let (outer, lifted) = self.decorrelate(left.plan, right.plan, &parameters, span)?;
            left = Bound { plan: outer, scope };
            (Bound { plan: lifted.plan, scope: right.scope }, lifted.conditions)
        };

        let inputs = Inputs { kind, left: left.plan, right: right.plan, conditions };
        match &join.condition {
            JoinCondition::None => self.join_on(inputs, left.scope, right.scope, None),
            JoinCondition::On(condition) => self.join_on(inputs, left.scope, right.scope, Some(condition)),
            JoinCondition::Using(names) => self.join_using(inputs, left.scope, right.scope, names, span),
            JoinCondition::Natural => {
                let shared = left
                    .scope
                    .visible()
                    .filter(|entry| right.scope.visible().any(|other| same_name(&entry.name, &other.name)));
                let names: Vec<_> =
                    shared.map(|entry| Ident { text: entry.name.to_string(), span: span.clone() }).collect();
                self.join_using(inputs, left.scope, right.scope, &names, span)
            }
        }
    }

    fn join_on(
        &mut self,
        inputs: Inputs,
        mut scope: Scope,
        right: Scope,
        written: Option<&ast::Expr>,
    ) -> Result<Bound> {
        let kept =
            if matches!(inputs.kind, JoinKind::Semi | JoinKind::Anti) { scope.entries.len() } else { usize::MAX };
        scope.entries.extend(right.entries);
        let (plan, mut scope) = self.in_block(scope, |binder| {
            let Inputs { kind, mut left, mut right, mut conditions } = inputs;
            let Some(written) = written else { return Ok(left.join(kind, right, conditions)) };
            let condition = binder.clause_condition(written, Stage::Input, "a join's condition")?;
            let (late, early): (Vec<_>, Vec<_>) =
                condition.into_conjuncts().into_iter().partition(|part| binder.needs_deferred(part));
            conditions.extend(early);
            if kind == JoinKind::Inner {
                return binder.keep_rows(left.join(kind, right, conditions), Expr::all(late));
            }
            // The other joins must see their whole condition, so a subquery in it goes to the side that it reads.
            for (column, mut deferred) in binder.take_needed(&late).into_iter().rev() {
                let mut reads = |side: &Plan| deferred.inputs().iter().any(|input| mentions(input, &side.columns()));
                match (reads(&left), reads(&right)) {
                    (true, true) => {
                        let message = "Stoa does not support a subquery that reads both sides of this kind of join";
                        return Err(Error::sql(message).at(&written.span));
                    }
                    (true, false) => left = binder.produce(left, column, deferred)?,
                    (false, _) => right = binder.produce(right, column, deferred)?,
                }
            }
            Ok(left.join(kind, right, [conditions, late].concat()))
        })?;
        scope.entries.truncate(kept);
        Ok(Bound { plan, scope })
    }

    /// Each of `names` becomes one column, and these come first. The copies stay within reach as `table.name`.
    fn join_using(
        &mut self,
        mut inputs: Inputs,
        mut left: Scope,
        mut right: Scope,
        names: &[Ident],
        span: &Span,
    ) -> Result<Bound> {
        let (mut scope, mut merged) = (Scope::default(), Vec::new());
        for name in names {
            let (mine, theirs) =
                (take_using_column(&mut left, name, "left")?, take_using_column(&mut right, name, "right")?);
            let both = vec![Expr::from(mine.column.clone()), theirs.column.clone().into()];
            inputs.conditions.push(self.apply("=", both.clone(), &name.span)?);
            let (shown, copies) = match inputs.kind {
                JoinKind::Right => (theirs, vec![mine]),
                JoinKind::Full => {
                    let (column, value) = self.define(&mine.name, self.coalesce(both, span)?);
                    merged.push((column.clone(), value));
                    (Entry::of(column), vec![mine, theirs])
                }
                JoinKind::Semi | JoinKind::Anti => (mine, Vec::new()),
                _ => (mine, vec![theirs]),
            };
            scope.entries.push(shown);
            scope.entries.extend(copies.into_iter().map(|copy| Entry { hidden: true, ..copy }));
        }
        scope.entries.extend(left.entries);
        if !matches!(inputs.kind, JoinKind::Semi | JoinKind::Anti) {
            scope.entries.extend(right.entries);
        }
        Ok(Bound { plan: inputs.left.join(inputs.kind, inputs.right, inputs.conditions).extend(merged), scope })
    }
}

fn take_using_column(scope: &mut Scope, name: &Ident, side: &str) -> Result<Entry> {
    let Some(found) = scope.find(&Name::from(name.clone()))?.cloned() else {
        let error = Error::sql(format!("the {side} side of the join has no column `{name}` for USING")).at(&name.span);
        return Err(error.suggest(&name.text, scope.visible().map(|entry| &entry.name)));
    };
    scope.entries.retain(|entry| entry.hidden || !name.is(&entry.name));
    Ok(found)
}
