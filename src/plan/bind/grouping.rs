//! GROUP BY. Grouping sets repeat each row once for each set, with NULL for the keys that the set leaves out.

use std::collections::{HashMap, HashSet};

use super::binder::Binder;
use super::block::{GroupingCall, Stage};
use super::item::{Item, item_at};
use super::typing::{int, null};
use crate::column::{DataType, Value};
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::function::AggregateOptions;
use crate::plan::build::substitute;
use crate::plan::node::{AggregateCall, Plan};
use crate::sql::ast::{self, Call, ExprKind, GroupBy, Grouping};

const MAX_SETS: usize = 4096;

/// One bit of `grouping_id()` for each.
const MAX_KEYS_IN_SETS: usize = 63;

/// Positions in [`GroupKeys::keys`].
type KeySet = Vec<usize>;

#[derive(Default)]
pub struct GroupKeys {
    /// No two are equal.
    keys: Vec<Expr>,
    positions: HashMap<Expr, usize>,
    /// `None` for a plain GROUP BY.
    sets: Option<Vec<KeySet>>,
    /// Each key as the query writes it.
    pub written: Vec<(ast::Expr, Expr)>,
}

impl GroupKeys {
    pub fn plain(keys: Vec<Expr>) -> Self {
        Self { keys, ..Self::default() }
    }

    fn position(&mut self, key: &Expr) -> usize {
        *self.positions.entry(key.clone()).or_insert_with(|| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }
}

/// Whether two expressions differ at most in the order of operands where that does not matter, as `a + 1` and `1 + a`.
fn is_same_but_for_order(one: &Expr, other: &Expr) -> bool {
    const COMMUTATIVE: [&str; 8] = ["+", "*", "=", "!=", "<=>", "&", "|", "^"];
    match (one, other) {
        (Expr::Call { function, arguments, .. }, Expr::Call { function: theirs, arguments: others, .. }) => {
            let pair_is_same = |(one, other)| is_same_but_for_order(one, other);
            (function.name, one.data_type(), arguments.len()) == (theirs.name, other.data_type(), others.len())
                && (arguments.iter().zip(others).all(pair_is_same)
                    || COMMUTATIVE.contains(&function.name)
                        && arguments.iter().zip(others.iter().rev()).all(pair_is_same))
        }
        _ => one == other,
    }
}

/// Rewrites values to read `keys` in place of their definitions, and gives a column of `input` that one still reads.
pub fn regrouper<'a>(keys: &'a [(Column, Expr)], input: &[Column]) -> impl Fn(&mut Expr) -> Option<Column> + use<'a> {
    let calls = Vec::from_iter(keys.iter().filter(|(_, key)| matches!(key, Expr::Call { .. })));
    // Of two equal definitions the first counts.
    let keys: HashMap<&Expr, &Column> = keys.iter().rev().map(|(column, key)| (key, column)).collect();
    let input: HashSet<_> = input.iter().map(|column| column.id).collect();
    move |value| {
        let mut is_root = true;
        value.replace(&mut |part| {
            // A constant inside an expression stays one, even if the same constant is a key.
            let is_whole = std::mem::take(&mut is_root);
            let reordered = || calls.iter().find(|(_, key)| is_same_but_for_order(key, part)).map(|(column, _)| column);
            let column = keys.get(part).copied().or_else(reordered);
            column.filter(|_| is_whole || !part.is_constant()).map(|column| column.clone().into())
        });
        let mut stray = None;
        value.for_each_column(&mut |column| stray = stray.or(input.contains(&column.id).then_some(column)));
        stray.cloned()
    }
}

