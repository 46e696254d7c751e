//! Frames: checks the one that a query wrote, and finds the stretch of rows that it means for each row.

use std::ops::Range;

use crate::column::calendar::{self, MICROS_PER_DAY};
use crate::column::decimal::{self, Rounding};
use crate::column::order::float_key;
use crate::column::{DataType, Flat, ListSpan, Value, Values, Zone};
use crate::error::{Error, Result};
use crate::function::bound::{Frame, FrameBound, FrameUnits, WindowInput};

/// A frame whose offsets are checked, and signed so that following rows are positive. `None` is unbounded.
pub enum Framing {
    Partition,
    Rows(Option<i64>, Option<i64>),
    Range(Option<Shift>, Option<Shift>),
}

/// A distance along the sort key.
#[derive(Clone)]
pub enum Shift {
    /// The current row and its peers.
    Zero,
    /// In the unit of the key's stored integer.
    Exact(i128),
    Double(f64),
    Float(f32),
    MonthsOfDate(i64),
    /// Months and days are counted on the local clock.
    Local {
        months: i64,
        micros: i64,
        zone: Zone,
    },
}

/// The frames of an input, each of which serves a run of rows.
pub struct Frames<'a> {
    pub spans: Vec<ListSpan>,
    /// The first row of each run, then the number of rows; `None` if every row has a frame of its own.
    runs: Option<&'a [u32]>,
}

impl Frames<'_> {
    /// Repeats the result of each frame for the rows that it serves.
    pub fn spread(&self, results: Flat) -> Flat {
        match self.runs {
            Some(runs) if runs[runs.len() - 1] as usize > results.len() => {
                let mut rows = Vec::with_capacity(runs[runs.len() - 1] as usize);
                (0..).zip(&runs[1..]).for_each(|(frame, &end)| rows.resize(end as usize, frame));
                results.take(&rows)
            }
            _ => results,
        }
    }
}

/// The stretches between neighbouring `starts`.
pub fn stretches(starts: &[u32]) -> impl Iterator<Item = Range<u32>> {
    starts.array_windows().map(|&[start, end]| start..end)
}

/// Each partition's part of [`WindowInput::peers`], with the partition's end as the last item.
pub fn peers_by_partition<'a>(input: &WindowInput<'a>) -> impl Iterator<Item = &'a [u32]> {
    let mut peers = input.peers;
    stretches(input.partitions).map(move |partition| {
        let last = peers.iter().take_while(|&&start| start < partition.end).count();
        let own = &peers[..=last];
        peers = &peers[last..];
        own
    })
}

impl Framing {
    /// Checks `frame` against the types of the sort keys.
    pub fn new(frame: Option<&Frame>, order: &[DataType], zone: &Zone) -> Result<Self> {
        use FrameBound::{CurrentRow, Following, Preceding, UnboundedFollowing, UnboundedPreceding};
        let Some(Frame { units, start, end }) = frame else {
            return Ok(if order.is_empty() { Self::Partition } else { Self::Range(None, Some(Shift::Zero)) });
        };
        let offset = |bound: &FrameBound| match bound {
            Preceding(value) => Some((value.clone(), -1)),
            Following(value) => Some((value.clone(), 1)),
            _ => None,
        };
        let size = |(value, sign): (Value, i64)| {
            Some(sign as f64 * value.as_double().or(value.stored_integer().map(|it| it as f64))?)
        };
        let is_backwards =
            offset(start).and_then(size).zip(offset(end).and_then(size)).is_some_and(|(start, end)| start > end);
        if is_backwards || *start == UnboundedFollowing || *end == UnboundedPreceding {
            return Err(Error::sql("the lower bound of the window frame comes after its upper bound"));
        }
        match units {
            _ if (start, end) == (&UnboundedPreceding, &UnboundedFollowing) => Ok(Self::Partition),
            FrameUnits::Rows => {
                let rows = |bound: &FrameBound| match offset(bound) {
                    None => Ok((*bound == CurrentRow).then_some(0)),
                    Some((Value::Int(rows), sign)) => Ok(Some(sign * rows.clamp(-(1 << 32), 1 << 32))),
                    Some(_) => Err(Error::sql("the bound of a ROWS frame must be a whole number")),
                };
                Ok(Self::Rows(rows(start)?, rows(end)?))
            }
            FrameUnits::Range => {
                let shift = |bound: &FrameBound| match (offset(bound), order) {
                    (_, []) => Err(Error::sql("a RANGE frame needs ORDER BY")),
                    (None, _) => Ok((*bound == CurrentRow).then_some(Shift::Zero)),
                    (Some((value, sign)), [key]) => Shift::new(&value, sign, key, zone).map(Some).ok_or_else(|| {
                        Error::new(format!(
                            "type mismatch: the bound of the RANGE frame is no distance along a key of type {key}"
                        ))
                    }),
                    _ => Err(Error::sql("a RANGE frame with an offset needs exactly one ORDER BY key")),
                };
                Ok(Self::Range(shift(start)?, shift(end)?))
            }
        }
    }

