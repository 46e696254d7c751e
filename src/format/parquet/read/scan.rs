//! A pass over a table: files are opened as workers reach them, and each morsel is some rows of one row group.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::column::{ColumnReader, SharedDictionary};
use super::source::{MatchedFile, Origin, Source};
use crate::column::Vector;
use crate::error::{Error, Result};
use crate::format::prune::{Bounds, Pruner};
use crate::format::table::{Chunk, Reader, Scan};
use crate::runtime::{Runtime, lock};

/// A larger row group is shared between workers, in morsels of about this many batches.
const MORSEL_BATCHES: usize = 32;

pub struct ParquetScan<'a> {
    source: &'a Source,
    columns: Vec<usize>,
    pruner: Box<dyn Pruner>,
    runtime: &'a Runtime,
    cursor: Mutex<Cursor>,
}

struct Cursor {
    claimed: usize,
    /// The files not yet opened.
    files: std::vec::IntoIter<u32>,
    /// The open file, and its row groups that are wanted but not yet begun.
    file: Option<(Arc<MatchedFile>, std::vec::IntoIter<usize>)>,
    /// The rows of the current row group that are not yet claimed.
    rest: Option<Morsel>,
}

struct Morsel {
    group: Arc<Group>,
    rows: Range<usize>,
}

struct Group {
    matched: Arc<MatchedFile>,
    index: usize,
    rows: usize,
    morsel_rows: usize,
    dictionaries: Mutex<HashMap<usize, SharedDictionary>>,
}

impl<'a> ParquetScan<'a> {
    pub fn new(source: &'a Source, columns: &[usize], pruner: Box<dyn Pruner>, runtime: &'a Runtime) -> Self {
        let cursor =
            Cursor { claimed: 0, files: source.paths.wanted_files(&*pruner).into_iter(), file: None, rest: None };
        Self { source, columns: columns.to_vec(), pruner, runtime, cursor: Mutex::new(cursor) }
    }

    fn next_morsel(&self, cursor: &mut Cursor) -> Option<Result<Morsel>> {
        loop {
            if let Some(Morsel { group, rows }) = cursor.rest.as_mut().filter(|rest| !rest.rows.is_empty()) {
                let taken = rows.start..rows.end.min(rows.start + group.morsel_rows);
                rows.start = taken.end;
                return Some(Ok(Morsel { group: group.clone(), rows: taken }));
            }
            if let Some((matched, groups)) = &mut cursor.file
                && let Some(index) = groups.next()
            {
                let group = self.group(matched, index);
                cursor.rest = Some(Morsel { rows: 0..group.rows, group: Arc::new(group) });
                continue;
            }
            let next = cursor.files.next()? as usize;
            match self.runtime.check_cancelled().and_then(|()| self.source.open(next, &self.columns, self.runtime)) {
                Ok(matched) => {
                    let groups = self.wanted_groups(&matched).into_iter();
                    cursor.file = Some((Arc::new(matched), groups));
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }

    fn wanted_groups(&self, MatchedFile { file, origins }: &MatchedFile) -> Vec<usize> {
        let may_match = |&group: &usize| {
            self.pruner.may_match(&|column| match origins.get(&column)? {
                Origin::Constant(value) => Some(Bounds::of_constant(value)),
                Origin::Stored(converter) => file.bounds(group, converter),
            })
        };
        (0..file.footer.num_row_groups()).filter(may_match).collect()
    }

    fn group(&self, matched: &Arc<MatchedFile>, index: usize) -> Group {
        let (rows, batch_rows) = (matched.file.footer.row_group(index).num_rows() as usize, self.runtime.batch_rows);
        // Pages of arrays do not say how many rows they hold, so there is no quick way into the middle of them.
        let has_arrays = matched.stored().any(|converter| !converter.leaf.lists.is_empty());
        let morsels = if has_arrays { 1 } else { rows.div_ceil(MORSEL_BATCHES * batch_rows).max(1) };
        let morsel_rows = rows.div_ceil(morsels).next_multiple_of(batch_rows);
        Group { matched: matched.clone(), index, rows, morsel_rows, dictionaries: Mutex::default() }
    }
}

impl Scan for ParquetScan<'_> {
    fn morsels(&self) -> usize {
        match (lock(&self.cursor).files.as_slice(), &self.source.first) {
            ([], _) => 0,
            ([0], Some(only)) => {
                (only.footer.file_metadata().num_rows() as usize).div_ceil(4 * self.runtime.batch_rows)
            }
            (files, _) => files.len().max(self.runtime.threads),
        }
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(Worker { scan: self, claimed: None, position: None })
    }
}

struct Worker<'a> {
    scan: &'a ParquetScan<'a>,
    claimed: Option<Result<Morsel>>,
    /// Kept between morsels, so that a page which several of them share is decompressed once by each worker.
    position: Option<Position>,
}

impl Reader for Worker<'_> {
    fn claim(&mut self) -> Option<usize> {
        let cursor = &mut *lock(&self.scan.cursor);
        self.claimed = Some(self.scan.next_morsel(cursor)?);
        cursor.claimed += 1;
        Some(cursor.claimed - 1)
    }

