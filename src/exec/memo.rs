//! Evaluates a costly expression of one column once for each distinct value, for as long as those are few.
//!
//! Exports repeat their dates, codes and names endlessly, and looking one up is cheaper than parsing it again.
//! A dictionary has done the looking up already, so there even a cheap function of text is worth remembering.

use std::sync::Arc;

use super::keys::KeyIndex;
use crate::column::{Batch, DataType, Flat, Form, Physical, Vector};
use crate::error::Result;
use crate::expr::{Column, ColumnId, Expr};

/// A memo is given up past this many values if they rarely repeat, and past the second number anyway.
const TRIAL_VALUES: usize = 1 << 13;
const MOST_VALUES: usize = 1 << 16;
const MOST_BYTES: usize = 4 << 20;

/// The costly parts of some expressions, taken out to be computed as further columns of the input.
#[derive(Default)]
pub struct CostlyParts {
    /// Each reads column 0 of a batch of its own, which is the input's column at this position.
    parts: Vec<(Expr, usize)>,
}

impl CostlyParts {
    /// Makes `expr`, whose input has `width` columns, read its costly parts from the columns after those.
    pub fn extract(&mut self, expr: &mut Expr, width: usize) {
        // Equal keys must be the very same value, which the two zeros of a double are not.
        let column =
            expr.sole_column().filter(|column| matches!(column.data_type.physical(), Physical::I64 | Physical::Text));
        match column.map(|column| column.id) {
            _ if expr.cost() < Expr::TEXT_COST => {}
            Some(ColumnId(position)) if !expr.is_volatile() => {
                let column = Column {
                    id: ColumnId(width + self.parts.len()),
                    name: "".into(),
                    data_type: expr.data_type().clone(),
                };
                let mut part = std::mem::replace(expr, column.into());
                part.replace(&mut |part| Some(Column { id: ColumnId(0), ..part.as_column()?.clone() }.into()));
                self.parts.push((part, position));
            }
            // Only a call is sure to evaluate its operands in every row.
            _ if matches!(expr, Expr::Call { .. }) => expr.children_mut().for_each(|child| self.extract(child, width)),
            _ => {}
        }
    }

    /// One worker's memos.
    pub fn memos(&self) -> Memos<'_> {
        Memos(self.parts.iter().map(|(expr, position)| Memo::new(expr, *position)).collect())
    }
}

pub struct Memos<'a>(Vec<Memo<'a>>);

impl Memos<'_> {
    /// Adds the columns of the costly parts.
    pub fn extend(&mut self, mut batch: Batch) -> Result<Batch> {
        for memo in &mut self.0 {
            let results = memo.evaluate(batch.pick(&[memo.position]))?;
            batch.columns.push(results);
        }
        Ok(batch)
    }
}

struct Memo<'a> {
    expr: &'a Expr,
    position: usize,
    state: State,
    entries: Option<Entries>,
}

/// The dictionary that the last batches have shared.
struct Entries {
    stored: Arc<Flat>,
    rows: usize,
    /// Tried once the rows have paid for it.
    results: Option<Option<Vector>>,
}

enum State {
    Unused,
    Kept(Box<Known>),
    GivenUp,
}

struct Known {
    values: KeyIndex,
    results: Flat,
    result_bytes: usize,
    /// The results as a dictionary that batches share, until a new value comes.
    dictionary: Option<Vector>,
    rows: usize,
}

impl<'a> Memo<'a> {
    fn new(expr: &'a Expr, position: usize) -> Self {
        let state = if expr.cost() < 2 * Expr::TEXT_COST { State::GivenUp } else { State::Unused };
        Self { expr, position, state, entries: None }
    }

    /// The result for each entry of a dictionary.
    fn of_entries(&mut self, column: &Vector) -> Option<&Vector> {
        let stored = column.stored();
        self.entries.take_if(|entries| !Arc::ptr_eq(&entries.stored, stored));
        let entries = self.entries.get_or_insert_with(|| Entries { stored: stored.clone(), rows: 0, results: None });
        entries.rows += column.len();
        if stored.len() > MOST_VALUES.min(2 * entries.rows) {
            return None;
        }
        entries.results.get_or_insert_with(|| of_each_entry(self.expr, column)).as_ref()
    }

    fn evaluate(&mut self, input: Batch) -> Result<Vector> {
        let column = &input.columns[0];
        if let Form::Dictionary(codes) = column.form()
            && let Some(results) = self.of_entries(column)
        {
            return Ok(results.refer(codes));
        }
        if matches!(self.state, State::Unused) {
            self.state = State::Kept(Box::new(Known::new(column.data_type(), self.expr.data_type())));
        }
        let (State::Kept(known), Form::Flat) = (&mut self.state, column.form()) else {
            return self.expr.evaluate(&input);
        };
        let results = known.evaluate(self.expr, &input);
        let (count, bytes) = (known.values.count(), known.values.bytes() + known.result_bytes);
        if results.is_err()
            || count > MOST_VALUES
            || bytes > MOST_BYTES
            || (count > TRIAL_VALUES && count * 2 > known.rows)
        {
            self.state = State::GivenUp;
        }
        results
    }
}

/// `None` if the results are too large, or on an error, which may come of an entry that no row has.
fn of_each_entry(expr: &Expr, dictionary: &Vector) -> Option<Vector> {
    const PIECE_ROWS: usize = 256;
    let entries = Vector::new(dictionary.data_type().clone(), Flat::clone(dictionary.stored()));
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for piece in Batch::new(vec![entries], dictionary.stored().len()).pieces(PIECE_ROWS) {
        let results = expr.evaluate(&piece).ok()?.flattened();
        bytes = Some(bytes + results.stored().bytes()).filter(|&bytes| bytes <= MOST_BYTES)?;
        parts.push(results);
    }
    Some(Vector::concat(expr.data_type(), parts.iter()).compact())
}

impl Known {
    fn new(value_type: &DataType, result_type: &DataType) -> Self {
        let values = KeyIndex::new(std::slice::from_ref(value_type), Some(TRIAL_VALUES));
        Self { values, results: Flat::empty(result_type), result_bytes: 0, dictionary: None, rows: 0 }
    }

    fn evaluate(&mut self, expr: &Expr, input: &Batch) -> Result<Vector> {
        let (before, data_type) = (self.values.count(), expr.data_type().clone());
        let ids = self.values.insert(&input.columns, input.rows);
        let count = self.values.count();
        self.rows += input.rows;
        if count == before {
            let dictionary = self.dictionary.get_or_insert_with(|| Vector::new(data_type, self.results.clone()));
            return Ok(dictionary.refer(&ids.into()));
        }
        let new = expr.evaluate(&Batch::new(self.values.keys(), count).slice(before..count))?.flat().compact();
        self.dictionary = None;
        self.result_bytes += new.bytes();
        self.results.append(&new);
        Ok(Vector::new(data_type, self.results.take(&ids)))
    }
}
