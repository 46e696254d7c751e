//! Functions that ask which elements an array holds. Results keep the order in which elements first appear.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;

use super::lists::{Pool, Role, fill, picking, pooled, signature};
use crate::column::hash::{mix, words};
use crate::column::order::compare_rows;
use crate::column::{DataType, Flat, ListSpan, Lists, Values};
use crate::error::Result;
use crate::function::call::Call;
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

const SEARCH: [Role; 2] = [Role::Array, Role::Element];
const TWO_ARRAYS: [Role; 2] = [Role::Array, Role::Array];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "array_contains(array, value)",
            "Whether the value is an element; NULL if it is not but a NULL is.",
        )
        .example("array_contains(array(1, 2), 2)", "true")
        .bind(|call| {
            search(call, DataType::Boolean, |lists, positions| {
                let found = Vec::from_iter(positions.iter().map(|&position| position > 0));
                let Some(validity) = &lists.elements.validity else { return Flat::new(found) };
                let sure = lists
                    .spans
                    .iter()
                    .zip(&found)
                    .map(|(span, &found)| found || !validity[span.range()].contains(&false))
                    .collect();
                Flat::with_validity(found, sure)
            })
        }),
        Function::new("array_position(array, value)", "The position of the value, from 1; 0 if it is no element.")
            .example("array_position(array('a', 'b'), 'b')", "2")
            .bind(|call| search(call, DataType::BigInt, |_, positions| Flat::new(positions))),
        Function::new("array_remove(array, value)", "The elements that do not equal the value.")
            .example("array_remove(array(1, 2, 1), 1)", "[2]")
            .bind(|call| keep(call, &SEARCH, |pool, row, at| pool.compare(at, pool.of(1, row).start).is_ne())),
        Function::new("array_compact(array)", "The elements that are not NULL.")
            .example("array_compact(array(1, NULL))", "[1]")
            .bind(|call| keep(call, &[Role::Array], |pool, _, at| pool.is_valid(at))),
        Function::new("array_distinct(array)", "The elements without repeats.")
            .example("array_distinct(array(2, 1, 2))", "[2, 1]")
            .bind(|call| {
                combine(call, &[Role::Array], |set, row, picks| {
                    picks.extend(set.pool.of(0, row).filter(|&at| set.insert(at)))
                })
            }),
        Function::new("array_union(a, b)", "The elements of either array, without repeats.")
            .example("array_union(array(1, 2), array(2, 3))", "[1, 2, 3]")
            .bind(|call| {
                combine(call, &TWO_ARRAYS, |set, row, picks| {
                    picks.extend(set.pool.of(0, row).chain(set.pool.of(1, row)).filter(|&at| set.insert(at)));
                })
            }),
        Function::new("array_intersect(a, b)", "The elements of both arrays, without repeats.")
            .example("array_intersect(array(1, 2), array(2, 3))", "[2]")
            .bind(|call| {
                combine(call, &TWO_ARRAYS, |set, row, picks| {
                    set.extend(set.pool.of(1, row));
                    picks.extend(set.pool.of(0, row).filter(|&at| set.remove(at)));
                })
            }),
        Function::new("array_except(a, b)", "The elements of `a` that `b` lacks, without repeats.")
            .example("array_except(array(1, 2), array(2, 3))", "[1]")
            .bind(|call| {
                combine(call, &TWO_ARRAYS, |set, row, picks| {
                    set.extend(set.pool.of(1, row));
                    picks.extend(set.pool.of(0, row).filter(|&at| set.insert(at)));
                })
            }),
        Function::new("arrays_overlap(a, b)", "Whether they share an element; NULL if they might, through a NULL.")
            .example("arrays_overlap(array(1, 2), array(2, 3))", "true")
            .bind(overlap),
    ]
}

