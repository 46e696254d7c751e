//! The index of a block, which says where each field ends, and the vector algorithm that makes it.
//!
//! Each 64 bytes become bitmasks of separators, line ends and quotes, and a prefix XOR of the quotes says which
//! bytes are quoted. That is right only if every quote opens a field, closes one, or is doubled, so the same masks
//! check it. A block that fails the check is split by `csv-core` instead.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::dialect::Dialect;
use super::isa::{Isa, Kernel};
use crate::runtime::simd::prefetch;

/// How far ahead of the index its input is asked for.
const PREFETCH_BYTES: usize = 2048;

/// What a block may contain. Whatever it is known to lack costs its fields nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    pub quotes: bool,
    /// Doubled quotes or escape characters.
    pub escapes: bool,
    pub returns: bool,
    /// Padding, or fields that are otherwise not just as their bounds say.
    pub padding: bool,
    pub non_ascii: bool,
}

impl Features {
    pub const ALL: Self = Self { quotes: true, escapes: true, returns: true, padding: true, non_ascii: true };
}

#[derive(Debug, Default)]
pub struct Index {
    /// The position before the first field, then that of the separator or line end after each field of each
    /// complete row. A CRLF counts as its LF.
    pub bounds: Vec<u32>,
    pub rows: usize,
    pub features: Features,
    /// The starts of the fields whose quote does not close, or closes before the field ends.
    pub misquoted: Vec<u32>,
}

impl Index {
    pub fn reset(&mut self, start: usize) {
        self.bounds.clear();
        self.bounds.push(start as u32 - 1);
        self.misquoted.clear();
        self.rows = 0;
    }

    /// Where the complete rows end.
    pub fn end(&self) -> usize {
        self.bounds[self.bounds.len() - 1] as usize + 1
    }

    /// The bounds of each row, from the one before its first field to its line end.
    pub fn each_row<'a>(&'a self, bytes: &'a [u8], separator: u8) -> impl Iterator<Item = &'a [u32]> {
        let mut rest = &self.bounds[..];
        std::iter::from_fn(move || {
            let fields = 1 + rest[1..].iter().position(|&bound| bytes[bound as usize] != separator)?;
            let row = &rest[..=fields];
            rest = &rest[fields..];
            Some(row)
        })
    }

    /// Where in `bounds` the last line end before the final bound is, or else the first bound.
    pub fn last_row_start(&self, bytes: &[u8], separator: u8) -> usize {
        let earlier = &self.bounds[..self.bounds.len() - 1];
        earlier.iter().rposition(|&bound| bytes[bound as usize] != separator).unwrap_or(0)
    }

    /// Forgets the fields of a row that has no line end.
    pub fn drop_unfinished(&mut self, bytes: &[u8], separator: u8) {
        if self.bounds.len() > 1 && bytes[self.end() - 1] == separator {
            self.bounds.truncate(self.last_row_start(bytes, separator) + 1);
        }
    }

    /// The first misquoted field of a row.
    pub fn misquoted_in(&self, row: &[u32]) -> Option<usize> {
        let start = *self.misquoted.get(self.misquoted.partition_point(|&start| start <= row[0]))?;
        (start <= row[row.len() - 1]).then_some(start as usize)
    }
}

/// Indexes `range` of a block's `bytes`, which starts a row. Gives false if the quotes are irregular.
pub struct VectorIndexer<'a> {
    pub bytes: &'a [u8],
    pub range: Range<usize>,
    pub dialect: Dialect,
    pub index: &'a mut Index,
}

impl Kernel for VectorIndexer<'_> {
    type Output = bool;

    #[inline(always)]
    fn run(self, isa: impl Isa) -> bool {
        let Self { bytes, range, dialect, index } = self;
        index.reset(range.start);
        index.bounds.reserve(range.len() + 128);
        let out = index.bounds.spare_capacity_mut();
        let mut scan = Masks::new(dialect);
        let (mut at, whole_end) = (range.start, range.end - range.len() % 64);
        // Most files have neither quotes nor CRs, so the work for them starts only at the first one.
        while at < whole_end && scan.step::<false>(isa, bytes, at, !0, out) {
            at += 64;
        }
        let before = &bytes[range.start..at];
        let last_content = before.iter().rfind(|&&byte| !dialect.is_padding(byte));
        scan.in_leading_padding = last_content.is_none_or(|&byte| byte == dialect.separator || byte == b'\n').into();
        while at < whole_end {
            scan.step::<true>(isa, bytes, at, !0, out);
            at += 64;
        }
        if at < range.end {
            scan.step::<true>(isa, bytes, at, (1 << (range.end - at)) - 1, out);
        }
        // SAFETY: `step` has written `fields` positions after the one bound that was there.
        unsafe { index.bounds.set_len(1 + scan.fields) };
        index.drop_unfinished(bytes, dialect.separator);
        index.rows = scan.rows;
        index.features = Features {
            quotes: scan.quotes != 0,
            escapes: scan.doubled != 0,
            returns: scan.returns != 0,
            padding: scan.padding != 0 && dialect.trims,
            non_ascii: scan.non_ascii != 0,
        };
        scan.irregular == 0
    }
}

