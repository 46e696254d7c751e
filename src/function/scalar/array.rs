//! Making arrays, and taking elements and stretches out of them.

use std::cmp::Ordering;

use super::lists::{self, Pool, Role, check_size, picking, pooled};
use super::sequence::sequence;
use crate::column::{DataType, Flat, ListSpan, Lists, NO_ROW};
use crate::error::{Error, Result};
use crate::function::call::{Call, make_room, write_rows};
use crate::function::entry::Function;
use crate::function::input::{TextColumn, slots};
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("array([value, ...])", "An array of the values.")
            .example("array(1, 2.5)", "[1.0, 2.5]")
            .bind(array),
        Function::new("sequence(first, last[, step])", "The integers, dates or timestamps from `first` to `last`.")
            .example("sequence(0, 10, 4)", "[0, 4, 8]")
            .bind(sequence),
        Function::new("array_repeat(value, count)", "An array of the value so many times.")
            .example("array_repeat('a', 2)", "[a, a]")
            .bind(repeat),
        Function::new("array_append(array, value)", "The array with the value at its end.")
            .example("array_append(array(1), 2)", "[1, 2]")
            .bind(|call| Ok(lists::chain(call, &[Role::Array, Role::Element])?.sees_nulls())),
        Function::new("array_prepend(array, value)", "The array with the value at its start.")
            .example("array_prepend(array(1), 2)", "[2, 1]")
            .bind(|call| {
                let kernel = picking(call, &[Role::Array, Role::Element], |pool, row, picks| {
                    picks.extend(pool.of(1, row).chain(pool.of(0, row)));
                    Ok(())
                });
                Ok(kernel?.sees_nulls())
            }),
        Function::new("size(array)", "The number of elements. For NULL it is NULL, or -1 outside ANSI mode.")
            .aliases(&["cardinality"])
            .example("size(array(1, NULL))", "2")
            .bind(|call| size(call, !call.context.ansi)),
        Function::new("array_size(array)", "The number of elements.")
            .example("array_size(array())", "0")
            .bind(|call| size(call, false)),
        Function::operator("a [] i", "The element at a position from 0, written `a[i]`.")
            .example("array('a', 'b')[1]", "b")
            .bind(|call| element(call, false, call.context.ansi)),
        Function::new("get(array, position)", "The element at a position from 0; NULL if there is none.")
            .example("get(array(1, 2), 5)", "NULL")
            .bind(|call| element(call, false, false)),
        Function::new(
            "element_at(array, position)",
            "The element at a position from 1, or from the end if it is negative.",
        )
        .example("element_at(array(1, 2, 3), -1)", "3")
        .bind(|call| element(call, true, call.context.ansi)),
        Function::new("try_element_at(array, position)", "Like `element_at`, but NULL beyond the ends.")
            .example("try_element_at(array(1), 2)", "NULL")
            .bind(|call| element(call, true, false)),
        Function::new("slice(array, start, length)", "So many elements from a position, counted as in `element_at`.")
            .example("slice(array(1, 2, 3), 2, 5)", "[2, 3]")
            .bind(slice),
        Function::new("array_min(array)", "The least element that is not NULL.")
            .example("array_min(array(3, NULL, 2))", "2")
            .bind(|call| extreme(call, Ordering::Less)),
        Function::new("array_max(array)", "The greatest element that is not NULL.")
            .example("array_max(array(3, NULL, 2))", "3")
            .bind(|call| extreme(call, Ordering::Greater)),
        Function::new("sort_array(array[, ascending])", "The elements in order. NULL is least.")
            .example("sort_array(array(1, NULL, 3), false)", "[3, 1, null]")
            .default(true)
            .bind(|call| {
                sort(call, &[Role::Array, Role::Boolean], |pool, row, sorted| {
                    if !pool.column(1).slots::<bool>()[row] {
                        sorted.reverse();
                    }
                })
            }),
        Function::new("array_sort(array)", "The elements in ascending order, with NULLs last.")
            .example("array_sort(array(3, NULL, 1))", "[1, 3, null]")
            .bind(|call| {
                sort(call, &[Role::Array], |pool, _, sorted| {
                    sorted.rotate_left(sorted.partition_point(|&at| !pool.is_valid(at)))
                })
            }),
        Function::new(
            "array_join(array, separator[, for_null])",
            "Joins the elements as text. NULLs are skipped, or written as given.",
        )
        .example("array_join(array('a', NULL, 'b'), '|')", "a|b")
        .bind(|call| Ok(join(call))),
    ]
}

