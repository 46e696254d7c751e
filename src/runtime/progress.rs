//! How far a statement has come, for another thread to read.
//!
//! A statement is a series of passes, each over a roughly known number of morsels. Workers count the morsels
//! that they claim anyway, so watching costs them nothing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use super::sync::lock;

/// Where a running statement stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// How many passes over rows it has begun. Grouping a file takes two, say: one reads, and one gives the groups.
    pub pass: usize,
    /// The share of the present pass that is done, from 0 to 1. `None` between passes, or if its size is unknown.
    pub fraction: Option<f64>,
}

/// Watches a session's work from another thread.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<Mutex<Stages>>);

#[derive(Debug, Default)]
struct Stages {
    passes: usize,
    /// Outermost first. A stage is over once its owner drops it.
    open: Vec<Weak<Stage>>,
}

/// A statement, or one of its passes.
#[derive(Debug)]
pub struct Stage {
    expected: usize,
    claimed: AtomicUsize,
}

impl Stage {
    pub fn advance(&self) {
        self.claimed.fetch_add(1, Relaxed);
    }

    pub fn claimed(&self) -> usize {
        self.claimed.load(Relaxed)
    }
}

impl Monitor {
    /// `None` while the session runs nothing.
    pub fn progress(&self) -> Option<Progress> {
        let stages = lock(&self.0);
        let stage = stages.open.iter().rev().find_map(Weak::upgrade)?;
        let (expected, done) = (stage.expected, stage.claimed().saturating_sub(1));
        Some(Progress { pass: stages.passes, fraction: (done < expected).then(|| done as f64 / expected as f64) })
    }

    pub(crate) fn begin_statement(&self) -> Arc<Stage> {
        self.begin(0, |_| 0)
    }

    pub(crate) fn begin_pass(&self, morsels: usize) -> Arc<Stage> {
        self.begin(morsels, |passes| passes + 1)
    }

    fn begin(&self, expected: usize, count: fn(usize) -> usize) -> Arc<Stage> {
        let (stage, stages) = (Arc::new(Stage { expected, claimed: 0.into() }), &mut *lock(&self.0));
        stages.passes = count(stages.passes);
        stages.open.retain(|open| open.strong_count() > 0);
        stages.open.push(Arc::downgrade(&stage));
        stage
    }
}
