//! One parallel pass over the rows of some files. Scans, samples and type checks all run on it.
//!
//! Workers take blocks in order. Each guesses whether its block starts inside quotes and indexes it at once. Only
//! then does it wait to hear from the block before, and no row leaves until it has. A wrong guess costs a second
//! index. A worker waits only on a lower morsel, and a morsel that is abandoned hangs up, so every wait ends.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};

use super::blocks::{Block, Blocks, MAX_ROW_BYTES};
use super::cells::Cells;
use super::index::Index;
use super::layout::{CsvFile, unreadable};
use super::options::CsvOptions;
use super::rows::{Malformed, Shaper};
use super::split::{Splitter, seems_inside_quotes};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::simd::{self, Level};
use crate::runtime::{Runtime, lock};

/// A stream can only be decoded by one thread, so among many, each file up to this size is a morsel of its own.
const WHOLE_FILE_BYTES: u64 = 4 << 20;

/// The sizes and instructions that a pass works with. Tests vary them.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// A block and its index fit the second-level cache.
    pub block_bytes: usize,
    pub sample_rows: usize,
    /// `None` splits every block with `csv-core`.
    pub level: Option<Level>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { block_bytes: 256 << 10, sample_rows: 1024, level: Some(simd::level()) }
    }
}

/// A batch of rows, and where they come from.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub cells: Cells<'a>,
    pub file: usize,
    /// The position before each row of the block that has been counted as malformed.
    pub malformed: &'a [u32],
    /// Whether an error follows. The rows then matter only for an earlier one.
    pub precede_error: bool,
}

pub type Visit<'a> = &'a mut dyn FnMut(&Rows<'_>) -> Result<()>;

/// The start of a row that a block ended in, inside quotes.
struct OpenRow {
    offset: u64,
    text: Vec<u8>,
}

/// A block, and its lines to the blocks on either side.
struct Part {
    block: Block,
    from_previous: Option<Receiver<Option<OpenRow>>>,
    to_next: SyncSender<Option<OpenRow>>,
}

struct Parts {
    blocks: Blocks,
    from_previous: Option<Receiver<Option<OpenRow>>>,
}

impl Iterator for Parts {
    type Item = std::io::Result<Part>;

    fn next(&mut self) -> Option<Self::Item> {
        let (block, (to_next, for_next)) = (self.blocks.next()?, sync_channel(1));
        Some(block.map(|block| Part { block, from_previous: self.from_previous.replace(for_next), to_next }))
    }
}

enum Morsel {
    Part(std::io::Result<Part>),
    WholeFile,
}

#[derive(Default)]
struct Queue {
    morsel: usize,
    /// The place in `wanted`.
    file: usize,
    parts: Option<Parts>,
}

pub struct Pass<'a> {
    files: &'a [CsvFile],
    wanted: Vec<usize>,
    options: &'a CsvOptions,
    tuning: Tuning,
    runtime: &'a Runtime,
    queue: Mutex<Queue>,
    pub malformed_rows: AtomicU64,
    pub swallowed_lines: AtomicU64,
}

impl<'a> Pass<'a> {
    pub fn new(
        files: &'a [CsvFile],
        wanted: Vec<usize>,
        options: &'a CsvOptions,
        tuning: Tuning,
        runtime: &'a Runtime,
    ) -> Self {
        wanted.iter().for_each(|&number| files[number].source.add_to(&runtime.watch));
        let (malformed_rows, swallowed_lines, queue) = Default::default();
        Self { files, wanted, options, tuning, runtime, queue, malformed_rows, swallowed_lines }
    }

    /// Roughly how many morsels there are.
    pub fn morsels(&self) -> usize {
        let blocks = |file: &CsvFile| match file.source.size() {
            Some(size) if file.layout.is_mapped => size as usize / self.tuning.block_bytes + 1,
            _ => file.layout.rows as usize / self.runtime.batch_rows + 1,
        };
        self.wanted.iter().map(|&number| blocks(&self.files[number])).sum()
    }

