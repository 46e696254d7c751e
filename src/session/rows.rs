//! A result that the caller pulls batch by batch, while the query runs on threads of its own.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use super::answer::Answer;
use super::destination::{Destination, Draft};
use super::job::Job;
use crate::column::{Batch, Field, Value, Zone};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Piece, Writer};
use crate::runtime::{Runtime, STACK_BYTES, lock};

/// How many batches may wait for the caller before the query pauses.
const WAITING_BATCHES: usize = 4;

/// The result of [`Session::query`](crate::Session::query): an iterator over its batches, in order.
///
/// The query runs only a little ahead of the caller, and dropping this stops it.
/// The columns' types are final, and a batch that was handed out is never taken back.
pub struct Rows<'session> {
    fields: Vec<Field>,
    running: Option<(Receiver<Message>, JoinHandle<Result<()>>)>,
    runtime: Runtime,
    /// A session runs one statement at a time.
    session: PhantomData<&'session mut ()>,
}

enum Message {
    Fields(Vec<Field>),
    Batch(Batch),
}

impl Rows<'_> {
    /// Returns once the result's types are final.
    pub(super) fn start(answer: Answer, job: Job) -> Result<Self> {
        let (sender, receiver) = sync_channel(WAITING_BATCHES);
        let runtime = job.runtime.clone();
        let run = move || job.runtime.watch.explain_failure(|| answer.deliver(&job, &mut Channel(sender)));
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(run)?;
        let first = receiver.recv();
        let mut rows = Self { fields: Vec::new(), running: Some((receiver, thread)), runtime, session: PhantomData };
        match first {
            Ok(Message::Fields(fields)) => rows.fields = fields,
            _ => rows.stop()?,
        }
        Ok(rows)
    }

    /// The names and types of the columns.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// All remaining rows, value by value. Handy for small results; large ones are faster to read by column.
    pub fn into_values(self) -> Result<Vec<Vec<Value>>> {
        let mut rows = Vec::new();
        for batch in self {
            let batch = batch?;
            rows.extend((0..batch.rows).map(|row| batch.columns.iter().map(|column| column.value(row)).collect()));
        }
        Ok(rows)
    }

    fn stop(&mut self) -> Result<()> {
        let Some((receiver, thread)) = self.running.take() else { return Ok(()) };
        drop(receiver);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        match self.running.as_ref()?.0.recv() {
            Ok(Message::Batch(batch)) => Some(Ok(batch)),
            _ => self.stop().err().map(Err),
        }
    }
}

impl Drop for Rows<'_> {
    fn drop(&mut self) {
        if let Some((receiver, thread)) = self.running.take() {
            self.runtime.cancelled.store(true, Relaxed);
            drop(receiver);
            // Nobody is left to hear how the query ended.
            drop(thread.join());
        }
    }
}

struct Channel(SyncSender<Message>);

impl Destination for Channel {
    fn draft<'a>(&'a mut self, fields: &[Field], _: &Zone, _: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        Ok(Box::new(Sending { sender: &self.0, fields: Mutex::new(Some(fields.to_vec())) }))
    }

    fn can_retract(&self) -> bool {
        false
    }
}

struct Sending<'a> {
    sender: &'a SyncSender<Message>,
    /// `None` once they are sent.
    fields: Mutex<Option<Vec<Field>>>,
}

impl Sending<'_> {
    fn send(&self, batch: Option<Batch>) -> Result<()> {
        let mut messages = lock(&self.fields).take().map(Message::Fields).into_iter().chain(batch.map(Message::Batch));
        let gone = |_| Error::of_kind(ErrorKind::Cancelled, "the caller dropped the result");
        messages.try_for_each(|message| self.sender.send(message).map_err(gone))
    }
}

impl Writer for Sending<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        Ok(Piece::Rows(batch.compact()))
    }

    fn append(&self, piece: Piece) -> Result<()> {
        self.send(Some(piece.into_rows()))
    }
}

impl Draft for Sending<'_> {
    fn finish(self: Box<Self>) -> Result<()> {
        self.send(None)
    }
}
