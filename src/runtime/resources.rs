//! The handle that a statement runs under: its threads, budget, cancellation and notes.
//!
//! Threads are scoped and started for each phase. That costs microseconds, lets work borrow from its caller,
//! and means that a worker which waits (for a slow pipe, say) never holds up another session.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::thread;

use super::confinement::Confinement;
use super::ledger::Ledger;
use super::memory::MemoryBudget;
use super::placement::Core;
use super::progress::Monitor;
use super::sync::lock;
use super::watch::Watch;
use crate::error::{Error, ErrorKind, Result};

/// Rows in a batch: enough to spread the cost of a call, few enough that its columns stay in cache.
pub const BATCH_ROWS: usize = 4096;

/// Trees are walked by recursion. This much stack, of which only the used pages exist, holds the deepest allowed.
pub const STACK_BYTES: usize = 64 << 20;

/// Clones share the budget, the cancellation flag, the monitor, the watch and the notes.
#[derive(Clone, Debug)]
pub struct Runtime {
    pub threads: usize,
    /// The rows that an operator aims to put in a batch. Tests make it tiny.
    pub batch_rows: usize,
    /// Moves state to disk as if memory were short, for tests.
    pub always_spill: bool,
    pub memory: Arc<MemoryBudget>,
    pub cancelled: Arc<AtomicBool>,
    pub monitor: Monitor,
    pub confinement: Confinement,
    pub watch: Arc<Watch>,
    /// Where scans enter what they read, for as long as a page wants to know.
    pub ledger: Weak<Ledger>,
    /// Puts a note in the terms of the user's way in.
    pub wording: fn(String) -> String,
    notes: Arc<Mutex<Vec<String>>>,
}

impl Default for Runtime {
    fn default() -> Self {
        /// Finding this out reads several files.
        static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        Self {
            threads: *CORES,
            batch_rows: BATCH_ROWS,
            always_spill: false,
            memory: MemoryBudget::new(usize::MAX),
            cancelled: Arc::default(),
            monitor: Monitor::default(),
            confinement: Confinement::default(),
            watch: Arc::default(),
            ledger: Weak::new(),
            wording: |note| note,
            notes: Arc::default(),
        }
    }
}

impl Runtime {
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::of_kind(ErrorKind::Cancelled, "the statement was cancelled"));
        }
        Ok(())
    }

    pub fn with_threads(&self, threads: usize) -> Self {
        Self { threads, ..self.clone() }
    }

    /// This runtime with no more threads than a pass over `rows` rows pays for.
    pub fn for_rows(&self, rows: usize) -> Self {
        self.with_threads(self.threads.min(1 + rows / (4 * self.batch_rows)))
    }

    /// Whether one worker's piece of state is so large that a few like it would crowd out everything else.
    pub fn is_large(&self, bytes: usize) -> bool {
        self.always_spill || !self.memory.allows(bytes.saturating_mul(16 * self.threads))
    }

    /// Whether a worker should move state of this size to disk. Large holders go first, and well before the limit,
    /// because the tasks that later read the state need room too.
    pub fn should_spill(&self, bytes: impl FnOnce() -> usize) -> bool {
        let (memory, used) = (&self.memory, self.memory.used());
        self.always_spill || (!memory.allows(used * 2) && (!memory.allows(used / 3 * 4) || self.is_large(bytes())))
    }

    /// Leaves a remark for the user, such as that rows were dropped. Repeats are ignored.
    pub fn note(&self, note: String) {
        let (note, mut notes) = ((self.wording)(note), lock(&self.notes));
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub fn enter_notes_in_ledger(&self) {
        self.ledger
            .upgrade()
            .into_iter()
            .for_each(|ledger| lock(&self.notes).iter().for_each(|note| ledger.add_note(note)));
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notes))
    }

    /// Runs `work` once on each thread, but on no more threads than there are `tasks`. The caller is one of them.
    pub fn on_workers<T: Send>(&self, tasks: usize, work: &(dyn Fn() -> T + Sync)) -> Vec<T> {
        let core = Core::current();
        let elsewhere = move || {
            core.leave();
            work()
        };
        thread::scope(|scope| {
            // If the system grants fewer threads, those that exist take all the work.
            let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, elsewhere).ok();
            let others: Vec<_> = (1..self.threads.min(tasks)).map_while(start).collect();
            if !others.is_empty() {
                // Those that are queued on this core get their turn to leave it.
                thread::yield_now();
            }
            let mut results = vec![work()];
            results
                .extend(others.into_iter().map(|other| other.join().unwrap_or_else(|p| std::panic::resume_unwind(p))));
            results
        })
    }

    /// Applies `work` to the items in parallel. Results keep the items' order, and so does the error reported.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let items: Vec<I> = items.into_iter().collect();
        let count = items.len();
        let queue = Mutex::new(items.into_iter().enumerate());
        let claim = || lock(&queue).next();
        let done = self.on_workers(count, &|| {
            let run = |(index, item)| {
                let result = self.check_cancelled().and_then(|()| work(item));
                (index, result.inspect_err(|_| lock(&queue).by_ref().for_each(drop)))
            };
            std::iter::from_fn(claim).map(run).collect::<Vec<_>>()
        });
        let mut results: Vec<Option<Result<T>>> = std::iter::repeat_with(|| None).take(count).collect();
        for (index, result) in done.into_iter().flatten() {
            results[index] = Some(result);
        }
        results.into_iter().flatten().collect()
    }
}
