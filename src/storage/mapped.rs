//! A file mapped into memory, whose pages are given back once a reader has passed them.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

/// Pages are dropped this many bytes at a time, since each drop interrupts every thread. A multiple of a huge page.
const RELEASE_STEP: usize = 8 << 20;

struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A mapping and a position in it. Clones share the mapping.
#[derive(Clone)]
pub struct Mapped {
    map: Arc<Mmap>,
    bytes: Bytes,
    position: usize,
}

impl Mapped {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: like any program that maps its input, Stoa needs the file not to be rewritten while it is read.
        let map = Arc::new(unsafe { Mmap::map(file) }?);
        Ok(Self { bytes: Bytes::from_owner(SharedMap(map.clone())), map, position: 0 })
    }

    pub fn whole(&self) -> &Bytes {
        &self.bytes
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Moves on, and drops the pages that lie well behind. They stay readable, at the price of a page fault.
    pub fn advance(&mut self, count: usize) {
        let step_before = self.position / RELEASE_STEP;
        self.position = self.bytes.len().min(self.position + count);
        let step = self.position / RELEASE_STEP;
        if step > step_before {
            // Reaching back further than needed catches pages that a slow worker has faulted in again.
            self.release(step_before.saturating_sub(4) * RELEASE_STEP..(step - 1) * RELEASE_STEP);
        }
    }

    /// Drops pages, which stay readable.
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        // SAFETY: the mapping is shared and read-only, so a dropped page comes back with the same bytes.
        // If the advice is refused, the pages merely stay.
        let _ =
            unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
    }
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
        self.advance(count);
        Ok(count)
    }
}
