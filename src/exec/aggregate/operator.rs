//! Lays out the input of an aggregation, and runs its groupings in turn.

use std::sync::Arc;

use super::collector::{Collection, Collector};
use super::groups::{Call, Feed, Grouping};
use crate::column::{Batch, DataType, Value, selection};
use crate::error::Result;
use crate::exec::layout::Inputs;
use crate::exec::pipeline::{Sink, Stream};
use crate::expr::Expr;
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
    grouping: Arc<Grouping<'a>>,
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

        let mut distincts: Vec<Distinct<'a>> = Vec::new();
        for (function, call) in distinct_calls {
            let Call { arguments, filter, .. } = place(function, call, &mut inputs);
            let columns = [key_positions.clone(), arguments].concat();
            let call = Call { function, arguments: Vec::from_iter(keys.len()..columns.len()), filter: None };
            if let Some(shared) = distincts.iter().position(|other| other.columns == columns && other.filter == filter)
            {
                feeds[shared + 1].calls.push(call);
                continue;
            }
            let types: Vec<DataType> =
                columns.iter().map(|&position| inputs.exprs[position].data_type().clone()).collect();
            let feed = |keys, calls| Feed::new(types.clone(), Vec::from_iter(0..keys), calls);
            feeds.push(feed(keys.len(), vec![call]));
            let grouping =
                Grouping { functions: Vec::new(), feeds: vec![feed(columns.len(), Vec::new())], key_types: types };
            distincts.push(Distinct { columns, filter, grouping: Arc::new(grouping) });
        }
        let functions: Vec<_> = calls.iter().map(|call| &*call.function).collect();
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
            let mut rows = batch.pick(&distinct.columns);
            if let Some(filter) = distinct.filter {
                rows = rows.select(&selection::true_rows(&batch.columns[filter].flat()));
            }
            collector.push(0, morsel, rows)?;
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
