//! Rows that are logged as they come, and only sorted by group when they are read.

use std::sync::OnceLock;

use crate::column::{DataType, Flat, ListSpan};
use crate::error::{Error, ErrorKind, Result};

/// Rows are numbered in 32 bits.
pub fn check_collected(values: usize) -> Result<()> {
    if values > i32::MAX as usize {
        return Err(Error::of_kind(ErrorKind::Limit, "an aggregate cannot collect more than two billion values"));
    }
    Ok(())
}

/// Rows of some columns, each with its group.
pub struct Log {
    pub columns: Vec<Flat>,
    groups: Vec<u32>,
    column_bytes: usize,
    /// Where each group starts among the rows sorted by group, and those rows.
    sorted: OnceLock<(Vec<u32>, Vec<u32>)>,
}

impl Log {
    pub fn new<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Self {
        let columns = types.into_iter().map(Flat::empty).collect();
        Self { columns, groups: Vec::new(), column_bytes: 0, sorted: OnceLock::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn append(&mut self, columns: &[Flat], groups: &[u32]) -> Result<()> {
        check_collected(self.groups.len() + groups.len())?;
        for (logged, column) in self.columns.iter_mut().zip(columns.iter().map(Flat::compact)) {
            self.column_bytes += column.bytes();
            logged.append(&column);
        }
        self.groups.extend_from_slice(groups);
        self.sorted.take();
        Ok(())
    }

    /// The rows of a group, in the order they came.
    pub fn rows_of(&self, group: u32) -> &[u32] {
        let (starts, rows) = self.sorted.get_or_init(|| {
            if self.groups.iter().all(|&group| group == 0) {
                return (vec![0, self.groups.len() as u32], Vec::from_iter(0..self.groups.len() as u32));
            }
            // Counts go two places up: the sums then put starts one place up, and filling moves them to their own.
            let mut starts = vec![0; self.groups.iter().max().map_or(0, |&last| last as usize + 3)];
            self.groups.iter().for_each(|&group| starts[group as usize + 2] += 1);
            (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
            let mut rows = vec![0; self.groups.len()];
            for (row, &group) in (0..).zip(&self.groups) {
                let next = &mut starts[group as usize + 1];
                rows[*next as usize] = row;
                *next += 1;
            }
            (starts, rows)
        });
        match starts.get(group as usize..group as usize + 2) {
            Some(&[start, end]) => &rows[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The rows of the groups `from`, and for each the group of `into` that it goes to.
    pub fn select(&self, from: &[u32], into: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let (mut rows, mut groups) = (Vec::new(), Vec::new());
        for (&from, &into) in from.iter().zip(into) {
            rows.extend_from_slice(self.rows_of(from));
            groups.resize(rows.len(), into);
        }
        (rows, groups)
    }

    /// The columns sorted by group, and each group's stretch of them.
    /// If `is_numbered`, the last column orders the rows of a group, and is left out.
    pub fn into_groups(mut self, group_count: usize, is_numbered: bool) -> (Vec<Flat>, Vec<ListSpan>) {
        let mut end = 0;
        let span = |group| {
            let span = ListSpan { start: end, length: self.rows_of(group).len() as u32 };
            end += span.length;
            span
        };
        let spans: Vec<ListSpan> = (0..group_count as u32).map(span).collect();
        let (_, mut rows) = self.sorted.take().unwrap_or_default();
        if let Some(numbers) = self.columns.pop_if(|_| is_numbered) {
            // Each worker's rows are in order already, which the stable sort finds out and only merges them.
            let numbers = numbers.slots::<i64>();
            spans.iter().for_each(|span| rows[span.range()].sort_by_key(|&row| numbers[row as usize]));
        }
        (self.take(&rows), spans)
    }

    pub fn take(&self, rows: &[u32]) -> Vec<Flat> {
        self.columns.iter().map(|column| column.take(rows)).collect()
    }

    pub fn bytes(&self) -> usize {
        self.column_bytes + 2 * self.groups.capacity() * size_of::<u32>()
    }
}