    pub fn walker(&self) -> Walker<'_> {
        let (index, reshaped) = Default::default();
        Walker { pass: self, splitter: Splitter::new(self.tuning.level), index, reshaped, claimed: None }
    }

    fn parts(&self, file: &CsvFile) -> std::io::Result<Parts> {
        let footer_rows = self.options.skip_footer.unwrap_or(0);
        let blocks = file.blocks(file.layout.data_offset, self.tuning.block_bytes, footer_rows)?;
        Ok(Parts { blocks, from_previous: None })
    }

    /// The next morsel's number, its file's, and the morsel. A stream is decoded here, while other workers scan.
    fn claim(&self) -> Option<(usize, usize, Morsel)> {
        let mut queue = lock(&self.queue);
        let (number, file_number) = (queue.morsel, *self.wanted.get(queue.file)?);
        let file = &self.files[file_number];
        let is_small_stream = !file.layout.is_mapped && file.source.size().is_some_and(|size| size <= WHOLE_FILE_BYTES);
        let morsel = if is_small_stream && self.wanted.len() > 1 {
            Morsel::WholeFile
        } else {
            Morsel::Part(queue.parts.take().map_or_else(|| self.parts(file), Ok).and_then(|mut parts| {
                let part = parts.next().expect("a file's parts are kept only until the last")?;
                queue.parts = (!part.block.is_last).then_some(parts);
                Ok(part)
            }))
        };
        queue.morsel += 1;
        queue.file += usize::from(queue.parts.is_none());
        Some((number, file_number, morsel))
    }

    /// Lets no further morsel be claimed.
    pub fn stop(&self) {
        lock(&self.queue).file = self.wanted.len();
    }

    /// Visits every row on all threads, each with a state of its own. Of several errors, gives the earliest.
    pub fn run<S: Send>(
        &self,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Rows<'_>) + Sync,
    ) -> Result<Vec<S>> {
        let stage = self.runtime.monitor.begin_pass(self.morsels());
        let mut outcomes = self.runtime.on_workers(self.morsels(), &|| {
            let (mut walker, mut state) = (self.walker(), new_state());
            while let Some(morsel) = walker.claim() {
                stage.advance();
                let visit = &mut |rows: &Rows<'_>| {
                    visit(&mut state, rows);
                    Ok(())
                };
                walker.read(visit).map_err(|error| (morsel, error))?;
            }
            Ok(state)
        });
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|(morsel, _): &(usize, Error)| *morsel));
        outcomes.into_iter().map(|outcome| outcome.map_err(|(_, error)| error)).collect()
    }
}

/// One worker's share of a pass.
pub struct Walker<'a> {
    pass: &'a Pass<'a>,
    splitter: Splitter,
    index: Index,
    reshaped: Vec<u32>,
    claimed: Option<(usize, Morsel)>,
}

