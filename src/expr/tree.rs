//! The expression tree. Only what evaluates its operands lazily has a node of its own; all else is a call.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::column::{DataType, Value, Vector, hash};
use crate::error::Span;
use crate::function::Scalar;

/// Names a column throughout a plan, wherever the optimizer moves it.
/// In an expression that is ready to evaluate, it is the column's position in the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub usize);

/// A column that a plan node produces. Two are equal when their ids are.
#[derive(Clone, Debug)]
pub struct Column {
    pub id: ColumnId,
    /// Only for showing.
    pub name: Arc<str>,
    pub data_type: DataType,
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

#[derive(Clone)]
pub enum Expr {
    Column(Column),
    /// A constant vector of one row.
    Literal(Vector),
    /// The arguments have the function's parameter types. An error points at `span`.
    Call {
        function: Arc<Scalar>,
        arguments: Vec<Expr>,
        span: Option<Span>,
    },
    /// An operand that can fail only sees rows that those before it left undecided.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// Conditions with their results. All results have one type.
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// At least one operand, all of one type.
    Coalesce(Vec<Expr>),
    /// The condition's value, or true in all rows if it fails. It may drop rows early if the condition itself follows.
    Tentative(Box<Expr>),
}

impl Expr {
    pub fn literal(value: &Value, data_type: DataType) -> Self {
        Self::Literal(Vector::constant(data_type, value, 1))
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(&Value::Boolean(value), DataType::Boolean)
    }

    /// The conjunction of `conditions`; `None` if there are none.
    pub fn all(mut conditions: Vec<Expr>) -> Option<Self> {
        if conditions.len() > 1 { Some(Self::And(conditions)) } else { conditions.pop() }
    }

    /// The conditions, in order, whose conjunction this is.
    pub fn into_conjuncts(self) -> Vec<Expr> {
        match self {
            Self::And(operands) => operands.into_iter().flat_map(Self::into_conjuncts).collect(),
            other => vec![other],
        }
    }

    /// The operands of an AND; any other condition is its own one conjunct.
    pub fn conjuncts(&self) -> &[Expr] {
        if let Self::And(operands) = self { operands } else { std::slice::from_ref(self) }
    }

    pub fn data_type(&self) -> &DataType {
        match self {
            Self::Column(column) => &column.data_type,
            Self::Literal(value) => value.data_type(),
            Self::Call { function, .. } => &function.returns,
            Self::And(_) | Self::Or(_) | Self::Tentative(_) => &DataType::Boolean,
            Self::Case { otherwise, .. } => otherwise.data_type(),
            Self::Coalesce(operands) => operands[0].data_type(),
        }
    }

