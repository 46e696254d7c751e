//! Writes a result into a staging folder, as files in a folder for each partition.
//!
//! The rows arrive with each partition's together. They are gathered until the partition ends or would make a file
//! of a fair size, and any free worker then writes that file whole. So only a few files are ever open, or in memory.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::catalog::TableChange;
use crate::column::order::compare_rows;
use crate::column::{Batch, Field, Zone};
use crate::error::Result;
use crate::format::write::Recipe;
use crate::format::{Piece, Writer, partition_name};
use crate::plan::Target;
use crate::runtime::{Reservation, Runtime, lock};
use crate::session::destination::{Destination, Draft};
use crate::session::job::Job;
use crate::sql::ast::Query;
use crate::storage::commit::cannot_change;
use crate::storage::{self, FileNames};

/// What the rows of one file may take in memory, and what they may take even when that is short.
const FILE_BYTES: usize = 64 << 20;
const LEAST_FILE_BYTES: usize = 256 << 10;

/// What a batch costs beside its values, for each column.
const COLUMN_OVERHEAD: usize = 200;

pub struct StagedFiles {
    folder: PathBuf,
    recipe: Recipe,
    zone: Zone,
    keys: usize,
    /// The columns that were written, with the partition columns last.
    pub fields: Vec<Field>,
    /// The partitions that got a file.
    pub partitions: BTreeSet<String>,
}

impl StagedFiles {
    /// Runs the query. The job ends here, and its locks with it.
    pub fn write(job: Job, query: &Query, target: Target, folder: PathBuf, recipe: Recipe, zone: Zone) -> Result<Self> {
        let keys = target.partitioned_by.len();
        let mut files = Self { folder, recipe, zone, keys, fields: Vec::new(), partitions: BTreeSet::new() };
        let job = Job { target: Some(target), ..job };
        match job.engine.as_ref().filter(|_| files.recipe.format.compresses_itself()) {
            Some(engine) => {
                let foreign = tempfile::Builder::new().prefix("spark-").tempdir_in(&files.folder)?;
                let codec = files.recipe.style.codec.as_deref().unwrap_or("snappy");
                files.fields = engine.write_parquet(&job, query, foreign.path(), codec)?;
                files.adopt(foreign.path(), &job.runtime)?;
            }
            None => job.run(query, &mut files)?,
        }
        Ok(files)
    }

    /// Moves the data files that another engine has written to the places and names that Stoa gives its own.
    fn adopt(&mut self, foreign: &Path, runtime: &Runtime) -> Result<()> {
        let mut names = FileNames::start();
        for file in storage::find(foreign, runtime)? {
            let folders = file.partition.iter().map(|(key, value)| storage::folder_name(key, value.as_deref()));
            let partition = Vec::from_iter(folders).join("/");
            let folder = self.folder.join(&partition);
            let path = folder.join(names.next(&self.recipe.extension()));
            fs::create_dir_all(&folder).and_then(|()| fs::rename(&file.path, path)).map_err(cannot_change(&folder))?;
            self.partitions.insert(partition);
        }
        Ok(())
    }

    pub fn write_table(job: Job, query: &Query, target: Target, change: &mut TableChange) -> Result<Self> {
        let table = change.table();
        let mut recipe = Recipe::plain(table.format.file_format().parse()?);
        recipe.style.meets_detection = table.finds_layout();
        recipe.set_options(&table.all_options())?;
        Self::write(job, query, target, change.staging()?, recipe, change.folders.zone())
    }

    fn data_fields(&self) -> &[Field] {
        &self.fields[..self.fields.len() - self.keys]
    }
}

impl Destination for StagedFiles {
    fn draft<'a>(&'a mut self, fields: &[Field], _: &Zone, runtime: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        // An earlier attempt has left its files.
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }
                .map_err(cannot_change(&path))?;
        }
        self.fields = fields.to_vec();
        // What the format cannot hold is refused even if there are no rows.
        self.recipe.encoder(self.data_fields(), &self.zone, runtime)?;
        let queue = Queue { names: FileNames::start(), partitions: BTreeSet::new(), open: None, full: VecDeque::new() };
        Ok(Box::new(Gathering { files: self, runtime, queue: Mutex::new(queue) }))
    }

    fn can_retract(&self) -> bool {
        true
    }
}

struct Gathering<'a> {
    files: &'a mut StagedFiles,
    runtime: &'a Runtime,
    queue: Mutex<Queue>,
}

struct Queue {
    names: FileNames,
    partitions: BTreeSet<String>,
    /// The file that rows are being added to.
    open: Option<PendingFile>,
    full: VecDeque<PendingFile>,
}

