//! Pipelines: workers claim morsels from a source, and push each batch through operators into a sink.
//!
//! Morsels are numbered in the order of the rows, across all pipelines of a stream. That order decides
//! which of several errors is reported, and lets a sink put the rows back in order.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::column::Batch;
use crate::error::{Error, Result};
use crate::format::Morsels;
use crate::runtime::{Runtime, Stage, lock};

/// Passes a batch downstream.
pub type Emit<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

pub trait Source: Sync {
    /// Roughly how many morsels there are.
    fn morsels(&self) -> usize;
    fn worker(&self) -> Box<dyn SourceWorker + '_>;
}

pub trait SourceWorker {
    fn claim(&mut self) -> Option<usize>;
    fn read(&mut self, emit: Emit<'_>) -> Result<()>;
}

/// One worker's instance of an operator. It never gets an empty batch.
pub type Step<'a> = Box<dyn FnMut(Batch, Emit<'_>) -> Result<()> + 'a>;

pub trait Operator: Send + Sync {
    fn step(&self) -> Step<'_>;
}

/// One worker's end of a pipeline. It never gets an empty batch.
pub trait Sink: Send {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()>;

    /// Follows the last batch of a morsel.
    fn end_morsel(&mut self, _morsel: usize) -> Result<()> {
        Ok(())
    }

    /// Says that a morsel will never end.
    fn abandon(&mut self, _morsel: usize) {}
}

type OpenSource<'a> = Box<dyn FnOnce() -> Result<Box<dyn Source + 'a>> + 'a>;

struct Pipeline<'a> {
    open: OpenSource<'a>,
    operators: Vec<Arc<dyn Operator + 'a>>,
}

/// Rows that are yet to be produced, by pipelines that run one after another.
#[derive(Default)]
pub struct Stream<'a> {
    pipelines: Vec<Pipeline<'a>>,
}

impl<'a> Stream<'a> {
    /// The source is opened when its turn comes, and dropped when it is exhausted.
    pub fn new<S: Source + 'a>(open: impl FnOnce() -> Result<S> + 'a) -> Self {
        let open: OpenSource<'a> = Box::new(|| Ok(Box::new(open()?)));
        Self { pipelines: vec![Pipeline { open, operators: Vec::new() }] }
    }

    /// A stream whose morsels are the output of `count` independent tasks.
    pub fn of_tasks(count: usize, task: impl Fn(usize, Emit<'_>) -> Result<()> + Sync + 'a) -> Self {
        let tasks = Tasks { morsels: Morsels::new(count), task: Box::new(task) };
        Self::new(|| Ok(tasks))
    }

    /// The rows of a batch of any size. `owner` is dropped with it.
    pub fn of_batch(batch: Batch, owner: impl Sync + 'a, runtime: &Runtime) -> Self {
        let size = runtime.batch_rows;
        Self::of_tasks(batch.rows.div_ceil(size), move |task, emit| {
            let _ = &owner;
            emit(batch.slice(task * size..batch.rows.min((task + 1) * size)))
        })
    }

    pub fn through(self, operator: impl Operator + 'a) -> Self {
        self.through_shared(Arc::new(operator))
    }

    pub fn through_shared(mut self, operator: Arc<dyn Operator + 'a>) -> Self {
        self.pipelines.iter_mut().for_each(|pipeline| pipeline.operators.push(operator.clone()));
        self
    }

    /// `later` starts once all of this stream's rows have reached the sink.
    pub fn chain(mut self, later: Stream<'a>) -> Self {
        self.pipelines.extend(later.pipelines);
        self
    }

    /// Produces the rows, and returns the sinks that took them: one for each worker, and at least one.
    pub fn run<S: Sink>(self, runtime: &Runtime, new_sink: impl Fn() -> S + Sync) -> Result<Vec<S>> {
        let idle = Mutex::new(vec![new_sink()]);
        let mut first_morsel = 0;
        for Pipeline { open, operators } in self.pipelines {
            let source = open()?;
            let run = Run {
                runtime,
                source: &*source,
                operators: &operators,
                first_morsel,
                stage: runtime.monitor.begin_pass(source.morsels()),
                failed: AtomicBool::new(false),
            };
            let failures = runtime.on_workers(source.morsels(), &|| {
                let waiting = lock(&idle).pop();
                let mut sink = waiting.unwrap_or_else(&new_sink);
                let failure = run.work(&mut sink);
                lock(&idle).push(sink);
                failure
            });
            if let Some((_, error)) = failures.into_iter().flatten().min_by_key(|(morsel, _)| *morsel) {
                return Err(error);
            }
            first_morsel += run.stage.claimed();
        }
        Ok(std::mem::take(&mut lock(&idle)))
    }
}

/// One pipeline while it runs.
struct Run<'a> {
    runtime: &'a Runtime,
    source: &'a dyn Source,
    operators: &'a [Arc<dyn Operator + 'a>],
    first_morsel: usize,
    stage: Arc<Stage>,
    failed: AtomicBool,
}

impl Run<'_> {
    /// Works until no morsel is left or some worker fails. Returns this worker's failure, with its morsel.
    fn work(&self, sink: &mut dyn Sink) -> Option<(usize, Error)> {
        let mut worker = self.source.worker();
        let mut steps: Vec<Step<'_>> = self.operators.iter().map(|operator| operator.step()).collect();
        while !self.failed.load(Relaxed) {
            let mut turn = Turn { run: self, morsel: self.first_morsel + worker.claim()?, sink, ended: false };
            self.stage.advance();
            let read = worker.read(&mut |batch| turn.push(&mut steps, batch));
            if let Err(error) = read.and_then(|()| turn.end()) {
                return Some((turn.morsel, error));
            }
        }
        None
    }
}

/// One worker's pass over one morsel. If it does not end, by an error or a panic, nobody is left waiting for it.
struct Turn<'a> {
    run: &'a Run<'a>,
    morsel: usize,
    sink: &'a mut dyn Sink,
    ended: bool,
}

impl Turn<'_> {
    fn push(&mut self, steps: &mut [Step<'_>], batch: Batch) -> Result<()> {
        self.run.runtime.check_cancelled()?;
        match steps.split_first_mut() {
            _ if batch.rows == 0 => Ok(()),
            Some((step, later)) => step(batch, &mut |batch| self.push(later, batch)),
            None => self.sink.push(self.morsel, batch),
        }
    }

    fn end(&mut self) -> Result<()> {
        self.run.runtime.check_cancelled()?;
        self.sink.end_morsel(self.morsel)?;
        self.ended = true;
        Ok(())
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if !self.ended {
            self.run.failed.store(true, Relaxed);
            self.sink.abandon(self.morsel);
        }
    }
}

type Task<'a> = Box<dyn Fn(usize, Emit<'_>) -> Result<()> + Sync + 'a>;

struct Tasks<'a> {
    morsels: Morsels,
    task: Task<'a>,
}

struct TaskWorker<'a> {
    tasks: &'a Tasks<'a>,
    claimed: usize,
}

impl Source for Tasks<'_> {
    fn morsels(&self) -> usize {
        self.morsels.count
    }

    fn worker(&self) -> Box<dyn SourceWorker + '_> {
        Box::new(TaskWorker { tasks: self, claimed: 0 })
    }
}

impl SourceWorker for TaskWorker<'_> {
    fn claim(&mut self) -> Option<usize> {
        self.tasks.morsels.claim().inspect(|&task| self.claimed = task)
    }

    fn read(&mut self, emit: Emit<'_>) -> Result<()> {
        (self.tasks.task)(self.claimed, emit)
    }
}
