//! Evaluates an expression over a batch, a whole column at a time.
//!
//! `rows` narrows the evaluation to some rows of the batch, and the result has one value for each of those.
//! That is how a branch that can fail is kept from rows that do not take it.

use super::tree::Expr;
use crate::column::{Batch, DataType, Flat, Form, Value, Vector, selection};
use crate::error::Result;

impl Expr {
    /// The value in each row. Column ids must be positions in `batch`.
    pub fn evaluate(&self, batch: &Batch) -> Result<Vector> {
        self.evaluate_rows(batch, None)
    }

    /// The value of an expression without columns.
    pub fn evaluate_constant(&self) -> Result<Value> {
        Ok(self.evaluate(&Batch::new(Vec::new(), 1))?.value(0))
    }

    /// The rows in which this condition is true.
    pub fn select(&self, batch: &Batch) -> Result<Vec<u32>> {
        self.select_rows(batch, None)
    }

    fn select_rows(&self, batch: &Batch, rows: Option<&[u32]>) -> Result<Vec<u32>> {
        if let Self::And(operands) = self
            && let Some((first, rest)) = operands.split_first()
        {
            let first = first.select_rows(batch, rows)?;
            return rest.iter().try_fold(first, |rows, operand| operand.select_rows(batch, Some(&rows)));
        }
        Ok(selection::within(rows, selection::true_rows(&self.evaluate_rows(batch, rows)?.flat())))
    }

    fn evaluate_rows(&self, batch: &Batch, rows: Option<&[u32]>) -> Result<Vector> {
        let rows = rows.filter(|rows| rows.len() < batch.rows);
        let count = rows.map_or(batch.rows, <[u32]>::len);
        if count == 0 {
            return Ok(Vector::from_values(self.data_type().clone(), &[]));
        }
        match self {
            Self::Column(column) => {
                let column = &batch.columns[column.id.0];
                Ok(rows.map_or_else(|| column.clone(), |rows| column.take(rows)))
            }
            Self::Literal(value) => Ok(value.repeat_row(0, count)),
            Self::Call { function, arguments, span } => {
                let arguments = arguments.iter().map(|argument| argument.evaluate_rows(batch, rows));
                (function.kernel)(&arguments.collect::<Result<Vec<_>>>()?, count).map_err(|error| match span {
                    Some(span) => error.at(span),
                    None => error,
                })
            }
            Self::And(operands) => connective(operands, false, batch, rows, count),
            Self::Or(operands) => connective(operands, true, batch, rows, count),
            Self::Case { branches, otherwise } => {
                let mut choice = Choice::new(batch, rows, count);
                for (condition, result) in branches {
                    choice.branch(condition, result)?;
                }
                choice.finish(otherwise)
            }
            Self::Tentative(condition) => {
                condition.evaluate_rows(batch, rows).or_else(|_| Self::boolean(true).evaluate_rows(batch, rows))
            }
            Self::Coalesce(operands) => {
                let mut choice = Choice::new(batch, rows, count);
                let (last, earlier) = operands.split_last().expect("coalesce has an operand");
                for operand in earlier {
                    choice.unless_null(operand)?;
                }
                choice.finish(last)
            }
        }
    }
}

/// AND or OR in three-valued logic: one operand equal to `decisive` settles a row.
fn connective(operands: &[Expr], decisive: bool, batch: &Batch, rows: Option<&[u32]>, count: usize) -> Result<Vector> {
    let (mut settled, mut known) = (vec![false; count], vec![true; count]);
    for operand in operands {
        let open = operand.can_fail().then(|| selection::matching(count, |row| !settled[row]));
        let narrowed = open.clone().map(|open| selection::within(rows, open));
        let outcome = operand.evaluate_rows(batch, narrowed.as_deref().or(rows))?;
        let outcome = outcome.flat();
        let values = outcome.slots::<bool>();
        match (open, &outcome.validity) {
            (None, None) => settled.iter_mut().zip(values).for_each(|(settled, value)| *settled |= *value == decisive),
            (None, Some(validity)) => {
                for ((settled, known), (value, valid)) in
                    settled.iter_mut().zip(&mut known).zip(values.iter().zip(&**validity))
                {
                    *settled |= (*value == decisive) & valid;
                    *known &= valid;
                }
            }
            (Some(open), _) => {
                for (index, &row) in open.iter().enumerate() {
                    settled[row as usize] = (values[index] == decisive) & outcome.is_valid(index);
                    known[row as usize] &= outcome.is_valid(index);
                }
            }
        }
    }
    known.iter_mut().zip(&settled).for_each(|(known, settled)| *known |= settled);
    settled.iter_mut().for_each(|settled| *settled = *settled == decisive);
    Ok(Vector::new(DataType::Boolean, Flat::with_validity(settled, known)))
}

