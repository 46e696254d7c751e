//! Writing. Batches are staged on the workers that make them, gathered into row groups in order, and then encoded a
//! column at a time by whichever workers are free.

mod chunk;
mod dictionary;
mod encoder;
mod page;
mod schema;
mod stage;
mod values;

pub use encoder::ParquetEncoder;
pub use page::Codec;
