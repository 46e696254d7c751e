//! Plain numbers of up to 16 bytes, checked and converted a whole column at a time.
//!
//! Each value is loaded as one or two 64-bit words. The arithmetic on them has no branch, so the compiler turns it
//! into vector code, with a value in each lane. A value that is not plain is left for the general parser.

use super::isa::{self, Isa, Kernel};
use super::spans::{Spans, fill, word_at};
use crate::runtime::simd::Level;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = ONES * b'0' as u64;

/// Below this, whole numbers and doubles convert both ways by adding and subtracting it.
const EXACT: f64 = (1u64 << 52) as f64;

/// What to make of the digits.
#[derive(Clone, Copy)]
pub enum Target {
    /// An integer from a text without a decimal mark, no further than `most` from zero.
    Whole { most: u64 },
    /// An integer that is exactly the number times `factor`.
    Scaled { mark: u8, factor: f64, most: u64 },
    /// The bits of a double, if the digits make an integer of at most `most`.
    Double { mark: u8, most: u64 },
}

/// The words of a column. Kept between batches for their memory.
#[derive(Default)]
pub struct Digits {
    lengths: Vec<u32>,
    first: Vec<u64>,
    /// Loaded only if some value is longer than a word.
    last: Vec<u64>,
    is_long: bool,
}

impl Digits {
    #[inline(never)]
    pub fn load(&mut self, spans: Spans<'_>) {
        let (bytes, count) = (spans.bytes, spans.len());
        self.lengths.resize(count, 0);
        self.first.resize(count, 0);
        let (lengths, mut all) = (&mut self.lengths[..count], 0);
        fill(&mut self.first[..count], |row| {
            let span = spans.get(row);
            lengths[row] = span.length() as u32;
            all |= lengths[row].wrapping_add(7);
            word_at(bytes, span.start as usize)
        });
        self.is_long = all >= 16;
        if self.is_long {
            self.last.resize(count, 0);
            fill(&mut self.last[..count], |row| word_at(bytes, spans.get(row).end as usize - 8));
        }
    }

    /// Sets `valid` and `values` for what was loaded. Gives whether that leaves any value that is not empty.
    pub fn convert(&self, target: Target, level: Level, values: &mut [i64], valid: &mut [bool]) -> bool {
        isa::run(level, Conversion { digits: self, target, values, valid })
    }
}

struct Conversion<'a> {
    digits: &'a Digits,
    target: Target,
    values: &'a mut [i64],
    valid: &'a mut [bool],
}

impl Kernel for Conversion<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, _: impl Isa) -> bool {
        if self.digits.is_long { self.for_target::<true>() } else { self.for_target::<false>() }
    }
}

impl Conversion<'_> {
    #[inline(always)]
    fn for_target<const LONG: bool>(self) -> bool {
        match self.target {
            Target::Whole { most } => {
                self.each::<LONG, false>(0, |plain| (plain.signed(plain.digits), plain.digits <= most))
            }
            Target::Scaled { mark, factor, most } => self.each::<LONG, true>(mark, |plain| {
                let product = to_double(plain.digits) * factor;
                let scaled = product / to_double(plain.divisor);
                let whole = (scaled + EXACT).to_bits().wrapping_sub(EXACT.to_bits());
                let is_exact = (plain.digits < EXACT as u64) & (product < EXACT) & (to_double(whole) == scaled);
                (plain.signed(whole), is_exact & (whole <= most))
            }),
            // Both numbers are exact, so their quotient is the nearest double.
            Target::Double { mark, most } => self.each::<LONG, true>(mark, |plain| {
                let size = to_double(plain.digits) / to_double(plain.divisor);
                ((size.to_bits() | u64::from(plain.negative) << 63) as i64, plain.digits <= most.min(EXACT as u64 - 1))
            }),
        }
    }

    #[inline(always)]
    fn each<const LONG: bool, const MARK: bool>(self, mark: u8, finish: impl Fn(Plain) -> (i64, bool)) -> bool {
        let (lengths, count) = (&self.digits.lengths[..], self.digits.lengths.len());
        let (first, values, valid) = (&self.digits.first[..count], &mut self.values[..count], &mut self.valid[..count]);
        let last = if LONG { &self.digits.last[..count] } else { first };
        let mut left = 0;
        for row in 0..count {
            let length = u64::from(lengths[row]);
            let (plain, is_plain) = Plain::read::<LONG, MARK>(first[row], last[row], length, mark);
            let (value, fits) = finish(plain);
            (values[row], valid[row]) = (value, is_plain & fits);
            left |= if is_plain & fits { 0 } else { length };
        }
        left != 0
    }
}