/// Builds the result of CASE or `coalesce`: each row picks one value from the results evaluated so far.
struct Choice<'a> {
    batch: &'a Batch,
    rows: Option<&'a [u32]>,
    count: usize,
    /// The result's rows that have not picked yet; `None` while that is all of them.
    open: Option<Vec<u32>>,
    results: Vec<Vector>,
    /// For each row, an index into the results laid end to end.
    picks: Vec<u32>,
    offered: u32,
}

impl<'a> Choice<'a> {
    fn new(batch: &'a Batch, rows: Option<&'a [u32]>, count: usize) -> Self {
        Self { batch, rows, count, open: None, results: Vec::new(), picks: Vec::new(), offered: 0 }
    }

    /// Evaluates on some of the result's rows.
    fn evaluate(&self, expr: &Expr, subset: Option<&[u32]>) -> Result<Vector> {
        match (self.rows, subset) {
            (Some(_), Some(subset)) => {
                expr.evaluate_rows(self.batch, Some(&selection::within(self.rows, subset.to_vec())))
            }
            _ => expr.evaluate_rows(self.batch, self.rows.or(subset)),
        }
    }

    fn branch(&mut self, condition: &Expr, result: &Expr) -> Result<()> {
        let condition = self.evaluate(condition, self.open.as_deref())?;
        let condition = condition.flat();
        let mut flags = condition.slots::<bool>().to_vec();
        if let Some(validity) = &condition.validity {
            flags.iter_mut().zip(&**validity).for_each(|(flag, valid)| *flag &= valid);
        }
        let taking = selection::within(self.open.as_deref(), selection::flagged(&flags));
        if !taking.is_empty() {
            let result = self.evaluate(result, Some(&taking))?;
            self.offer(result, Some(&taking));
            self.close(&flags);
        }
        Ok(())
    }

    fn unless_null(&mut self, operand: &Expr) -> Result<()> {
        let open = self.open.clone();
        let result = self.evaluate(operand, open.as_deref())?;
        match &result.flat().validity {
            Some(validity) => self.close(validity),
            None => self.open = Some(Vec::new()),
        }
        // The NULL rows pick too, and a later operand overrides that.
        self.offer(result, open.as_deref());
        Ok(())
    }

    /// Drops from the open rows those whose flag is set.
    fn close(&mut self, flags: &[bool]) {
        let left = selection::flagged(&flags.iter().map(|flag| !flag).collect::<Vec<_>>());
        self.open = Some(selection::within(self.open.as_deref(), left));
    }

    /// Makes each of `rows` pick its value in `result`.
    fn offer(&mut self, result: Vector, rows: Option<&[u32]>) {
        if result.is_empty() {
            return;
        }
        let step = u32::from(!matches!(result.form(), Form::Constant(_)));
        let first = self.offered;
        match rows {
            None => self.picks = (0..self.count as u32).map(|index| first + index * step).collect(),
            Some(rows) => {
                self.picks.resize(self.count, 0);
                (0..).zip(rows).for_each(|(index, &row)| self.picks[row as usize] = first + index * step);
            }
        }
        let result = if step == 0 { result.slice(0..1) } else { result };
        self.offered += result.len() as u32;
        self.results.push(result);
    }

    fn finish(mut self, otherwise: &Expr) -> Result<Vector> {
        let open = self.open.take();
        let rest = self.evaluate(otherwise, open.as_deref())?;
        self.offer(rest, open.as_deref());
        Ok(match self.results.as_slice() {
            [only] if only.len() == self.count => only.clone(),
            [only] => only.repeat_row(0, self.count),
            // Few results make a small dictionary, which grouping and later functions profit from.
            results if (self.offered as usize) < self.count / 8 => {
                Vector::concat(otherwise.data_type(), results.iter()).refer(&self.picks.into())
            }
            results => Vector::concat(otherwise.data_type(), results.iter()).take(&self.picks),
        })
    }
}
