//! Queries and the expressions in them, which contain each other.
//!
//! What users write at length (AND, OR, IN lists, CASE, joins, UNION) is a list here, not a chain of pairs.

use super::literal::Literal;
use super::name::{Ident, Name};
use crate::column::DataType;
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    pub body: QueryBody,
    /// Also stands for SORT BY and CLUSTER BY, since a total order satisfies both.
    pub order_by: Vec<OrderKey>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    /// Its text parses back to this query, so it is what a stored view keeps.
    pub span: Span,
}

impl Query {
    /// A query that is only its body.
    pub fn of(body: QueryBody, span: Span) -> Self {
        Self { with: Vec::new(), body, order_by: Vec::new(), limit: None, offset: None, span }
    }

    /// `SELECT * FROM table`.
    pub fn all_of_table(table: Name) -> Self {
        Self::all_of(Relation { span: table.span(), kind: RelationKind::Named(table), alias: None })
    }

    /// `SELECT * FROM relation`.
    pub fn all_of(relation: Relation) -> Self {
        let span = relation.span.clone();
        Self::of(QueryBody::Select(Box::new(Select { from: Some(relation), ..Select::star(&span) })), span)
    }

    /// `SELECT value`.
    pub fn of_value(value: Expr) -> Self {
        let span = value.span.clone();
        let items = vec![SelectItem { expr: value, aliases: Vec::new() }];
        Self::of(QueryBody::Select(Box::new(Select { items, ..Select::default() })), span)
    }

    /// The relation of a query that is only `SELECT * FROM relation`.
    pub fn sole_relation(&self) -> Option<&Relation> {
        let QueryBody::Select(select) = &self.body else { return None };
        select.from.as_ref().filter(|&from| *self == Self::all_of(from.clone()))
    }

    /// Whether a `*` says what the result's columns are.
    pub fn selects_star(&self) -> bool {
        match &self.body {
            QueryBody::Select(select) => select.items.iter().any(|item| matches!(item.expr.kind, ExprKind::Star(_))),
            QueryBody::SetOperation { inputs, .. } => inputs[0].selects_star(),
            QueryBody::Nested(query) => query.selects_star(),
        }
    }

    pub fn has_order_or_limit(&self) -> bool {
        !self.order_by.is_empty() || self.limit.is_some() || self.offset.is_some()
    }
}

/// One named query of a WITH clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub alias: Alias,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    /// Two or more inputs, combined from left to right.
    SetOperation {
        operator: SetOperator,
        all: bool,
        inputs: Vec<Query>,
    },
    /// A query in parentheses.
    Nested(Box<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: bool,
    pub items: Vec<SelectItem>,
    pub from: Option<Relation>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
    pub qualify: Option<Expr>,
}

impl Select {
    /// `SELECT *`, with no other clause.
    pub fn star(span: &Span) -> Self {
        let expr = Expr { kind: ExprKind::Star(Star::default()), span: span.clone() };
        Self { items: vec![SelectItem { expr, aliases: Vec::new() }], ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    /// More than one only for a generator: `stack(…) AS (label, n)`.
    pub aliases: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupBy {
    All,
    /// The grouping sets are every way to take one set from each element.
    Elements(Vec<Grouping>),
}

/// An element of GROUP BY. Each inner list holds keys that go together, as in `ROLLUP ((a, b), c)`.
#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Keys(Vec<Expr>),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    /// `keys` are those listed before `GROUPING SETS` in Hive's form; they fix the order of `grouping_id()`'s bits.
    Sets {
        keys: Vec<Expr>,
        sets: Vec<Grouping>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
    /// As written, or else the default: NULL is the smallest value.
    pub nulls_first: bool,
}

/// Something in FROM.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub kind: RelationKind,
    pub alias: Option<Alias>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RelationKind {
    /// A table, view or WITH query.
    Named(Name),
    /// `'sales.csv'`, or with a format, ``csv.`sales.csv` ``.
    File {
        format: Option<Ident>,
        path: String,
    },
    /// `range(10)`, `read_csv('p', sep => ';')`, `explode(…)`.
    Function {
        name: Ident,
        args: Vec<Expr>,
        options: Vec<(Ident, Expr)>,
    },
    Values(Vec<Vec<Expr>>),
    Derived(Box<Query>),
    /// A relation and what is done to it, from left to right. A comma is a cross join like any other.
    Chain(Box<Relation>, Vec<Step>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Join(Box<Join>),
    LateralView(Box<LateralView>),
    Pivot(Box<Pivot>),
    Unpivot(Box<Unpivot>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    /// Whether `right` may name the columns to its left.
    pub lateral: bool,
    pub right: Relation,
    pub condition: JoinCondition,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Ident>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub outer: bool,
    pub generator: Ident,
    pub args: Vec<Expr>,
    pub table: Option<Ident>,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub aggregates: Vec<SelectItem>,
    pub columns: Vec<Expr>,
    /// Each is a [`ExprKind::Row`] where there are several `columns`.
    pub values: Vec<SelectItem>,
    pub alias: Option<Alias>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub include_nulls: bool,
    pub value_columns: Vec<Ident>,
    pub name_column: Ident,
    /// For each output row, the columns that fill `value_columns` and the label that fills `name_column`.
    pub sources: Vec<(Vec<Name>, Option<Ident>)>,
    pub alias: Option<Alias>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// `x NOT IN …`, `x IS NOT NULL` and their like are [`ExprKind::Not`] of the plain form.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Column(Box<Name>),
    /// `:name`.
    Parameter(String),
    Star(Star),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull(Box<Expr>),
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    InList(Box<Expr>, Vec<Expr>),
    InQuery(Box<Expr>, Box<Query>),
    /// `value LIKE ANY (…)` or `ALL`. A single pattern is a call of `like`, `ilike` or `rlike`.
    LikeMany {
        function: Ident,
        value: Box<Expr>,
        patterns: Vec<Expr>,
        all: bool,
    },
    Exists(Box<Query>),
    Subquery(Box<Query>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Cast {
        value: Box<Expr>,
        to: DataType,
        or_null: bool,
    },
    /// Also the calls with keywords inside, such as `extract(YEAR FROM d)`, in their plain form.
    Call(Box<Call>),
    /// `array[index]`.
    Index(Box<Expr>, Box<Expr>),
    /// `(a, b)`.
    Row(Vec<Expr>),
}

/// `*`, `t.*`, `* EXCEPT (a, b)`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Star {
    pub qualifier: Vec<Ident>,
    pub except: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOperator {
    Minus,
    Plus,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    IntegerDivide,
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Equal,
    NotEqual,
    /// `<=>`, which also stands for `IS NOT DISTINCT FROM`, `IS TRUE` and `IS FALSE`.
    NullSafeEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// In lower case.
    pub name: Ident,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub within_group: Vec<OrderKey>,
    pub filter: Option<Expr>,
    pub ignore_nulls: bool,
    pub over: Option<Window>,
}

impl Call {
    /// A call with no modifiers.
    pub fn plain(name: Ident, args: Vec<Expr>) -> Self {
        Self { name, args, distinct: false, within_group: Vec::new(), filter: None, ignore_nulls: false, over: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Window {
    /// One defined in the WINDOW clause.
    Named(Ident),
    Spec(Box<WindowSpec>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WindowSpec {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderKey>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// RANGE rather than ROWS.
    pub by_value: bool,
    pub start: FrameBound,
    pub end: FrameBound,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    /// The partition's first row as a start, its last as an end.
    Unbounded,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
}
