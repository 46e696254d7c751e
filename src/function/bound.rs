//! Functions whose argument types are settled: what the binder gets from the registry, and operators call.
//!
//! `parameters` are the types that a kernel takes. The binder casts each argument to its parameter's type.

use std::any::Any;
use std::sync::Arc;

use crate::column::order::Direction;
use crate::column::{DataType, Flat, Value, Vector};
use crate::error::Result;

/// What the binder knows about an argument.
#[derive(Clone, Debug)]
pub struct Argument {
    pub data_type: DataType,
    /// The value, if the argument is a constant.
    pub constant: Option<Value>,
    /// It is written as a constant, not computed from some. Only then does an integer have fewer digits than its type.
    pub is_literal: bool,
}

impl Argument {
    /// An argument of which only the type is known.
    pub fn of_type(data_type: DataType) -> Self {
        Self { data_type, constant: None, is_literal: false }
    }
}

/// Takes the arguments, in any form, and the number of rows.
pub type ScalarKernel = Box<dyn Fn(&[Vector], usize) -> Result<Vector> + Send + Sync>;

/// A function, operator or cast that gives one value for each row.
pub struct Scalar {
    /// The registry's main name, or an operator's symbol such as `=`. Calls with equal names,
    /// result types and arguments are taken to be the same value.
    pub name: &'static str,
    pub parameters: Vec<DataType>,
    pub returns: DataType,
    /// Some value makes it raise an error, so it must only see rows that the query really evaluates it on.
    pub can_fail: bool,
    /// Any NULL argument makes the result NULL.
    pub strict: bool,
    /// Equal arguments may give different results.
    pub volatile: bool,
    pub kernel: ScalarKernel,
}

/// A function that gives one value for each group. `DISTINCT` and `FILTER` are the operator's job.
pub struct Aggregate {
    pub name: &'static str,
    pub parameters: Vec<DataType>,
    pub returns: DataType,
    /// The result depends on the order of the rows, as that of `first` does. They still arrive in any order,
    /// but with one more argument: a BIGINT that is greater for each later row.
    pub depends_on_order: bool,
    pub accumulator: Box<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>,
}

/// The running states of one aggregate, for groups numbered from zero.
///
/// Each call gives the number of groups so far, which only grows. A group may get no row at all.
pub trait Accumulator: Any + Send + Sync {
    /// Adds row `i` of the arguments, which come in any form, to group `groups[i]`. Text that is kept must be copied.
    fn update(&mut self, arguments: &[Vector], groups: &[u32], group_count: usize) -> Result<()>;

    /// Adds group `from[i]` of `other`, an accumulator of the same aggregate, to group `into[i]`.
    /// `other` may never have been told of that group, which is then empty.
    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], group_count: usize) -> Result<()>;

    /// One value for each group.
    fn finish(self: Box<Self>, group_count: usize) -> Result<Vector>;

    /// The memory held, in constant time.
    fn bytes(&self) -> usize;
}

/// The rows around the current one that a window function looks at.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub units: FrameUnits,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnits {
    Rows,
    Range,
}

/// An offset is a count of rows, or for `RANGE` a number or interval to be measured along the sort key.
#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Value),
    CurrentRow,
    Following(Value),
    UnboundedFollowing,
}

pub type WindowKernel = Box<dyn Fn(&WindowInput<'_>) -> Result<Vector> + Send + Sync>;

/// A ranking, offset or aggregate function together with its frame.
pub struct WindowFunction {
    pub name: &'static str,
    pub parameters: Vec<DataType>,
    pub returns: DataType,
    /// The kernel reads [`WindowInput::peers`].
    pub uses_peers: bool,
    /// The aggregate that this is, if its frame is the whole partition.
    pub whole_partition: Option<Arc<Aggregate>>,
    /// Gives one value for each input row.
    pub kernel: WindowKernel,
    pub reach: Reach,
}

/// What a window function needs for one row, and so how it can go through a partition that does not fit in memory.
pub enum Reach {
    /// Any row of the partition.
    Partition,
    /// Only where the row stands.
    Standing(StandingKernel),
    /// So many rows on either side. The kernel may be given any stretch that has those.
    Near {
        before: usize,
        after: usize,
    },
    Running(RunningCall),
}

pub type StandingKernel = Box<dyn Fn(&[Standing]) -> Flat + Send + Sync>;

/// An aggregate over a frame that starts at the partition's first row.
pub struct RunningCall {
    pub aggregate: Arc<Aggregate>,
    /// How many rows the frame has.
    pub end: Box<dyn Fn(&Standing) -> u32 + Send + Sync>,
    /// The last argument is the condition of `FILTER`.
    pub is_filtered: bool,
}

/// Where a row and its run of peers stand in their partition.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// From zero.
    pub row: u32,
    /// The runs before its own.
    pub runs_before: u32,
    /// The rows of those runs.
    pub rows_before: u32,
    /// Those rows, and the rows of its own run.
    pub rows_through: u32,
    pub partition_rows: u32,
}

/// Any number of whole window partitions, one after another, each in its `ORDER BY` order.
pub struct WindowInput<'a> {
    pub rows: usize,
    /// Flat or constant.
    pub arguments: &'a [Vector],
    /// The first row of each partition, then `rows`.
    pub partitions: &'a [u32],
    /// The first row of each run with equal partition and sort keys, then `rows`. Empty unless the function uses it.
    pub peers: &'a [u32],
    /// The first sort key, along which `RANGE` offsets are measured. Given with `peers`.
    pub order: Option<(&'a Flat, Direction)>,
}
