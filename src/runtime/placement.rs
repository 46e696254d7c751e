//! Gets a new thread off the core of the one that started it.
//!
//! In a virtual machine, Linux takes an idle core for one that the host has taken away. It then queues a new thread
//! behind its starter until the next tick, which costs each phase of a query milliseconds.

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// The core that a thread was running on.
#[derive(Clone, Copy)]
pub struct Core(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Core {
    pub fn current() -> Self {
        Self(sched_getcpu())
    }

    /// Moves the calling thread elsewhere if it is on this core. It stays free to run wherever it could before.
    pub fn leave(self) {
        if self.0 == sched_getcpu()
            && self.0 < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            // This is refused if there is no other core.
            _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    pub fn current() -> Self {
        Self()
    }

    pub fn leave(self) {}
}
