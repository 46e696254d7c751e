//! Functions that give the value of another row: `lag`, `lead` and `nth_value`.

use super::frame::{Framing, stretches};
use crate::column::{Flat, Form, ListSpan, NO_ROW, Vector};
use crate::function::aggregate::Counted;
use crate::function::bound::WindowInput;

/// The value `offset` rows further on, or else the default, which is the third argument.
pub fn shifted(input: &WindowInput<'_>, offset: i64, ignore_nulls: bool) -> Flat {
    let column = &input.arguments[0];
    let (mut values, mut rows) = if ignore_nulls && offset != 0 {
        let side = if offset > 0 { Framing::Rows(Some(1), None) } else { Framing::Rows(None, Some(-1)) };
        let index = u32::try_from(offset.unsigned_abs() - 1).unwrap_or(NO_ROW);
        let pick = |frame: &ListSpan| {
            frame.row(if offset > 0 { index } else { frame.length.wrapping_sub(index).wrapping_sub(1) })
        };
        pick_in_frames(column, true, &side.frames(input).spans, pick)
    } else {
        let mut rows = Vec::with_capacity(input.rows);
        for partition in stretches(input.partitions) {
            let within = i64::from(partition.start)..i64::from(partition.end);
            let source = |row: u32| Some(i64::from(row) + offset).filter(|source| within.contains(source));
            rows.extend(partition.map(|row| source(row).map_or(NO_ROW, |source| source as u32)));
        }
        (column.flat().into_owned(), rows)
    };
    let Some(default) = input.arguments.get(2) else { return values.take_or_null(&rows) };
    let (first, step) = (values.len() as u32, u32::from(!matches!(default.form(), Form::Constant(_))));
    (0..)
        .zip(&mut rows)
        .for_each(|(row, source)| *source = if *source == NO_ROW { first + row * step } else { *source });
    values.append(default.stored());
    values.take(&rows)
}

/// The value at `index`, from zero, in each frame.
pub fn nth(column: &Vector, index: u32, ignore_nulls: bool, frames: &[ListSpan]) -> Flat {
    let (values, rows) = pick_in_frames(column, ignore_nulls, frames, |frame| frame.row(index));
    values.take_or_null(&rows)
}

/// The values that count, and the one of those that `pick` takes from each frame.
fn pick_in_frames(
    column: &Vector,
    ignore_nulls: bool,
    frames: &[ListSpan],
    pick: impl Fn(&ListSpan) -> u32,
) -> (Flat, Vec<u32>) {
    let counted = Counted::not_null(ignore_nulls.then_some(column));
    (counted.of_flat(column.flat().into_owned()), counted.frames(frames).iter().map(pick).collect())
}
