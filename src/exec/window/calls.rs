//! What a window computes, and how it does so for partitions that lie in memory.

use crate::column::equal::changes;
use crate::column::sort::SortColumn;
use crate::column::{Batch, DataType, Vector};
use crate::error::Result;
use crate::function::{WindowFunction, WindowInput};

pub const PURPOSE: &str = "the rows of one window partition";

/// A window operator. Columns are named by their position in its input, which has these `types`.
pub struct Window<'a> {
    pub types: Vec<DataType>,
    pub partition: Vec<usize>,
    pub order: Vec<SortColumn>,
    pub outputs: Vec<WindowOutput<'a>>,
}

pub enum WindowOutput<'a> {
    Input(usize),
    Call(&'a WindowFunction, Vec<WindowArgument>),
}

/// Constants are kept out of the rows that are sorted.
pub enum WindowArgument {
    Input(usize),
    Constant(Vector),
}

impl WindowArgument {
    /// The values of `arguments` in so many rows, of which `column` gives the input columns.
    pub fn load(arguments: &[Self], rows: usize, column: &mut dyn FnMut(usize) -> Vector) -> Vec<Vector> {
        let load = |argument: &Self| match argument {
            Self::Input(position) => column(*position),
            Self::Constant(value) => value.repeat_row(0, rows),
        };
        arguments.iter().map(load).collect()
    }
}

impl Window<'_> {
    pub fn functions(&self) -> impl Iterator<Item = &WindowFunction> {
        self.outputs.iter().filter_map(|output| match output {
            WindowOutput::Input(_) => None,
            WindowOutput::Call(function, _) => Some(*function),
        })
    }

    /// The output for some whole partitions. `sort_column` gives an input column in sorted order.
    pub fn compute(&self, rows: usize, sort_column: &dyn Fn(usize) -> Vector) -> Result<Batch> {
        // A column that only decides the order is never gathered.
        let mut sorted = vec![None; self.types.len()];
        let mut column = |position: usize| sorted[position].get_or_insert_with(|| sort_column(position)).clone();

        let mut keys: Vec<Vector> = self.partition.iter().map(|&position| column(position)).collect();
        let partitions = changes(&keys, rows);
        let mut peers = Vec::new();
        if self.functions().any(|function| function.uses_peers) {
            keys.extend(self.order.iter().map(|key| column(key.position)));
            peers = changes(&keys, rows);
        }
        let first_key = keys.get(self.partition.len()).map(Vector::flat);
        let order = first_key.as_deref().zip(self.order.first().map(|key| key.direction));

        let output = |output: &WindowOutput<'_>| match output {
            WindowOutput::Input(position) => Ok(column(*position)),
            WindowOutput::Call(function, arguments) => {
                let arguments = &WindowArgument::load(arguments, rows, &mut column);
                (function.kernel)(&WindowInput { rows, arguments, partitions: &partitions, peers: &peers, order })
            }
        };
        Ok(Batch::new(self.outputs.iter().map(output).collect::<Result<_>>()?, rows))
    }
}
