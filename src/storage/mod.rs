//! Bytes, whatever their format: which files a path stands for, reading them, and writing them whole or not at all.

mod listing;
mod mapped;
pub mod output;
mod partition;
mod source;
mod spool;
mod transcode;

pub use listing::{DataFile, list};
pub use mapped::Mapped;
pub use source::{Source, Text};
