//! What is known while the expressions of one SELECT are bound.
//!
//! An expression cannot hold an aggregate, a window function or a subquery. Each of those is noted here and stands
//! in the expression as a column, which a plan node is added to produce once the expression is put to use.

use std::collections::HashMap;

use super::scope::{Entry, Scope};
use crate::column::order::Direction;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, ColumnId, Expr};
use crate::function::Frame;
use crate::plan::node::{AggregateCall, Plan, SortKey, WindowCall};
use crate::sql::ast::{self, Ident, Name};

/// How far the rows of a SELECT must have come for a value to exist.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Stage {
    Input,
    Grouped,
    Generated,
    Windowed,
}

#[derive(Default)]
pub struct Block {
    /// It does not change once the block is made.
    pub scope: Scope,
    /// The positions in `scope` of each name, in lower case.
    positions: HashMap<String, Vec<usize>>,
    /// The select items that have been bound, by the names they can be called by.
    pub aliases: Vec<(String, Expr)>,
    /// Those of the whole select list, for explaining why one is out of sight.
    pub all_aliases: Vec<Ident>,
    /// Whether an alias hides an input column of its name, as in HAVING and ORDER BY.
    pub prefers_aliases: bool,
    /// While HAVING is bound, the keys of GROUP BY, which no alias hides.
    pub keys: Vec<(ast::Expr, Expr)>,
    pub windows: Vec<(Ident, ast::Window)>,
    pub aggregates: Vec<(Column, Aggregated)>,
    /// The positions in `aggregates` of the calls with these arguments and filter.
    pub aggregates_of: HashMap<(Vec<Expr>, Option<Expr>), Vec<usize>>,
    pub groupings: Vec<(Column, GroupingCall)>,
    /// Each depends only on those before it.
    pub deferred: Vec<(Column, Deferred)>,
    pub file_name: Option<Column>,
    /// The values that the subquery now being bound takes from this block, and the columns that stand for them there.
    pub lent: Vec<(Column, Expr)>,
    /// Where each input column was first named outside an aggregate.
    pub mentions: HashMap<ColumnId, Span>,
    /// For each column that is not there from the start, its stage and the call that makes it so late.
    pub stages: HashMap<ColumnId, (Stage, Span)>,
}

pub struct Aggregated {
    pub call: AggregateCall,
    pub modifiers: Modifiers,
}

/// What tells two calls apart besides their function and arguments.
#[derive(PartialEq)]
pub struct Modifiers {
    pub ignore_nulls: bool,
    pub within_group: Vec<Direction>,
    pub frame: Option<Frame>,
}

/// `grouping(key)` or `grouping_id(keys)`.
#[derive(PartialEq)]
pub struct GroupingCall {
    pub keys: Vec<Expr>,
    pub span: Span,
}

pub enum Deferred {
    /// A value that is used in several places and must not be copied to them.
    Value(Expr),
    FileName,
    Window(Windowed),
    Subquery(Box<Subquery>),
}

pub struct Windowed {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub call: WindowCall,
    pub modifiers: Modifiers,
}

pub struct Subquery {
    pub test: SubqueryTest,
    pub plan: Plan,
    /// The columns that `plan` reads and does not produce, with their values in the query around it.
    pub parameters: Vec<(Column, Expr)>,
    pub span: Span,
}

pub enum SubqueryTest {
    Scalar(Column),
    Exists,
    /// Each pair is a value of the outer query and one of the subquery, of one type.
    In(Vec<(Expr, Expr)>),
}

impl Deferred {
    /// What it needs from the block's rows.
    pub fn inputs(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Value(value) => vec![value],
            Self::FileName => Vec::new(),
            Self::Window(Windowed { partition, order, call, .. }) => partition
                .iter_mut()
                .chain(order.iter_mut().map(|key| &mut key.expr))
                .chain(&mut call.arguments)
                .collect(),
            Self::Subquery(subquery) => {
                let mut inputs: Vec<_> = subquery.parameters.iter_mut().map(|(_, value)| value).collect();
                if let SubqueryTest::In(pairs) = &mut subquery.test {
                    inputs.extend(pairs.iter_mut().map(|(value, _)| value));
                }
                inputs
            }
        }
    }
}

/// Equal for two names that are the same but for case.
fn folded(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

impl Block {
    pub fn over(scope: Scope) -> Self {
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, entry) in scope.entries.iter().enumerate() {
            positions.entry(folded(&entry.name)).or_default().push(position);
        }
        Self { scope, positions, ..Self::default() }
    }

    fn input(&self, name: &Name) -> Result<Option<&Entry>> {
        let positions = self.positions.get(&folded(&name.last.text)).into_iter().flatten();
        Scope::find_among(positions.map(|&position| &self.scope.entries[position]), name)
    }

    pub fn resolve(&mut self, name: &Name) -> Result<Option<Expr>> {
        if self.prefers_aliases
            && let Some(aliased) = self.alias(name)?
        {
            let input = self.input(name).ok().flatten().map(|entry| Expr::from(entry.column.clone()));
            return Ok(input.filter(|input| self.keys.iter().any(|(_, key)| key == input)).or(Some(aliased)));
        }
        let Some(column) = self.input(name)?.map(|entry| entry.column.clone()) else { return self.alias(name) };
        self.mentions.entry(column.id).or_insert_with(|| name.span());
        Ok(Some(column.into()))
    }

    /// The error for a name that [`Self::resolve`] did not find.
    pub fn unknown(&self, name: &Name) -> Error {
        let error = self.scope.unknown(name);
        if name.qualifier.is_empty() && self.all_aliases.iter().any(|alias| alias.is(&name.last.text)) {
            return error.hint("an alias is not seen by WHERE or by the items before it; repeat its expression");
        }
        error
    }

    fn alias(&self, name: &Name) -> Result<Option<Expr>> {
        let mut matches = self.aliases.iter().filter(|(alias, _)| name.qualifier.is_empty() && name.last.is(alias));
        let first = matches.next().map(|(_, value)| value);
        if matches.any(|(_, other)| Some(other) != first) {
            let error = Error::sql(format!("the name `{name}` is ambiguous: the select list has it twice"));
            return Err(error.at(&name.span()));
        }
        Ok(first.cloned())
    }

    /// The latest stage that `expr` needs, unless it can be computed from the input.
    pub fn stage(&self, expr: &Expr) -> Option<&(Stage, Span)> {
        let mut latest: Option<&(Stage, Span)> = None;
        expr.for_each_column(&mut |column| {
            latest = latest.into_iter().chain(self.stages.get(&column.id)).max_by_key(|(stage, _)| *stage);
        });
        latest
    }

    /// Checks that `expr`, which stands in `place`, can be computed by the stage `allowed`.
    pub fn check_stage(&self, expr: &Expr, allowed: Stage, place: &str) -> Result<()> {
        let Some((stage, span)) = self.stage(expr).filter(|(stage, _)| *stage > allowed) else { return Ok(()) };
        let what = match stage {
            Stage::Windowed => "a window function",
            Stage::Generated => "a generator",
            _ => "an aggregate",
        };
        let hint = match (stage, place) {
            (Stage::Grouped, "WHERE") => "test it in HAVING",
            _ => "compute it in a subquery first",
        };
        Err(Error::sql(format!("{what} is not allowed in {place}")).at(span).hint(hint))
    }
}
