//! One file in the making: gathers staged batches into row groups, hands out their columns, and writes the footer.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData};
use parquet::schema::types::SchemaDescPtr;

use super::chunk::{EncodedChunk, encode_chunk};
use super::page::Codec;
use super::schema::schema_of;
use super::stage::{Segment, Stager, stage_all};
use crate::column::{Batch, Field};
use crate::error::Result;
use crate::format::encoder::Encoder;
use crate::format::parquet::spark::schema_note;
use crate::format::writer::Piece;
use crate::runtime::{Reservation, Runtime, lock};

const MAGIC: &[u8] = b"PAR1";

/// A row group ends at this many rows, or once this much is staged. Each one pays for its dictionaries again.
const GROUP_ROWS: usize = 1 << 20;
const GROUP_BYTES: usize = 48 << 20;

/// Even when memory is short, no row group ends below this size.
const LEAST_GROUP_BYTES: usize = 256 << 10;

/// Encodes one file. It holds no handle on the file, and allocates next to nothing before it is given rows.
pub struct ParquetEncoder {
    schema: SchemaDescPtr,
    note: Option<KeyValue>,
    codec: Codec,
    stagers: Vec<Stager>,
    runtime: Runtime,
    /// The columns of full row groups that nobody has begun to encode.
    tasks: Mutex<VecDeque<Task>>,
    file: Mutex<Progress>,
}

type Slot = Arc<OnceLock<io::Result<EncodedChunk>>>;

struct Task {
    column: usize,
    segments: Vec<Segment>,
    encoded: Slot,
}

struct Progress {
    /// The segments of each column of the row group that is being filled.
    filling: Vec<Vec<Segment>>,
    rows: usize,
    memory: Reservation,
    /// Full row groups, in order, until they are written.
    full: VecDeque<FullGroup>,
    written: Vec<RowGroupMetaData>,
    offset: usize,
}

struct FullGroup {
    rows: usize,
    chunks: Vec<Slot>,
    _memory: Reservation,
}

impl ParquetEncoder {
    /// Fails if Parquet cannot hold these columns.
    pub fn new(fields: &[Field], codec: Codec, runtime: &Runtime) -> Result<Self> {
        let progress = Progress {
            filling: fields.iter().map(|_| Vec::new()).collect(),
            rows: 0,
            memory: reservation(runtime),
            full: VecDeque::new(),
            written: Vec::new(),
            offset: MAGIC.len(),
        };
        Ok(Self {
            schema: Arc::new(schema_of(fields)?),
            note: schema_note(fields),
            codec,
            stagers: fields.iter().map(|_| Stager::default()).collect(),
            runtime: runtime.clone(),
            tasks: Mutex::default(),
            file: Mutex::new(progress),
        })
    }

    fn end_group(&self, file: &mut Progress) {
        let task = |(column, segments)| Task { column, segments: std::mem::take(segments), encoded: Slot::default() };
        let mut tasks: Vec<Task> = file.filling.iter_mut().enumerate().map(task).collect();
        let chunks = tasks.iter().map(|task| task.encoded.clone()).collect();
        let memory = std::mem::replace(&mut file.memory, reservation(&self.runtime));
        file.full.push_back(FullGroup { rows: std::mem::take(&mut file.rows), chunks, _memory: memory });
        // With the largest first, workers end at about the same time.
        tasks
            .sort_by_cached_key(|task| std::cmp::Reverse(task.segments.iter().map(|it| it.value_bytes).sum::<usize>()));
        lock(&self.tasks).extend(tasks);
    }

    /// Writes the row groups at the front whose columns are all encoded.
    fn write_ready(&self, file: &mut Progress, out: &mut dyn Write) -> io::Result<()> {
        // A worker lets go of a slot once it has filled it.
        let is_ready = |group: &mut FullGroup| group.chunks.iter_mut().all(|slot| Arc::get_mut(slot).is_some());
        while let Some(FullGroup { rows, chunks, .. }) = file.full.pop_front_if(is_ready) {
            let (start, mut columns) = (file.offset, Vec::new());
            for slot in chunks {
                let chunk = Arc::into_inner(slot).and_then(OnceLock::into_inner);
                let chunk = chunk.ok_or_else(|| io::Error::other("a column was not encoded"))??;
                out.write_all(&chunk.bytes)?;
                let end = file.offset + chunk.bytes.len();
                columns.push(chunk.placed_at(std::mem::replace(&mut file.offset, end))?);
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

fn reservation(runtime: &Runtime) -> Reservation {
    runtime.memory.reservation("a Parquet row group")
}

impl Encoder for ParquetEncoder {
    fn encode(&self, batch: &Batch) -> Piece {
        let segments = stage_all(&self.stagers, &batch.columns);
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
        file.filling.iter_mut().zip(segments).for_each(|(column, segment)| column.push(segment));
        file.rows += rows;
        file.memory.grow_briefly(size);
        // Half of the memory is left to the query.
        let (staged, memory) = (file.memory.bytes(), &self.runtime.memory);
        let is_short = staged >= LEAST_GROUP_BYTES && !memory.allows(memory.used().saturating_mul(2));
        if file.rows >= GROUP_ROWS || staged >= GROUP_BYTES || is_short {
            self.end_group(file);
            if file.full.len() > 1 || is_short {
                self.assist();
            }
        }
        self.write_ready(file, out)
    }

    fn assist(&self) {
        for Task { column, segments, encoded } in std::iter::from_fn(|| lock(&self.tasks).pop_front()) {
            encoded.get_or_init(|| encode_chunk(&segments, &self.schema.columns()[column], self.codec));
        }
    }

    fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        let file = &mut *lock(&self.file);
        if file.rows > 0 {
            self.end_group(file);
        }
        let rows = file.full.iter().map(|group| group.rows).sum();
        self.runtime.for_rows(rows).on_workers(self.stagers.len(), &|| self.assist());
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
