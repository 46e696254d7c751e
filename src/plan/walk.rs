//! Ways to visit and rewrite the parts of a plan, whatever the kind of node.

use super::node::{JoinKind, Plan};
use crate::expr::{Column, Expr};
use crate::sql::with_stack;

/// Lists the expressions of one node, by shared or by mutable reference.
macro_rules! exprs {
    ($plan:expr, $iter:ident $(, $mutable:tt)?) => {
        match $plan {
            Plan::Scan(scan) => scan.filters.$iter().collect(),
            Plan::Filter { condition: expr, .. } | Plan::Explode { array: expr, .. } => vec![expr],
            Plan::Project { columns, .. } => columns.$iter().map(|(_, expr)| expr).collect(),
            Plan::Join(join) => {
                let keys = join.keys.$iter().flat_map(|key| [& $($mutable)? key.left, & $($mutable)? key.right]);
                keys.chain(join.condition.$iter()).collect()
            }
            Plan::Aggregate { keys, aggregates, .. } => {
                let calls = aggregates.$iter().flat_map(|(_, call)| call.arguments.$iter().chain(call.filter.$iter()));
                keys.$iter().map(|(_, key)| key).chain(calls).collect()
            }
            Plan::Window { partition, order, calls, .. } => {
                let keys = partition.$iter().chain(order.$iter().map(|key| & $($mutable)? key.expr));
                keys.chain(calls.$iter().flat_map(|(_, call)| call.arguments.$iter())).collect()
            }
            Plan::Sort { keys, .. } => keys.$iter().map(|key| & $($mutable)? key.expr).collect(),
            Plan::Expand { rows, .. } => rows.$iter().flatten().collect(),
            Plan::Limit { .. } | Plan::Union { .. } | Plan::Shared { .. } => Vec::new(),
        }
    };
}

/// Lists the columns that one node defines or hands on by name.
macro_rules! definitions {
    ($plan:expr, $iter:ident $(, $mutable:tt)?) => {
        match $plan {
            Plan::Scan(scan) => scan.columns.$iter().chain(scan.unreturned.$iter()).map(|(column, _)| column).collect(),
            Plan::Project { columns, .. } => columns.$iter().map(|(column, _)| column).collect(),
            Plan::Join(join) => match & $($mutable)? join.kind {
                JoinKind::Mark { column, .. } => vec![column],
                _ => Vec::new(),
            },
            Plan::Aggregate { keys, aggregates, .. } => {
                keys.$iter().map(|(column, _)| column).chain(aggregates.$iter().map(|(column, _)| column)).collect()
            }
            Plan::Window { calls, .. } => calls.$iter().map(|(column, _)| column).collect(),
            Plan::Union { columns, .. } | Plan::Expand { columns, .. } => columns.$iter().collect(),
            Plan::Explode { position, element, .. } => vec![position, element],
            Plan::Shared { columns, .. } => columns.$iter().map(|(column, _)| column).collect(),
            Plan::Filter { .. } | Plan::Sort { .. } | Plan::Limit { .. } => Vec::new(),
        }
    };
}

macro_rules! inputs {
    ($plan:expr, $iter:ident $(, $mutable:tt)?) => {
        match $plan {
            Plan::Scan(_) | Plan::Shared { .. } => Vec::new(),
            Plan::Join(join) => vec![& $($mutable)? join.left, & $($mutable)? join.right],
            Plan::Union { inputs, .. } => inputs.$iter().map(|(input, _)| input).collect(),
            Plan::Filter { input, .. }
            | Plan::Project { input, .. }
            | Plan::Aggregate { input, .. }
            | Plan::Window { input, .. }
            | Plan::Sort { input, .. }
            | Plan::Limit { input, .. }
            | Plan::Expand { input, .. }
            | Plan::Explode { input, .. } => vec![input],
        }
    };
}

impl Plan {
    /// The expressions of this node, without those of its inputs.
    pub(super) fn exprs(&self) -> Vec<&Expr> {
        exprs!(self, iter)
    }

    pub(super) fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        exprs!(self, iter_mut, mut)
    }

    pub(super) fn definitions(&self) -> Vec<&Column> {
        definitions!(self, iter)
    }

    pub(super) fn definitions_mut(&mut self) -> Vec<&mut Column> {
        definitions!(self, iter_mut, mut)
    }

    /// Calls `visit` for each place where this node reads a column.
    pub(super) fn for_each_read(&self, visit: &mut dyn FnMut(&Column)) {
        if let Self::Union { inputs, .. } = self {
            inputs.iter().flat_map(|(_, listed)| listed).for_each(&mut *visit);
        }
        self.exprs().into_iter().for_each(|expr| expr.for_each_column(&mut |column| visit(column)));
    }

    /// Makes this node read the columns that `rename` gives instead of others.
    pub(super) fn rename_reads(&mut self, rename: &mut dyn FnMut(&Column) -> Option<Column>) {
        if let Self::Union { inputs, .. } = self {
            for column in inputs.iter_mut().flat_map(|(_, listed)| listed) {
                rename(column).into_iter().for_each(|new| *column = new);
            }
        }
        for expr in self.exprs_mut() {
            expr.replace(&mut |part| rename(part.as_column()?).map(Expr::from));
        }
    }

    /// Whether this node itself evaluates a volatile function.
    pub(super) fn is_volatile(&self) -> bool {
        self.exprs().into_iter().any(Expr::is_volatile)
    }

    /// The direct inputs. A shared source is not among them.
    pub fn inputs(&self) -> Vec<&Plan> {
        inputs!(self, iter)
    }

    fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        inputs!(self, iter_mut, mut)
    }

    /// Replaces the plan by what `rewrite` makes of it.
    pub(super) fn rewrite(&mut self, rewrite: impl FnOnce(Plan) -> Plan) {
        let old = std::mem::replace(self, Self::Union { inputs: Vec::new(), columns: Vec::new() });
        *self = with_stack(|| rewrite(old));
    }

    /// Rewrites the direct inputs, in order.
    pub(super) fn map_inputs(mut self, rewrite: &mut dyn FnMut(Plan) -> Plan) -> Plan {
        self.inputs_mut().into_iter().for_each(|input| input.rewrite(&mut *rewrite));
        self
    }

    /// Applies `rule` to every node, after its inputs.
    pub(super) fn bottom_up(self, rule: &mut dyn FnMut(Plan) -> Plan) -> Plan {
        let node = self.map_inputs(&mut |input| input.bottom_up(rule));
        rule(node)
    }

    /// Applies `rule` to every node, and then to the inputs of what it gave.
    pub(super) fn top_down(self, rule: &mut dyn FnMut(Plan) -> Plan) -> Plan {
        rule(self).map_inputs(&mut |input| input.top_down(rule))
    }

    /// Calls `visit` for every node, after its inputs.
    pub(super) fn for_each_node<'a>(&'a self, visit: &mut dyn FnMut(&'a Plan)) {
        with_stack(|| self.inputs().into_iter().for_each(|input| input.for_each_node(visit)));
        visit(self);
    }
}
