//! Lays out the input of an aggregation, and runs its groupings in turn.

use std::sync::Arc;

use super::collector::{Collection, Collector, without_repeats};
use super::groups::{Call, Feed, Grouping};
use crate::column::{Batch, DataType, Physical, Value, selection};
use crate::error::Result;
use crate::exec::layout::Inputs;
use crate::exec::pipeline::{Sink, Stream};
use crate::expr::Expr;
use crate::function::bitset;
use crate::plan::AggregateCall;
use crate::runtime::Runtime;

pub struct Aggregation<'a> {
    /// What each input row must supply. The columns of the first feed lead.
    pub inputs: Inputs,
    /// Its first feed is the input, and each further one the output of an entry of `distincts`.
    grouping: Arc<Grouping<'a>>,
    distincts: Vec<Distinct<'a>>,
}

/// Finds the distinct combinations of the group keys and the arguments that some DISTINCT aggregates share.
struct Distinct<'a> {
    columns: Vec<usize>,
    filter: Option<usize>,
    /// The last column holds integers that are only counted, and so are gathered in a [`bitset`].
    as_bits: bool,
    grouping: Arc<Grouping<'a>>,
}

impl Distinct<'_> {
    /// The grouping of columns of these types. It gives the same columns as it takes.
    fn grouping(mut key_types: Vec<DataType>, as_bits: bool) -> Grouping<'static> {
        let (count, mut functions, mut calls) = (key_types.len(), Vec::new(), Vec::new());
        if as_bits {
            key_types[count - 1] = DataType::BigInt;
            functions.push(&*bitset::UNION);
            calls.push(Call { function: 0, arguments: vec![count], filter: None });
        }
        let types = key_types.iter().cloned().chain(as_bits.then_some(DataType::BigInt)).collect();
        Grouping { key_types, functions, feeds: vec![Feed::new(types, Vec::from_iter(0..count), calls)] }
    }

    /// What its grouping takes of a batch of the input.
    fn rows_of(&self, input: &Batch) -> Batch {
        let mut rows = input.pick(&self.columns);
        if let Some(filter) = self.filter {
            rows = rows.select(&selection::true_rows(&input.columns[filter].flat()));
        }
        if self.as_bits {
            rows = without_repeats(rows);
            let integers = rows.columns.pop().expect("the counted column");
            rows.columns.extend(bitset::split(&integers.flat()));
        }
        rows
    }
}

impl<'a> Aggregation<'a> {
    pub fn new(keys: &[&Expr], calls: &[&'a AggregateCall]) -> Self {
        let mut inputs = Inputs::default();
        let key_positions = inputs.positions(keys.iter().copied());
        let key_types: Vec<DataType> = keys.iter().map(|key| key.data_type().clone()).collect();
        let (distinct_calls, plain_calls): (Vec<_>, Vec<_>) =
            calls.iter().enumerate().partition(|(_, call)| call.distinct);

        let plain_calls = plain_calls.into_iter().map(|(function, call)| place(function, call, &mut inputs)).collect();
        let mut feeds = vec![Feed::new(inputs.types(), key_positions.clone(), plain_calls)];

        let mut functions: Vec<_> = calls.iter().map(|call| &*call.function).collect();
        let mut distincts: Vec<Distinct<'a>> = Vec::new();
        for (function, call) in distinct_calls {
            let as_bits = call.function.name == "count"
                && matches!(&call.arguments[..], [only] if only.data_type().physical() == Physical::I64);
            let Call { arguments, filter, .. } = place(function, call, &mut inputs);
            let columns = [key_positions.clone(), arguments].concat();
            let mut call = Call { function, arguments: Vec::from_iter(keys.len()..columns.len()), filter: None };
            if as_bits {
                (functions[function], call.arguments) = (&bitset::COUNT, vec![columns.len()]);
            }
            let is_same =
                |other: &Distinct<'_>| (&other.columns, other.filter, other.as_bits) == (&columns, filter, as_bits);
            if let Some(shared) = distincts.iter().position(is_same) {
                feeds[shared + 1].calls.push(call);
                continue;
            }
            let types = columns.iter().map(|&position| inputs.exprs[position].data_type().clone());
            let grouping = Distinct::grouping(types.collect(), as_bits);
            feeds.push(Feed::new(grouping.feeds[0].types.clone(), Vec::from_iter(0..keys.len()), vec![call]));
            distincts.push(Distinct { columns, filter, as_bits, grouping: Arc::new(grouping) });
        }
        feeds.iter_mut().for_each(|feed| feed.number_rows_for(&functions));
        Self { inputs, grouping: Arc::new(Grouping { key_types, functions, feeds }), distincts }
    }

    /// The keys, then the aggregates.
    pub fn run(self, input: Stream<'_>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        let sinks = input.run(runtime, || InputSink {
            aggregation: &self,
            main: Collector::new(&self.grouping, runtime),
            distincts: self.distincts.iter().map(|distinct| Collector::new(&distinct.grouping, runtime)).collect(),
        })?;
        let (mut collectors, mut distinct_collectors): (Vec<_>, Vec<_>) =
            sinks.into_iter().map(|sink| (sink.main, sink.distincts.into_iter())).unzip();

        for (feed, distinct) in (1..).zip(&self.distincts) {
            let shares = distinct_collectors.iter_mut().filter_map(Iterator::next).collect();
            let rows =
                Collection::new(&distinct.grouping, shares, runtime)?.into_stream(distinct.grouping.clone(), runtime);
            let sinks = rows.run(runtime, || FeedSink { feed, collector: Collector::new(&self.grouping, runtime) })?;
            collectors.extend(sinks.into_iter().map(|sink| sink.collector));
        }
        Ok(Collection::new(&self.grouping, collectors, runtime)?.into_stream(self.grouping.clone(), runtime))
    }
}

fn place(function: usize, call: &AggregateCall, inputs: &mut Inputs) -> Call {
    let argument = |argument: &Expr| match &call.filter {
        Some(filter) if argument.can_fail() => inputs.position(&Expr::Case {
            branches: vec![(filter.clone(), argument.clone())],
            otherwise: Box::new(Expr::literal(&Value::Null, argument.data_type().clone())),
        }),
        _ => inputs.position(argument),
    };
    let arguments = call.arguments.iter().map(argument).collect();
    Call { function, arguments, filter: call.filter.as_ref().map(|filter| inputs.position(filter)) }
}

struct InputSink<'a> {
    aggregation: &'a Aggregation<'a>,
    main: Collector<'a>,
    distincts: Vec<Collector<'a>>,
}

impl Sink for InputSink<'_> {
    fn push(&mut self, morsel: usize, mut batch: Batch) -> Result<()> {
        for (distinct, collector) in self.aggregation.distincts.iter().zip(&mut self.distincts) {
            collector.push(0, morsel, distinct.rows_of(&batch))?;
        }
        let feed = &self.aggregation.grouping.feeds[0];
        if feed.calls.is_empty() && self.aggregation.distincts.iter().any(|distinct| distinct.filter.is_none()) {
            // Every group will come from that feed anyway.
            return Ok(());
        }
        batch.columns.truncate(feed.types.len() - usize::from(feed.numbered));
        self.main.push(0, morsel, batch)
    }
}

struct FeedSink<'a> {
    feed: usize,
    collector: Collector<'a>,
}

impl Sink for FeedSink<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        self.collector.push(self.feed, morsel, batch)
    }
}
