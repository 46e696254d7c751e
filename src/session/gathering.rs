//! A result on its way into a document, which is written when the last is in.

use std::sync::{Mutex, PoisonError};

use super::destination::Draft;
use crate::column::Batch;
use crate::error::Result;
use crate::format::write::Document;
use crate::format::{Piece, Writer};
use crate::runtime::lock;

pub struct Gathering<'a, F> {
    pub document: Mutex<&'a mut dyn Document>,
    pub sql: String,
    /// Called once the result is whole.
    pub on_finish: F,
}

impl<F: Sync> Writer for Gathering<'_, F> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        Ok(Piece::Rows(batch.compact()))
    }

    fn append(&self, piece: Piece) -> Result<()> {
        lock(&self.document).append(piece.into_rows())
    }
}

impl<F: FnOnce() + Sync> Draft for Gathering<'_, F> {
    fn finish(self: Box<Self>) -> Result<()> {
        let Self { document, sql, on_finish } = *self;
        document.into_inner().unwrap_or_else(PoisonError::into_inner).end(sql).map(|()| on_finish())
    }
}
