//! Reads one file in every way that the scan can, and holds each to a plain reading through `csv-core`.
//!
//! Property tests and the fuzz target share this.

use std::io::Write;
use std::path::Path;

use super::dataset::Dataset;
use super::options::CsvOptions;
use super::pass::Tuning;
use super::table::CsvTable;
use crate::column::{Field, Value};
use crate::error::{Error, Result};
use crate::format::prune::KeepAll;
use crate::format::table::{Chunk, Table};
use crate::runtime::Runtime;
use crate::runtime::simd::{self, Level};
use crate::storage::DataFile;

/// A table's columns, its rows with each value as `Debug` shows it, and the notes. Or else the error.
pub type Outcome = Result<(Vec<Field>, Vec<Vec<String>>, Vec<String>), String>;

/// The instruction sets that this CPU has.
pub fn levels() -> impl Iterator<Item = Level> {
    [Level::Portable, Level::Avx2, Level::Avx512].into_iter().filter(|level| *level <= simd::level())
}

/// Panics unless block size, sample size, threads and instruction set all make no difference. `seed` picks the sizes.
pub fn assert_all_ways_agree(text: &[u8], options: &[(&str, &str)], seed: usize) -> Outcome {
    let mut stated = CsvOptions::default();
    options.iter().for_each(|(key, value)| stated.set(key, value).unwrap());
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text).unwrap();
    let outcome = |tuning, threads, batch_rows| {
        let mut runtime = Runtime::default();
        (runtime.threads, runtime.batch_rows) = (threads, batch_rows);
        let rows = read(file.path(), &stated, tuning, &runtime).map_err(|error| error.to_string());
        rows.map(|(fields, rows)| (fields, rows, runtime.take_notes()))
    };
    let expected = outcome(Tuning { block_bytes: 1 << 20, sample_rows: usize::MAX, level: None }, 1, 4096);
    for (turn, level) in (seed..).zip(levels()) {
        let block_bytes = [1 + seed % 16, 1 + seed % 200, 1 << 20][turn % 3];
        let tuning = Tuning { block_bytes, sample_rows: 1 + seed % 7, level: Some(level) };
        assert_eq!(outcome(tuning, 1 + seed / 3 % 3, 1 + seed % 50), expected, "{tuning:?} {options:?}");
    }
    expected
}

/// Reads every column as a session does: a failed scan is tried again if verifying changes a type.
fn read(
    path: &Path,
    options: &CsvOptions,
    tuning: Tuning,
    runtime: &Runtime,
) -> Result<(Vec<Field>, Vec<Vec<String>>)> {
    let listed = vec![DataFile::new(path, Vec::new())];
    let table = CsvTable::new("file", Dataset::open(listed, options, &[], None, tuning, runtime)?, runtime);
    let columns = Vec::from_iter(0..table.fields().len());
    // The notes of a scan that fails are void, but not those made before it.
    let earlier_notes = runtime.take_notes();
    let rows = scan(&table, &columns, runtime).or_else(|error| {
        runtime.take_notes();
        if table.verify(&columns, runtime)? { scan(&table, &columns, runtime) } else { Err(error) }
    })?;
    earlier_notes.into_iter().for_each(|note| runtime.note(note));
    Ok((table.fields(), rows))
}

fn scan(table: &CsvTable, columns: &[usize], runtime: &Runtime) -> Result<Vec<Vec<String>>> {
    let scan = table.scan(columns, Box::new(KeepAll), runtime)?;
    let shares = runtime.on_workers(usize::MAX, &|| {
        let (mut reader, mut morsels) = (scan.reader(), Vec::new());
        while let Some(morsel) = reader.claim() {
            let mut rows = Vec::new();
            let outcome = reader.read(&mut |chunk| rows_of(chunk, columns).map(|more| rows.extend(more)));
            morsels.push((morsel, outcome.map(|()| rows)));
        }
        morsels
    });
    let mut morsels: Vec<_> = shares.into_iter().flatten().collect();
    morsels.sort_by_key(|(morsel, _)| *morsel);
    Ok(morsels.into_iter().map(|(_, rows)| rows).collect::<Result<Vec<_>, Error>>()?.concat())
}

/// Also holds a selection, and a search for text, to the whole column.
fn rows_of(chunk: &mut dyn Chunk, columns: &[usize]) -> Result<Vec<Vec<String>>> {
    let mut rows = vec![Vec::new(); chunk.rows()];
    let odd: Vec<u32> = (1..chunk.rows() as u32).step_by(2).collect();
    for &column in columns {
        let (all, selected) = (chunk.decode(column, None)?, chunk.decode(column, Some(&odd))?);
        for (number, row) in rows.iter_mut().enumerate() {
            row.push(format!("{:?}", all.value(number)));
            assert!(number % 2 == 0 || row.last() == Some(&format!("{:?}", selected.value(number / 2))));
        }
        let last = all.value(all.len() - 1);
        for equal in [true, false] {
            let holds = |value: Value| !value.is_null() && (value == last) == equal;
            if let Some(found) = last.as_str().and_then(|text| chunk.find_text(column, text, equal, None)) {
                assert!(found.into_iter().eq((0..all.len() as u32).filter(|&row| holds(all.value(row as usize)))));
            }
        }
    }
    Ok(rows)
}
