//! Runs a join: against one table if the build side fits in memory, else a stretch of hashes at a time.

use std::ops::Range;
use std::sync::Arc;

use super::layout::{JoinLayout, JoinSide};
use super::probe::Probe;
use super::table::{JoinTable, PURPOSE, Summary};
use crate::column::{Batch, Form, Vector};
use crate::error::Result;
use crate::exec::pipeline::{Emit, Sink, Stream};
use crate::exec::runs::{RunWriter, Runs, drain, plan_tasks};
use crate::runtime::{Reservation, Runtime};

/// A join whose build side has been read.
pub struct HashJoin<'a> {
    pub layout: Arc<JoinLayout<'a>>,
    summary: Summary,
    built: Built,
    runtime: &'a Runtime,
}

enum Built {
    Whole(JoinTable),
    Parted(Runs),
}

impl<'a> HashJoin<'a> {
    pub fn build(input: Stream<'_>, layout: JoinLayout<'a>, runtime: &'a Runtime) -> Result<Self> {
        let mut sinks = input.run(runtime, || BuildSink {
            layout: &layout,
            runtime,
            summary: Summary::default(),
            kept: Vec::new(),
            memory: runtime.memory.reservation(PURPOSE),
            parted: None,
        })?;
        let summary = sinks.iter().fold(Summary::default(), |all, sink| all.and(sink.summary));
        let built = if sinks.iter().any(|sink| sink.parted.is_some()) {
            runtime.map(&mut sinks, BuildSink::start_parting)?;
            Built::Parted(RunWriter::finish(sinks.into_iter().filter_map(|sink| sink.parted).collect())?)
        } else {
            let mut kept: Vec<_> = sinks.into_iter().flat_map(|sink| sink.kept).collect();
            kept.sort_by_key(|(morsel, _)| *morsel);
            Built::Whole(JoinTable::new(&Vec::from_iter(kept.into_iter().map(|(_, batch)| batch)), &layout, runtime)?)
        };
        Ok(Self { layout: Arc::new(layout), summary, built, runtime })
    }

    /// The join's output, given its probe side.
    pub fn probe(self, input: Stream<'a>) -> Result<Stream<'a>> {
        let Self { layout, summary, built, runtime } = self;
        let build = match built {
            Built::Parted(build) => build,
            Built::Whole(table) => {
                let probe = Arc::new(Probe::new(table, layout, summary, runtime));
                let rest = probe.clone();
                let rest =
                    Stream::of_tasks(probe.closing_batches(), move |index, emit| emit(rest.closing_batch(index)));
                return Ok(input.through_shared(probe).chain(rest));
            }
        };
        let probe = drain(input, runtime, || hashed_runs(&layout.probe, runtime))?;
        let tasks = plan_tasks(runtime, |parts| build.rows_in(parts) + probe.rows_in(parts).div_ceil(8));
        let join = PartedJoin { layout, summary, build, probe, runtime };
        Ok(Stream::of_tasks(tasks.len(), move |task, emit| join.run(&tasks[task], emit)))
    }
}

/// A join whose two sides are in runs.
struct PartedJoin<'a> {
    layout: Arc<JoinLayout<'a>>,
    summary: Summary,
    build: Runs,
    probe: Runs,
    runtime: &'a Runtime,
}

impl PartedJoin<'_> {
    /// Joins a stretch of parts. Where a heavy key makes their build rows too many, the probe rows meet them by turns.
    fn run(&self, parts: &Range<usize>, emit: Emit<'_>) -> Result<()> {
        let (mut rows, mut bytes, mut matched) = (Vec::new(), 0, Vec::new());
        self.build.read(parts, self.runtime, &mut |batch| {
            if !rows.is_empty() && self.runtime.is_large(bytes / 4) {
                matched.resize(self.probe.rows_in(parts), false);
                self.meet(&std::mem::take(&mut rows), parts, &mut matched, false, emit)?;
                bytes = 0;
            }
            bytes += JoinTable::bytes_to_build(&batch);
            rows.push(batch);
            Ok(())
        })?;
        self.meet(&rows, parts, &mut matched, true, emit)
    }

    /// One turn. `matched` has a flag for each probe row, or is empty if this is the only turn.
    fn meet(
        &self,
        rows: &[Batch],
        parts: &Range<usize>,
        mut matched: &mut [bool],
        is_last: bool,
        emit: Emit<'_>,
    ) -> Result<()> {
        let table = JoinTable::new(rows, &self.layout, &self.runtime.for_rows(0))?;
        let table = Probe::new(table, self.layout.clone(), self.summary, self.runtime);
        self.probe.read(parts, self.runtime, &mut |batch| {
            let Some(matched) = matched.split_off_mut(..batch.rows) else { return table.join(&batch, emit) };
            table.join_partly(&batch, matched, emit)?;
            if is_last { table.finish_batch(&batch, matched, emit) } else { Ok(()) }
        })?;
        (0..table.closing_batches()).try_for_each(|index| emit(table.closing_batch(index)))
    }
}

fn hashed_runs<'a>(side: &'a JoinSide<'_>, runtime: &'a Runtime) -> RunWriter<'a> {
    RunWriter::by_hash(&side.inputs.types(), &side.keys, PURPOSE, runtime)
}

/// Keeps batches as they come until memory runs short, and from then on puts all in runs.
struct BuildSink<'a> {
    layout: &'a JoinLayout<'a>,
    runtime: &'a Runtime,
    summary: Summary,
    kept: Vec<(usize, Batch)>,
    /// What a table of the kept rows would need.
    memory: Reservation,
    parted: Option<RunWriter<'a>>,
}

impl BuildSink<'_> {
    fn start_parting(&mut self) -> Result<()> {
        let writer = self.parted.get_or_insert_with(|| hashed_runs(&self.layout.build, self.runtime));
        self.memory.resize(0)?;
        self.kept.drain(..).try_for_each(|(morsel, batch)| writer.push(morsel, batch))
    }
}

impl Sink for BuildSink<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        self.summary = self.summary.and(Summary::of(&batch, self.layout));
        if let Some(writer) = &mut self.parted {
            return writer.push(morsel, batch);
        }
        let kept = |column: &Vector| match column.form() {
            Form::Constant(rows) => column.slice(0..1).compact().repeat_row(0, *rows),
            _ => column.compact(),
        };
        let batch = Batch::new(batch.columns.iter().map(kept).collect(), batch.rows);
        self.memory.grow_briefly(JoinTable::bytes_to_build(&batch));
        self.kept.push((morsel, batch));
        if self.runtime.should_spill(|| self.memory.bytes()) { self.start_parting() } else { Ok(()) }
    }
}
