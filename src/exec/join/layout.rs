//! A join as the executor sees it: in terms of its build and probe sides, with columns by position.

use hashbrown::HashSet;

use crate::exec::layout::{Inputs, Layout};
use crate::expr::{Column, ColumnId, Expr};
use crate::plan::{Join, JoinKind, Plan, Side};

/// Which rows of one side a join gives on their own, apart from any pairs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alone {
    None,
    Matched,
    Unmatched,
    All,
}

/// Where a column of the output or of the condition comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    Probe(usize),
    Build(usize),
    Mark,
}

pub struct JoinSide<'a> {
    pub plan: &'a Plan,
    pub inputs: Inputs,
    pub keys: Vec<usize>,
    pub alone: Alone,
}

/// The first inequalities of each kind that the condition requires between the two sides.
#[derive(Default)]
pub struct Bounds {
    /// The build row's value is at most the probe row's.
    pub start: Option<Bound>,
    /// It is at least the probe row's.
    pub end: Option<Bound>,
}

/// Each expression reads the input of its side.
pub struct Bound {
    pub build: Expr,
    pub probe: Expr,
}

impl Bounds {
    /// The condition reads a batch with columns of these origins.
    fn of(condition: &Expr, origins: &[Origin]) -> Self {
        // The expression on the input of one side, if it has columns of that side and no others.
        let on_side = |expr: &Expr, of_build: bool| {
            let (mut placed, mut fits) = (expr.clone(), !expr.is_constant() && !expr.is_volatile());
            placed.replace(&mut |part| {
                let column = part.as_column()?;
                let (Origin::Build(position) | Origin::Probe(position)) = origins[column.id.0] else { return None };
                fits &= matches!(origins[column.id.0], Origin::Build(_)) == of_build;
                Some(Column { id: ColumnId(position), ..column.clone() }.into())
            });
            fits.then_some(placed)
        };
        let bound = |build, probe| Some(Bound { build: on_side(build, true)?, probe: on_side(probe, false)? });
        let (mut bounds, conjuncts) = (Self::default(), condition.clone().into_conjuncts());
        for conjunct in &conjuncts {
            let either = |names: [&str; 2]| names.into_iter().find_map(|name| conjunct.as_call(name));
            if let (Some([low, high]), _) | (_, Some([high, low])) = (either(["<", "<="]), either([">", ">="]))
                && low.data_type() == high.data_type()
            {
                bounds.start = bounds.start.or_else(|| bound(low, high));
                bounds.end = bounds.end.or_else(|| bound(high, low));
            }
        }
        bounds
    }
}

pub struct JoinLayout<'a> {
    pub kind: &'a JoinKind,
    pub build: JoinSide<'a>,
    pub probe: JoinSide<'a>,
    /// For each key, whether NULL matches NULL.
    pub null_safe: Vec<bool>,
    /// The condition, and the columns of the batch that it reads.
    pub condition: Option<(Expr, Vec<Origin>)>,
    pub bounds: Bounds,
    pub outputs: Vec<Origin>,
}

impl<'a> JoinLayout<'a> {
    pub fn new(join: &'a Join, wanted: &[Column]) -> Self {
        let (left_alone, right_alone) = match join.kind {
            JoinKind::Inner => (Alone::None, Alone::None),
            JoinKind::Left | JoinKind::Single | JoinKind::Anti => (Alone::Unmatched, Alone::None),
            JoinKind::Right => (Alone::None, Alone::Unmatched),
            JoinKind::Full => (Alone::Unmatched, Alone::Unmatched),
            JoinKind::Semi => (Alone::Matched, Alone::None),
            JoinKind::Mark { .. } => (Alone::All, Alone::None),
        };
        let side = |plan, keys: Vec<&Expr>, alone| {
            let mut inputs = Inputs::default();
            JoinSide { plan, keys: inputs.positions(keys), inputs, alone }
        };
        let left = side(&join.left, join.keys.iter().map(|key| &key.left).collect(), left_alone);
        let right = side(&join.right, join.keys.iter().map(|key| &key.right).collect(), right_alone);
        let (mut build, mut probe) = if join.build == Side::Left { (left, right) } else { (right, left) };

        let built: HashSet<_> = build.plan.columns().iter().map(|column| column.id).collect();
        let mut origin = |column: &Column| match &join.kind {
            JoinKind::Mark { column: mark, .. } if mark == column => Origin::Mark,
            _ if built.contains(&column.id) => Origin::Build(build.inputs.column_position(column)),
            _ => Origin::Probe(probe.inputs.column_position(column)),
        };
        let outputs = wanted.iter().map(&mut origin).collect();
        let condition = join.condition.as_ref().map(|condition| {
            let mut layout = Layout::default();
            (layout.place(condition), layout.columns.iter().map(origin).collect::<Vec<_>>())
        });
        let null_safe = join.keys.iter().map(|key| key.null_safe).collect();
        let bounds =
            condition.as_ref().map_or_else(Bounds::default, |(condition, origins)| Bounds::of(condition, origins));
        Self { kind: &join.kind, build, probe, null_safe, condition, bounds, outputs }
    }

    /// Whether matching rows are given side by side.
    pub fn gives_pairs(&self) -> bool {
        !matches!(self.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. })
    }

    /// The columns of the build side that the output or the condition reads.
    pub fn payload(&self) -> impl Iterator<Item = usize> {
        let origins = self.outputs.iter().chain(self.condition.iter().flat_map(|(_, origins)| origins));
        origins.filter_map(|origin| if let Origin::Build(position) = origin { Some(*position) } else { None })
    }
}
