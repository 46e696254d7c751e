//! Tables that can be scanned and formats that can be written, behind two small sets of traits.

pub mod csv;
mod memory;
mod table;
pub mod write;
mod writer;

pub use memory::{MemoryTable, RangeTable};
pub use table::{Chunk, FILE_NAME_COLUMN, Morsels, Reader, Scan, Table};
pub use writer::{Piece, Writer};
