//! Sinks that keep the order of the rows: into a writer, into memory, or up to a limit.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::pipeline::{Sink, Stream};
use crate::column::{Batch, DataType, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Piece, Writer};
use crate::runtime::{Reservation, Runtime, lock};

/// How far each worker may run ahead of the writer.
const BACKLOG_BYTES: usize = 6 << 20;

/// Rows held in memory, in order.
pub struct Collected {
    pub batches: Vec<Batch>,
    /// Counts the batches against the budget for as long as it lives.
    pub memory: Vec<Reservation>,
}

impl Collected {
    pub fn into_stream<'a>(self) -> Stream<'a> {
        Stream::of_tasks(self.batches.len(), move |task, emit| emit(self.batch(task)))
    }

    /// All rows, whose columns have these types, as one batch.
    pub fn concat(&self, types: &[DataType], runtime: &Runtime) -> Result<Batch> {
        let rows = self.batches.iter().map(Batch::rows).sum();
        let column = |(position, data_type)| {
            Ok(Vector::concat(
                data_type,
                self.batches.iter().map(|batch: &Batch| -> &Vector { &batch.columns[position] }),
            ))
        };
        Ok(Batch::new(runtime.for_rows(rows).map(types.iter().enumerate(), column)?, rows))
    }

    pub fn batch(&self, index: usize) -> Batch {
        self.batches[index].clone()
    }
}

/// Keeps all rows. `purpose` is for the error if they do not fit.
pub fn collect(stream: Stream<'_>, purpose: &'static str, runtime: &Runtime) -> Result<Collected> {
    struct Keep(Vec<(usize, Batch)>, Reservation);

    impl Sink for Keep {
        fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
            let batch = batch.compact();
            self.1.grow(batch.bytes())?;
            self.0.push((morsel, batch));
            Ok(())
        }
    }

    let sinks = stream.run(runtime, || Keep(Vec::new(), runtime.memory.reservation(purpose)))?;
    let (kept, memory): (Vec<_>, _) = sinks.into_iter().map(|Keep(batches, memory)| (batches, memory)).unzip();
    let mut batches = kept.concat();
    batches.sort_by_key(|(morsel, _)| *morsel);
    Ok(Collected { batches: batches.into_iter().map(|(_, batch)| batch).collect(), memory })
}

/// Keeps `count` rows after the first `offset`, and stops the stream there.
pub fn limit(stream: Stream<'_>, offset: usize, count: usize, runtime: &Runtime) -> Result<Collected> {
    struct Remainder {
        skip: usize,
        take: usize,
        batches: Vec<Batch>,
        memory: Reservation,
    }

    impl Writer for Mutex<Remainder> {
        fn encode(&self, batch: Batch) -> Result<Piece> {
            Ok(Piece::Rows(batch.compact()))
        }

        fn append(&self, piece: Piece) -> Result<()> {
            let Piece::Rows(batch) = piece else { unreachable!("`encode` gives rows") };
            let rest = &mut *lock(self);
            let start = rest.skip.min(batch.rows);
            let kept = batch.slice(start..start + rest.take.min(batch.rows - start));
            if kept.rows > 0 {
                rest.memory.grow(kept.bytes())?;
                rest.take -= kept.rows;
                rest.batches.push(kept);
            }
            rest.skip -= start;
            if rest.take == 0 { Err(stopped()) } else { Ok(()) }
        }
    }

    let memory = runtime.memory.reservation("the rows of a LIMIT");
    let remainder = Mutex::new(Remainder { skip: offset, take: count, batches: Vec::new(), memory });
    let outcome = if count == 0 { Ok(()) } else { write(stream, &remainder, runtime) };
    let Remainder { take, batches, memory, .. } = remainder.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Once the rows are there, any error came from beyond them.
    if take > 0 {
        outcome?;
    }
    Ok(Collected { batches, memory: vec![memory] })
}

/// Encodes batches on all workers, and appends them in order.
pub fn write(stream: Stream<'_>, writer: &dyn Writer, runtime: &Runtime) -> Result<()> {
    let sequencer = Sequencer {
        writer,
        backlog_limit: BACKLOG_BYTES * runtime.threads,
        queue: Mutex::new(Queue { abandoned: usize::MAX, ..Queue::default() }),
        progress: Condvar::new(),
    };
    stream.run(runtime, || &sequencer).map(drop)
}

/// Ends the work on a morsel whose rows nobody will see.
fn stopped() -> Error {
    Error::of_kind(ErrorKind::Cancelled, "the query was stopped")
}

/// Whichever worker finds the next piece ready appends it, while the others go on encoding.
struct Sequencer<'a> {
    writer: &'a dyn Writer,
    backlog_limit: usize,
    queue: Mutex<Queue>,
    progress: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The morsel whose pieces are due.
    due: usize,
    /// Each morsel's pieces, then `None` once it has ended.
    waiting: BTreeMap<usize, VecDeque<Option<Piece>>>,
    backlog: usize,
    appending: bool,
    /// The lowest morsel that will never end.
    abandoned: usize,
    failure: Option<Error>,
}

fn weight(piece: &Piece) -> usize {
    match piece {
        Piece::Rows(batch) => batch.rows * (1 + batch.columns.len()) * 16,
        encoded => encoded.size(),
    }
}

impl Sequencer<'_> {
    fn submit(&self, morsel: usize, piece: Option<Piece>) -> Result<()> {
        let mut queue = lock(&self.queue);
        queue.backlog += piece.as_ref().map_or(0, weight);
        queue.waiting.entry(morsel).or_default().push_back(piece);
        if !queue.appending {
            queue = self.append_due(queue);
        }
        loop {
            if let Some(error) = &queue.failure {
                return Err(error.clone());
            } else if queue.abandoned < morsel {
                return Err(stopped());
            } else if queue.backlog <= self.backlog_limit || queue.waiting.get(&morsel).is_none_or(|own| own.is_empty())
            {
                return Ok(());
            }
            queue = self.progress.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn append_due<'q>(&'q self, mut queue: MutexGuard<'q, Queue>) -> MutexGuard<'q, Queue> {
        queue.appending = true;
        while queue.failure.is_none() {
            let due = queue.due;
            match queue.waiting.get_mut(&due).and_then(VecDeque::pop_front) {
                None => break,
                Some(None) => {
                    queue.waiting.remove(&due);
                    queue.due += 1;
                }
                Some(Some(piece)) => {
                    queue.backlog -= weight(&piece);
                    drop(queue);
                    let appended = self.writer.append(piece);
                    queue = lock(&self.queue);
                    queue.failure = appended.err();
                }
            }
            self.progress.notify_all();
        }
        queue.appending = false;
        queue
    }
}

impl Sink for &Sequencer<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        self.submit(morsel, Some(self.writer.encode(batch)?))
    }

    fn end_morsel(&mut self, morsel: usize) -> Result<()> {
        self.submit(morsel, None)?;
        self.writer.assist()
    }

    fn abandon(&mut self, morsel: usize) {
        let mut queue = lock(&self.queue);
        queue.abandoned = queue.abandoned.min(morsel);
        if std::thread::panicking() {
            queue.failure = Some(stopped());
        }
        self.progress.notify_all();
    }
}