impl Binder<'_> {
    pub(super) fn group_keys(&mut self, group_by: &GroupBy, items: &[Item]) -> Result<GroupKeys> {
        let mut keys = GroupKeys::default();
        let elements = match group_by {
            GroupBy::Elements(elements) => elements,
            GroupBy::All => {
                for item in items.iter().filter(|item| self.block().stage(&item.value).is_none()) {
                    keys.position(&item.value);
                    keys.written
                        .extend((!item.value.is_constant()).then(|| (item.written.clone(), item.value.clone())));
                }
                return Ok(keys);
            }
        };
        let mut sets = vec![KeySet::new()];
        for element in elements {
            let choices = self.key_sets(element, items, &mut keys)?;
            check_set_count(sets.len() * choices.len())?;
            match &choices[..] {
                [only] => sets.iter_mut().for_each(|set| set.extend(only)),
                _ => sets = sets.iter().flat_map(|set| choices.iter().map(move |it| [&set[..], it].concat())).collect(),
            }
        }
        // A lone empty set is a grand total, which has a row even if the input has none.
        let is_total = sets.len() == 1 && keys.keys.is_empty();
        if !is_total && elements.iter().any(|element| !matches!(element, Grouping::Keys(_))) {
            keys.sets = Some(sets);
        }
        Ok(keys)
    }

    fn key_sets(&mut self, element: &Grouping, items: &[Item], keys: &mut GroupKeys) -> Result<Vec<KeySet>> {
        let mut bind = |group: &Vec<ast::Expr>| -> Result<KeySet> {
            group.iter().map(|key| self.group_key(key, items, keys)).collect()
        };
        match element {
            Grouping::Keys(group) => Ok(vec![bind(group)?]),
            Grouping::Rollup(groups) => {
                let groups = groups.iter().map(bind).collect::<Result<Vec<_>>>()?;
                Ok((0..=groups.len()).rev().map(|kept| groups[..kept].concat()).collect())
            }
            Grouping::Cube(groups) => groups.iter().try_fold(vec![KeySet::new()], |sets, group| {
                let group = bind(group)?;
                check_set_count(sets.len() * 2)?;
                Ok(sets.into_iter().flat_map(|set| [[&set[..], &group].concat(), set]).collect())
            }),
            Grouping::Sets { keys: listed, sets } => {
                bind(listed)?;
                let sets = sets.iter().map(|set| self.key_sets(set, items, keys)).collect::<Result<Vec<_>>>()?;
                Ok(sets.concat())
            }
        }
    }

    fn group_key(&mut self, written: &ast::Expr, items: &[Item], keys: &mut GroupKeys) -> Result<usize> {
        // Binding a subquery or `rand()` a second time would give another value than the select item's.
        let is_plain = matches!(written.kind, ExprKind::Star(_) | ExprKind::Column(_));
        let repeated = || if is_plain { None } else { items.iter().find(|item| item.written == written) };
        let (written, key) = match item_at(written, items, "GROUP BY")?.or_else(repeated) {
            Some(item) => (item.written, item.value.clone()),
            None => (written, self.expr(written)?),
        };
        self.block().check_stage(&key, Stage::Input, "GROUP BY")?;
        if !key.is_constant() {
            keys.written.push((written.clone(), key.clone()));
        }
        Ok(keys.position(&key))
    }

    /// `grouping(key)` and `grouping_id(keys)`, whose values are known once the sets are.
    pub(super) fn grouping_call(&mut self, call: &Call, span: &Span) -> Result<Expr> {
        let is_single = call.name.is("grouping");
        let preferred = std::mem::take(&mut self.block().prefers_aliases);
        let noted = GroupingCall { keys: self.exprs(&call.args)?, span: span.clone() };
        let column = self.ids.column(&call.name.text, if is_single { DataType::TinyInt } else { DataType::BigInt });
        let block = self.block();
        block.prefers_aliases = preferred;
        if let Some((known, _)) =
            block.groupings.iter().find(|(known, other)| known.name == column.name && *other == noted)
        {
            return Ok(known.clone().into());
        }
        block.stages.insert(column.id, (Stage::Grouped, span.clone()));
        block.groupings.push((column.clone(), noted));
        Ok(column.into())
    }

    /// Groups `plan`, computing the block's aggregates, and rewrites `values` to read the groups.
    pub(super) fn group(
        &mut self,
        plan: Plan,
        keys: GroupKeys,
        mut values: Vec<&mut Expr>,
        span: &Span,
    ) -> Result<Plan> {
        let aggregates: Vec<_> =
            self.block().aggregates.drain(..).map(|(column, noted)| (column, noted.call)).collect();
        let arguments = aggregates.iter().flat_map(|(_, call)| call.arguments.iter().chain(&call.filter));
        let plan = self.provide(plan, keys.keys.iter().chain(arguments))?;
        let input = plan.columns();
        let named = |key: Expr| self.define(key.as_column().map_or("key", |column| &column.name), key.clone());
        let outputs: Vec<_> = keys.keys.into_iter().map(named).collect();

        let (plan, groupings) = match keys.sets {
            Some(sets) => {
                let (mut plan, mut keys, mut aggregates) = (plan, outputs.clone(), aggregates);
                let mut totals = Vec::new();
                if sets.len() > 1 && aggregates.iter().all(|(_, call)| combiner(call).is_some()) {
                    (plan, totals) = self.group_finely(plan, &mut keys, &mut aggregates, span)?;
                }
                let (plan, mut keys) = self.repeat_for_sets(plan, &keys, &sets, span)?;
                let set = self.copy_of(plan.columns().last().expect("the set's number was just added"));
                let groupings = self.grouping_values(&outputs, &sets, &set.0, span)?;
                keys.push(set);
                (plan.group(keys, aggregates).extend(totals), groupings)
            }
            None if let Some((_, call)) = self.block().groupings.first() => {
                return Err(
                    Error::sql("grouping() and grouping_id() need ROLLUP, CUBE or GROUPING SETS").at(&call.span)
                );
            }
            None => (plan.group(outputs.clone(), aggregates), Vec::new()),
        };

        let regroup = regrouper(&outputs, &input);
        let block = self.blocks.last_mut().expect("a block is being grouped");
        for value in values
            .iter_mut()
            .map(|value| &mut **value)
            .chain(block.deferred.iter_mut().flat_map(|(_, deferred)| deferred.inputs()))
        {
            if let Some(column) = regroup(value) {
                let name = block
                    .mentions
                    .get(&column.id)
                    .map(Span::text)
                    .filter(|text| !text.contains('*'))
                    .unwrap_or(&column.name);
                let error = Error::sql(format!(
                    "the column `{}` is neither in GROUP BY nor inside an aggregate",
                    name.replace('`', "")
                ));
                let hint = "add it to GROUP BY, or wrap it in any_value() if any of a group's values will do";
                return Err(error.at(block.mentions.get(&column.id).unwrap_or(span)).hint(hint));
            }
            substitute(value, &groupings);
        }
        Ok(plan)
    }

    /// Groups by all the keys at once, so that only groups are repeated for the sets, not rows.
    ///
    /// Makes `keys` and `aggregates` read those groups, and gives the definitions of the aggregates' own columns.
    fn group_finely(
        &mut self,
        plan: Plan,
        keys: &mut [(Column, Expr)],
        aggregates: &mut [(Column, AggregateCall)],
        span: &Span,
    ) -> Result<(Plan, Vec<(Column, Expr)>)> {
        let (mut fine_keys, mut parts, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for (column, key) in keys {
            let fine = self.column_for(&column.name, key);
            fine_keys.push((fine.clone(), std::mem::replace(key, fine.into())));
        }
        for (column, call) in aggregates {
            let (part, name) = (self.aggregate_column(call), combiner(call).expect("the caller checked"));
            let combining = self.aggregate(name, vec![part.clone().into()], &AggregateOptions::default(), span)?;
            let combined = self.aggregate_column(&combining);
            // A sum of sums of decimals has more digits than the sum.
            let total = self.cast(combined.clone().into(), &column.data_type, span)?;
            totals.push((std::mem::replace(column, combined), total));
            parts.push((part, std::mem::replace(call, combining)));
        }
        Ok((plan.group(fine_keys, parts), totals))
    }

    /// Gives the repeated rows, whose last column is the set's number from 1, and the keys as they are there.
    fn repeat_for_sets(
        &mut self,
        plan: Plan,
        keys: &[(Column, Expr)],
        sets: &[KeySet],
        span: &Span,
    ) -> Result<(Plan, Vec<(Column, Expr)>)> {
        if keys.len() > MAX_KEYS_IN_SETS {
            return Err(Error::sql(format!("grouping sets can have at most {MAX_KEYS_IN_SETS} keys")).at(span));
        }
        // A key is computed once, not once for each set.
        let mut computed = Vec::new();
        let mut value = |(column, key): &(Column, Expr)| match key {
            Expr::Column(_) => key.clone(),
            _ => self.column_among(&mut computed, &column.name, key).into(),
        };
        let values: Vec<Expr> = keys.iter().map(&mut value).collect();
        let row = |(set, number): (&KeySet, i32)| {
            let masked = |(index, value): (usize, &Expr)| {
                if set.contains(&index) { value.clone() } else { null(value.data_type()) }
            };
            values.iter().enumerate().map(masked).chain([int(number)]).collect()
        };
        let mut columns: Vec<_> = keys.iter().map(|(column, _)| self.copy_of(column).0).collect();
        let keys = keys.iter().zip(&columns).map(|((key, _), masked)| (key.clone(), masked.clone().into())).collect();
        columns.push(self.ids.column("set", DataType::Int));
        let rows = sets.iter().zip(1..).map(row).collect();
        Ok((Plan::Expand { input: Box::new(plan.extend(computed)), columns, rows }, keys))
    }

    /// Defines each grouping call as a look-up by the set's number. A bit is 1 where the set leaves its key out.
    fn grouping_values(
        &mut self,
        keys: &[(Column, Expr)],
        sets: &[KeySet],
        set: &Column,
        span: &Span,
    ) -> Result<Vec<(Column, Expr)>> {
        let calls = std::mem::take(&mut self.block().groupings);
        let define = |(column, call): (Column, GroupingCall)| {
            let positions: Option<Vec<_>> =
                call.keys.iter().map(|asked| keys.iter().position(|(_, key)| key == asked)).collect();
            let positions = positions.filter(|positions| positions.len() <= MAX_KEYS_IN_SETS);
            let Some(mut positions) = positions else {
                return Err(
                    Error::sql(format!("the arguments of {}() must be keys of GROUP BY", column.name)).at(&call.span)
                );
            };
            if positions.is_empty() {
                positions.extend(0..keys.len());
            }
            let bits = |set: &KeySet| {
                Value::Int(positions.iter().fold(0, |bits, key| bits << 1 | i64::from(!set.contains(key))))
            };
            let table = Expr::literal(
                &Value::Array(sets.iter().map(bits).collect()),
                DataType::array(column.data_type.clone()),
            );
            Ok((column, self.apply("element_at", vec![table, set.clone().into()], span)?))
        };
        calls.into_iter().map(define).collect()
    }
}

/// The aggregate that gives this one's value for a group from its values for the group's parts.
fn combiner(call: &AggregateCall) -> Option<&'static str> {
    match call.function.name {
        "count" | "count_if" | "sum" if !call.distinct => Some("sum"),
        name @ ("min" | "max") => Some(name),
        _ => None,
    }
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MAX_SETS {
        return Err(Error::sql(format!("GROUP BY makes more than {MAX_SETS} grouping sets")));
    }
    Ok(())
}
