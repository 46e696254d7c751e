//! What a file format supplies in order to be written.

use std::io::{self, Write};

use super::writer::Piece;
use crate::column::{Batch, Field, Zone};
use crate::runtime::Runtime;

/// What an encoder is made from.
pub struct Layout {
    pub fields: Vec<Field>,
    pub zone: Zone,
    /// What stands for NULL, if the user chose it.
    pub null: Option<String>,
    /// Whether the result is stored, and so is likely to be read again.
    pub is_file: bool,
    pub runtime: Runtime,
}

/// Encodes one result. Only [`Encoder::encode`] and [`Encoder::assist`] are called side by side.
pub trait Encoder: Send + Sync {
    fn encode(&self, batch: &Batch) -> Piece;

    fn begin(&self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(piece.bytes())
    }

    /// Does work that `append` has queued. A later `append` or `end` writes the outcome.
    fn assist(&self) {}

    fn end(&self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// A remark for the user about what was written.
    fn note(&self) -> Option<String> {
        None
    }
}
