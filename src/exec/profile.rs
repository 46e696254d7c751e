//! What `EXPLAIN ANALYZE` measures: each node's rows, and its own time summed over the threads.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::pipeline::{Operator, Step};
use crate::plan::Plan;

thread_local! {
    /// When this thread's time was last charged to a node.
    static CHARGED_UNTIL: Cell<Instant> = Cell::new(Instant::now());
}

/// The measurements of one run of a plan.
#[derive(Default)]
pub struct Profile {
    /// By the node's address, as nodes have no other identity.
    nodes: HashMap<usize, Arc<Tally>>,
}

impl Profile {
    /// The rows that a node of the analyzed plan gave, and the time that it took without its inputs.
    pub fn of(&self, node: &Plan) -> Option<(u64, Duration)> {
        let tally = self.nodes.get(&std::ptr::from_ref(node).addr())?;
        Some((tally.rows.load(Relaxed), Duration::from_nanos(tally.nanoseconds.load(Relaxed))))
    }

    pub(super) fn tally(&mut self, node: &Plan) -> Arc<Tally> {
        CHARGED_UNTIL.set(Instant::now());
        self.nodes.entry(std::ptr::from_ref(node).addr()).or_default().clone()
    }
}

#[derive(Default)]
pub struct Tally {
    rows: AtomicU64,
    nanoseconds: AtomicU64,
}

impl Tally {
    /// Charges this node with the time since the thread's last charge.
    pub fn charge(&self) {
        let now = Instant::now();
        self.nanoseconds.fetch_add((now - CHARGED_UNTIL.replace(now)).as_nanos() as u64, Relaxed);
    }
}

/// Stands between a node and its parent, and charges time to whichever of them a batch has just left.
pub struct Meter {
    pub node: Arc<Tally>,
    pub parent: Arc<Tally>,
}

impl Operator for Meter {
    fn step(&self) -> Step<'_> {
        CHARGED_UNTIL.set(Instant::now());
        Box::new(|batch, emit| {
            self.node.charge();
            self.node.rows.fetch_add(batch.rows as u64, Relaxed);
            emit(batch).inspect(|()| self.parent.charge())
        })
    }
}
