//! One worker's share of a grouping, and the tasks that finish the shares of all.

use std::ops::Range;
use std::sync::Arc;

use super::groups::{Grouping, Groups};
use crate::column::Batch;
use crate::error::Result;
use crate::exec::keys::changes;
use crate::exec::pipeline::{Emit, Sink, Stream};
use crate::exec::runs::{Arrangement, RunWriter, Runs, Sequence, plan_tasks, stretch};
use crate::runtime::{Reservation, Runtime};

const PURPOSE: &str = "grouping";

/// Past this many batches of groups, a worker only goes on adding to its own while that is cheap:
/// most rows find their group there or groups are found by index, and they take no more than these bytes.
const CACHED_GROUPS: usize = 16;
const MOST_BYTES: usize = 48 << 20;

/// This much aggregate state, such as the values kept for a median, is as much work as a row.
const STATE_BYTES_PER_ROW: usize = 32;

pub struct Collector<'a> {
    grouping: &'a Grouping<'a>,
    runtime: &'a Runtime,
    groups: Groups,
    memory: Reservation,
    full: bool,
    sequence: Sequence,
    /// For each feed, the rows that were not aggregated here.
    set_aside: Vec<RunWriter<'a>>,
}

impl<'a> Collector<'a> {
    pub fn new(grouping: &'a Grouping<'a>, runtime: &'a Runtime) -> Self {
        let set_aside = grouping.feeds.iter().map(|feed| RunWriter::by_hash(&feed.types, &feed.keys, PURPOSE, runtime));
        let (groups, memory) = (Groups::new(grouping, None), runtime.memory.reservation(PURPOSE));
        Self {
            grouping,
            runtime,
            groups,
            memory,
            full: false,
            sequence: Sequence::default(),
            set_aside: set_aside.collect(),
        }
    }

    pub fn push(&mut self, feed: usize, morsel: usize, batch: Batch) -> Result<()> {
        let batch = if self.grouping.functions.is_empty() { without_repeats(batch) } else { batch };
        let batch = if self.grouping.feeds[feed].numbered { self.sequence.number(morsel, batch) } else { batch };
        if self.full {
            return self.set_aside[feed].push(morsel, batch);
        }
        let before = self.groups.index.count();
        self.groups.update(&self.grouping.feeds[feed], &batch)?;
        let (count, bytes) = (self.groups.index.count(), self.groups.bytes());
        let is_cheap = bytes <= MOST_BYTES && (self.groups.index.is_direct() || (count - before) * 4 <= batch.rows);
        // These groups stay in memory to the end, so they only get a small share of it.
        self.full = self.runtime.is_large(bytes) || (count > CACHED_GROUPS * self.runtime.batch_rows && !is_cheap);
        self.memory.resize(bytes)
    }
}

/// Drops rows that repeat the one before, as the lines of an order do, if the first rows show that there are many.
fn without_repeats(batch: Batch) -> Batch {
    let sample = batch.slice(0..batch.rows.min(32));
    if changes(&sample.columns, sample.rows).len() * 4 > sample.rows * 3 {
        return batch;
    }
    let mut rows = changes(&batch.columns, batch.rows);
    rows.pop();
    batch.take(&rows)
}

/// What the workers have collected, with each worker's groups arranged by hash as the runs are.
pub struct Collection {
    shares: Vec<Share>,
    set_aside: Vec<Runs>,
}

struct Share {
    groups: Groups,
    arrangement: Arrangement,
    _memory: Reservation,
}

impl Collection {
    pub fn new(grouping: &Grouping<'_>, collectors: Vec<Collector<'_>>, runtime: &Runtime) -> Result<Self> {
        let mut writers: Vec<Vec<_>> = grouping.feeds.iter().map(|_| Vec::new()).collect();
        let mut shares = Vec::new();
        for collector in collectors {
            writers.iter_mut().zip(collector.set_aside).for_each(|(all, writer)| all.push(writer));
            shares.push((collector.groups, collector.memory));
        }
        let count = shares.iter().map(|(groups, _)| groups.index.count()).sum();
        let arrange = |(groups, _memory): (Groups, Reservation)| {
            let arrangement = Arrangement::by_hash(&groups.index.keys(), groups.index.count());
            Ok(Share { groups, arrangement, _memory })
        };
        let shares = runtime.for_rows(count).map(shares, arrange)?;
        Ok(Self { shares, set_aside: writers.into_iter().map(RunWriter::finish).collect::<Result<_>>()? })
    }

    /// The keys, then the aggregates.
    pub fn into_stream<'a>(self, grouping: Arc<Grouping<'a>>, runtime: &'a Runtime) -> Stream<'a> {
        let weight =
            |groups: &Groups| (groups.state_bytes() / STATE_BYTES_PER_ROW / groups.index.count().max(1)).max(1);
        let weights: Vec<usize> = self.shares.iter().map(|share| weight(&share.groups)).collect();
        let tasks = plan_tasks(runtime, |parts| self.rows_in(parts, &weights));
        Stream::of_tasks(tasks.len(), move |task, emit| self.finish(&grouping, &tasks[task], runtime, emit))
    }

    /// The rows set aside in `parts`, and the workers' groups there, each counted as many times as its share's weight.
    fn rows_in(&self, parts: &Range<usize>, weights: &[usize]) -> usize {
        let groups = self
            .shares
            .iter()
            .zip(weights)
            .map(|(share, weight)| stretch(&share.arrangement.cuts, parts).len() * weight);
        groups.chain(self.set_aside.iter().map(|runs| runs.rows_in(parts))).sum()
    }

    fn finish(&self, grouping: &Grouping<'_>, parts: &Range<usize>, runtime: &Runtime, emit: Emit<'_>) -> Result<()> {
        let mut groups = Groups::new(grouping, Some(self.rows_in(parts, &vec![1; self.shares.len()])));
        for Share { groups: other, arrangement, .. } in &self.shares {
            let ids = &arrangement.order[stretch(&arrangement.cuts, parts)];
            if !ids.is_empty() {
                groups.merge(other, ids)?;
            }
        }
        let mut memory = runtime.memory.reservation(PURPOSE);
        for (feed, runs) in grouping.feeds.iter().zip(&self.set_aside) {
            let mut update = |batch: Batch| {
                runtime.check_cancelled()?;
                groups.update(feed, &batch)?;
                memory.resize(groups.bytes())
            };
            runs.read(parts, runtime, &mut update)?;
        }
        groups.finish()?.pieces(runtime.batch_rows).try_for_each(emit)
    }
}
