//! Plain numbers of up to 16 bytes, checked and converted a whole column at a time.
//!
//! Each value is loaded as one or two 64-bit words. The arithmetic on them has no branch, so the compiler turns it
//! into vector code, with a value in each lane. A value that is not plain is left for the general parser.
//!
//! In most columns every value is plain and has no sign. The same loop, told so, has half as much to do, and only
//! says whether that held. A column where it did not is converted with a verdict on each row from then on.

use super::isa::{self, Isa, Kernel};
use super::spans::{Spans, fill, word_at};
use crate::column::parse::{EXACT, eight_digits};
use crate::runtime::simd::Level;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = ONES * b'0' as u64;

/// What to make of the digits.
#[derive(Clone, Copy)]
pub enum Target {
    /// An integer from a text without a decimal mark, no further than `most` from zero.
    Whole { most: u64 },
    /// An integer that is exactly the number times `factor`.
    Scaled { mark: u8, factor: f64, most: u64 },
    /// The bits of a double.
    Double { mark: u8 },
}

/// The words of a column. Kept between batches for their memory.
#[derive(Default)]
pub struct Digits {
    lengths: Vec<u32>,
    first: Vec<u64>,
    /// Loaded only if some value is longer than a word.
    last: Vec<u64>,
    is_long: bool,
    has_empty: bool,
    is_irregular: bool,
}

impl Digits {
    #[inline(never)]
    pub fn load(&mut self, spans: Spans<'_>) {
        let (bytes, count) = (spans.bytes, spans.len());
        self.lengths.resize(count, 0);
        self.first.resize(count, 0);
        let lengths = &mut self.lengths[..count];
        fill(&mut self.first[..count], |row| {
            let span = spans.get(row);
            lengths[row] = span.length() as u32;
            word_at(bytes, span.start as usize)
        });
        let (longer, shorter) =
            lengths.iter().fold((0, 0), |(a, b), &n| (a | n.wrapping_add(7), b | n.wrapping_sub(1)));
        (self.is_long, self.has_empty) = (longer >= 16, shorter == u32::MAX);
        if self.is_long {
            self.last.resize(count, 0);
            fill(&mut self.last[..count], |row| word_at(bytes, spans.get(row).end as usize - 8));
        }
    }

    /// Sets `values` for what was loaded. Gives a flag for each that is valid, or no flags if all are, and whether that
    /// leaves any value that is not empty.
    pub fn convert(&mut self, target: Target, level: Level, values: &mut [i64]) -> (Vec<bool>, bool) {
        self.is_irregular =
            self.is_irregular || isa::run(level, Conversion::<false> { digits: self, target, values, valid: &mut [] });
        if !self.is_irregular {
            let lengths = if self.has_empty { &self.lengths[..] } else { &[] };
            return (lengths.iter().map(|&length| length != 0).collect(), false);
        }
        let mut valid = vec![false; values.len()];
        let is_left = isa::run(level, Conversion::<true> { digits: self, target, values, valid: &mut valid });
        (valid, is_left)
    }
}

/// Gives whether any value that is not empty is left. Only with `EACH` does it read signs, and fill `valid`.
struct Conversion<'a, const EACH: bool> {
    digits: &'a Digits,
    target: Target,
    values: &'a mut [i64],
    valid: &'a mut [bool],
}

impl<const EACH: bool> Kernel for Conversion<'_, EACH> {
    type Output = bool;

    #[inline(always)]
    fn run(self, _: impl Isa) -> bool {
        if self.digits.is_long { self.for_target::<true>() } else { self.for_target::<false>() }
    }
}

impl<const EACH: bool> Conversion<'_, EACH> {
    #[inline(always)]
    fn for_target<const LONG: bool>(self) -> bool {
        match self.target {
            Target::Whole { most } => {
                self.each::<LONG, false>(0, |plain| (plain.signed(plain.digits), excess(plain.digits, most)))
            }
            Target::Scaled { mark, factor, most } => self.each::<LONG, true>(mark, |plain| {
                let product = to_double(plain.digits) * factor;
                let scaled = product / to_double(plain.divisor);
                let whole = (scaled + EXACT).to_bits().wrapping_sub(EXACT.to_bits());
                let is_exact = (product < EXACT) & (to_double(whole) == scaled);
                (plain.signed(whole), plain.inexact::<LONG>() | fault_if(!is_exact) | excess(whole, most))
            }),
            // Both numbers are exact, so their quotient is the nearest double.
            Target::Double { mark } => self.each::<LONG, true>(mark, |plain| {
                let size = to_double(plain.digits) / to_double(plain.divisor);
                ((size.to_bits() | u64::from(plain.negative) << 63) as i64, plain.inexact::<LONG>())
            }),
        }
    }

    #[inline(always)]
    fn each<const LONG: bool, const MARK: bool>(self, mark: u8, finish: impl Fn(Plain) -> (i64, Faults)) -> bool {
        let (lengths, count) = (&self.digits.lengths[..], self.digits.lengths.len());
        let (first, values) = (&self.digits.first[..count], &mut self.values[..count]);
        let last = if LONG { &self.digits.last[..count] } else { first };
        let (valid, mut left) = (&mut self.valid[..if EACH { count } else { 0 }], 0);
        for row in 0..count {
            let length = u64::from(lengths[row]);
            let (plain, faults) = Plain::read::<LONG, MARK, EACH>(first[row], last[row], length, mark);
            let (value, more_faults) = finish(plain);
            values[row] = value;
            left |= faults | more_faults;
            if EACH {
                valid[row] = (faults | more_faults == 0) & (length != 0);
            }
        }
        left != 0
    }
}