fn array(call: &Call<'_>) -> Result<Kernel> {
    let (parameters, element) = lists::signature(call, &vec![Role::Element; call.arguments.len()])?;
    let kernel = Kernel::new(parameters, DataType::array(element.clone()), move |rows| {
        let (length, mut values) = (rows.arguments.len(), Flat::empty(&element));
        let mut picks = vec![0; rows.count * length];
        for (index, argument) in rows.arguments.iter().enumerate() {
            let (first, step) = (values.len(), usize::from(rows.constant(index).is_none()));
            picks
                .chunks_exact_mut(length)
                .enumerate()
                .for_each(|(row, picks)| picks[index] = (first + row * step) as u32);
            values.append(argument.stored());
        }
        let spans =
            (0..rows.count).map(|row| ListSpan { start: (row * length) as u32, length: length as u32 }).collect();
        Ok(Flat::new(Lists { spans, elements: values.take(&picks).into() }))
    });
    Ok(kernel.sees_nulls())
}

fn repeat(call: &Call<'_>) -> Result<Kernel> {
    let kernel = pooled(call, &[Role::Element, Role::Int], DataType::array, |rows, pool| {
        let (counts, validity) = (pool.column(1).slots::<i64>(), pool.column(1).validity.clone());
        let (spans, picks) = lists::fill(rows, |row, picks| {
            let end = picks.len() + if pool.column(1).is_valid(row) { counts[row].max(0) as usize } else { 0 };
            check_size(end).map(|()| picks.resize(end, pool.of(0, row).start))
        })?;
        Ok(Flat { values: Lists { spans: spans.into(), elements: pool.elements.take(&picks).into() }.into(), validity })
    });
    Ok(kernel?.sees_nulls().can_fail_if(true))
}

fn size(call: &Call<'_>, minus_one_for_null: bool) -> Result<Kernel> {
    let kernel = Kernel::new(lists::signature(call, &[Role::Array])?.0, DataType::Int, |rows| {
        let arrays = rows.flat(0);
        let sizes = arrays
            .lists()
            .spans
            .iter()
            .enumerate()
            .map(|(row, span)| if arrays.is_valid(row) { span.length.into() } else { -1 });
        Ok(Flat::new(Vec::<i64>::from_iter(sizes)))
    });
    Ok(if minus_one_for_null { kernel.sees_nulls() } else { kernel })
}

/// The position from 0 for one from 1, which counts from the end if it is negative.
#[inline]
fn from_one(position: i64, span: ListSpan) -> Result<i64> {
    match position {
        0 => {
            Err(Error::new("an array index cannot be zero here").hint("the first element is at 1, and the last at -1"))
        }
        1.. => Ok(position - 1),
        _ => Ok(position + i64::from(span.length)),
    }
}

