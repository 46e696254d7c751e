//! One version of an object, read in ranges.
//!
//! A statement looks at the start of a file more than once, and a report reads its inputs many times. So ranges are
//! kept for as long as their object, up to a fixed amount for the whole process.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use bytes::Bytes;

use super::reply::Version;
use super::requests::{Bucket, Pending};
use crate::error::Result;
use crate::runtime::{MemoryBudget, Reservation, lock};

const KEPT_BYTES: usize = 64 << 20;

/// Of an object too large to keep, only ranges up to this size are kept, such as its head or footer.
pub(super) const SMALL_RANGE: u64 = 512 << 10;

static KEPT: LazyLock<Arc<MemoryBudget>> = LazyLock::new(|| MemoryBudget::new(KEPT_BYTES));

pub struct Object {
    bucket: Arc<Bucket>,
    version: Version,
    ranges: Mutex<Ranges>,
}

struct Ranges {
    /// All that someone still holds.
    known: Vec<(Range<u64>, Weak<Pending<Bytes>>)>,
    kept: Vec<Arc<Pending<Bytes>>>,
    room: Reservation,
}

/// Bytes that are on their way, or there.
pub struct Download {
    object: Arc<Object>,
    pending: Arc<Pending<Bytes>>,
    /// Which of the reply's bytes are wanted.
    part: Range<usize>,
}

impl Object {
    pub(super) fn new(bucket: &Arc<Bucket>, version: Version) -> Self {
        let ranges = Ranges { known: Vec::new(), kept: Vec::new(), room: KEPT.reservation("ranges of objects") };
        Self { bucket: bucket.clone(), version, ranges: Mutex::new(ranges) }
    }

    pub fn url(&self) -> PathBuf {
        format!("{}{}", self.bucket.url, self.version.key).into()
    }

    pub fn size(&self) -> u64 {
        self.version.size
    }

    /// Whether the memory limit leaves room to keep ranges, and to read far ahead.
    pub fn has_room(&self) -> bool {
        self.bucket.runtime.memory.allows(8 * KEPT_BYTES)
    }

    /// Starts to fetch a range that lies inside the object, unless one that covers it is at hand.
    pub fn download(self: &Arc<Self>, range: Range<u64>) -> Download {
        let (ranges, length) = (&mut *lock(&self.ranges), range.end - range.start);
        ranges.known.retain(|(_, pending)| pending.strong_count() > 0);
        let mut covering =
            ranges.known.iter().filter(|(known, _)| known.start <= range.start && range.end <= known.end);
        let found = covering.find_map(|(known, pending)| Some((range.start - known.start, pending.upgrade()?)));
        let (skipped, pending) = found.unwrap_or_else(|| {
            let (version, wanted) = (self.version.clone(), range.clone());
            let pending = self
                .bucket
                .start(move |client| if length == 0 { Ok(Bytes::new()) } else { client.read(&version, wanted) });
            ranges.known.push((range, Arc::downgrade(&pending)));
            let is_worth_keeping = length <= SMALL_RANGE || self.size() <= KEPT_BYTES as u64;
            if is_worth_keeping && self.has_room() && ranges.room.grow(length as usize).is_ok() {
                ranges.kept.push(pending.clone());
            }
            (0, pending)
        });
        Download { object: self.clone(), pending, part: skipped as usize..(skipped + length) as usize }
    }
}

impl Download {
    pub fn wait(&self) -> Result<Bytes> {
        let bytes = self.object.bucket.wait(&self.pending).map_err(|error| error.in_file(&self.object.url()))?;
        Ok(bytes.slice(self.part.clone()))
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.version.fmt(f)
    }
}
