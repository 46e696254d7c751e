//! Estimates the number of distinct values in a table's column from its first rows.

use crate::column::hash::words;
use crate::error::Error;
use crate::format::{KeepAll, Table};
use crate::runtime::Runtime;

/// `None` if the rows cannot be read, which running the plan will report.
pub fn distinct_values(table: &dyn Table, column: usize, runtime: &Runtime) -> Option<f64> {
    let scan = table.scan(&[column], Box::new(KeepAll), runtime).ok()?;
    let (mut reader, mut sample) = (scan.reader(), Vec::new());
    reader.claim()?;
    // The only way to stop after one chunk is to fail.
    let _ = reader.read(&mut |chunk| {
        sample = words(&chunk.decode(column, None)?.flat());
        Err(Error::new("the sample is complete"))
    });
    (!sample.is_empty()).then(|| extrapolate(sample, table.estimated_rows() as f64))
}

fn extrapolate(mut sample: Vec<u64>, rows: f64) -> f64 {
    let growth = (rows / sample.len() as f64).max(1.0);
    // A run of equal values counts once, or sorted data would seem to have few.
    sample.dedup();
    sample.sort_unstable();
    let counts: Vec<usize> = sample.chunk_by(u64::eq).map(<[u64]>::len).collect();
    let seen = |times: usize| counts.iter().filter(|&&count| count == times).count() as f64;
    let (found, once, twice) = (counts.len() as f64, seen(1), seen(2));
    if counts.len() == sample.len() {
        return found * growth;
    }
    // Chao's estimate of the values that the sample missed.
    (found + once * (once - 1.0) / (2.0 * (twice + 1.0))).min(found * growth)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::hash::mix;

    #[test]
    fn extrapolates_to_within_a_factor_of_two() {
        type Value = fn(u64) -> u64;
        let cases: [(Value, f64); 4] = [
            (|row| row, 1e6),
            (|row| row / 4, 25e4),
            (|row| row % 25, 25.0),
            (|row| mix(mix(1, row), 0) % 50_000, 5e4),
        ];
        for (value, expected) in cases {
            let estimate = extrapolate((0..4096).map(value).collect(), 1e6);
            assert!((0.5..2.0).contains(&(estimate / expected)), "{estimate} for {expected}");
        }
    }
}