    pub fn as_column(&self) -> Option<&Column> {
        if let Self::Column(column) = self { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<Value> {
        if let Self::Literal(value) = self { Some(value.value(0)) } else { None }
    }

    /// The arguments, if this is a call of the function or operator `name`.
    pub fn as_call(&self, name: &str) -> Option<&[Expr]> {
        match self {
            Self::Call { function, arguments, .. } if function.name == name => Some(arguments),
            _ => None,
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        let (branches, rest): (&[_], &[_]) = match self {
            Self::Column(_) | Self::Literal(_) => (&[], &[]),
            Self::Call { arguments: list, .. } | Self::And(list) | Self::Or(list) | Self::Coalesce(list) => (&[], list),
            Self::Case { branches, otherwise } => (branches, std::slice::from_ref(&**otherwise)),
            Self::Tentative(condition) => (&[], std::slice::from_ref(&**condition)),
        };
        branches.iter().flat_map(|(condition, result)| [condition, result]).chain(rest)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (branches, rest): (&mut [_], &mut [_]) = match self {
            Self::Column(_) | Self::Literal(_) => (&mut [], &mut []),
            Self::Call { arguments: list, .. } | Self::And(list) | Self::Or(list) | Self::Coalesce(list) => {
                (&mut [], list)
            }
            Self::Case { branches, otherwise } => (branches, std::slice::from_mut(&mut **otherwise)),
            Self::Tentative(condition) => (&mut [], std::slice::from_mut(&mut **condition)),
        };
        branches.iter_mut().flat_map(|(condition, result)| [condition, result]).chain(rest)
    }

    /// Whether `test` holds for this expression or any part of it.
    pub fn any(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Calls `visit` for each reference to a column.
    pub fn for_each_column<'a>(&'a self, visit: &mut dyn FnMut(&'a Column)) {
        match self {
            Self::Column(column) => visit(column),
            other => other.children().for_each(|child| child.for_each_column(visit)),
        }
    }

    /// Swaps each outermost part for which `replacement` gives something.
    pub fn replace(&mut self, replacement: &mut dyn FnMut(&Expr) -> Option<Expr>) {
        match replacement(self) {
            Some(new) => *self = new,
            None => self.children_mut().for_each(|child| child.replace(replacement)),
        }
    }

    pub fn can_fail(&self) -> bool {
        match self {
            Self::Call { function, .. } if function.can_fail => true,
            Self::Tentative(_) => false,
            other => other.children().any(Self::can_fail),
        }
    }

    pub fn is_volatile(&self) -> bool {
        self.any(&mut |part| matches!(part, Self::Call { function, .. } if function.volatile))
    }

    /// The column that it reads, if that is just one.
    pub fn sole_column(&self) -> Option<&Column> {
        let mut columns = Vec::new();
        self.for_each_column(&mut |column| columns.push(column));
        columns.dedup();
        if let [column] = columns[..] { Some(column) } else { None }
    }

    /// The cost of a function over text or arrays, where that of an operator or a function over numbers is one.
    pub const TEXT_COST: usize = 8;

    /// Roughly the work for one row.
    pub fn cost(&self) -> usize {
        let of_call = |function: &Scalar| {
            let mut types = function.parameters.iter().chain([&function.returns]);
            match function.name {
                name if ["regexp", "rlike", "json"].iter().any(|family| name.contains(family)) => 5 * Self::TEXT_COST,
                "=" | "!=" | "<=>" | "isnull" | "isnotnull" => 1,
                _ if types.clone().all(DataType::is_fixed_width) => 1,
                _ if types.any(|it| matches!(it, DataType::Date | DataType::Timestamp)) => 2 * Self::TEXT_COST,
                _ => Self::TEXT_COST,
            }
        };
        let own = match self {
            Self::Column(_) | Self::Literal(_) => 0,
            Self::Call { function, .. } => of_call(function),
            _ => 1,
        };
        own + self.children().map(Self::cost).sum::<usize>()
    }

    /// Whether it has the same value in every row.
    pub fn is_constant(&self) -> bool {
        !self.any(&mut |part| matches!(part, Self::Column(_))) && !self.is_volatile()
    }
}

impl From<Column> for Expr {
    fn from(column: Column) -> Self {
        Self::Column(column)
    }
}

/// Unlike with `==`, NaN is itself and the two zeros differ.
fn is_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Double(a), Value::Double(b)) => a.to_bits() == b.to_bits(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_identical(a, b)),
        _ => a == b,
    }
}

/// Equal expressions are written alike, wherever they stand.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        let same_node = match (self, other) {
            (Self::Column(a), Self::Column(b)) => a == b,
            (Self::Literal(a), Self::Literal(b)) => is_identical(&a.value(0), &b.value(0)),
            (Self::Call { function: a, .. }, Self::Call { function: b, .. }) => a.name == b.name,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        };
        same_node && self.data_type() == other.data_type() && self.children().eq(other.children())
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Column(column) => column.id.hash(state),
            Self::Literal(value) => hash::words(value.stored()).hash(state),
            Self::Call { function, .. } => function.name.hash(state),
            other => std::mem::discriminant(other).hash(state),
        }
        self.children().for_each(|child| child.hash(state));
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Column(column) => return write!(f, "{}#{}", column.name, column.id.0),
            Self::Literal(value) => return value.value(0).fmt(f),
            Self::Call { function, .. } => function.name,
            Self::And(_) => "and",
            Self::Or(_) => "or",
            Self::Case { .. } => "case",
            Self::Coalesce(_) => "coalesce",
            Self::Tentative(_) => "tentative",
        };
        self.children().fold(&mut f.debug_tuple(name), |tuple, child| tuple.field(child)).finish()
    }
}
