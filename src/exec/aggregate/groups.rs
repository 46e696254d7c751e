//! Groups with their running aggregates, and the description of what is aggregated.

use crate::column::{Batch, DataType, Vector, selection};
use crate::error::Result;
use crate::exec::keys::KeyIndex;
use crate::exec::runs::Sequence;
use crate::function::{Accumulator, Aggregate};

/// What to group by and what to compute.
pub struct Grouping<'a> {
    pub key_types: Vec<DataType>,
    pub functions: Vec<&'a Aggregate>,
    pub feeds: Vec<Feed>,
}

/// One kind of batch that the groups take in: the input, or the distinct arguments of some aggregates.
pub struct Feed {
    pub types: Vec<DataType>,
    pub keys: Vec<usize>,
    pub calls: Vec<Call>,
    /// The last column is the row's [`Sequence`] number, which the collector adds.
    pub numbered: bool,
}

impl Feed {
    pub fn new(types: Vec<DataType>, keys: Vec<usize>, calls: Vec<Call>) -> Self {
        Self { types, keys, calls, numbered: false }
    }

    /// Gives the row's number, as a last argument, to the calls that depend on the order of the rows.
    pub fn number_rows_for(&mut self, functions: &[&Aggregate]) {
        for call in self.calls.iter_mut().filter(|call| functions[call.function].depends_on_order) {
            call.arguments.push(self.types.len());
            self.numbered = true;
        }
        self.types.extend(self.numbered.then_some(Sequence::TYPE));
    }
}

/// Where in its feed an aggregate finds its arguments.
pub struct Call {
    /// An index into [`Grouping::functions`].
    pub function: usize,
    pub arguments: Vec<usize>,
    pub filter: Option<usize>,
}

pub struct Groups {
    pub index: KeyIndex,
    pub accumulators: Vec<Box<dyn Accumulator>>,
}

impl Groups {
    pub fn new(grouping: &Grouping<'_>, expected_rows: Option<usize>) -> Self {
        let mut index = KeyIndex::new(&grouping.key_types, expected_rows);
        if grouping.key_types.is_empty() {
            // The one group exists even if no row comes.
            index.insert(&[], 1);
        }
        Self { index, accumulators: grouping.functions.iter().map(|function| (function.accumulator)()).collect() }
    }

    pub fn update(&mut self, feed: &Feed, batch: &Batch) -> Result<()> {
        let groups = match feed.keys.as_slice() {
            [] => vec![0; batch.rows],
            keys => self.index.insert(&batch.pick(keys).columns, batch.rows),
        };
        let count = self.index.count();
        for call in &feed.calls {
            let (accumulator, arguments) = (&mut self.accumulators[call.function], batch.pick(&call.arguments));
            match call.filter {
                None => accumulator.update(&arguments.columns, &groups, count)?,
                Some(filter) => {
                    let rows = selection::true_rows(&batch.columns[filter].flat());
                    accumulator.update(
                        &arguments.select(&rows).columns,
                        &selection::within(Some(&groups), rows),
                        count,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Takes in those with these `ids` of some other groups.
    pub fn merge(&mut self, keys: &[Vector], accumulators: &[Box<dyn Accumulator>], ids: &[u32]) -> Result<()> {
        let into = self.index.insert(&Vec::from_iter(keys.iter().map(|key| key.take(ids))), ids.len());
        let mut pairs = self.accumulators.iter_mut().zip(accumulators);
        pairs.try_for_each(|(accumulator, other)| accumulator.merge(&**other, ids, &into, self.index.count()))
    }

    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.state_bytes()
    }

    pub fn state_bytes(&self) -> usize {
        self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum()
    }

    /// The keys, then the aggregates.
    pub fn finish(self) -> Result<Batch> {
        let (mut columns, count) = (self.index.keys(), self.index.count());
        for accumulator in self.accumulators {
            columns.push(accumulator.finish(count)?);
        }
        Ok(Batch::new(columns, count))
    }
}
