//! What the array functions share. Most of them only choose among their arguments' elements, so they work on
//! positions in one pool of elements, and are written once for every element type.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use crate::column::order::compare_rows;
use crate::column::{DataType, Flat, ListSpan, Lists, Text, Values};
use crate::error::{Error, ErrorKind, Result};
use crate::function::call::Call;
use crate::function::coerce::common_type;
use crate::function::input::{Compile, Input, slots};
use crate::function::kernel::{Kernel, Rows};

/// The most elements that one function may make for one batch.
const MAX_ELEMENTS: usize = 1 << 26;

/// Refuses a batch of arrays with `count` elements in all, if that is absurd.
pub fn check_size(count: usize) -> Result<()> {
    let message = || format!("a function would make more than {MAX_ELEMENTS} array elements at once");
    if count > MAX_ELEMENTS { Err(Error::of_kind(ErrorKind::Limit, message())) } else { Ok(()) }
}

/// What an argument of an array function is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Array,
    /// A value of the arrays' element type.
    Element,
    Int,
    Boolean,
}

/// The parameter types for arguments in these roles, and the element type that they share.
pub fn signature(call: &Call<'_>, roles: &[Role]) -> Result<(Vec<DataType>, DataType)> {
    let types = roles.iter().zip(call.types()).filter_map(|(role, given)| match role {
        Role::Array => Some(given.element().cloned().unwrap_or(DataType::Null)),
        Role::Element => Some(given),
        _ => None,
    });
    let element = common_type(&Vec::from_iter(types), call.context).ok_or_else(|| call.mismatch())?;
    let parameters = roles.iter().map(|role| match role {
        Role::Array => DataType::array(element.clone()),
        Role::Element => element.clone(),
        Role::Int => DataType::Int,
        Role::Boolean => DataType::Boolean,
    });
    Ok((parameters.collect(), element))
}

/// The elements of a batch's arguments, end to end. A lone value counts as an array of one.
pub struct Pool<'a> {
    pub elements: Arc<Flat>,
    /// For each argument, its stretch of `elements` in each row; none for those that are not arrays or elements.
    spans: Vec<Vec<ListSpan>>,
    columns: Vec<Cow<'a, Flat>>,
}

impl<'a> Pool<'a> {
    fn new(rows: &Rows<'a>, roles: &[Role], element: &DataType) -> Self {
        let columns: Vec<_> = (0..roles.len()).map(|index| rows.flat(index)).collect();
        let mut elements = Arc::new(Flat::empty(element));
        let spans = roles.iter().enumerate().map(|(index, role)| {
            let (first, stored) = (elements.len() as u32, rows.arguments[index].stored());
            let step = usize::from(rows.constant(index).is_none());
            match role {
                Role::Array => {
                    let lists = trimmed(stored.lists());
                    if first == 0 {
                        elements = lists.elements
                    } else {
                        Arc::make_mut(&mut elements).append(&lists.elements)
                    }
                    let spans = &*lists.spans;
                    (0..rows.count)
                        .map(|row| ListSpan { start: first + spans[row * step].start, ..spans[row * step] })
                        .collect()
                }
                Role::Element => {
                    Arc::make_mut(&mut elements).append(stored);
                    (0..rows.count).map(|row| ListSpan { start: first + (row * step) as u32, length: 1 }).collect()
                }
                _ => Vec::new(),
            }
        });
        let spans = spans.collect();
        Self { elements, spans, columns }
    }

    /// The positions of an argument's elements in one row.
    #[inline]
    pub fn of(&self, argument: usize, row: usize) -> Range<u32> {
        let span = self.spans[argument][row];
        span.start..span.start + span.length
    }

    /// An argument as a column of its own.
    #[inline]
    pub fn column(&self, argument: usize) -> &Flat {
        &self.columns[argument]
    }

    #[inline]
    pub fn is_valid(&self, at: u32) -> bool {
        self.elements.is_valid(at as usize)
    }

    /// NULL is least, and equal to NULL.
    #[inline]
    pub fn compare(&self, a: u32, b: u32) -> Ordering {
        match &*self.elements {
            Flat { values: Values::I64(integers), validity: None } => integers[a as usize].cmp(&integers[b as usize]),
            elements => compare_rows(elements, a as usize, elements, b as usize),
        }
    }
}

