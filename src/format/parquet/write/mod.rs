//! Writing. Batches are staged on the workers that make them, and gathered into pages in order. Whichever workers are
//! free encode those pages, so a row group waits in its compressed form.

mod chunk;
mod content;
mod dictionary;
mod encoder;
mod page;
mod schema;
mod stage;
mod values;

pub use encoder::ParquetEncoder;
pub use page::Codec;
