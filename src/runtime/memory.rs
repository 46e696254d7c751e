//! The memory budget. State that grows with the input holds a [`Reservation`] for its size.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};

/// A number of bytes that all threads of a session share.
#[derive(Debug)]
pub struct MemoryBudget {
    limit: usize,
    used: AtomicUsize,
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0) })
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// An empty reservation. `purpose` completes "not enough memory for …".
    pub fn reservation(self: &Arc<Self>, purpose: &'static str) -> Reservation {
        Reservation { budget: self.clone(), purpose, bytes: 0 }
    }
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
        let MemoryBudget { limit, used } = &*self.budget;
        if used.fetch_update(Relaxed, Relaxed, |used| used.checked_add(bytes).filter(|sum| sum <= limit)).is_err() {
            let message = format!("not enough memory for {}: the limit is {} MB", self.purpose, limit >> 20);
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
        self.budget.used.fetch_sub(self.bytes - bytes, Relaxed);
        self.bytes = bytes;
        Ok(())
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
