//! The cells of a sheet that hold something, in order, as text in memory.
//!
//! They must be held, since only the last of them settles how wide a row is.

use calamine::{DataRef, Dimensions};
use hashbrown::HashMap;

use super::archive::damaged;
use super::spell::{Kind, spell};
use super::totals::Totals;
use crate::error::Result;
use crate::runtime::{Reservation, Runtime};

/// The budget is asked for this much at a time.
const RESERVED_STEP: usize = 1 << 20;

/// Rows and columns count from 0.
#[derive(Clone, Copy)]
pub struct Cell {
    pub row: u32,
    pub column: u16,
    pub kind: Kind,
    start: usize,
    length: usize,
}

pub struct Cells {
    pub sheet: String,
    pub cells: Vec<Cell>,
    pub totals: Totals,
    text: Vec<u8>,
    /// The last row of each merge that spans rows, by its first cell.
    merges: HashMap<(u32, u32), u32>,
    /// Whether the formulas' results are only stand-ins: the workbook asks to be calculated, and all of them are 0.
    has_stand_ins: bool,
    memory: Reservation,
}

impl Cells {
    pub fn new(sheet: &str, awaits_calculation: bool, runtime: &Runtime) -> Self {
        let (cells, totals, text, merges) = Default::default();
        let memory = runtime.memory.reservation("the cells of a sheet");
        Self { sheet: sheet.into(), cells, totals, text, merges, has_stand_ins: awaits_calculation, memory }
    }

    pub fn set_merges(&mut self, merges: Vec<Dimensions>) {
        let tall = merges.into_iter().filter(|merge| merge.end.0 > merge.start.0);
        self.merges = tall.map(|merge| (merge.start, merge.end.0)).collect();
    }

    pub fn push(&mut self, (row, column): (u32, u32), value: &DataRef<'_>, is_formula: bool) -> Result<()> {
        let start = self.text.len();
        let kind = spell(value, is_formula, &mut self.text)?;
        self.has_stand_ins &= !is_formula || matches!(kind, Kind::ZeroResult | Kind::NoResult);
        if self.text.len() == start && kind != Kind::NoResult {
            return Ok(());
        }
        let follows = |column: &u16| self.cells.last().is_none_or(|last| (last.row, last.column) < (row, *column));
        let Some(column) = u16::try_from(column).ok().filter(follows) else {
            return Err(damaged(format!("row {} of the sheet `{}` is out of order", u64::from(row) + 1, self.sheet)));
        };
        self.cells.push(Cell { row, column, kind, start, length: self.text.len() - start });
        let bytes = self.text.len() + size_of_val(&*self.cells);
        if bytes > self.memory.bytes() { self.memory.resize(bytes + RESERVED_STEP.min(bytes)) } else { Ok(()) }
    }

    /// `None` for a formula whose result the file does not have.
    pub fn text(&self, cell: &Cell) -> Option<&[u8]> {
        let is_unknown = cell.kind == Kind::NoResult || cell.kind == Kind::ZeroResult && self.has_stand_ins;
        (!is_unknown).then(|| &self.text[cell.start..][..cell.length])
    }

    /// The last row that a cell covers.
    pub fn reach(&self, cell: &Cell) -> u32 {
        self.merges.get(&(cell.row, cell.column.into())).copied().unwrap_or(cell.row)
    }
}