impl Walker<'_> {
    pub fn claim(&mut self) -> Option<usize> {
        let (number, file, morsel) = self.pass.claim()?;
        self.claimed = Some((file, morsel));
        Some(number)
    }

    /// Visits the rows of the claimed morsel.
    pub fn read(&mut self, visit: Visit<'_>) -> Result<()> {
        let Some((number, morsel)) = self.claimed.take() else { return Ok(()) };
        let (pass, file) = (self.pass, &self.pass.files[number]);
        let unreadable = |cause| unreadable(file.source.path(), &cause);
        let mut read = |part: std::io::Result<Part>| self.read_part(number, part.map_err(unreadable)?, visit);
        let outcome = match morsel {
            Morsel::Part(part) => read(part),
            Morsel::WholeFile => pass.parts(file).map_err(unreadable).and_then(|mut parts| parts.try_for_each(read)),
        };
        outcome.inspect_err(|_| pass.stop())
    }

    fn read_part(
        &mut self,
        number: usize,
        Part { block, from_previous, to_next }: Part,
        visit: Visit<'_>,
    ) -> Result<()> {
        let file = &self.pass.files[number];
        let guess =
            from_previous.is_some() && !block.is_last && seems_inside_quotes(block.text(), &file.layout.dialect);
        let mut start = self.index_from(file, &block, guess);
        let mut open = from_previous.as_ref().map_or(Ok(None), receive)?;
        if block.is_last
            && let Some(OpenRow { offset, text }) = open
        {
            let rest = Block::joined(&[&text, block.text()], offset, true);
            self.index_from(file, &rest, false);
            return self.hand_out(number, &rest, visit);
        }
        if open.is_some() != guess {
            start = self.index_from(file, &block, !guess);
        }
        let Some(start) = start else {
            if let Some(open) = &mut open {
                open.text.extend_from_slice(block.text());
                if open.text.len() > MAX_ROW_BYTES {
                    let error =
                        Error::new(format!("a quote in this row is not closed within {} MB", MAX_ROW_BYTES >> 20));
                    return Err(
                        file.at(open.offset, error.hint("if the file does not quote its fields, use quote => ''"))
                    );
                }
            }
            let _ = to_next.send(open);
            return Ok(());
        };
        let (end, range) = (self.index.end(), block.range());
        let unfinished = || OpenRow { offset: block.offset_of(end), text: block.bytes[end..range.end].to_vec() };
        // The next block may have been given up, or there may be none.
        let _ = to_next.send((end < range.end).then(unfinished));
        if let Some(OpenRow { offset, text }) = open {
            let row = Block::joined(&[&text, &block.bytes[range.start..start]], offset, false);
            let index = std::mem::take(&mut self.index);
            self.index_from(file, &row, false);
            self.hand_out(number, &row, visit)?;
            self.index = index;
        }
        self.hand_out(number, &block, visit)
    }

    /// Indexes the rows that start in `block`, and gives the position of the first. `None` if no row starts there.
    fn index_from(&mut self, file: &CsvFile, block: &Block, inside_quotes: bool) -> Option<usize> {
        let (dialect, mut range) = (file.layout.dialect, block.range());
        if inside_quotes {
            range.start = self.splitter.end_of_open_row(&block.bytes, block.range(), dialect)?;
        }
        self.splitter.split(&block.bytes, range.clone(), dialect, block.is_last, &mut self.index);
        Some(range.start)
    }

    fn hand_out(&mut self, number: usize, block: &Block, visit: Visit<'_>) -> Result<()> {
        let (pass, file) = (self.pass, &self.pass.files[number]);
        pass.runtime.check_cancelled()?;
        let shaper = Shaper { block, layout: &file.layout, options: pass.options };
        let mut malformed = Malformed::default();
        let (all, fault) = shaper.shape(&mut self.index, &mut self.reshaped, &mut malformed);
        if !malformed.rows.is_empty() {
            pass.malformed_rows.fetch_add(malformed.rows.len() as u64, Relaxed);
            pass.swallowed_lines.fetch_add(malformed.swallowed_lines, Relaxed);
        }
        let size = all.rows.div_ceil(all.rows.div_ceil(pass.runtime.batch_rows).max(1)).max(1);
        for first in (0..all.rows).step_by(size) {
            let cells = Cells { bounds: &all.bounds[first * all.stride..], rows: size.min(all.rows - first), ..all };
            visit(&Rows { cells, file: number, malformed: &malformed.rows, precede_error: fault.is_some() })?;
        }
        fault.map_or(Ok(()), |(position, error)| Err(file.at(block.offset_of(position), error)))
    }
}

/// The block before was claimed earlier and is about as far along, so a short spin usually saves going to sleep.
fn receive(from_previous: &Receiver<Option<OpenRow>>) -> Result<Option<OpenRow>> {
    const SPINS: usize = 1_000;
    for _ in 0..SPINS {
        match from_previous.try_recv() {
            Ok(open) => return Ok(open),
            Err(TryRecvError::Empty) => std::hint::spin_loop(),
            Err(TryRecvError::Disconnected) => break,
        }
    }
    from_previous.recv().map_err(|_| Error::of_kind(ErrorKind::Cancelled, "an earlier part of the file was not read"))
}