    pub fn uses_peers(&self) -> bool {
        matches!(self, Self::Range(..))
    }

    pub fn frames<'a>(&self, input: &WindowInput<'a>) -> Frames<'a> {
        match self {
            Self::Partition => {
                let spans = stretches(input.partitions).map(|rows| ListSpan::between(rows.start, rows.end)).collect();
                Frames { spans, runs: Some(input.partitions) }
            }
            Self::Rows(start, end) => {
                let (start, end) = (start.unwrap_or(-(1 << 32)), end.unwrap_or(1 << 32) + 1);
                let mut spans = Vec::with_capacity(input.rows);
                for rows in stretches(input.partitions) {
                    let at = |row: u32, offset: i64| {
                        (i64::from(row) + offset).max(rows.start.into()).min(rows.end.into()) as u32
                    };
                    spans.extend(rows.clone().map(|row| ListSpan::between(at(row, start), at(row, end))));
                }
                Frames { spans, runs: None }
            }
            Self::Range(start, end) => {
                let mut spans = Vec::with_capacity(input.peers.len());
                let (mut keys, mut starts, mut ends) = (Keys::default(), Vec::new(), Vec::new());
                for peers in peers_by_partition(input) {
                    keys.0.clear();
                    keys.find(input, peers, start.as_ref(), false, &mut starts);
                    keys.find(input, peers, end.as_ref(), true, &mut ends);
                    spans.extend(starts.iter().zip(&ends).map(|(&start, &end)| ListSpan::between(start, end)));
                }
                Frames { spans, runs: Some(input.peers) }
            }
        }
    }
}

/// The sort key of each run of peers in one partition, as integers that ascend. Empty until it is needed.
#[derive(Default)]
struct Keys(Vec<i128>);

impl Keys {
    /// Finds, for each run of peers, the row at which its frame starts, or the one before which it ends.
    fn find(
        &mut self,
        input: &WindowInput<'_>,
        peers: &[u32],
        shift: Option<&Shift>,
        is_end: bool,
        found: &mut Vec<u32>,
    ) {
        let runs = peers.len() - 1;
        found.clear();
        let (shift, (column, direction)) = match (shift, input.order) {
            (None, _) => return found.resize(runs, peers[if is_end { runs } else { 0 }]),
            (Some(Shift::Zero), _) | (_, None) => return found.extend(&peers[usize::from(is_end)..][..runs]),
            (Some(shift), Some(order)) => (shift, order),
        };
        let sign = if direction.descending { -1 } else { 1 };
        let key = |shift: &Shift, row: u32| match column.is_valid(row as usize) {
            true => shift.apply(column, row as usize, sign).clamp(2 - i128::MAX, i128::MAX - 2) * i128::from(sign),
            false if direction.nulls_first => 1 - i128::MAX,
            false => i128::MAX - 1,
        };
        if self.0.is_empty() {
            self.0.extend(peers[..runs].iter().map(|&row| key(&Shift::Zero, row)));
        }
        let mut run = 0;
        found.extend(peers[..runs].iter().map(|&row| {
            let limit = key(shift, row) + i128::from(is_end);
            run += self.0[run..].iter().take_while(|&&key| key < limit).count();
            peers[run]
        }));
    }
}

