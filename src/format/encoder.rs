//! What a file format supplies in order to be written.

use std::io::{self, Write};

use super::section::Section;
use super::writer::Piece;
use crate::column::{Batch, Field, Zone};
use crate::runtime::Runtime;

/// What an encoder is made from.
pub struct Layout {
    pub fields: Vec<Field>,
    pub zone: Zone,
    pub style: Style,
    pub section: Section,
    pub runtime: Runtime,
}

/// What a user may choose about a format. Each format heeds its own part.
#[derive(Clone)]
pub struct Style {
    pub null: Option<String>,
    pub separator: Option<u8>,
    pub has_header: bool,
    pub quote: Option<u8>,
    /// What goes before a quote inside quotes, if not another quote.
    pub escape: Option<u8>,
    /// Parquet's compression, by name.
    pub codec: Option<String>,
    /// Whether the text is likely to be read again, by a reader that skips what looks like no data.
    pub meets_detection: bool,
    pub screen: Option<Screen>,
}

/// The room that a table for people has.
#[derive(Clone, Copy)]
pub struct Screen {
    pub width: u16,
    pub rows: usize,
    /// Follows the line that says what was left out.
    pub advice: &'static str,
}

impl Default for Style {
    fn default() -> Self {
        let quote = Some(b'"');
        Self {
            null: None,
            separator: None,
            has_header: true,
            quote,
            escape: None,
            codec: None,
            meets_detection: false,
            screen: None,
        }
    }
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
