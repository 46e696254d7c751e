//! Rows that sum up others. In a sheet their formulas show that, whatever their label says.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, Result};
use crate::format::csv::CsvOptions;
use crate::runtime::Runtime;

/// The rows, from 0, that have a sum over cells above it in its own column.
#[derive(Default)]
pub struct Totals(Vec<u32>);

impl Totals {
    pub fn notice(&mut self, formula: &str, (row, column): (u32, u32)) {
        static SUM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^=?(?:SUM\(|SUBTOTAL\([0-9]+,)\$?([A-Z]{1,3})\$?([0-9]+):[^()]*\)$").expect("it is valid")
        });
        let Some((_, [letters, first])) = SUM.captures(formula).map(|found| found.extract()) else { return };
        let summed = letters.bytes().fold(0, |number, letter| number * 26 + u32::from(letter - b'A') + 1);
        if summed - 1 == column && first.parse().is_ok_and(|first: u32| first <= row) {
            self.0.push(row);
        }
    }

    /// Treats them as the CSV reader does a labelled total. `filled` are the rows that hold something.
    pub fn check(
        &self,
        filled: impl DoubleEndedIterator<Item = u32>,
        path: &Path,
        sheet: &str,
        options: &CsvOptions,
        runtime: &Runtime,
    ) -> Result<()> {
        let Some(last) = filled.rev().nth(options.skip_footer.unwrap_or(0)) else { return Ok(()) };
        let mut read = self.0.iter().filter(|&&row| row <= last && row as usize >= options.skip_rows.unwrap_or(0));
        if let (Some(&row), None) = (read.clone().next_back(), options.skip_footer) {
            let error = Error::new("the row sums up rows above it, so it looks like a total");
            let hint = "skipFooter => n drops the last n rows, and skipFooter => 0 keeps totals as data";
            return Err(error.hint(hint).on_row(path, sheet, u64::from(row) + 1));
        }
        if let Some(row) = read.next().map(|&row| u64::from(row) + 1) {
            runtime.note(format!("row {row} of `{sheet}` in `{}` sums up others, and is read as data", path.display()));
        }
        Ok(())
    }
}