/// Zero if all is well. Reasons are joined by OR, which is cheaper than making a flag of each.
type Faults = u64;

#[inline(always)]
fn fault_if(is_wrong: bool) -> Faults {
    u64::from(is_wrong).wrapping_neg()
}

/// For a number below 2^63.
#[inline(always)]
fn excess(number: u64, most: u64) -> Faults {
    fault_if(number as i64 > most as i64)
}

/// The number `digits / divisor`.
#[derive(Clone, Copy)]
struct Plain {
    digits: u64,
    divisor: u64,
    negative: bool,
}

impl Plain {
    /// From the first and last eight bytes of a text. An empty one has no faults.
    #[inline(always)]
    fn read<const LONG: bool, const MARK: bool, const SIGN: bool>(
        first: u64,
        last: u64,
        length: u64,
        mark: u8,
    ) -> (Self, Faults) {
        let too_long = if LONG { excess(length, 16) } else { 0 };
        let negative = SIGN & (first & 0xFF == u64::from(b'-')) & (length > 1);
        let first = if negative { (first ^ ZEROS) >> 8 } else { first ^ ZEROS };
        let length = length.wrapping_sub(negative.into());
        let has_leading_zero = (first & 0xF0FF == 0) & (length > 1);
        let starts_with_mark = MARK & (first & 0xFF == u64::from(mark ^ b'0')) & (length > 0);
        let faults = too_long | fault_if(has_leading_zero | starts_with_mark);

        // Digits are moved to the top of their word, so that the bytes below them act as leading zeros.
        let bits = length.wrapping_mul(8);
        if !LONG {
            let word = Word::read::<MARK>(shift_up(first, 64u64.wrapping_sub(bits)), mark);
            return (Self { digits: word.value, divisor: at_least_one(word.divisor), negative }, faults | word.faults);
        }
        let low = Word::read::<MARK>((last ^ ZEROS) & shift_up(!0, 64 - bits.min(64)), mark);
        let high = Word::read::<MARK>(shift_up(first, 128u64.wrapping_sub(bits)), mark);
        let digits = narrow(high.value) * if low.divisor == 0 { 100_000_000 } else { 10_000_000 } + low.value;
        let divisor = at_least_one(narrow(high.divisor) * 100_000_000 + low.divisor);
        let two_marks = fault_if((low.divisor != 0) & (high.divisor != 0));
        (Self { digits, divisor, negative }, faults | low.faults | high.faults | two_marks)
    }

    /// Whether a double cannot hold the digits.
    #[inline(always)]
    fn inexact<const LONG: bool>(self) -> Faults {
        if LONG { excess(self.digits, EXACT as u64 - 1) } else { 0 }
    }

    #[inline(always)]
    fn signed(self, size: u64) -> i64 {
        if self.negative { (size as i64).wrapping_neg() } else { size as i64 }
    }
}

/// Eight digits, of which one may be a decimal mark instead.
struct Word {
    value: u64,
    /// Ten to the power of the digits after the mark; zero if there is no mark.
    divisor: u64,
    faults: Faults,
}

impl Word {
    /// Each byte of `word` is its character XOR `0`.
    #[inline(always)]
    fn read<const MARK: bool>(word: u64, mark: u8) -> Self {
        let others = (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
        if !MARK {
            return Self { value: eight_digits(word), divisor: 0, faults: others };
        }
        // A digit 1 where the mark is, which read as a number is the divisor.
        let unit = others >> 7;
        let (mark_byte, before_mark) = ((unit << 8).wrapping_sub(unit), if unit == 0 { 0 } else { unit - 1 });
        let faults = unit & before_mark | (word ^ (ONES * u64::from(mark ^ b'0'))) & mark_byte;
        let closed_up = word & !(before_mark | mark_byte) | (word & before_mark) << 8;
        Self { value: eight_digits(closed_up), divisor: eight_digits(unit), faults }
    }
}

/// The low half. Multiplying halves is one instruction on every vector unit.
#[inline(always)]
fn narrow(number: u64) -> u64 {
    number & 0xFFFF_FFFF
}

#[inline(always)]
fn at_least_one(number: u64) -> u64 {
    number + u64::from(number == 0)
}

#[inline(always)]
fn shift_up(word: u64, bits: u64) -> u64 {
    if bits < 64 { word << bits } else { 0 }
}

/// Exact below [`EXACT`]. AVX2 has no instruction for this conversion.
#[inline(always)]
fn to_double(number: u64) -> f64 {
    f64::from_bits(number | EXACT.to_bits()) - EXACT
}
