//! Bytes on disk.

pub mod output;
