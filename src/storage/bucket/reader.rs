//! An object as a stream, fed by a few ranges that are fetched side by side ahead of it.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;

use bytes::{Buf, Bytes};

use super::object::{Download, Object, SMALL_RANGE};

/// The usual size of an upload's parts and of a store's chunks. Half a chunk can cost the store as much as a whole one.
const RANGE_BYTES: u64 = 8 << 20;

const RANGES_AHEAD: usize = 6;

pub struct ObjectReader {
    object: Arc<Object>,
    current: Bytes,
    ahead: VecDeque<Download>,
    /// Where the ranges that have been asked for end.
    asked: u64,
    /// Where `current` ends.
    given: u64,
}

impl ObjectReader {
    pub fn new(object: &Arc<Object>) -> Self {
        Self { object: object.clone(), current: Bytes::new(), ahead: VecDeque::new(), asked: 0, given: 0 }
    }

    /// Many readers only want a sample or a few rows, so ranges start small, and reach further as more is read.
    fn ask(&mut self) {
        let (count, reach) = (if self.object.has_room() { RANGES_AHEAD } else { 2 }, (4 * self.given).max(1));
        while self.ahead.len() < count && self.asked < self.object.size().min(reach) {
            let end = self.object.size().min(self.asked + self.asked.clamp(SMALL_RANGE, RANGE_BYTES));
            self.ahead.push_back(self.object.download(self.asked..end));
            self.asked = end;
        }
    }
}

impl Read for ObjectReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty() {
            self.ask();
            // A range that has failed stays first, so that no later read can pass over it.
            self.current =
                self.ahead.front().map(Download::wait).transpose().map_err(io::Error::other)?.unwrap_or_default();
            self.ahead.pop_front();
            self.given += self.current.len() as u64;
        }
        (&mut self.current).reader().read(buffer)
    }
}