/// The same arrays over few elements but their own. A batch may share its elements with many others.
fn trimmed(lists: &Lists) -> Lists {
    let bounds = |(start, end, total): (u32, u32, usize), span: &ListSpan| {
        (start.min(span.start), end.max(span.start + span.length), total + span.length as usize)
    };
    let (start, end, total) = lists.spans.iter().fold((u32::MAX, 0, 0), bounds);
    if (end - start) as usize > 2 * total {
        return lists.compact();
    }
    let spans = lists.spans.iter().map(|&span| ListSpan { start: span.start - start, ..span }).collect();
    Lists { spans, elements: Arc::new(lists.elements.slice(start as usize..end as usize)) }
}

/// A kernel whose loop gets the pool of its arguments. `returns` is given the element type.
pub fn pooled(
    call: &Call<'_>,
    roles: &[Role],
    returns: fn(DataType) -> DataType,
    run: impl Fn(&Rows<'_>, &Pool<'_>) -> Result<Flat> + Send + Sync + 'static,
) -> Result<Kernel> {
    let ((parameters, element), roles) = (signature(call, roles)?, roles.to_vec());
    Ok(Kernel::new(parameters, returns(element.clone()), move |rows| run(rows, &Pool::new(rows, &roles, &element))))
}

/// A function that gives, for each row, the array of the elements whose positions `pick` appends.
/// The result is NULL where an array argument is.
pub fn picking(
    call: &Call<'_>,
    roles: &[Role],
    pick: impl Fn(&Pool<'_>, usize, &mut Vec<u32>) -> Result<()> + Send + Sync + 'static,
) -> Result<Kernel> {
    let arrays = Vec::from_iter((0..roles.len()).filter(|&index| roles[index] == Role::Array));
    pooled(call, roles, DataType::array, move |rows, pool| {
        let has_arrays = |row| rows.wants(row) && arrays.iter().all(|&index| pool.column(index).is_valid(row));
        let valid: Vec<_> = (0..rows.count).map(has_arrays).collect();
        let (spans, picks) = fill(&Rows { wanted: Some(&valid), ..*rows }, |row, picks| pick(pool, row, picks))?;
        Ok(Flat::with_validity(Lists { spans: spans.into(), elements: Arc::new(pool.elements.take(&picks)) }, valid))
    })
}

/// The items that `append` adds for each wanted row, and each row's stretch of them.
#[inline]
pub fn fill<T>(
    rows: &Rows<'_>,
    mut append: impl FnMut(usize, &mut Vec<T>) -> Result<()>,
) -> Result<(Vec<ListSpan>, Vec<T>)> {
    let (mut spans, mut items) = (vec![ListSpan::default(); rows.count], Vec::with_capacity(4 * rows.count));
    for row in (0..rows.count).filter(|&row| rows.wants(row)) {
        let start = items.len();
        append(row, &mut items)?;
        check_size(items.len())?;
        spans[row] = ListSpan::between(start as u32, items.len() as u32);
    }
    Ok((spans, items))
}

/// A function of a text, a pattern and an integer that gives the parts of the text whose ranges `split` appends.
pub fn text_lists<T: Compile>(
    call: &Call<'_>,
    split: impl Fn(Text<'_>, &T, i32, &mut Vec<Range<usize>>) -> Result<()> + Send + Sync + 'static,
) -> Result<Kernel> {
    let (pattern, _) = <&T>::bind(&call.arguments[1])?;
    let kernel = Kernel::new(
        [DataType::String, DataType::String, DataType::Int],
        DataType::array(DataType::String),
        move |rows| {
            let (texts, patterns, numbers) = (rows.flat(0), <&T>::open(&pattern, rows, 1)?, slots::<i64>(rows, 2));
            let (reader, mut owners) = (texts.texts().reader(), Vec::new());
            let (spans, parts) = fill(rows, |row, parts| {
                split(reader.get(row), <&T>::get(&patterns, row), numbers[row] as i32, parts)?;
                owners.resize(parts.len(), row as u32);
                Ok(())
            })?;
            let elements = texts.take(&owners).texts().parts(|at, _| Ok::<_, Error>(parts[at].clone()))?;
            Ok(Flat::new(Lists { spans: spans.into(), elements: Arc::new(Flat::new(elements)) }))
        },
    );
    Ok(kernel.can_fail_if(true))
}

/// The elements of all arguments, one after another.
pub fn chain(call: &Call<'_>, roles: &[Role]) -> Result<Kernel> {
    let count = roles.len();
    picking(call, roles, move |pool, row, picks| {
        (0..count).for_each(|argument| picks.extend(pool.of(argument, row)));
        Ok(())
    })
}

pub fn reverse(call: &Call<'_>) -> Result<Kernel> {
    picking(call, &[Role::Array], |pool, row, picks| {
        picks.extend(pool.of(0, row).rev());
        Ok(())
    })
}
