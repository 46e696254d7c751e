//! Aggregates that need all the rows of a group at once: `collect_list` and `listagg`.
//!
//! Rows are logged as they come, and only sorted by group when they are read.

use std::sync::{Arc, OnceLock};

use super::method::{Aggregation, Call, Counted, Method, same_kind};
use crate::column::order::Direction;
use crate::column::{DataType, Flat, ListSpan, Lists, TextBuilder, Value, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::function::bound::Accumulator;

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

type Finish = Box<dyn Fn(&[Flat], &[ListSpan]) -> Result<Flat> + Send + Sync>;

/// Gathers the rows whose first argument is not NULL.
pub struct Gather {
    /// The arguments that are kept, and their types.
    kept: Vec<(usize, DataType)>,
    depends_on_order: bool,
    /// Gives a result for each stretch of the kept columns.
    finish: Finish,
}

impl Gather {
    pub fn aggregation(
        parameters: Vec<DataType>,
        returns: DataType,
        kept: impl IntoIterator<Item = usize>,
        depends_on_order: bool,
        finish: impl Fn(&[Flat], &[ListSpan]) -> Result<Flat> + Send + Sync + 'static,
    ) -> Aggregation {
        let kept = kept.into_iter().map(|index| (index, parameters[index].clone())).collect();
        let gather = Self { kept, depends_on_order, finish: Box::new(finish) };
        Aggregation { depends_on_order, ..Aggregation::new(parameters, returns, gather) }
    }

    fn load(&self, arguments: &[Vector]) -> (Counted, Vec<Flat>) {
        let counted = Counted::not_null(&arguments[..1]);
        let columns =
            self.kept.iter().map(|(index, _)| counted.of_flat(arguments[*index].flat().into_owned())).collect();
        (counted, columns)
    }
}

impl Method for Gather {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        let log = Log::new(
            self.kept.iter().map(|(_, data_type)| data_type).chain(self.depends_on_order.then_some(&DataType::BigInt)),
        );
        Box::new(Gathered { gather: self, returns, log })
    }

    fn over_frames(&self, arguments: &[Vector], _rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let (counted, columns) = self.load(arguments);
        (self.finish)(&columns, &counted.frames(frames))
    }
}

struct Gathered {
    gather: Arc<Gather>,
    returns: DataType,
    log: Log,
}

impl Accumulator for Gathered {
    fn update(&mut self, arguments: &[Vector], groups: &[u32], _group_count: usize) -> Result<()> {
        let (counted, mut columns) = self.gather.load(arguments);
        let numbers = arguments.last().filter(|_| self.gather.depends_on_order);
        columns.extend(numbers.map(|numbers| counted.of_flat(numbers.flat().into_owned())));
        self.log.append(&columns, &counted.of(groups))
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], _group_count: usize) -> Result<()> {
        let other = &same_kind::<Self>(other).log;
        let (rows, groups) = other.select(from, into);
        self.log.append(&other.take(&rows), &groups)
    }

    fn finish(self: Box<Self>, group_count: usize) -> Result<Vector> {
        let (columns, spans) = self.log.into_groups(group_count, self.gather.depends_on_order);
        Ok(Vector::new(self.returns, (self.gather.finish)(&columns, &spans)?))
    }

    fn bytes(&self) -> usize {
        self.log.bytes()
    }
}

/// An array for each stretch of `elements`.
pub fn arrays(elements: Flat, spans: Vec<ListSpan>) -> Flat {
    Flat::new(Lists { spans: spans.into(), elements: Arc::new(elements) })
}

pub fn collect_list(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    let returns = DataType::array(call.arguments[0].data_type.clone());
    let finish = |columns: &[Flat], spans: &[ListSpan]| Ok(arrays(columns[0].clone(), spans.to_vec()));
    Ok(Gather::aggregation(call.types(), returns, [0], true, finish))
}

pub fn listagg(call: &Call) -> Result<Aggregation> {
    call.takes(1..=2)?;
    if call.arguments[0].data_type.element().is_some() {
        return Err(call.mismatch(0, "text"));
    }
    let text = |value: &Value| if value.is_null() { Some(String::new()) } else { value.as_str().map(str::to_owned) };
    let separator = call.constant(1, "the separator", text)?.unwrap_or_default();
    let directions = call.options.within_group.clone();
    let mut parameters = call.types();
    parameters[0] = DataType::String;
    let kept = std::iter::once(0).chain(parameters.len() - directions.len()..parameters.len());
    let depends_on_order = directions.is_empty();
    let finish = move |columns: &[Flat], spans: &[ListSpan]| join_texts(columns, spans, &separator, &directions);
    Ok(Gather::aggregation(parameters, DataType::String, kept, depends_on_order, finish))
}

/// Joins each stretch of the first column, in the order of the other columns.
fn join_texts(columns: &[Flat], spans: &[ListSpan], separator: &str, directions: &[Direction]) -> Result<Flat> {
    let (texts, mut joined, mut rows) = (columns[0].texts(), TextBuilder::new(spans.len()), Vec::new());
    for span in spans {
        let length: usize = texts.views()[span.range()].iter().map(|view| view.length() + separator.len()).sum();
        if length >= TextBuilder::BUFFER_BYTES {
            return Err(Error::of_kind(ErrorKind::Limit, "the result of `listagg` is longer than 1 GB"));
        }
        rows.clear();
        rows.extend(span.range());
        // Stable sorts, from the last key to the first.
        for (key, direction) in columns[1..].iter().zip(directions).rev() {
            rows.sort_by(|&a, &b| direction.compare(key, a, key, b));
        }
        joined.push_with(|out| {
            out.reserve(length);
            for (index, &row) in rows.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { separator });
                out.push_str(texts.get(row));
            }
        });
    }
    Ok(Flat::with_validity(joined.finish(), spans.iter().map(|span| span.length > 0).collect()))
}