/// The number `digits / divisor`.
#[derive(Clone, Copy)]
struct Plain {
    digits: u64,
    divisor: u64,
    negative: bool,
}

impl Plain {
    /// From the first and last eight bytes of a text. The flag says whether the text is a plain number at all.
    #[inline(always)]
    fn read<const LONG: bool, const MARK: bool>(first: u64, last: u64, length: u64, mark: u8) -> (Self, bool) {
        let negative = first & 0xFF == u64::from(b'-');
        let fits = length <= 16;
        let first = if negative { (first ^ ZEROS) >> 8 } else { first ^ ZEROS };
        let length = length.wrapping_sub(negative.into());
        let has_leading_zero = (first & 0xFF == 0) & (length > 1) & (first & 0xFF00 <= 0x900);
        let starts_well = fits & (length.wrapping_sub(1) < 16) & (first & 0xFF <= 9) & !has_leading_zero;

        // Digits are moved to the top of their word, so that the bytes below them act as leading zeros.
        let bits = length.wrapping_mul(8);
        if !LONG {
            let word = Word::read::<MARK>(shift_up(first, 64u64.wrapping_sub(bits)), mark);
            return (Self { digits: word.value, divisor: word.divisor.max(1), negative }, starts_well & word.is_sound);
        }
        let low = Word::read::<MARK>((last ^ ZEROS) & shift_up(!0, 64 - bits.min(64)), mark);
        let high = Word::read::<MARK>(shift_up(first, 128u64.wrapping_sub(bits)), mark);
        let digits = narrow(high.value) * if low.divisor == 0 { 100_000_000 } else { 10_000_000 } + low.value;
        let divisor = (narrow(high.divisor) * 100_000_000 + low.divisor).max(1);
        let has_one_mark = (low.divisor == 0) | (high.divisor == 0);
        (Self { digits, divisor, negative }, starts_well & low.is_sound & high.is_sound & has_one_mark)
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
    is_sound: bool,
}

impl Word {
    /// Each byte of `word` is its character XOR `0`.
    #[inline(always)]
    fn read<const MARK: bool>(word: u64, mark: u8) -> Self {
        let others = (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
        if !MARK {
            return Self { value: value_of(word), divisor: 0, is_sound: others == 0 };
        }
        // A digit 1 where the mark is, which read as a number is the divisor.
        let unit = others >> 7;
        let (mark_byte, before_mark) = ((unit << 8).wrapping_sub(unit), if unit == 0 { 0 } else { unit - 1 });
        let is_sound = (unit & before_mark == 0) & ((word ^ (ONES * u64::from(mark ^ b'0'))) & mark_byte == 0);
        let closed_up = word & !(before_mark | mark_byte) | (word & before_mark) << 8;
        Self { value: value_of(closed_up), divisor: value_of(unit), is_sound }
    }
}

/// The number that eight digits make, the lowest byte being the first. Neighbours are joined in three rounds.
#[inline(always)]
fn value_of(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    narrow(fours) * 10_000 + (fours >> 32)
}

/// The low half. Multiplying halves is one instruction on every vector unit.
#[inline(always)]
fn narrow(number: u64) -> u64 {
    number & 0xFFFF_FFFF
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
