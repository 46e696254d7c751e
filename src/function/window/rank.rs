//! Functions of a row's position in its partition.

use super::frame::{peers_by_partition, stretches};
use crate::column::{Flat, Primitive};
use crate::function::bound::{Standing, WindowInput};

/// Gives all peers the `value` of their standing.
pub fn by_standing<T: Primitive>(input: &WindowInput<'_>, value: impl Fn(Standing) -> T) -> Flat {
    let mut values = Vec::with_capacity(input.rows);
    for peers in peers_by_partition(input) {
        let (first, partition_rows) = (peers[0], peers[peers.len() - 1] - peers[0]);
        for (runs_before, run) in (0..).zip(stretches(peers)) {
            let (rows_before, rows_through) = (run.start - first, run.end - first);
            let standing = Standing { row: rows_before, runs_before, rows_before, rows_through, partition_rows };
            values.resize(run.end as usize, value(standing));
        }
    }
    Flat::new(values)
}

pub fn row_numbers(input: &WindowInput<'_>) -> Flat {
    let mut numbers = Vec::with_capacity(input.rows);
    stretches(input.partitions).for_each(|rows| numbers.extend(1..rows.len() as i64 + 1));
    Flat::new(numbers)
}

/// Cuts each partition into `count` tiles. The first ones take a row more if the rows do not divide evenly.
pub fn tiles(input: &WindowInput<'_>, count: usize) -> Flat {
    let mut tiles = Vec::with_capacity(input.rows);
    for rows in stretches(input.partitions).map(|rows| rows.len()) {
        for tile in 1..=count.min(rows) {
            tiles.extend(std::iter::repeat_n(tile as i64, rows / count + usize::from(tile <= rows % count)));
        }
    }
    Flat::new(tiles)
}

/// The tile of one row, as [`tiles`] gives it.
pub fn tile(Standing { row, partition_rows, .. }: Standing, count: u32) -> i64 {
    let (size, longer) = (partition_rows / count, partition_rows % count);
    i64::from(if row < longer * (size + 1) { row / (size + 1) } else { (row - longer) / size }) + 1
}
