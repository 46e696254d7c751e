//! Unpacks a workbook once, in constant memory, before the parser may.
//!
//! The parser holds what it reads, and stops short of each part's checksum. So this is where a file that is damaged,
//! or that unpacks to too much, is refused.

use std::fs::File;
use std::io::{BufReader, Read};

use memchr::memmem;
use zip::ZipArchive;

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{Reservation, Runtime};

/// A workbook may unpack to this, or to `MAX_RATIO` times the file. A real one seldom passes thirty times.
const ALWAYS_ALLOWED_BYTES: u64 = 128 << 20;
const MAX_RATIO: u64 = 100;

const CHUNK_BYTES: u64 = 256 << 10;

/// Longer than anything that is searched for.
const OVERLAP_BYTES: usize = 32;

pub struct Survey {
    /// Finding merged cells takes one more pass over a sheet, which most workbooks can be spared.
    pub may_have_merges: bool,
    /// Whether the program that wrote it leaves its formulas for Excel to work out.
    pub awaits_calculation: bool,
    /// For the shared strings and styles, which the parser keeps.
    _memory: Reservation,
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the file is not a workbook, or is damaged: {cause}"))
        .hint("Stoa reads .xlsx without a password: save it so, or name a text file as csv.`path`")
}

pub fn survey(file: &File, runtime: &Runtime) -> Result<Survey> {
    let limit = file.metadata()?.len().saturating_mul(MAX_RATIO).max(ALWAYS_ALLOWED_BYTES);
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut memory = runtime.memory.reservation("the text and styles of a workbook");
    let (mut unpacked, mut may_have_merges, mut awaits_calculation) = (0, false, false);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let (is_kept, mut chunk) = (name.ends_with("sharedstrings.xml") || name.ends_with("styles.xml"), Vec::new());
        while let count @ 1.. = (&mut part).take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(damaged)? {
            runtime.check_cancelled()?;
            unpacked += count as u64;
            if unpacked > limit {
                let message = format!("the workbook unpacks to more than {MAX_RATIO} times its size");
                return Err(Error::of_kind(ErrorKind::Limit, message).hint("save the sheet as CSV"));
            }
            memory.grow(if is_kept { 2 * count } else { 0 })?;
            may_have_merges |= memmem::find(&chunk, b"mergeCell").is_some();
            awaits_calculation |= memmem::find(&chunk, b"fullCalcOnLoad=\"1\"").is_some();
            chunk.drain(..chunk.len().saturating_sub(OVERLAP_BYTES));
        }
    }
    Ok(Survey { may_have_merges, awaits_calculation, _memory: memory })
}