struct PendingFile {
    partition: String,
    name: String,
    rows: Vec<Batch>,
    memory: Reservation,
}

impl Gathering<'_> {
    fn is_file_size(&self, bytes: usize) -> bool {
        let shares = bytes.saturating_mul(16 * self.runtime.threads);
        bytes >= FILE_BYTES || (bytes >= LEAST_FILE_BYTES && !self.runtime.memory.allows(shares))
    }

    /// The file for a partition's next rows.
    fn open<'q>(&self, queue: &'q mut Queue, partition: String) -> &'q mut PendingFile {
        let is_done = |file: &mut PendingFile| file.partition != partition || self.is_file_size(file.memory.bytes());
        queue.full.extend(queue.open.take_if(is_done));
        queue.open.get_or_insert_with(|| {
            queue.partitions.insert(partition.clone());
            let memory = self.runtime.memory.reservation("the rows of a file");
            PendingFile { partition, name: queue.names.next(&self.files.recipe.extension()), rows: Vec::new(), memory }
        })
    }

    /// Writes full files for as long as `is_due` says so of those that wait.
    fn write_while(&self, threads: usize, is_due: &dyn Fn(&VecDeque<PendingFile>) -> bool) -> Result<()> {
        let StagedFiles { folder, recipe, zone, .. } = &*self.files;
        let mut runtime = self.runtime.clone();
        runtime.threads = threads;
        let next = || Some(lock(&self.queue)).filter(|queue| is_due(&queue.full))?.full.pop_front();
        while let Some(file) = next() {
            runtime.check_cancelled()?;
            let (folder, encoder) =
                (folder.join(&file.partition), recipe.encoder(self.files.data_fields(), zone, &runtime)?);
            let out = fs::create_dir_all(&folder).and_then(|()| File::create_new(folder.join(&file.name)));
            out.and_then(|out| recipe.write(&*encoder, file.rows, out)).map_err(cannot_change(&folder))?;
            encoder.note().into_iter().for_each(|note| runtime.note(note));
        }
        Ok(())
    }
}

impl Writer for Gathering<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        let width = self.files.data_fields().len();
        let (data, keys) = batch.columns.split_at(width);
        let (data, flats) = (Batch::new(data.to_vec(), batch.rows), Vec::from_iter(keys.iter().map(|key| key.flat())));
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < batch.rows {
            let is_same = |row: usize| flats.iter().all(|key| compare_rows(key, start, key, row).is_eq());
            let end = if is_same(batch.rows - 1) { None } else { (start..batch.rows).find(|&row| !is_same(row)) };
            let rows = start..end.unwrap_or(batch.rows);
            let partition = partition_name(&self.files.fields[width..], keys, start, &self.files.zone);
            start = rows.end;
            runs.push((partition, data.slice(rows).compact()));
        }
        Ok(Piece::Staged { size: runs.iter().map(|(_, rows)| rows.bytes()).sum(), content: Box::new(runs) })
    }

    fn append(&self, piece: Piece) -> Result<()> {
        for (partition, rows) in piece.into_staged::<Vec<(String, Batch)>>() {
            let mut queue = lock(&self.queue);
            let file = self.open(&mut queue, partition);
            file.memory.grow_briefly(rows.bytes() + rows.columns.len() * COLUMN_OVERHEAD);
            file.rows.push(rows);
        }
        // If the other workers do not keep up, the query waits here.
        let bytes = |full: &VecDeque<PendingFile>| full.iter().map(|file| file.memory.bytes()).sum::<usize>();
        self.write_while(1, &|full| self.is_file_size(bytes(full) / (self.runtime.threads + 1)))
    }

    fn assist(&self) -> Result<()> {
        self.write_while(1, &|_| true)
    }
}

impl Draft for Gathering<'_> {
    fn finish(self: Box<Self>) -> Result<()> {
        let waiting = {
            let queue = &mut *lock(&self.queue);
            // A file without rows still tells other readers what the columns are.
            if self.files.keys == 0 && queue.partitions.is_empty() {
                self.open(queue, String::new());
            }
            queue.full.extend(queue.open.take());
            queue.full.len()
        };
        let threads = (self.runtime.threads / waiting.max(1)).max(1);
        self.runtime
            .on_workers(waiting, &|| self.write_while(threads, &|_| true))
            .into_iter()
            .try_for_each(|done| done)?;
        self.files.partitions = std::mem::take(&mut lock(&self.queue).partitions);
        Ok(())
    }
}
