//! What a scan needs from a table: its rows in numbered morsels, as chunks that decode columns on request.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::outline::Outline;
use super::prune::Pruner;
use crate::column::{Field, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;
use crate::sql::ast::same_name;

/// The index of the STRING column behind `input_file_name()`. Only tables that [`Table::has_files`] have it.
pub const FILE_NAME_COLUMN: usize = usize::MAX;

pub const MAX_COLUMNS: usize = 100_000;

/// Rows that a query can read.
///
/// A table may guess its types from a sample. A scan then fails at the first value that does not fit, and the
/// session calls [`Table::verify`] and, if that changed a type, binds and runs the statement again.
pub trait Table: Send + Sync {
    /// The columns, as far as they are known now.
    fn fields(&self) -> Vec<Field>;

    /// What `EXPLAIN` calls the table.
    fn label(&self) -> String;

    fn estimated_rows(&self) -> u64;

    /// Starts reading. `columns` are all that will be decoded; each is checked in every row, decoded or not.
    /// The table may leave out any part that `pruner` rules out.
    fn scan<'a>(
        &'a self,
        columns: &[usize],
        pruner: Box<dyn Pruner>,
        runtime: &'a Runtime,
    ) -> Result<Box<dyn Scan + 'a>>;

    /// Whether some faults only show when their values are decoded.
    fn decoding_can_fail(&self) -> bool {
        false
    }

    /// Checks the guessed types of `columns` against every row, and corrects them. Returns whether any changed.
    fn verify(&self, _columns: &[usize], _runtime: &Runtime) -> Result<bool> {
        Ok(false)
    }

    /// For a column that is text only because its numbers or dates are in doubt, the error for computing with it.
    fn doubt(&self, _column: usize) -> Option<Error> {
        None
    }

    /// The files that the table reads.
    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What was found out about the files, as names and values for `DESCRIBE`.
    fn details(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Whether the rows were made or kept by the session, and so are no source of their own.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// How Spark is to read the files, if there are any. Every type must have been verified.
    fn outline(&self, _runtime: &Runtime) -> Option<Result<Outline>> {
        None
    }

    fn has_files(&self) -> bool {
        false
    }
}

/// Fails if a table or a result cannot have so many columns.
pub fn check_column_count(count: usize) -> Result<()> {
    if count > MAX_COLUMNS {
        return Err(Error::of_kind(ErrorKind::Limit, format!("there are more than {MAX_COLUMNS} columns")));
    }
    Ok(())
}

/// Fails if two columns have one name, as a table's may not.
pub fn refuse_repeats(fields: &[Field]) -> Result<()> {
    for (index, Field { name, .. }) in fields.iter().enumerate() {
        if fields[..index].iter().any(|earlier| same_name(&earlier.name, name)) {
            return Err(
                Error::sql(format!("the column `{name}` already exists")).hint("give each column a name of its own")
            );
        }
    }
    Ok(())
}

/// One pass over a table, shared by all workers.
pub trait Scan: Sync {
    /// Roughly how many morsels there are, so that a small table starts no thread.
    fn morsels(&self) -> usize;

    /// One worker's reader.
    fn reader(&self) -> Box<dyn Reader + '_>;
}

/// Morsels are numbered 0, 1, 2 … in the table's row order, and claimed in that order.
///
/// A worker reads each morsel that it claims until the end or an error. Of several errors,
/// the one in the lowest morsel is reported, so the outcome does not depend on timing.
pub trait Reader {
    /// Claims the next morsel, and returns its number; `None` when none is left.
    fn claim(&mut self) -> Option<usize>;

    /// Hands the chunks of the claimed morsel to `consume`, in order. There may be none.
    fn read(&mut self, consume: &mut dyn FnMut(&mut dyn Chunk) -> Result<()>) -> Result<()>;
}

/// Up to a few thousand rows that are checked but not yet converted. A selection is ascending, and `None` is all rows.
pub trait Chunk {
    fn rows(&self) -> usize;

    /// The selected rows of a column. Text may point into the file.
    fn decode(&mut self, column: usize, selection: Option<&[u32]>) -> Result<Vector>;

    /// The selected rows in which a STRING column is `equal` to `text`, or else differs from it, if they can be found
    /// faster than by decoding.
    fn find_text(&mut self, _column: usize, _text: &str, _equal: bool, _selection: Option<&[u32]>) -> Option<Vec<u32>> {
        None
    }
}

/// Hands out the numbers of a known count of morsels.
pub struct Morsels {
    next: AtomicUsize,
    pub count: usize,
}

impl Morsels {
    pub fn new(count: usize) -> Self {
        Self { next: AtomicUsize::new(0), count }
    }

    pub fn claim(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&morsel| morsel < self.count)
    }
}
