//! Where a result goes, and how rows are kept from leaving while a guessed type or a changed file could undo them.

use std::sync::Mutex;

use crate::column::{Batch, Field, Zone};
use crate::error::Result;
use crate::format::{Piece, Writer};
use crate::runtime::{Reservation, Runtime, Watch, lock};

/// Output up to this size waits for the end of its query. Beyond it, checking types first is worth a second pass.
const HELD_BYTES: usize = 4 << 20;

/// Later output gathers to this size for each file that is read, so that looking for changes costs next to nothing.
const HELD_BYTES_PER_FILE: usize = 128 << 10;

/// Takes results, one after another.
pub trait Destination {
    /// Starts a result. If the draft is dropped unfinished, the result may be started again.
    fn draft<'a>(&'a mut self, fields: &[Field], zone: &Zone, runtime: &'a Runtime) -> Result<Box<dyn Draft + 'a>>;

    /// Whether dropping a draft takes back all that was appended to it.
    fn can_retract(&self) -> bool;
}

/// A result that is being written. Nothing of it shows before the first `append` or `finish`.
pub trait Draft: Writer {
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Keeps back the first pieces. If they grow too many, they go out as soon as `confirm` has passed.
/// No piece goes out before the files that it was made from are found unchanged.
pub struct HoldBack<'a> {
    inner: &'a dyn Writer,
    confirm: &'a (dyn Fn() -> Result<()> + Sync),
    watch: &'a Watch,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    pieces: Vec<Piece>,
    bytes: usize,
    has_released: bool,
}

impl<'a> HoldBack<'a> {
    pub fn new(inner: &'a dyn Writer, confirm: &'a (dyn Fn() -> Result<()> + Sync), watch: &'a Watch) -> Self {
        Self { inner, confirm, watch, held: Mutex::default() }
    }

    pub fn has_released(&self) -> bool {
        lock(&self.held).has_released
    }

    pub fn release(&self) -> Result<()> {
        self.watch.check()?;
        let Held { pieces, .. } =
            std::mem::replace(&mut *lock(&self.held), Held { has_released: true, ..Held::default() });
        pieces.into_iter().try_for_each(|piece| self.inner.append(piece))
    }
}

impl Writer for HoldBack<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        self.inner.encode(batch)
    }

    fn append(&self, piece: Piece) -> Result<()> {
        let mut held = lock(&self.held);
        held.bytes += piece.size();
        held.pieces.push(piece);
        let Held { bytes, has_released, .. } = *held;
        drop(held);
        match has_released {
            false if bytes > HELD_BYTES => (self.confirm)().and_then(|()| self.release()),
            true if bytes >= (self.watch.file_count() * HELD_BYTES_PER_FILE).min(8 * HELD_BYTES) => self.release(),
            _ => Ok(()),
        }
    }

    fn assist(&self) -> Result<()> {
        self.inner.assist()
    }
}

/// Runs a query for its errors alone.
pub struct Discard;

impl Destination for Discard {
    fn draft<'a>(&'a mut self, _: &[Field], _: &Zone, _: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        Ok(Box::new(Discard))
    }

    fn can_retract(&self) -> bool {
        true
    }
}

impl Writer for Discard {
    fn encode(&self, _: Batch) -> Result<Piece> {
        Ok(Piece::Bytes(Vec::new()))
    }

    fn append(&self, _: Piece) -> Result<()> {
        Ok(())
    }
}

impl Draft for Discard {
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// One result in memory, under the memory budget.
pub struct Collected {
    pub fields: Vec<Field>,
    pub batches: Vec<Batch>,
    pub memory: Reservation,
}

impl Collected {
    pub fn new(runtime: &Runtime) -> Self {
        Self { fields: Vec::new(), batches: Vec::new(), memory: runtime.memory.reservation("a table held in memory") }
    }
}

impl Destination for Collected {
    fn draft<'a>(&'a mut self, fields: &[Field], _: &Zone, runtime: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        *self = Self { fields: fields.to_vec(), ..Self::new(runtime) };
        Ok(Box::new(Mutex::new(self)))
    }

    fn can_retract(&self) -> bool {
        true
    }
}

impl Writer for Mutex<&mut Collected> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        Ok(Piece::Rows(batch.compact()))
    }

    fn append(&self, piece: Piece) -> Result<()> {
        let mut collected = lock(self);
        collected.memory.grow(piece.size())?;
        collected.batches.push(piece.into_rows());
        Ok(())
    }
}

impl Draft for Mutex<&mut Collected> {
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