fn element(call: &Call<'_>, counts_from_one: bool, must_exist: bool) -> Result<Kernel> {
    let (parameters, element) = lists::signature(call, &[Role::Array, Role::Int])?;
    let kernel = Kernel::new(parameters, element, move |rows| {
        let (arrays, positions, mut picks) = (rows.flat(0), slots::<i64>(rows, 1), vec![NO_ROW; rows.count]);
        for (row, ((pick, &span), &position)) in
            picks.iter_mut().zip(&*arrays.lists().spans).zip(&*positions).enumerate()
        {
            if !rows.wants(row) {
                continue;
            }
            let index = if counts_from_one { from_one(position, span)? } else { position };
            *pick = span.row(index.try_into().unwrap_or(u32::MAX));
            if must_exist && *pick == NO_ROW {
                return Err(Error::new(format!(
                    "the index {position} is out of bounds for an array of length {}",
                    span.length
                ))
                .hint(format!("`{}` gives NULL there", if counts_from_one { "try_element_at" } else { "get" })));
            }
        }
        Ok(arrays.lists().elements.take_or_null(&picks))
    });
    Ok(kernel
        .can_fail_if(must_exist || (counts_from_one && call.constant_integer(1).is_none_or(|position| position == 0))))
}

fn slice(call: &Call<'_>) -> Result<Kernel> {
    let (parameters, element) = lists::signature(call, &[Role::Array, Role::Int, Role::Int])?;
    let kernel = Kernel::new(parameters, DataType::array(element), |rows| {
        let (arrays, starts, lengths) = (rows.flat(0), slots::<i64>(rows, 1), slots::<i64>(rows, 2));
        let mut spans = arrays.lists().spans.to_vec();
        for (row, span) in spans.iter_mut().enumerate().filter(|(row, _)| rows.wants(*row)) {
            let skipped = u32::try_from(from_one(starts[row], *span)?).unwrap_or(u32::MAX).min(span.length);
            let length = u32::try_from(lengths[row])
                .map_err(|_| Error::new(format!("a slice cannot have the length {}", lengths[row])))?;
            *span = ListSpan { start: span.start + skipped, length: length.min(span.length - skipped) };
        }
        Ok(Flat::new(Lists { spans: spans.into(), elements: arrays.lists().elements.clone() }))
    });
    Ok(kernel.can_fail_if(true))
}

fn extreme(call: &Call<'_>, wanted: Ordering) -> Result<Kernel> {
    pooled(
        call,
        &[Role::Array],
        |element| element,
        move |rows, pool| {
            let better = |best, next| if pool.compare(next, best) == wanted { next } else { best };
            let picks = (0..rows.count)
                .map(|row| pool.of(0, row).filter(|&at| pool.is_valid(at)).reduce(better).unwrap_or(NO_ROW));
            Ok(pool.elements.take_or_null(&Vec::from_iter(picks)))
        },
    )
}

/// `arrange` gets each row's positions in ascending order with NULLs first.
fn sort(call: &Call<'_>, roles: &[Role], arrange: fn(&Pool<'_>, usize, &mut [u32])) -> Result<Kernel> {
    picking(call, roles, move |pool, row, picks| {
        let start = picks.len();
        picks.extend(pool.of(0, row));
        picks[start..].sort_unstable_by(|&a, &b| pool.compare(a, b));
        arrange(pool, row, &mut picks[start..]);
        Ok(())
    })
}

fn join(call: &Call<'_>) -> Kernel {
    let mut parameters = vec![DataType::String; call.arguments.len()];
    parameters[0] = DataType::array(DataType::String);
    Kernel::new(parameters, DataType::String, |rows| {
        let (arrays, separators) = (rows.flat(0), TextColumn::new(rows, 1));
        let for_null = (rows.arguments.len() > 2).then(|| TextColumn::new(rows, 2));
        let Lists { spans, elements } = arrays.lists();
        let texts = elements.texts().reader();
        write_rows(rows, |out, row| -> Result<()> {
            let shown =
                |at| if elements.is_valid(at) { Some(texts.get(at)) } else { Some(for_null.as_ref()?.get(row)) };
            for (index, text) in spans[row].range().filter_map(shown).enumerate() {
                make_room(out, 0)?;
                if index > 0 {
                    separators.get(row).append_to(out);
                }
                text.append_to(out);
            }
            Ok(())
        })
    })
}
