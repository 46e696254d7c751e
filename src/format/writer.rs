//! Where a query's rows go. Workers encode batches side by side, and the pieces are appended in order.

use crate::column::Batch;
use crate::error::Result;

/// An encoded batch.
pub enum Piece {
    Bytes(Vec<u8>),
    Rows(Batch),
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
