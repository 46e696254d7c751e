//! One file in the making: gathers staged batches into row groups, hands out their pages, and writes the footer.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData};
use parquet::schema::types::SchemaDescPtr;

use super::chunk::{Chunk, Slot, Submit};
use super::content::Content;
use super::page::Codec;
use super::schema::schema_of;
use super::stage::{Segment, Stager};
use crate::column::{Batch, Field};
use crate::error::Result;
use crate::format::encoder::Encoder;
use crate::format::parquet::spark::schema_note;
use crate::format::writer::Piece;
use crate::runtime::{Reservation, Runtime, lock};

const MAGIC: &[u8] = b"PAR1";

/// A row group ends at this many rows, or once it holds this much. Each one pays for its dictionaries again.
const GROUP_ROWS: usize = 1 << 20;
const GROUP_BYTES: usize = 12 << 20;

/// Even when memory is short, no row group ends below this size.
const LEAST_GROUP_BYTES: usize = 256 << 10;

/// The pages of a wide table end early, once so much is staged for them.
const STAGED_BYTES: usize = 4 << 20;

/// Encodes one file. It holds no handle on the file, and allocates next to nothing before it is given rows.
pub struct ParquetEncoder {
    schema: SchemaDescPtr,
    note: Option<KeyValue>,
    codec: Codec,
    stager: Stager,
    runtime: Runtime,
    /// The pages that nobody has begun to encode.
    tasks: Mutex<VecDeque<Task>>,
    file: Mutex<Progress>,
}

struct Task {
    column: usize,
    content: Content,
    /// The memory of its row group, and the part of that which the page is to replace.
    memory: Arc<Mutex<Reservation>>,
    staged_bytes: usize,
    encoded: Slot,
}

struct Progress {
    filling: Group,
    /// Full row groups, in order, until they are written.
    full: VecDeque<Group>,
    written: Vec<RowGroupMetaData>,
    offset: usize,
}

struct Group {
    rows: usize,
    chunks: Vec<Chunk>,
    memory: Arc<Mutex<Reservation>>,
}

impl Group {
    fn new(columns: usize, runtime: &Runtime) -> Self {
        let memory = Arc::new(runtime.memory.reservation("a Parquet row group").into());
        Self { rows: 0, chunks: (0..columns).map(|_| Chunk::default()).collect(), memory }
    }
}

impl ParquetEncoder {
    /// Fails if Parquet cannot hold these columns.
    pub fn new(fields: &[Field], codec: Codec, runtime: &Runtime) -> Result<Self> {
        let filling = Group::new(fields.len(), runtime);
        Ok(Self {
            schema: Arc::new(schema_of(fields)?),
            note: schema_note(fields),
            codec,
            stager: Stager::new(fields.len(), runtime.memory.clone()),
            runtime: runtime.clone(),
            tasks: Mutex::default(),
            file: Mutex::new(Progress { filling, full: VecDeque::new(), written: Vec::new(), offset: MAGIC.len() }),
        })
    }

