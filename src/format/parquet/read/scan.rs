//! A pass over a table: files are opened as workers reach them, and each morsel is some rows of one row group.
//!
//! In a bucket, the next footers and row groups are fetched while the workers read those before them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::column::{ColumnReader, SharedDictionary};
use super::content::{Content, Pages, tail};
use super::source::{MatchedFile, Origin, Source};
use crate::column::{DataType, Form, Vector};
use crate::error::{Error, Result};
use crate::format::prune::{Bounds, Pruner};
use crate::format::table::{Chunk, Reader, Scan};
use crate::runtime::{Runtime, lock};
use crate::storage::Download;

/// A larger row group is shared between workers, in morsels of about this many batches.
const MORSEL_BATCHES: usize = 32;

/// How far a scan of objects fetches ahead: so many footers or row groups, as long as those take less than so much.
const AHEAD: usize = 16;
const BYTES_AHEAD: usize = 32 << 20;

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
    /// The ends of the files that are next to be opened.
    tails: Vec<Download>,
    ahead: VecDeque<Result<Group>>,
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
    /// For each stored column that is read, unless the footer is wrong about it.
    pages: HashMap<usize, Pages>,
    /// What those columns take in the file.
    bytes: usize,
    dictionaries: Mutex<HashMap<usize, SharedDictionary>>,
}

impl<'a> ParquetScan<'a> {
    pub fn new(source: &'a Source, columns: &[usize], pruner: Box<dyn Pruner>, runtime: &'a Runtime) -> Self {
        let files = source.paths.wanted_files(&*pruner).into_iter();
        let cursor = Cursor { claimed: 0, files, file: None, tails: Vec::new(), ahead: VecDeque::new(), rest: None };
        Self { source, columns: columns.to_vec(), pruner, runtime, cursor: Mutex::new(cursor) }
    }

    fn next_morsel(&self, cursor: &mut Cursor) -> Option<Result<Morsel>> {
        loop {
            if let Some(Morsel { group, rows }) = cursor.rest.as_mut().filter(|rest| !rest.rows.is_empty()) {
                let taken = rows.start..rows.end.min(rows.start + group.morsel_rows);
                rows.start = taken.end;
                return Some(Ok(Morsel { group: group.clone(), rows: taken }));
            }
            while self.should_go_on(cursor)
                && let Some(group) = self.next_group(cursor)
            {
                cursor.ahead.push_back(group);
            }
            match cursor.ahead.pop_front()? {
                Ok(group) => cursor.rest = Some(Morsel { rows: 0..group.rows, group: Arc::new(group) }),
                Err(error) => return Some(Err(error)),
            }
        }
    }

    /// Whether to begin another row group. The reach grows with what has been read, so that a LIMIT fetches little.
    fn should_go_on(&self, Cursor { ahead, claimed, .. }: &Cursor) -> bool {
        match ahead.back().map(|group| group.as_ref().map(|group| &group.matched.file.content)) {
            None => true,
            Some(Ok(Content::Object { object, .. })) if object.has_room() && ahead.len() < AHEAD.min(claimed + 1) => {
                ahead.iter().flatten().map(|group| group.bytes).sum::<usize>() < BYTES_AHEAD
            }
            _ => false,
        }
    }

    fn next_group(&self, cursor: &mut Cursor) -> Option<Result<Group>> {
        loop {
            if let Some((matched, groups)) = &mut cursor.file
                && let Some(index) = groups.next()
            {
                return Some(Ok(self.group(matched, index)));
            }
            let coming = cursor.files.as_slice().iter().take(AHEAD);
            cursor.tails =
                coming.map_while(|&file| self.source.files[file as usize].object.as_ref()).map(tail).collect();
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
        let (mut pages, mut bytes) = (HashMap::new(), 0);
        for (&column, origin) in &matched.origins {
            if let Origin::Stored(converter) = origin
                && let Ok(chunk) = matched.file.chunk(index, &converter.leaf)
            {
                pages.insert(column, matched.file.content.pages(chunk));
                bytes += chunk.compressed_size() as usize;
            }
        }
        Group { matched: matched.clone(), index, rows, morsel_rows, pages, bytes, dictionaries: Mutex::default() }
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
        // The columns that are not read count too, since a huge page maps its neighbours with it.
        let (file, morsels) = (&position.group.matched.file, position.group.rows.div_ceil(rows.len()));
        file.content.count_as_passed(file.content.size() as usize / file.footer.num_row_groups() / morsels);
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
        let Group { matched, index, pages, dictionaries, .. } = &*self.group;
        let reader = match (&matched.origins[&column], self.readers.entry(column)) {
            (Origin::Constant(value), _) => return Ok(value.repeat_row(0, self.rows.len())),
            (_, Entry::Occupied(reader)) => reader.into_mut(),
            (Origin::Stored(converter), Entry::Vacant(place)) => {
                let (file, dictionary) = (&matched.file, lock(dictionaries).entry(column).or_default().clone());
                let chunk = file.chunk(*index, &converter.leaf)?;
                place.insert(ColumnReader::new(pages[&column].wait()?, chunk, converter.clone(), dictionary)?)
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
        let vector = selection.map_or_else(|| vector.clone(), |rows| vector.take(rows));
        // Numbers are no larger than their codes once a kernel has gathered them, so only text stays coded.
        let is_coded_number = matches!(vector.form(), Form::Dictionary(_)) && *vector.data_type() != DataType::String;
        Ok(if is_coded_number { vector.flattened() } else { vector })
    }
}
