//! Calls of aggregates and window functions. Each is noted in its block, once, and stands as a column.

use std::sync::Arc;

use super::binder::Binder;
use super::block::{Aggregated, Block, Deferred, Modifiers, Stage, Windowed};
use super::typing::describe;
use crate::column::order::Direction;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::function::{self, AggregateOptions, Frame, FrameBound, FrameUnits, WindowOptions};
use crate::plan::build::{defined, mentions_only, substitute};
use crate::plan::node::{AggregateCall, SortKey, WindowCall};
use crate::sql::ast::{self, Call, ExprKind, Literal, OrderKey, Window, WindowSpec};

const NESTED: &str = "another aggregate: they cannot be nested";

/// What an aggregate gives for a group without rows: 0 for `count`, NULL for most.
pub fn over_no_rows(call: &AggregateCall) -> Result<Expr> {
    let value = (call.function.accumulator)().finish(1)?.value(0);
    Ok(Expr::literal(&value, call.function.returns.clone()))
}

/// Whether counting `argument` is counting rows, as with `*` and `1`.
fn is_never_null(argument: &ast::Expr) -> bool {
    match &argument.kind {
        ExprKind::Literal(Literal::Value(value, _)) => !value.is_null(),
        other => *other == ExprKind::Star(ast::Star::default()),
    }
}

/// A call's bound parts. The keys of WITHIN GROUP are the last arguments.
struct Inputs {
    arguments: Vec<Expr>,
    filter: Option<Expr>,
    modifiers: Modifiers,
}

impl Modifiers {
    fn options(&self) -> AggregateOptions {
        AggregateOptions { ignore_nulls: self.ignore_nulls, within_group: self.within_group.clone() }
    }
}

