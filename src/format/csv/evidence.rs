//! What the values of a column have shown, and the type and spelling that follow from it.
//!
//! Evidence only adds up, so any order of reading, on any number of threads, gives the same verdict.

use super::datetime::{Formats, Order};
use super::layout::excerpt;
use super::memo::Memo;
use super::number::{Notation, Thousands};
use super::options::CsvOptions;
use super::pass::Rows;
use super::reading::{DateStyle, Reading};
use super::shape::{Kind, Shape, TRAITS, Trait};
use super::spans::Spans;
use crate::column::DataType;

/// A value, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness {
    pub file: usize,
    pub offset: u64,
    pub text: String,
}

/// Why a column of mostly dates or fractional numbers is text.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub witness: Witness,
    /// Completes "the value …".
    pub cause: &'static str,
    pub fix: &'static str,
}

#[derive(Clone)]
pub struct Verdict {
    pub reading: Reading,
    pub doubt: Option<Doubt>,
    /// Whether more values could change it. For text that means that they could make it something else.
    pub is_tentative: bool,
}

#[derive(Default)]
pub struct Evidence {
    /// How many values there are of each [`Kind`].
    counts: [u64; 5],
    formatted: u64,
    traits: u32,
    /// The first value with each trait.
    witnesses: [Option<Witness>; TRAITS],
    /// The first value with each currency sign.
    currencies: Vec<(char, Witness)>,
    shapes: Memo<Shape>,
}

pub fn stated_thousands(options: &CsvOptions) -> Thousands {
    options.thousands.map_or(Thousands::Any, Thousands::Stated)
}

