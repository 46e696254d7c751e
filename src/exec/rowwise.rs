//! Operators that need no more than the batch in hand.

use super::memo::CostlyParts;
use super::pipeline::{Operator, Step};
use crate::column::{Batch, DataType, Flat, NO_ROW, Vector};
use crate::error::Result;
use crate::expr::Expr;

fn evaluate_all(exprs: &[Expr], batch: &Batch) -> Result<Batch> {
    Ok(Batch::new(exprs.iter().map(|expr| expr.evaluate(batch)).collect::<Result<_>>()?, batch.rows))
}

/// Computes each column of its output.
pub struct Project {
    exprs: Vec<Expr>,
    costly: CostlyParts,
}

impl Project {
    /// The input has `width` columns.
    pub fn new(mut exprs: Vec<Expr>, width: usize) -> Self {
        let mut costly = CostlyParts::default();
        exprs.iter_mut().for_each(|expr| costly.extract(expr, width));
        Self { exprs, costly }
    }
}

impl Operator for Project {
    fn step(&self) -> Step<'_> {
        let mut memos = self.costly.memos();
        Box::new(move |batch, emit| emit(evaluate_all(&self.exprs, &memos.extend(batch)?)?))
    }
}

/// Passes on some columns, by position.
pub struct Pick(pub Vec<usize>);

impl Operator for Pick {
    fn step(&self) -> Step<'_> {
        Box::new(|batch, emit| emit(batch.pick(&self.0)))
    }
}

/// Keeps the rows that satisfy `condition`, and of those the columns at `outputs`.
pub struct Filter {
    pub condition: Expr,
    pub outputs: Vec<usize>,
}

impl Operator for Filter {
    fn step(&self) -> Step<'_> {
        Box::new(|batch, emit| emit(batch.pick(&self.outputs).select(&self.condition.select(&batch)?)))
    }
}

/// Gives each input row once for each list of output expressions.
pub struct Expand {
    pub variants: Vec<Vec<Expr>>,
    /// Whether a row's variants must stay together. If not, each is a batch of its own, and nothing is copied.
    pub in_order: bool,
    pub batch_rows: usize,
}

impl Operator for Expand {
    fn step(&self) -> Step<'_> {
        if !self.in_order {
            return Box::new(|batch, emit| {
                self.variants.iter().try_for_each(|exprs| emit(evaluate_all(exprs, &batch)?))
            });
        }
        let types: Vec<DataType> =
            self.variants.iter().take(1).flatten().map(|expr| expr.data_type().clone()).collect();
        let count = self.variants.len();
        Box::new(move |batch, emit| {
            for piece in batch.pieces(self.batch_rows.div_ceil(count.max(1))) {
                let variants =
                    self.variants.iter().map(|exprs| evaluate_all(exprs, &piece)).collect::<Result<Vec<_>>>()?;
                let mut order = vec![0; piece.rows * count];
                for (row, slots) in order.chunks_exact_mut(count.max(1)).enumerate() {
                    slots
                        .iter_mut()
                        .enumerate()
                        .for_each(|(variant, slot)| *slot = (variant * piece.rows + row) as u32);
                }
                emit(Batch::concat(&types, &variants).take(&order))?;
            }
            Ok(())
        })
    }
}

/// Gives a row for each element of an array.
pub struct Explode {
    pub array: Expr,
    pub outer: bool,
    pub outputs: Vec<Exploded>,
    pub batch_rows: usize,
}

/// Where an output column of [`Explode`] comes from.
pub enum Exploded {
    Input(usize),
    Position,
    Element(DataType),
}

impl Operator for Explode {
    fn step(&self) -> Step<'_> {
        Box::new(|batch, emit| {
            let arrays = self.array.evaluate(&batch)?;
            let arrays = arrays.flat();
            let lists = arrays.lists();
            let (mut rows, mut elements) = (Vec::new(), Vec::new());
            for (row, span) in lists.spans.iter().enumerate() {
                if arrays.is_valid(row) && span.length > 0 {
                    elements.extend(span.start..span.start + span.length);
                } else if self.outer {
                    elements.push(NO_ROW);
                }
                rows.resize(elements.len(), row as u32);
                if rows.len() >= self.batch_rows || row + 1 == batch.rows {
                    for (rows, elements) in rows.chunks(self.batch_rows * 2).zip(elements.chunks(self.batch_rows * 2)) {
                        emit(self.output(&batch, &arrays, rows, elements))?;
                    }
                    rows.clear();
                    elements.clear();
                }
            }
            Ok(())
        })
    }
}

impl Explode {
    fn output(&self, input: &Batch, arrays: &Flat, rows: &[u32], elements: &[u32]) -> Batch {
        let lists = arrays.lists();
        let column = |output: &Exploded| match output {
            Exploded::Input(position) => input.columns[*position].take(rows),
            Exploded::Element(data_type) => Vector::new(data_type.clone(), lists.elements.take_or_null(elements)),
            Exploded::Position => {
                let position = |(&row, &element): (&u32, &u32)| i64::from(element - lists.spans[row as usize].start);
                let positions: Vec<i64> = rows.iter().zip(elements).map(position).collect();
                let validity = elements.iter().map(|&element| element != NO_ROW).collect();
                Vector::new(DataType::Int, Flat::with_validity(positions, validity))
            }
        };
        Batch::new(self.outputs.iter().map(column).collect(), rows.len())
    }
}
