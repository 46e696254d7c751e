//! The memory budget. State that grows with the input holds a [`Reservation`] for its size.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use sysinfo::System;

use crate::error::{Error, ErrorKind, Result};

const ON_ANY_MACHINE: usize = 16 << 20;

/// A number of bytes that all threads of a session share.
#[derive(Debug)]
pub struct MemoryBudget {
    /// Unset until it is needed, if it is the machine's.
    limit: OnceLock<usize>,
    used: AtomicUsize,
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit: limit.into(), used: AtomicUsize::new(0) })
    }

    /// Four fifths of the memory of the machine or container.
    pub fn of_machine() -> Arc<Self> {
        Arc::new(Self { limit: OnceLock::new(), used: AtomicUsize::new(0) })
    }

    pub fn limit(&self) -> usize {
        *self.limit.get_or_init(|| machine_memory().map_or(usize::MAX, |bytes| bytes / 5 * 4))
    }

    /// Whether this many bytes are within the limit. Asking the system would take as long as a small query.
    pub fn allows(&self, bytes: usize) -> bool {
        (self.limit.get().is_none() && bytes <= ON_ANY_MACHINE) || bytes <= self.limit()
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// An empty reservation. `purpose` completes "not enough memory for …".
    pub fn reservation(self: &Arc<Self>, purpose: &'static str) -> Reservation {
        Reservation { budget: self.clone(), purpose, bytes: 0 }
    }
}

fn machine_memory() -> Option<usize> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let bytes = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    bytes.try_into().ok().filter(|&bytes| bytes > 0)
}

/// A share of the budget, given back when it is dropped.
#[derive(Debug)]
pub struct Reservation {
    budget: Arc<MemoryBudget>,
    purpose: &'static str,
    bytes: usize,
}

impl Reservation {
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let budget = &self.budget;
        if budget
            .used
            .try_update(Relaxed, Relaxed, |used| used.checked_add(bytes).filter(|&sum| budget.allows(sum)))
            .is_err()
        {
            let message = format!("not enough memory for {}: the limit is {} MB", self.purpose, budget.limit() >> 20);
            return Err(Error::of_kind(ErrorKind::Limit, message).hint("raise the memory limit, or read fewer rows"));
        }
        self.bytes += bytes;
        Ok(())
    }

    /// Grows even past the limit, for state whose holder next asks whether to move it to disk.
    pub fn grow_briefly(&mut self, bytes: usize) {
        self.budget.used.fetch_add(bytes, Relaxed);
        self.bytes += bytes;
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.bytes {
            return self.grow(bytes - self.bytes);
        }
        self.shrink(self.bytes - bytes);
        Ok(())
    }

    pub fn shrink(&mut self, bytes: usize) {
        self.budget.used.fetch_sub(bytes, Relaxed);
        self.bytes -= bytes;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_past_the_limit_and_frees_on_drop() {
        let budget = MemoryBudget::new(100);
        let (mut first, mut second) = (budget.reservation("a"), budget.reservation("b"));
        first.grow(70).unwrap();
        assert_eq!(second.grow(31).unwrap_err().kind(), ErrorKind::Limit);
        first.resize(60).unwrap();
        second.grow(40).unwrap();
        drop(first);
        second.grow(60).unwrap();
        assert!(second.grow(1).is_err());
    }
}
