//! Where a query's rows go. Workers encode batches side by side, and the pieces are appended in order.

use std::any::Any;

use crate::column::Batch;
use crate::error::Result;

/// An encoded batch.
pub enum Piece {
    Bytes(Vec<u8>),
    Rows(Batch),
    /// A form that only its writer knows, and the memory that it takes.
    Staged {
        content: Box<dyn Any + Send>,
        size: usize,
    },
}

impl Piece {
    /// Panics if the piece holds rows.
    pub fn bytes(&self) -> &[u8] {
        let Self::Bytes(bytes) = self else { panic!("expected encoded bytes") };
        bytes
    }

    /// Panics if the piece holds bytes.
    pub fn into_rows(self) -> Batch {
        let Self::Rows(batch) = self else { panic!("expected rows") };
        batch
    }

    /// Panics unless the piece holds a `T`.
    pub fn into_staged<T: Any>(self) -> T {
        let Self::Staged { content, .. } = self else { panic!("expected a staged piece") };
        *content.downcast().expect("a piece returns to the writer that made it")
    }

    /// The memory that the piece takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Rows(batch) => batch.bytes(),
            Self::Staged { size, .. } => *size,
        }
    }
}

/// Takes the rows of one result. Whoever made the writer finishes it, once the query has succeeded.
pub trait Writer: Sync {
    /// Called on any worker, in any order. The batch is never empty, and its text may point into an input file.
    fn encode(&self, batch: Batch) -> Result<Piece>;

    /// Called for one piece at a time, in the result's order. An error stops the query.
    fn append(&self, piece: Piece) -> Result<()>;

    /// Called by workers between morsels, for work that `append` has queued and that can run side by side.
    fn assist(&self) -> Result<()> {
        Ok(())
    }
}