    /// Takes a step in each chunk of a row group, and queues the pages that come of it.
    fn each_chunk(&self, group: &mut Group, mut step: impl FnMut(&mut Chunk, Submit<'_>)) {
        for (column, chunk) in group.chunks.iter_mut().enumerate() {
            step(chunk, &mut |content, staged_bytes| {
                let (encoded, memory) = (Slot::default(), group.memory.clone());
                lock(&self.tasks).push_back(Task { column, content, memory, staged_bytes, encoded: encoded.clone() });
                encoded
            });
        }
    }

    fn end_group(&self, file: &mut Progress) {
        self.each_chunk(&mut file.filling, Chunk::end);
        let next = Group::new(self.schema.num_columns(), &self.runtime);
        file.full.push_back(std::mem::replace(&mut file.filling, next));
    }

    /// Writes the row groups at the front whose pages are all encoded.
    fn write_ready(&self, file: &mut Progress, out: &mut dyn Write) -> io::Result<()> {
        let is_ready = |group: &mut Group| group.chunks.iter_mut().all(Chunk::is_encoded);
        while let Some(Group { rows, chunks, .. }) = file.full.pop_front_if(is_ready) {
            let (start, mut columns) = (file.offset, Vec::new());
            for (chunk, column) in chunks.into_iter().zip(self.schema.columns()) {
                let written = chunk.write(column, self.codec, file.offset, out)?;
                file.offset += written.compressed_size() as usize;
                columns.push(written);
            }
            let group = RowGroupMetaData::builder(self.schema.clone())
                .set_num_rows(rows as i64)
                .set_file_offset(start as i64)
                .set_total_byte_size(columns.iter().map(|column| column.uncompressed_size()).sum());
            file.written.push(group.set_column_metadata(columns).build()?);
        }
        Ok(())
    }
}

impl Encoder for ParquetEncoder {
    fn encode(&self, batch: &Batch) -> Piece {
        let segments = self.stager.stage(&batch.columns);
        Piece::Staged {
            size: segments.iter().map(|segment| segment.bytes).sum(),
            content: Box::new((batch.rows, segments)),
        }
    }

    fn begin(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(MAGIC)
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        let (file, size) = (&mut *lock(&self.file), piece.size());
        let (rows, segments): (usize, Vec<Segment>) = piece.into_staged();
        let (group, mut segments) = (&mut file.filling, segments.into_iter());
        lock(&group.memory).grow_briefly(size);
        group.rows += rows;
        self.each_chunk(group, |chunk, submit| {
            segments.next().into_iter().for_each(|segment| chunk.add(segment, submit))
        });
        if group.chunks.iter().map(Chunk::staged_bytes).sum::<usize>() >= STAGED_BYTES {
            self.each_chunk(group, Chunk::end_page);
        }
        // Half of the memory is left to the query.
        let (held, memory) = (lock(&group.memory).bytes(), &self.runtime.memory);
        let is_short = held >= LEAST_GROUP_BYTES && !memory.allows(memory.used().saturating_mul(2));
        if group.rows >= GROUP_ROWS || held >= GROUP_BYTES || is_short {
            self.end_group(file);
        }
        // Workers only assist between morsels, and one morsel can give any number of rows.
        if is_short || lock(&self.tasks).iter().map(|task| task.staged_bytes).sum::<usize>() >= 2 * STAGED_BYTES {
            self.assist();
        }
        self.write_ready(file, out)
    }

    fn assist(&self) {
        for task in std::iter::from_fn(|| lock(&self.tasks).pop_front()) {
            let encoded =
                task.encoded.get_or_init(|| task.content.encode(&self.schema.columns()[task.column], self.codec));
            let mut memory = lock(&task.memory);
            memory.shrink(task.staged_bytes);
            memory.grow_briefly(encoded.as_ref().map_or(0, |(page, _)| page.bytes.len()));
        }
    }

    fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        let file = &mut *lock(&self.file);
        if file.filling.rows > 0 {
            self.end_group(file);
        }
        let (rows, tasks) = (file.full.iter().map(|group| group.rows).sum(), lock(&self.tasks).len());
        self.runtime.for_rows(rows).on_workers(tasks, &|| self.assist());
        self.write_ready(file, out)?;

        let rows = file.written.iter().map(RowGroupMetaData::num_rows).sum();
        // Readers parse this, and distrust the statistics of a writer that does not follow the pattern.
        let creator = concat!("stoa version ", env!("CARGO_PKG_VERSION"), " (build release)");
        let notes = self.note.clone().map(|note| vec![note]);
        let about = FileMetaData::new(1, rows, Some(creator.into()), notes, self.schema.clone(), None);
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(about, std::mem::take(&mut file.written)))
            .finish()?;
        out.write_all(&footer)
    }
}