impl Evidence {
    /// Takes in values that lie after those added before.
    pub fn add(&mut self, rows: &Rows<'_>, spans: Spans<'_>, formats: &Formats, thousands: Thousands) {
        /// With this many more words than anything else, a column is text whatever follows.
        const PLAINLY_TEXT: u64 = 64;
        let bytes = spans.bytes;
        let has_formats = formats.governs(true);
        for span in spans.iter().filter(|span| span.length() > 0) {
            if self.count(Kind::Other) > self.count(Kind::Number) + self.count(Kind::Date) + PLAINLY_TEXT {
                return;
            }
            let text = span.of(bytes);
            let shape = match text {
                [b'1'..=b'9', ..] if !has_formats && text.len() < 16 && text.iter().all(u8::is_ascii_digit) => {
                    Shape::whole()
                }
                _ => {
                    self.shapes.get(bytes, span, &|text| Some(Shape::of(text, formats, thousands))).unwrap_or_default()
                }
            };
            self.counts[shape.kind as usize] += 1;
            self.formatted += u64::from(shape.is_formatted);
            let witness = || {
                let offset = rows.cells.block.offset_of(span.start as usize);
                Witness { file: rows.file, offset, text: excerpt(text) }
            };
            if shape.traits & !self.traits != 0 {
                let new = (0..TRAITS).filter(|bit| (shape.traits & !self.traits) >> bit & 1 == 1);
                new.for_each(|bit| self.witnesses[bit] = Some(witness()));
                self.traits |= shape.traits;
            }
            if let Some(sign) = shape.currency.filter(|sign| self.currencies.iter().all(|(known, _)| known != sign)) {
                self.currencies.push((sign, witness()));
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.formatted += other.formatted;
        self.traits |= other.traits;
        for (mine, theirs) in self.witnesses.iter_mut().zip(other.witnesses) {
            *mine = mine.take().into_iter().chain(theirs).min();
        }
        self.currencies.extend(other.currencies);
        self.currencies.sort_by(|a, b| a.1.cmp(&b.1));
    }

    fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    fn has(&self, wanted: Trait) -> bool {
        self.witnesses[wanted as usize].is_some()
    }

    fn first(&self, traits: &[Trait]) -> Option<&Witness> {
        traits.iter().filter_map(|&wanted| self.witnesses[wanted as usize].as_ref()).min()
    }

    /// Of two traits that contradict each other, whether `one` was seen before `other`. `None` if neither was.
    fn is_earlier(&self, one: Trait, other: Trait) -> Option<bool> {
        self.first(&[one, other]).map(|first| Some(first) == self.first(&[one]))
    }

    fn doubt(&self, traits: &[Trait], cause: &'static str, fix: &'static str) -> Option<Doubt> {
        self.first(traits).map(|witness| Doubt { witness: witness.clone(), cause, fix })
    }

    /// `decimal_commas_are_usual` is so of files that `;` separates.
    pub fn verdict(
        &self,
        declared: Option<&DataType>,
        options: &CsvOptions,
        decimal_commas_are_usual: bool,
    ) -> Verdict {
        let values = self.counts.iter().sum::<u64>() - self.count(Kind::Missing);
        let notation = self.notation(options, decimal_commas_are_usual);
        let order = self.is_earlier(Trait::DayFirst, Trait::MonthFirst);
        let order = order.map(|day_first| if day_first { Order::DayFirst } else { Order::MonthFirst });
        let dates = if self.formatted > 0 { DateStyle::Stated } else { DateStyle::Found(order) };
        let reading = |data_type| Reading { data_type, is_declared: declared.is_some(), notation, dates };
        let sure = |data_type| Verdict { reading: reading(data_type), doubt: None, is_tentative: true };
        let text =
            |doubt: Option<Doubt>, is_tentative| Verdict { reading: reading(DataType::String), doubt, is_tentative };

        if let Some(data_type) = declared {
            let is_tentative = match data_type {
                DataType::Date | DataType::Timestamp => values == 0 || self.has(Trait::NeedsOrder) && order.is_none(),
                _ if data_type.is_integer() => notation.thousands == Thousands::Neutral && self.has_either_mark(),
                _ => data_type.is_numeric() && notation.thousands == Thousands::Neutral,
            };
            return Verdict { is_tentative, ..sure(data_type.clone()) };
        }
        let is_most = |kind| self.count(kind) * 2 > values;
        if values == 0 {
            text(None, true)
        } else if self.count(Kind::Boolean) == values {
            sure(DataType::Boolean)
        } else if self.formatted == values || is_most(Kind::Date) {
            let data_type = if self.has(Trait::Time) { DataType::Timestamp } else { DataType::Date };
            let doubt = (self.formatted < values).then(|| self.date_doubt(order)).flatten();
            doubt.map_or_else(|| sure(data_type), |doubt| text(Some(doubt), true))
        } else if is_most(Kind::Number) {
            let fraction = if notation.decimal == Some(b',') { Trait::CommaFraction } else { Trait::PointFraction };
            let is_fractional = self.has(fraction) || notation.decimal.is_none() && self.has_either_mark();
            let is_error_cell = |Doubt { witness, .. }: &Doubt| {
                options.is_sheet && witness.text.starts_with('#') && witness.text.ends_with(['!', '?'])
            };
            match self.number_doubt(notation, is_fractional) {
                Some(doubt) if is_fractional || self.has(Trait::Currency) || is_error_cell(&doubt) => {
                    text(Some(doubt), true)
                }
                Some(_) => text(None, false),
                None if !self.has(Trait::Quantity) || self.has(Trait::Plus) && !is_fractional => text(None, true),
                None => sure(if is_fractional { DataType::Double } else { DataType::BigInt }),
            }
        } else {
            text(None, false)
        }
    }

    fn has_either_mark(&self) -> bool {
        self.has(Trait::EitherPoint) || self.has(Trait::EitherComma)
    }

    fn notation(&self, options: &CsvOptions, decimal_commas_are_usual: bool) -> Notation {
        let mark = |is_point| if is_point { b'.' } else { b',' };
        let by_thousands = options.thousands.flatten().filter(|mark| matches!(mark, '.' | ',')).map(|t| mark(t == ','));
        let settled =
            options.decimal.or(by_thousands).or(self.is_earlier(Trait::NeedsPoint, Trait::NeedsComma).map(mark));
        let has_rival = decimal_commas_are_usual || self.has(Trait::EitherComma) || self.has(Trait::Currency);
        Notation {
            decimal: settled.or((!has_rival).then_some(b'.')),
            thousands: if settled.is_some() { stated_thousands(options) } else { Thousands::Neutral },
            currency: self.currencies.first().map(|(sign, _)| *sign),
        }
    }

    fn date_doubt(&self, order: Option<Order>) -> Option<Doubt> {
        const STATE: &str = "state the format, such as dateFormat => 'd/M/y' or timestampFormat => 'M/d/yy H:mm'";
        let unread = [if self.formatted > 0 { Trait::Date } else { Trait::Unread }];
        let contrary = match order {
            None => self.doubt(&[Trait::EitherOrder], "could have the day or the month first", STATE),
            Some(Order::DayFirst) => {
                self.doubt(&[Trait::MonthFirst], "has the month first, unlike earlier ones", STATE)
            }
            Some(Order::MonthFirst) => self.doubt(&[Trait::DayFirst], "has the day first, unlike earlier ones", STATE),
        };
        self.doubt(
            &[Trait::Other, Trait::Boolean, Trait::Number],
            "is not a date",
            "name it as nullValue, or give a dateFormat",
        )
        .or_else(|| self.doubt(&unread, "has a short year or is not in the stated format", STATE))
        .or(contrary)
    }

    fn number_doubt(&self, notation: Notation, is_fractional: bool) -> Option<Doubt> {
        const STATE: &str = "state the marks, such as decimal => ',' or thousands => ','";
        const DECLARE: &str = "give the column a type, such as types => 'amount DECIMAL(38, 2)'";
        let contrary = match notation.decimal {
            None => self.doubt(&[Trait::EitherPoint, Trait::EitherComma], "could have decimals or thousands", STATE),
            Some(b'.') => self.doubt(&[Trait::NeedsComma], "has a decimal comma, where a point is expected", STATE),
            Some(_) => self.doubt(&[Trait::NeedsPoint], "has a decimal point, where a comma is expected", STATE),
        };
        let other_currency = self.currencies.iter().find(|(sign, _)| Some(*sign) != notation.currency);
        let too_long = if is_fractional { Trait::BeyondDouble } else { Trait::BeyondBigInt };
        self.doubt(
            &[Trait::Other, Trait::Boolean, Trait::Date, Trait::FormattedDate],
            "is not a number",
            "name it as nullValue",
        )
        .or(contrary)
        .or_else(|| self.doubt(&[Trait::Code], "is written like a code", DECLARE))
        .or_else(|| self.doubt(&[too_long], "has more digits than a DOUBLE keeps", DECLARE))
        .or(other_currency.map(|(_, witness)| Doubt {
            witness: witness.clone(),
            cause: "is in another currency than earlier ones",
            fix: "take the amounts apart as text, with types => 'amount STRING'",
        }))
    }
}