    fn read(&mut self, consume: &mut dyn FnMut(&mut dyn Chunk) -> Result<()>) -> Result<()> {
        let Morsel { group, rows } = self.claimed.take().expect("a morsel was claimed")?;
        let (scan, step) = (self.scan, self.scan.runtime.batch_rows);
        self.position.take_if(|position| !Arc::ptr_eq(&position.group, &group));
        let position = self.position.get_or_insert_with(|| Position { group, rows: 0..0, readers: HashMap::new() });
        for start in rows.clone().step_by(step) {
            scan.runtime.check_cancelled()?;
            position.rows = start..rows.end.min(start + step);
            consume(&mut (scan.source, &mut *position))?;
        }
        let Group { matched, index, rows: all_rows, .. } = &*position.group;
        let chunks = matched.stored().filter_map(|converter| matched.file.chunk(*index, &converter.leaf).ok());
        let bytes: i64 = chunks.map(|chunk| chunk.compressed_size()).sum();
        matched.file.count_as_read(bytes as usize / all_rows.div_ceil(rows.len()));
        Ok(())
    }
}

/// Where a worker is in a row group.
struct Position {
    group: Arc<Group>,
    rows: Range<usize>,
    /// For each column that has been asked for, its reader.
    readers: HashMap<usize, ColumnReader>,
}

impl Position {
    fn read(&mut self, column: usize) -> Result<Vector> {
        let Group { matched, index, dictionaries, .. } = &*self.group;
        let reader = match (&matched.origins[&column], self.readers.entry(column)) {
            (Origin::Constant(value), _) => return Ok(value.repeat_row(0, self.rows.len())),
            (_, Entry::Occupied(reader)) => reader.into_mut(),
            (Origin::Stored(converter), Entry::Vacant(place)) => {
                let (file, dictionary) = (&matched.file, lock(dictionaries).entry(column).or_default().clone());
                let chunk = file.chunk(*index, &converter.leaf)?;
                place.insert(ColumnReader::new(&file.bytes, chunk, converter.clone(), dictionary)?)
            }
        };
        reader.read(self.rows.clone())
    }
}

impl Chunk for (&Source, &mut Position) {
    fn rows(&self) -> usize {
        self.1.rows.len()
    }

    fn decode(&mut self, column: usize, selection: Option<&[u32]>) -> Result<Vector> {
        let (source, position) = self;
        let vector = position.read(column).map_err(|error| {
            let message = format!("cannot read column `{}`: {}", source.fields[column].name, error.message());
            let named = Error::of_kind(error.kind(), message).in_file(&position.group.matched.file.path);
            error.help().into_iter().fold(named, Error::hint)
        })?;
        Ok(selection.map_or_else(|| vector.clone(), |rows| vector.take(rows)))
    }
}
