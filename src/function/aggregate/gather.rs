//! Aggregates that need all the rows of a group at once: `collect_list` and `listagg`.

use std::sync::Arc;

use hashbrown::HashMap;

use super::log::{Log, check_collected};
use super::method::{Aggregation, Call, Counted, Method, same_kind};
use crate::column::order::Direction;
use crate::column::sort::Sorter;
use crate::column::{DataType, Flat, ListSpan, Lists, TextBuilder, Value, Vector, all_equal};
use crate::error::{Error, ErrorKind, Result};
use crate::function::bound::Accumulator;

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
        Box::new(Gathered { gather: self, returns, log, pieces: HashMap::new(), piece_bytes: 0 })
    }

    fn over_frames(&self, arguments: &[Vector], _rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let (counted, columns) = self.load(arguments);
        (self.finish)(&columns, &counted.frames(frames))
    }
}

/// A batch whose rows went to one group, one straight after another. It is put in order whole, and copied only once.
#[derive(Clone)]
struct Piece {
    /// The number of its first row.
    number: i64,
    columns: Vec<Flat>,
}

struct Gathered {
    gather: Arc<Gather>,
    returns: DataType,
    /// The rows that are in no piece.
    log: Log,
    pieces: HashMap<u32, Vec<Piece>>,
    piece_bytes: usize,
}

impl Gathered {
    fn add_piece(&mut self, group: u32, piece: Piece) {
        const OVERHEAD: usize = 256;
        self.piece_bytes += piece.columns.iter().map(|column| OVERHEAD + column.bytes()).sum::<usize>();
        self.pieces.entry(group).or_default().push(piece);
    }

    /// The kept columns sorted by group, and each group's stretch of them.
    fn sorted(&mut self, group_count: usize) -> Result<(Vec<Flat>, Vec<ListSpan>)> {
        let is_numbered = self.gather.depends_on_order;
        if !self.log.is_empty() {
            for (group, pieces) in self.pieces.drain() {
                for Piece { number, mut columns } in pieces {
                    let rows = columns[0].len();
                    columns.extend(is_numbered.then(|| Flat::new(vec![number; rows])));
                    self.log.append(&columns, &vec![group; rows])?;
                }
            }
            return Ok(std::mem::replace(&mut self.log, Log::new([])).into_groups(group_count, is_numbered));
        }
        let (mut all, mut end) = (Vec::new(), 0);
        let span = |group| {
            let (start, mut pieces) = (end, self.pieces.remove(&group).unwrap_or_default());
            pieces.sort_by_key(|piece| piece.number);
            end += pieces.iter().map(|piece| piece.columns[0].len()).sum::<usize>();
            all.extend(pieces);
            check_collected(end).map(|()| ListSpan::between(start as u32, end as u32))
        };
        let spans = (0..group_count as u32).map(span).collect::<Result<_>>()?;
        let column = |(position, (_, data_type)): (usize, &(usize, DataType))| {
            let mut column = Flat::empty(data_type);
            column.append_all(&Vec::from_iter(all.iter().map(|piece| &piece.columns[position])));
            column
        };
        Ok((self.gather.kept.iter().enumerate().map(column).collect(), spans))
    }
}

impl Accumulator for Gathered {
    fn update(&mut self, arguments: &[Vector], groups: &[u32], _group_count: usize) -> Result<()> {
        let (counted, mut columns) = self.gather.load(arguments);
        let numbers = arguments.last().filter(|_| self.gather.depends_on_order).map(Vector::flat);
        let slots: &[i64] = numbers.as_deref().map_or(&[0], Flat::slots);
        if let Some(&group) = groups.first().filter(|_| columns[0].len() > 0)
            && all_equal(groups)
            && slots.array_windows().all(|[number, next]| number + 1 == *next)
        {
            self.add_piece(group, Piece { number: slots[0], columns: columns.iter().map(Flat::compact).collect() });
            return Ok(());
        }
        columns.extend(numbers.map(|numbers| counted.of_flat(numbers.into_owned())));
        self.log.append(&columns, &counted.of(groups))
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], _group_count: usize) -> Result<()> {
        let other = same_kind::<Self>(other);
        for (from, &into) in from.iter().zip(into) {
            other.pieces.get(from).into_iter().flatten().for_each(|piece| self.add_piece(into, piece.clone()));
        }
        let (rows, groups) = other.log.select(from, into);
        self.log.append(&other.log.take(&rows), &groups)
    }

    fn finish(mut self: Box<Self>, group_count: usize) -> Result<Vector> {
        let (columns, spans) = self.sorted(group_count)?;
        Ok(Vector::new(self.returns, (self.gather.finish)(&columns, &spans)?))
    }

    fn bytes(&self) -> usize {
        self.log.bytes() + self.piece_bytes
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
    let (texts, mut joined) = (columns[0].texts(), TextBuilder::new(spans.len()));
    let mut sorter = Sorter::new(columns[1..].iter().zip(directions.iter().copied()));
    for span in spans {
        let length: usize = texts.views()[span.range()].iter().map(|view| view.length() + separator.len()).sum();
        if length >= TextBuilder::BUFFER_BYTES {
            return Err(Error::of_kind(ErrorKind::Limit, "the result of `listagg` is longer than 1 GB"));
        }
        joined.push_with(|out| {
            out.reserve(length);
            for (index, row) in sorter.sort(span.range(), usize::MAX).enumerate() {
                out.push_str(if index == 0 { "" } else { separator });
                out.push_str(texts.get(row as usize));
            }
        });
    }
    Ok(Flat::with_validity(joined.finish(), spans.iter().map(|span| span.length > 0).collect()))
}