/// `finish` gets each row's position of the value, from 1, or 0.
fn search(call: &Call<'_>, returns: DataType, finish: fn(&Lists, Vec<i64>) -> Flat) -> Result<Kernel> {
    Ok(Kernel::new(signature(call, &SEARCH)?.0, returns, move |rows| {
        let (arrays, values) = (rows.flat(0), rows.flat(1));
        let Lists { spans, elements } = arrays.lists();
        let from_one = |index: Option<usize>| index.map_or(0, |index| index as i64 + 1);
        let positions = match &**elements {
            Flat { values: Values::I64(integers), validity } => {
                let (integers, validity) = (&**integers, validity.as_deref());
                let position = |(span, &wanted): (&ListSpan, &i64)| {
                    from_one(
                        span.range().position(|at| integers[at] == wanted && validity.is_none_or(|valid| valid[at])),
                    )
                };
                spans.iter().zip(values.slots()).map(position).collect()
            }
            _ => {
                let position = |(row, span): (usize, &ListSpan)| {
                    from_one(span.range().position(|at| compare_rows(elements, at, &values, row).is_eq()))
                };
                spans.iter().enumerate().map(position).collect()
            }
        };
        Ok(finish(arrays.lists(), positions))
    }))
}

fn keep(call: &Call<'_>, roles: &[Role], test: fn(&Pool<'_>, usize, u32) -> bool) -> Result<Kernel> {
    picking(call, roles, move |pool, row, picks| {
        picks.extend(pool.of(0, row).filter(|&at| test(pool, row, at)));
        Ok(())
    })
}

/// Elements of a pool, told apart by value.
struct Set<'a> {
    pool: &'a Pool<'a>,
    hashes: Vec<u64>,
    members: HashTable<u32>,
}

impl<'a> Set<'a> {
    fn new(pool: &'a Pool<'a>) -> Self {
        Self {
            pool,
            hashes: words(&pool.elements).into_iter().map(|word| mix(1, word)).collect(),
            members: HashTable::new(),
        }
    }

    /// Tells whether the value is new.
    #[inline]
    fn insert(&mut self, at: u32) -> bool {
        let hash = |&member: &u32| self.hashes[member as usize];
        *self.members.entry(hash(&at), |&member| self.pool.compare(member, at).is_eq(), hash).or_insert(at).get() == at
    }

    fn extend(&mut self, positions: Range<u32>) {
        positions.for_each(|at| _ = self.insert(at));
    }

    /// Tells whether the value was there.
    #[inline]
    fn remove(&mut self, at: u32) -> bool {
        let entry = self.members.find_entry(self.hashes[at as usize], |&member| self.pool.compare(member, at).is_eq());
        entry.map(|entry| entry.remove()).is_ok()
    }
}

/// `pick` gets an empty set for each row.
fn combine(call: &Call<'_>, roles: &[Role], pick: fn(&mut Set<'_>, usize, &mut Vec<u32>)) -> Result<Kernel> {
    pooled(call, roles, DataType::array, move |rows, pool| {
        let mut set = Set::new(pool);
        let (spans, picks) = fill(rows, |row, picks| {
            set.members.clear();
            pick(&mut set, row, picks);
            Ok(())
        })?;
        Ok(Flat::new(Lists { spans: spans.into(), elements: Arc::new(pool.elements.take(&picks)) }))
    })
}

fn overlap(call: &Call<'_>) -> Result<Kernel> {
    pooled(
        call,
        &TWO_ARRAYS,
        |_| DataType::Boolean,
        |rows, pool| {
            let mut set = Set::new(pool);
            let overlaps = (0..rows.count).map(|row| {
                let (a, b) = (pool.of(0, row), pool.of(1, row));
                set.members.clear();
                set.extend(b.clone());
                let shared = a.clone().any(|at| pool.is_valid(at) && set.remove(at));
                (shared || a.is_empty() || b.is_empty() || a.chain(b).all(|at| pool.is_valid(at))).then_some(shared)
            });
            Ok(overlaps.collect())
        },
    )
}
