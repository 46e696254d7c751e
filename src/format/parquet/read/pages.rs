//! A file's bytes as the crate's page reader gets them, with a look at each page's size before it is decompressed.

use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// Writers aim at 1 MB, and at most at 100 MB.
const MAX_PAGE_BYTES: u64 = 256 << 20;

/// The bytes of a file from `start` on, as far as a column goes or further.
#[derive(Clone)]
pub struct BoundedPages {
    pub start: u64,
    pub bytes: Arc<Bytes>,
}

impl Length for BoundedPages {
    fn len(&self) -> u64 {
        self.start + Length::len(&*self.bytes)
    }
}

impl ChunkReader for BoundedPages {
    type T = <Bytes as ChunkReader>::T;

    /// The crate calls this to read a page's header.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let start = start.saturating_sub(self.start);
        if self.bytes.get(start as usize..).and_then(stated_size).is_some_and(|size| size > MAX_PAGE_BYTES) {
            return Err(ParquetError::General(format!("a page holds over {} MB", MAX_PAGE_BYTES >> 20)));
        }
        self.bytes.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.bytes.get_bytes(start.saturating_sub(self.start), length)
    }
}

/// In Thrift's compact protocol a header starts with two integer fields: the page's type, and its decompressed size.
fn stated_size(header: &[u8]) -> Option<u64> {
    const NEXT_INTEGER: u8 = 1 << 4 | 5;
    let [NEXT_INTEGER, _, NEXT_INTEGER, size @ ..] = header else { return None };
    let last = size.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    let zigzag = size[..=last].iter().rfold(0, |bits, byte| bits << 7 | u64::from(byte & 0x7F));
    Some(zigzag / 2)
}
