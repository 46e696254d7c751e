//! One worker's share of a grouping, and the tasks that finish the shares of all.

use std::ops::Range;
use std::sync::Arc;

use super::groups::{Grouping, Groups};
use crate::column::equal::changes;
use crate::column::{Batch, Vector};
use crate::error::Result;
use crate::exec::pipeline::{Emit, Sink, Stream};
use crate::exec::runs::{Arrangement, RunWriter, Runs, Sequence, plan_tasks, stretch};
use crate::function::Accumulator;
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
    /// The rows that the groups have taken in.
    rows: usize,
    /// Earlier groups, which later rows are unlikely to belong to.
    retired: Vec<Share>,
    retired_bytes: usize,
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
            rows: 0,
            retired: Vec::new(),
            retired_bytes: 0,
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
        self.rows += batch.rows;
        self.memory.resize(bytes)?;
        // These groups stay in memory to the end, so they only get a small share of it.
        self.full = self.runtime.is_large(self.retired_bytes + bytes);
        let has_paid = count * 8 <= self.rows;
        let rows_find_groups = (count - before) * 4 <= batch.rows || has_paid;
        let is_cheap = bytes <= MOST_BYTES && (self.groups.index.is_direct() || rows_find_groups);
        if count > CACHED_GROUPS * self.runtime.batch_rows && !is_cheap {
            // Where keys drift, as the days of a log do, fresh groups will pay as these have.
            if has_paid || is_clustered(&batch.pick(&self.grouping.feeds[feed].keys)) && count * 3 <= self.rows * 2 {
                self.retire();
            } else {
                self.full = true;
            }
        }
        Ok(())
    }

    fn retire(&mut self) {
        let groups = std::mem::replace(&mut self.groups, Groups::new(self.grouping, None));
        let memory = std::mem::replace(&mut self.memory, self.runtime.memory.reservation(PURPOSE));
        (self.rows, self.retired_bytes) = (0, self.retired_bytes + memory.bytes());
        self.retired.push(Share::new(groups, memory));
    }
}

/// Whether many of the first rows repeat the one before, as the lines of an order do.
fn is_clustered(keys: &Batch) -> bool {
    let sample = keys.slice(0..keys.rows.min(64));
    changes(&sample.columns, sample.rows).len() * 4 <= sample.rows * 3
}

/// Drops rows that repeat the one before, if there are many.
pub fn without_repeats(batch: Batch) -> Batch {
    if !is_clustered(&batch) {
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

/// Groups that take no more rows.
struct Share {
    keys: Vec<Vector>,
    accumulators: Vec<Box<dyn Accumulator>>,
    arrangement: Arrangement,
    /// The work of merging one of them, in rows.
    weight: usize,
    _memory: Reservation,
}

impl Share {
    fn new(groups: Groups, _memory: Reservation) -> Self {
        let (keys, count) = (groups.index.keys(), groups.index.count());
        let weight = (groups.state_bytes() / STATE_BYTES_PER_ROW / count.max(1)).max(1);
        Self {
            arrangement: Arrangement::by_hash(&keys, count),
            keys,
            accumulators: groups.accumulators,
            weight,
            _memory,
        }
    }

    fn ids_in(&self, parts: &Range<usize>) -> &[u32] {
        &self.arrangement.order[stretch(&self.arrangement.cuts, parts)]
    }
}

impl Collection {
    pub fn new(grouping: &Grouping<'_>, collectors: Vec<Collector<'_>>, runtime: &Runtime) -> Result<Self> {
        let mut writers: Vec<Vec<_>> = grouping.feeds.iter().map(|_| Vec::new()).collect();
        let (mut shares, mut open) = (Vec::new(), Vec::new());
        for collector in collectors {
            writers.iter_mut().zip(collector.set_aside).for_each(|(all, writer)| all.push(writer));
            shares.extend(collector.retired);
            open.push((collector.groups, collector.memory));
        }
        let count = open.iter().map(|(groups, _)| groups.index.count()).sum();
        shares.extend(runtime.for_rows(count).map(open, |(groups, memory)| Ok(Share::new(groups, memory)))?);
        Ok(Self { shares, set_aside: writers.into_iter().map(RunWriter::finish).collect::<Result<_>>()? })
    }

    /// The keys, then the aggregates.
    pub fn into_stream<'a>(self, grouping: Arc<Grouping<'a>>, runtime: &'a Runtime) -> Stream<'a> {
        let tasks = plan_tasks(runtime, |parts| self.rows_in(parts, |share| share.weight));
        Stream::of_tasks(tasks.len(), move |task, emit| self.finish(&grouping, &tasks[task], runtime, emit))
    }

    /// The rows set aside in `parts`, and the workers' groups there, each counted `weight` times.
    fn rows_in(&self, parts: &Range<usize>, weight: impl Fn(&Share) -> usize) -> usize {
        let groups = self.shares.iter().map(|share| share.ids_in(parts).len() * weight(share));
        groups.chain(self.set_aside.iter().map(|runs| runs.rows_in(parts))).sum()
    }

    fn finish(&self, grouping: &Grouping<'_>, parts: &Range<usize>, runtime: &Runtime, emit: Emit<'_>) -> Result<()> {
        let mut groups = Groups::new(grouping, Some(self.rows_in(parts, |_| 1)));
        for share in self.shares.iter().filter(|share| !share.ids_in(parts).is_empty()) {
            groups.merge(&share.keys, &share.accumulators, share.ids_in(parts))?;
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