impl Shift {
    fn new(offset: &Value, sign: i64, key: &DataType, zone: &Zone) -> Option<Self> {
        let exact = |scale: u8, rounding: Rounding| {
            let unscaled = match *offset {
                Value::Int(whole) => rounding.shift(whole.into(), scale.into()),
                Value::Decimal { unscaled, scale: own } => rounding.shift(unscaled, i64::from(scale) - i64::from(own)),
                Value::Double(number) => decimal::from_double(number, scale.into(), rounding),
                _ => None,
            };
            unscaled.map(|unscaled| Self::Exact(unscaled * i128::from(sign)))
        };
        let local = |months: i64, micros: i64| Some(Self::Local { months, micros, zone: zone.clone() });
        match (key, offset) {
            (DataType::Date, Value::Int(_)) => exact(0, Rounding::TowardZero),
            (DataType::Date, &Value::Months(months)) => Some(Self::MonthsOfDate(months * sign)),
            (DataType::Date, &Value::Micros(micros)) if micros % MICROS_PER_DAY == 0 => {
                Some(Self::Exact((micros / MICROS_PER_DAY * sign).into()))
            }
            (DataType::Timestamp, &Value::Months(months)) => local(months * sign, 0),
            (DataType::Timestamp, &Value::Micros(micros)) => local(0, micros.checked_mul(sign)?),
            (DataType::Interval { end, .. }, &(Value::Months(amount) | Value::Micros(amount))) => {
                let is_same_kind = end.counts_months() == matches!(offset, Value::Months(_));
                is_same_kind.then(|| Self::Exact(i128::from(amount) * i128::from(sign)))
            }
            (DataType::Double, _) => Some(Self::Double(offset.as_double()? * sign as f64)),
            (DataType::Float, _) => Some(Self::Float(offset.as_double()? as f32 * sign as f32)),
            (&DataType::Decimal { scale, .. }, _) => exact(scale, Rounding::HalfUp),
            _ if key.is_integer() => exact(0, Rounding::TowardZero),
            _ => None,
        }
    }

    /// The key of `row`, moved this far forward (`sign` is 1) or back (-1), as an ordered integer.
    #[inline(always)]
    fn apply(&self, column: &Flat, row: usize, sign: i64) -> i128 {
        let key = match (&column.values, self) {
            (Values::F64(keys), Self::Double(by)) => return float_key(keys[row] + by * sign as f64).into(),
            (Values::F64(keys), Self::Float(by)) => {
                return float_key((keys[row] as f32 + by * sign as f32).into()).into();
            }
            (Values::F64(keys), _) => return float_key(keys[row]).into(),
            (Values::I128(keys), _) => keys[row],
            _ => column.slots::<i64>()[row].into(),
        };
        let beyond_calendar = |amount: i64| i128::MAX * i128::from(amount.signum() * sign);
        match self {
            Self::Exact(by) => key.saturating_add(by * i128::from(sign)),
            &Self::MonthsOfDate(months) => {
                calendar::add_months(key as i64, months * sign).map_or(beyond_calendar(months), i128::from)
            }
            &Self::Local { months, micros, ref zone } => {
                let (days, rest) = (micros / MICROS_PER_DAY * sign, micros % MICROS_PER_DAY * sign);
                if (months, days) == (0, 0) {
                    return key + i128::from(rest);
                }
                let (day, time) = calendar::split_day(zone.local(key as i64));
                let day = if months == 0 { Some(day + days) } else { calendar::add_months(day, months * sign) };
                let moved = day.and_then(|day| calendar::join_day(day, time)).map(|local| zone.instant(local));
                moved.map_or(beyond_calendar(months | micros), |instant| i128::from(instant) + i128::from(rest))
            }
            _ => key,
        }
    }
}