#[derive(Default)]
struct Masks {
    separator: u8,
    quote: u8,
    blanks: [u8; 2],
    /// All ones, or zero where the dialect has no such thing.
    has_quotes: u64,
    has_padding: u64,

    // What the previous 64 bytes pass on, in bit 0.
    after_end: u64,
    after_blank: u64,
    after_closing: u64,
    in_leading_padding: u64,
    in_trailing_padding: u64,
    /// All ones inside quotes.
    quoted: u64,

    fields: usize,
    rows: usize,
    // Not zero once such a thing has been seen.
    quotes: u64,
    doubled: u64,
    returns: u64,
    padding: u64,
    non_ascii: u64,
    irregular: u64,
}

/// Moves the bits up by one, taking in the last call's top bit and leaving its own.
#[inline(always)]
fn following(bits: u64, carry: &mut u64) -> u64 {
    bits << 1 | std::mem::replace(carry, bits >> 63)
}

/// Moves each bit of `starts` past the run of `blanks` that it stands on. The addition's carry does the walking.
#[inline(always)]
fn past(blanks: u64, starts: u64, carry: &mut u64) -> u64 {
    let (sum, overflow) = (starts | *carry).overflowing_add(blanks);
    *carry = overflow.into();
    sum & !blanks
}

impl Masks {
    #[inline(always)]
    fn new(dialect: Dialect) -> Self {
        let Dialect { separator, quote, trims, .. } = dialect;
        let blanks = match separator {
            b' ' => [b'\t'; 2],
            b'\t' => [b' '; 2],
            _ => [b' ', b'\t'],
        };
        let all_if = |condition: bool| if condition { !0 } else { 0 };
        let (has_quotes, has_padding) = (all_if(quote.is_some()), all_if(trims));
        Self { separator, quote: quote.unwrap_or(0), blanks, has_quotes, has_padding, after_end: 1, ..Self::default() }
    }

    /// Indexes those of the 64 bytes from `at` that are in `wanted`.
    /// Unless it is `GENERAL`, it does nothing and gives false if they hold a quote or a CR.
    #[inline(always)]
    fn step<const GENERAL: bool>(
        &mut self,
        isa: impl Isa,
        bytes: &[u8],
        at: usize,
        wanted: u64,
        out: &mut [MaybeUninit<u32>],
    ) -> bool {
        let (window, next) = bytes[at..at + 65].split_first_chunk().expect("65 bytes");
        prefetch(window.as_ptr().wrapping_add(PREFETCH_BYTES));
        let quotes = isa.find(window, self.quote) & wanted;
        let returns = isa.find(window, b'\r') & wanted;
        if !GENERAL && quotes | returns != 0 {
            return false;
        }
        let mut line_ends = isa.find(window, b'\n') & wanted;
        let mut ends = isa.find(window, self.separator) & wanted | line_ends;
        let blanks = isa.find(window, self.blanks[0]) | isa.find(window, self.blanks[1]);
        let after_end;
        if GENERAL {
            let (quotes, blanks) = (quotes & self.has_quotes, blanks & self.has_padding);
            // An opening quote counts as quoted, and a closing one does not.
            let quoted = isa.prefix_xor(quotes) ^ self.quoted;
            self.quoted = (quoted as i64 >> 63) as u64;
            let bare_returns = returns & !(line_ends >> 1 | u64::from(next[0] == b'\n') << 63);
            line_ends = (line_ends | bare_returns) & !quoted;
            ends = (ends | bare_returns) & !quoted;

            after_end = following(ends, &mut self.after_end);
            let (opening, after_closing) = (quotes & quoted, following(quotes & !quoted, &mut self.after_closing));
            let doubled = opening & after_closing;
            let field_starts = past(blanks, after_end, &mut self.in_leading_padding);
            let field_stops = past(blanks, after_closing, &mut self.in_trailing_padding);
            self.irregular |= (opening & !field_starts | field_stops & !(ends | returns)) & !doubled;
            self.quotes |= quotes;
            self.doubled |= doubled;
            self.returns |= returns;
        } else {
            after_end = following(ends, &mut self.after_end);
        }
        self.padding |= (blanks & after_end | following(blanks, &mut self.after_blank) & (ends | returns)) & wanted;
        self.non_ascii |= isa.non_ascii(window);
        isa.positions(ends, at as u32, out[self.fields..].first_chunk_mut().expect("room for a position per byte"));
        self.fields += ends.count_ones() as usize;
        self.rows += line_ends.count_ones() as usize;
        true
    }
}
