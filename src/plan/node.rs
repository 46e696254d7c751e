//! The plan: a tree of relational operators over columns with stable ids.
//!
//! No two nodes define the same column id, except that a [`SharedPlan`] is one subtree with several readers.
//! Operators find their input by id, so only the root's column order has a meaning.

use std::sync::Arc;

use crate::column::DataType;
use crate::column::order::Direction;
use crate::expr::{Column, ColumnId, Expr};
use crate::format::Table;
use crate::function::{Aggregate, WindowFunction};

/// Beyond this many rows, sorting everything in parallel beats keeping the best.
pub const TOP_K_ROWS: usize = 100_000;

/// Hands out the column ids of one statement.
#[derive(Default)]
pub struct ColumnIds(usize);

impl ColumnIds {
    pub fn column(&mut self, name: &str, data_type: DataType) -> Column {
        self.0 += 1;
        Column { id: ColumnId(self.0), name: name.into(), data_type }
    }
}

#[derive(Clone)]
pub enum Plan {
    Scan(TableScan),
    Filter {
        input: Box<Plan>,
        condition: Expr,
    },
    /// Gives these columns and no others. A column that only passes through keeps its id.
    Project {
        input: Box<Plan>,
        columns: Vec<(Column, Expr)>,
    },
    Join(Box<Join>),
    /// Gives the keys, then the aggregates. Without keys it gives exactly one row. DISTINCT is keys alone.
    Aggregate {
        input: Box<Plan>,
        keys: Vec<(Column, Expr)>,
        aggregates: Vec<(Column, AggregateCall)>,
    },
    /// Adds a column for each call.
    Window {
        input: Box<Plan>,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        calls: Vec<(Column, WindowCall)>,
    },
    /// Equal rows keep their input order. With a limit, only that many first rows are kept.
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
        limit: Option<usize>,
        /// Of rows with equal keys, one is kept. Only with a limit of at most [`TOP_K_ROWS`].
        distinct: bool,
    },
    Limit {
        input: Box<Plan>,
        offset: usize,
        count: Option<usize>,
    },
    /// UNION ALL. Each input lists its columns, of the right types, in the order of `columns`.
    Union {
        inputs: Vec<(Plan, Vec<Column>)>,
        columns: Vec<Column>,
    },
    /// Repeats each input row once for each of `rows`, whose values it adds as `columns`.
    /// This serves `stack`, UNPIVOT and grouping sets.
    Expand {
        input: Box<Plan>,
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    /// Repeats each input row for each element of `array`, and adds the element and its INT position from zero.
    /// With `outer`, a NULL or empty array gives one row of NULLs instead of none.
    Explode {
        input: Box<Plan>,
        array: Expr,
        position: Column,
        element: Column,
        outer: bool,
    },
    /// One reader of a view or WITH query. Each pair is a column of this node and the source's column that it shows.
    /// The optimizer copies the source in here unless computing it once for all readers is cheaper, or it is volatile.
    Shared {
        source: Arc<SharedPlan>,
        columns: Vec<(Column, Column)>,
    },
}

#[derive(Clone)]
pub struct TableScan {
    pub table: Arc<dyn Table>,
    /// The columns given, each with its index in the table.
    pub columns: Vec<(Column, usize)>,
    /// Further columns, which the filters need or which only have to be checked.
    pub unreturned: Vec<(Column, usize)>,
    /// Applied in order, each to the rows that those before it kept, before other columns are decoded.
    pub filters: Vec<Expr>,
}

/// Readers of the same source hold the same pointer.
pub struct SharedPlan {
    pub name: String,
    pub plan: Plan,
}

#[derive(Clone)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    /// Equalities, which the optimizer lifts out of `condition`. Without any, every pair of rows is tried.
    pub keys: Vec<JoinKey>,
    /// What else a pair must satisfy. It is only evaluated on pairs whose keys are equal.
    pub condition: Option<Expr>,
    /// The input that is collected into a table, while the other streams past it.
    pub build: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match, and only their columns.
    Semi,
    /// The left rows that have none.
    Anti,
    /// A left join for a scalar subquery: a second match is an error. Builds the right side.
    Single,
    /// Every left row, with a BOOLEAN column that says whether it has a match. Builds the right side.
    ///
    /// `null_aware` is IN's rule, for one key and no condition: where the right side has rows, a row without
    /// a match is marked NULL if its key is NULL or any key on the right is.
    Mark {
        column: Column,
        null_aware: bool,
    },
}

/// Both sides have one type.
#[derive(Clone)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    /// NULL matches NULL, as with `<=>`.
    pub null_safe: bool,
}

#[derive(Clone, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub direction: Direction,
}

#[derive(Clone)]
pub struct AggregateCall {
    pub function: Arc<Aggregate>,
    pub arguments: Vec<Expr>,
    pub distinct: bool,
    /// The arguments are only evaluated on rows for which this is true.
    pub filter: Option<Expr>,
}

#[derive(Clone)]
pub struct WindowCall {
    pub function: Arc<WindowFunction>,
    pub arguments: Vec<Expr>,
}

impl Plan {
    /// The columns that this node gives, in order.
    pub fn columns(&self) -> Vec<Column> {
        fn defined<T>(pairs: &[(Column, T)]) -> Vec<Column> {
            pairs.iter().map(|(column, _)| column.clone()).collect()
        }
        match self {
            Self::Scan(scan) => defined(&scan.columns),
            Self::Filter { input, .. } | Self::Sort { input, .. } | Self::Limit { input, .. } => input.columns(),
            Self::Project { columns, .. } => defined(columns),
            Self::Join(join) => match &join.kind {
                JoinKind::Semi | JoinKind::Anti => join.left.columns(),
                JoinKind::Mark { column, .. } => [join.left.columns(), vec![column.clone()]].concat(),
                _ => [join.left.columns(), join.right.columns()].concat(),
            },
            Self::Aggregate { keys, aggregates, .. } => [defined(keys), defined(aggregates)].concat(),
            Self::Window { input, calls, .. } => [input.columns(), defined(calls)].concat(),
            Self::Union { columns, .. } => columns.clone(),
            Self::Expand { input, columns, .. } => [input.columns(), columns.clone()].concat(),
            Self::Explode { input, position, element, .. } => {
                [input.columns(), vec![position.clone(), element.clone()]].concat()
            }
            Self::Shared { columns, .. } => defined(columns),
        }
    }
}
