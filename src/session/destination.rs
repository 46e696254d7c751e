//! Where a result goes, and how rows are kept from leaving while a guessed type could still change them.

use std::sync::Mutex;

use crate::column::{Batch, Field, Zone};
use crate::error::Result;
use crate::format::{Piece, Writer};
use crate::runtime::{Reservation, Runtime, lock};

/// Output up to this size waits for the end of its query. Beyond it, checking types first is worth a second pass.
const HELD_BYTES: usize = 4 << 20;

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
pub struct HoldBack<'a> {
    inner: &'a dyn Writer,
    confirm: &'a (dyn Fn() -> Result<()> + Sync),
    /// The pieces and their size; `None` once they have gone out.
    held: Mutex<Option<(Vec<Piece>, usize)>>,
}

impl<'a> HoldBack<'a> {
    pub fn new(inner: &'a dyn Writer, confirm: &'a (dyn Fn() -> Result<()> + Sync)) -> Self {
        Self { inner, confirm, held: Mutex::new(Some(Default::default())) }
    }

    pub fn has_released(&self) -> bool {
        lock(&self.held).is_none()
    }

    pub fn release(&self) -> Result<()> {
        let (pieces, _) = lock(&self.held).take().unwrap_or_default();
        pieces.into_iter().try_for_each(|piece| self.inner.append(piece))
    }
}

impl Writer for HoldBack<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        self.inner.encode(batch)
    }

    fn append(&self, piece: Piece) -> Result<()> {
        let is_full = match &mut *lock(&self.held) {
            None => return self.inner.append(piece),
            Some((pieces, size)) => {
                *size += piece.size();
                pieces.push(piece);
                *size > HELD_BYTES
            }
        };
        if is_full { (self.confirm)().and_then(|()| self.release()) } else { Ok(()) }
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
