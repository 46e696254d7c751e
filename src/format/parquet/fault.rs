//! The errors for a file that breaks the format. Whoever opened the file adds its name.

use std::fmt::Display;

use bytes::Bytes;
use parquet::errors::ParquetError;

use crate::error::{Error, Result};

#[cold]
pub fn damaged(cause: impl Display) -> Error {
    Error::new(format!("the Parquet file is damaged: {cause}"))
}

#[cold]
pub fn cut_short() -> Error {
    damaged("a page holds fewer values than it should")
}

/// What the `parquet` crate reports while reading.
pub fn unreadable(cause: ParquetError) -> Error {
    match cause {
        ParquetError::NYI(feature) => Error::new(format!("Stoa cannot read this Parquet file: {feature}")),
        ParquetError::General(cause) | ParquetError::EOF(cause) => damaged(cause),
        ParquetError::External(cause) => damaged(cause),
        other => damaged(other),
    }
}

/// Takes `length` bytes off the front.
pub fn split_off(bytes: &mut Bytes, length: usize) -> Result<Bytes> {
    if length <= bytes.len() { Ok(bytes.split_to(length)) } else { Err(cut_short()) }
}