impl Binder<'_> {
    pub(super) fn aggregate_call(&mut self, call: &Call, span: &Span) -> Result<Expr> {
        // Inside an aggregate a name is an input column before it is an alias, and it need not be grouped.
        let preferred = std::mem::take(&mut self.block().prefers_aliases);
        let mentions = std::mem::take(&mut self.block().mentions);
        let outer = self.blocks.len().checked_sub(2).map(|level| (level, self.blocks[level].lent.len()));
        let inputs = self.inputs(call, Stage::Input, NESTED);
        (self.block().prefers_aliases, self.block().mentions) = (preferred, mentions);
        let Inputs { arguments, filter, modifiers } = inputs?;
        let bound = self.aggregate(&call.name.text, arguments, &modifiers.options(), span)?;
        let mut bound = AggregateCall { distinct: call.distinct, filter, ..bound };

        // An aggregate of the outer query's columns alone belongs to the outer query.
        let mut inputs: Vec<_> = bound.arguments.iter_mut().chain(&mut bound.filter).collect();
        let reads_only = |columns: &[Column]| inputs.iter().all(|input| mentions_only(input, columns));
        let Some((level, lent_before)) =
            outer.filter(|(level, _)| !reads_only(&[]) && reads_only(&defined(&self.blocks[*level].lent)))
        else {
            return Ok(self.note_aggregate(self.blocks.len() - 1, bound, modifiers, span));
        };
        for input in &mut inputs {
            substitute(input, &self.blocks[level].lent);
            self.blocks[level].check_stage(input, Stage::Input, NESTED)?;
        }
        self.blocks[level].lent.truncate(lent_before);
        let value = self.note_aggregate(level, bound, modifiers, span);
        Ok(self.lend(level, value))
    }

    fn note_aggregate(&mut self, level: usize, bound: AggregateCall, modifiers: Modifiers, span: &Span) -> Expr {
        let is_same = |Aggregated { call: other, modifiers: theirs }: &Aggregated| {
            (other.function.name, &other.arguments, other.distinct, &other.filter, theirs)
                == (bound.function.name, &bound.arguments, bound.distinct, &bound.filter, &modifiers)
        };
        let Block { aggregates, aggregates_of, .. } = &mut self.blocks[level];
        let similar = aggregates_of.entry((bound.arguments.clone(), bound.filter.clone())).or_default();
        if let Some((column, _)) = similar.iter().filter_map(|&at| aggregates.get(at)).find(|(_, it)| is_same(it)) {
            return column.clone().into();
        }
        similar.push(aggregates.len());
        let column = self.aggregate_column(&bound);
        self.blocks[level].stages.insert(column.id, (Stage::Grouped, span.clone()));
        self.blocks[level].aggregates.push((column.clone(), Aggregated { call: bound, modifiers }));
        column.into()
    }

    pub(super) fn aggregate(
        &self,
        name: &str,
        arguments: Vec<Expr>,
        options: &AggregateOptions,
        span: &Span,
    ) -> Result<AggregateCall> {
        let function = function::aggregate(name, &describe(&arguments), options);
        let function = Arc::new(function.map_err(|error| self.misfit(error, &arguments, span))?);
        let arguments = self.cast_each(arguments, &function.parameters, span)?;
        Ok(AggregateCall { function, arguments, distinct: false, filter: None })
    }

    pub(super) fn aggregate_column(&mut self, call: &AggregateCall) -> Column {
        let column = self.ids.column(call.function.name, call.function.returns.clone());
        self.inherit_doubt_through(&column, call.function.name, &call.arguments);
        column
    }

    /// `count(*)`.
    pub(super) fn row_count(&mut self, span: &Span) -> Result<(Column, AggregateCall)> {
        let call = self.aggregate("count", Vec::new(), &AggregateOptions::default(), span)?;
        Ok((self.aggregate_column(&call), call))
    }

    fn inputs(&mut self, call: &Call, stage: Stage, place: &str) -> Result<Inputs> {
        if call.name.is("count") && call.args.is_empty() {
            return Err(Error::sql("`count` needs an argument").at(&call.name.span).hint("write count(*)"));
        }
        let mut arguments = match &call.args[..] {
            [only] if call.name.is("count") && !call.distinct && is_never_null(only) => Vec::new(),
            [row @ ast::Expr { kind: ExprKind::Row(_), .. }] if call.name.is("count") => self.fields(row)?,
            written => self.arguments(written)?,
        };
        self.check_interpreted_arguments(&call.name.text, &arguments)?;
        let order = self.sort_keys(&call.within_group)?;
        let within_group = order.iter().map(|key| key.direction).collect();
        arguments.extend(order.into_iter().map(|key| key.expr));
        let filter = call.filter.as_ref().map(|filter| self.condition(filter)).transpose()?;
        arguments.iter().chain(&filter).try_for_each(|value| self.block().check_stage(value, stage, place))?;
        Ok(Inputs {
            arguments,
            filter,
            modifiers: Modifiers { ignore_nulls: call.ignore_nulls, within_group, frame: None },
        })
    }

    pub(super) fn sort_key(&self, expr: Expr, written: &OrderKey) -> Result<SortKey> {
        self.check_undoubted(&expr)?;
        Ok(SortKey { expr, direction: Direction { descending: written.descending, nulls_first: written.nulls_first } })
    }

    fn sort_keys(&mut self, keys: &[OrderKey]) -> Result<Vec<SortKey>> {
        keys.iter().map(|key| self.expr(&key.expr).and_then(|expr| self.sort_key(expr, key))).collect()
    }

    pub(super) fn window_call(&mut self, call: &Call, window: &Window, span: &Span) -> Result<Expr> {
        if call.distinct {
            let error = Error::sql("DISTINCT is not allowed in a window function").at(span);
            return Err(error.hint("count distinct values with size(collect_set(x) OVER (…))"));
        }
        let spec = self.window_spec(window)?;
        let Inputs { mut arguments, filter, mut modifiers } =
            self.inputs(call, Stage::Windowed, "a window function")?;
        let (partition, order) = (self.exprs(&spec.partition_by)?, self.sort_keys(&spec.order_by)?);
        modifiers.frame = spec.frame.as_ref().map(|frame| self.frame(frame)).transpose()?;
        let options = WindowOptions {
            frame: modifiers.frame.clone(),
            order: order.iter().map(|key| key.expr.data_type().clone()).collect(),
            aggregate: modifiers.options(),
            filtered: filter.is_some(),
        };
        arguments.extend(filter);
        let (column, call) = self.window_function(&call.name.text, arguments, &options, span)?;
        let is_same = |other: &Windowed| {
            (other.call.function.name, &other.call.arguments, &other.partition, &other.order, &other.modifiers)
                == (call.function.name, &call.arguments, &partition, &order, &modifiers)
        };
        let deferred = &self.block().deferred;
        if let Some((column, _)) =
            deferred.iter().find(|(_, other)| matches!(other, Deferred::Window(other) if is_same(other)))
        {
            return Ok(column.clone().into());
        }
        let value = self.defer(column.clone(), Deferred::Window(Windowed { partition, order, call, modifiers }));
        self.block().stages.insert(column.id, (Stage::Windowed, span.clone()));
        Ok(value)
    }

    pub(super) fn window_function(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        options: &WindowOptions,
        span: &Span,
    ) -> Result<(Column, WindowCall)> {
        let function = function::window(name, &describe(&arguments), options, &self.context);
        let function = Arc::new(function.map_err(|error| self.misfit(error, &arguments, span))?);
        let arguments = self.cast_each(arguments, &function.parameters, span)?;
        let column = self.ids.column(name, function.returns.clone());
        self.inherit_doubt_through(&column, name, &arguments);
        Ok((column, WindowCall { function, arguments }))
    }

    /// Follows a window's name to its definition, which may be another name.
    fn window_spec(&mut self, window: &Window) -> Result<WindowSpec> {
        let mut definitions: Vec<_> = self.block().windows.iter().collect();
        let mut window = window;
        loop {
            let name = match window {
                Window::Spec(spec) => return Ok((**spec).clone()),
                Window::Named(name) => name,
            };
            let Some(index) = definitions.iter().position(|(defined, _)| defined.is(&name.text)) else {
                let error = Error::sql(format!("no window named `{name}`")).at(&name.span);
                return Err(error.suggest(&name.text, definitions.iter().map(|(defined, _)| &defined.text)));
            };
            // Used up, so that a circle of names ends.
            window = &definitions.remove(index).1;
        }
    }

    fn frame(&mut self, frame: &ast::Frame) -> Result<Frame> {
        let mut bound = |bound: &ast::FrameBound, unbounded| {
            let mut offset = |distance| self.constant(distance, "a frame's offset")?.evaluate_constant();
            match bound {
                ast::FrameBound::Unbounded => Ok(unbounded),
                ast::FrameBound::Preceding(distance) => offset(distance).map(FrameBound::Preceding),
                ast::FrameBound::CurrentRow => Ok(FrameBound::CurrentRow),
                ast::FrameBound::Following(distance) => offset(distance).map(FrameBound::Following),
            }
        };
        Ok(Frame {
            units: if frame.by_value { FrameUnits::Range } else { FrameUnits::Rows },
            start: bound(&frame.start, FrameBound::UnboundedPreceding)?,
            end: bound(&frame.end, FrameBound::UnboundedFollowing)?,
        })
    }
}
