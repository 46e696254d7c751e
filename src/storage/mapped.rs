//! A file mapped into memory, whose pages are given back once a reader has passed them.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

use super::guarded::GuardedMap;
use crate::runtime::FileVersion;

const HUGE_PAGE: usize = 2 << 20;

/// The least that Linux maps on one fault.
const FAULT_BYTES: usize = 64 << 10;

/// Pages are dropped this many bytes at a time, since each drop interrupts every thread.
const RELEASE_STEP: usize = 2 * HUGE_PAGE;

struct SharedMap(Arc<GuardedMap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A mapping and a position in it. Clones share the mapping.
#[derive(Clone)]
pub struct Mapped {
    map: Arc<GuardedMap>,
    bytes: Bytes,
    position: usize,
}

impl Mapped {
    pub fn open(version: &Arc<FileVersion>) -> io::Result<Self> {
        let map = Arc::new(GuardedMap::open(version)?);
        // What is not cached yet is then read into huge pages, which take far fewer faults to map, now and later.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { bytes: Bytes::from_owner(SharedMap(map.clone())), map, position: 0 })
    }

    pub fn whole(&self) -> &Bytes {
        &self.bytes
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn skip(&mut self, count: usize) {
        if let Some(work) = self.advance(count) {
            work.run();
        }
    }

    /// Drops pages, which stay readable.
    pub fn release(&self, range: Range<usize>) {
        release(&self.map, range);
    }

    /// Moves on. Gives what that leaves to be done, which need not hold up the next reader.
    #[must_use]
    pub fn advance(&mut self, count: usize) -> Option<PageWork> {
        let from = self.position;
        self.position = self.bytes.len().min(from + count);
        (self.position / HUGE_PAGE > from / HUGE_PAGE)
            .then(|| PageWork { map: self.map.clone(), passed: from..self.position })
    }
}

/// Faults in the pages ahead of a reader, and drops those well behind it.
pub struct PageWork {
    map: Arc<GuardedMap>,
    passed: Range<usize>,
}

impl PageWork {
    pub fn run(self) {
        // Threads that fault on the same large page put each other to sleep, so one of them gets there first.
        let ahead = self.map.get((self.passed.end / HUGE_PAGE + 1) * HUGE_PAGE..).unwrap_or_default();
        for byte in ahead.iter().take(HUGE_PAGE).step_by(FAULT_BYTES) {
            std::hint::black_box(*byte);
        }
        let (from, to) = (self.passed.start / RELEASE_STEP, self.passed.end / RELEASE_STEP);
        if to > from {
            // Reaching back further than needed catches pages that a slow worker has faulted in again.
            release(&self.map, from.saturating_sub(4) * RELEASE_STEP..(to - 1) * RELEASE_STEP);
        }
    }
}

fn release(map: &Mmap, range: Range<usize>) {
    #[cfg(unix)]
    // SAFETY: the mapping is shared and read-only, so a dropped page comes back with the same bytes.
    // If the advice is refused, the pages merely stay.
    let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
}

/// A table of many files must not keep the last pages of each.
impl Drop for Mapped {
    fn drop(&mut self) {
        if self.position > 0 {
            self.release(0..self.bytes.len());
        }
    }
}

impl Read for Mapped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.bytes[self.position..]).read(buffer)?;
        self.skip(count);
        Ok(count)
    }
}
