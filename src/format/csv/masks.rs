//! The vector algorithm that indexes a block.
//!
//! Each 64 bytes become bitmasks of separators, line ends and quotes, and a prefix XOR of the quotes says which
//! bytes are quoted. That is right only if every quote opens a field, closes one, or is doubled, so the same masks
//! check it. Where that fails, a walk over the quotes alone sorts out padding and inch marks.
//!
//! The masks of 4 KB are made first and then combined, in plain loops that handle several at a time.

use std::ops::Range;

use bytemuck::Zeroable;

use super::dialect::{Dialect, is_line_end};
use super::index::{Features, Index};
use super::isa::{Isa, Kernel, TILE};
use crate::runtime::simd::prefetch;

const TILE_BYTES: usize = TILE * 64;

/// How far ahead text is asked for: half of a tile as masks are made and half as they are used, so memory never idles.
const AHEAD: usize = TILE_BYTES;

/// A tile's masks are at `1..=TILE`, with the last of the tile before it at 0, and the next tile's first after them.
type Masks = [u64; TILE + 2];

/// Indexes `range` of a block's `bytes`, which starts a row. Gives false if text follows a closing quote.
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
        let (mut tile, mut fields) = (Tile::new(), 0);
        for start in range.clone().step_by(TILE_BYTES) {
            let length = TILE_BYTES.min(range.end - start);
            if tile.load(isa, &bytes[start..], length, &dialect) {
                let (quoted, rows) = (tile.quoted, tile.rows);
                tile.combine::<true>();
                if !tile.has_tight_quotes() {
                    (tile.quoted, tile.rows) = (quoted, rows);
                    if !tile.keep_field_quotes(&bytes[range.clone()], start - range.start, &dialect) {
                        return false;
                    }
                    tile.combine::<true>();
                }
            } else {
                tile.combine::<false>();
            }
            let (ends, out) = (&tile.ends[1..=length.div_ceil(64)], &mut index.bounds.spare_capacity_mut()[fields..]);
            let ahead = bytes.as_ptr().wrapping_add(start + AHEAD + TILE_BYTES / 2);
            fields += isa.positions(ends, start as u32, out, |at| prefetch(ahead.wrapping_add(at * 32)));
        }
        // SAFETY: `fields` positions have been written after the one bound that was there.
        unsafe { index.bounds.set_len(1 + fields) };
        index.drop_unfinished(bytes, dialect.separator);
        (index.rows, index.features) = (tile.rows as usize, tile.features);
        true
    }
}

struct Tile {
    separators: Masks,
    feeds: Masks,
    returns: Masks,
    quotes: Masks,
    blanks: Masks,
    /// The separators and line ends outside quotes.
    ends: Masks,
    closing_quotes: Masks,
    /// All ones where the 64 bytes start inside quotes.
    starts_quoted: Masks,
    /// All ones if the tile ends inside quotes.
    quoted: u64,
    /// 1 if the tile ends with an escape character that is not itself escaped.
    escapes_next: u64,
    rows: u64,
    features: Features,
}

/// The bytes that follow those of `masks[at]`.
#[inline(always)]
fn after(masks: &Masks, at: usize) -> u64 {
    masks[at] << 1 | masks[at - 1] >> 63
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The bytes that `escapes` take the meaning from. Of a run of them, every other one is itself escaped.
#[inline(always)]
fn escaped(escapes: u64, carry: &mut u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let escapes = escapes & !*carry;
    let run_starts = escapes & !(escapes << 1);
    // Adding its first bit clears a run, which tells the runs that start on even bits from the others.
    let even_runs = escapes & !escapes.wrapping_add(run_starts & EVEN);
    let active = even_runs & EVEN | escapes & !even_runs & !EVEN;
    active << 1 | std::mem::replace(carry, active >> 63)
}

#[inline(always)]
fn any(masks: &Masks) -> bool {
    masks[1..=TILE].iter().fold(0, |all, mask| all | mask) != 0
}

impl Tile {
    #[inline(always)]
    fn new() -> Self {
        let [separators, feeds, returns, quotes, blanks, mut ends, closing_quotes, starts_quoted] = [[0; TILE + 2]; 8];
        ends[TILE] = 1 << 63;
        let (quoted, escapes_next, rows, features) = Default::default();
        Self {
            separators,
            feeds,
            returns,
            quotes,
            blanks,
            ends,
            closing_quotes,
            starts_quoted,
            quoted,
            escapes_next,
            rows,
            features,
        }
    }

    /// Moves on to the first `length` of `bytes`. Gives whether quotes have any bearing on them.
    #[inline(always)]
    fn load(&mut self, isa: impl Isa, bytes: &[u8], length: usize, dialect: &Dialect) -> bool {
        for masks in [&mut self.blanks, &mut self.ends, &mut self.closing_quotes] {
            masks[0] = masks[TILE];
        }
        let (separator, quote) = (dialect.separator, dialect.quote.unwrap_or(0));
        let (space, tab) =
            (if separator == b' ' { b'\t' } else { b' ' }, if separator == b'\t' { b' ' } else { b'\t' });
        let count = length.div_ceil(64).min(TILE);
        let windows = &bytes.as_chunks().0[..count];
        // Making masks is what takes the time, so quotes and returns are only watched for until the first comes.
        let Features { quotes: expects_quotes, returns: expects_returns, .. } = self.features;
        let (mut unexpected, mut non_ascii) = (Zeroable::zeroed(), Zeroable::zeroed());
        for (at, window) in (1..).zip(windows) {
            prefetch(bytes.as_ptr().wrapping_add(AHEAD + (at - 1) * 32));
            let window: &[u8; 64] = &{ *window };
            isa.find(window, [separator], &mut self.separators[at]);
            isa.find(window, *b"\n", &mut self.feeds[at]);
            isa.find(window, [space, tab], &mut self.blanks[at]);
            match expects_returns {
                true => isa.find(window, *b"\r", &mut self.returns[at]),
                false => isa.watch_for(window, b'\r', &mut unexpected),
            }
            match expects_quotes {
                true => isa.find(window, [quote], &mut self.quotes[at]),
                false => isa.watch_for(window, quote, &mut unexpected),
            }
            isa.watch_for_non_ascii(window, &mut non_ascii);
        }
        if isa.has_seen(unexpected) {
            for (at, window) in (1..).zip(windows) {
                isa.find(window, *b"\r", &mut self.returns[at]);
                isa.find(window, [quote], &mut self.quotes[at]);
            }
        }
        self.feeds[TILE + 1] = u64::from(bytes[length] == b'\n');
        if length < TILE_BYTES {
            for masks in [&mut self.separators, &mut self.feeds, &mut self.returns, &mut self.quotes, &mut self.blanks]
            {
                masks[length / 64 + 1] &= (1 << (length % 64)) - 1;
                masks[length / 64 + 2..].fill(0);
            }
        }
        if let Some(escape) = dialect.escape {
            for (at, window) in (1..).zip(windows) {
                let mut escapes = 0;
                isa.find(window, [escape], &mut escapes);
                self.quotes[at] &= !escaped(escapes, &mut self.escapes_next);
                self.features.escapes |= escapes != 0;
            }
        }
        if !dialect.trims {
            self.blanks.fill(0);
        }
        let has_quotes = dialect.quote.is_some() && any(&self.quotes);
        self.features.quotes |= has_quotes;
        self.features.non_ascii |= isa.has_seen(non_ascii);
        has_quotes || self.quoted | self.closing_quotes[0] >> 63 != 0
    }

    /// Finds the ends of fields.
    #[inline(always)]
    fn combine<const QUOTES: bool>(&mut self) {
        if QUOTES {
            let mut quoted = self.quoted;
            for at in 1..TILE + 1 {
                self.starts_quoted[at] = quoted;
                quoted ^= u64::from(self.quotes[at].count_ones() & 1).wrapping_neg();
            }
            self.quoted = quoted;
        }
        let (mut rows, mut returns, mut padding) = (0, 0, 0);
        for at in 1..TILE + 1 {
            // An opening quote counts as quoted, and a closing one does not.
            let quoted = if QUOTES { prefix_xor(self.quotes[at]) ^ self.starts_quoted[at] } else { 0 };
            let before_feeds = self.feeds[at] >> 1 | self.feeds[at + 1] << 63;
            let line_ends = (self.feeds[at] | self.returns[at] & !before_feeds) & !quoted;
            self.ends[at] = self.separators[at] & !quoted | line_ends;
            self.closing_quotes[at] = if QUOTES { self.quotes[at] & !quoted } else { 0 };
            rows += u64::from(line_ends.count_ones());
            returns |= self.returns[at];
        }
        for at in 1..TILE + 1 {
            padding |= self.blanks[at] & after(&self.ends, at) | after(&self.blanks, at) & self.stops(at);
        }
        self.rows += rows;
        self.features.returns |= returns != 0;
        self.features.padding |= padding != 0;
    }

    /// The bytes that may follow a field.
    #[inline(always)]
    fn stops(&self, at: usize) -> u64 {
        self.ends[at] | self.returns[at]
    }

    /// Whether each quote is doubled, or at the very start or end of its field.
    #[inline(always)]
    fn has_tight_quotes(&mut self) -> bool {
        let (mut any_misplaced, mut any_doubled) = (0, 0);
        for at in 1..TILE + 1 {
            let (opening, after_closing) =
                (self.quotes[at] & !self.closing_quotes[at], after(&self.closing_quotes, at));
            let doubled = opening & after_closing;
            any_misplaced |= (opening & !after(&self.ends, at) | after_closing & !self.stops(at)) & !doubled;
            any_doubled |= doubled;
        }
        self.features.escapes |= any_doubled != 0 && any_misplaced == 0;
        any_misplaced == 0
    }

    /// Forgets the quotes that stand in the middle of unquoted fields. The tile is at `start` in `text`.
    /// Gives false if anything but padding follows a closing quote.
    #[inline(never)]
    fn keep_field_quotes(&mut self, text: &[u8], start: usize, dialect: &Dialect) -> bool {
        let is_content = |byte: &&u8| !dialect.is_padding(**byte);
        let is_bound = |byte: &u8| *byte == dialect.separator || is_line_end(*byte);
        let may_close =
            |at: usize| text[at + 1] == text[at] || text[at + 1..].iter().find(is_content).is_some_and(is_bound);
        let (mut quoted, mut closed_at) = (self.quoted != 0, (self.closing_quotes[0] >> 63 == 1).then(|| start - 1));
        if closed_at.is_some_and(|at| !may_close(at)) {
            return false;
        }
        for (first, quotes) in (start..).step_by(64).zip(&mut self.quotes[1..=TILE]) {
            let mut left = *quotes;
            while left != 0 {
                let at = first + left.trailing_zeros() as usize;
                left &= left - 1;
                if quoted {
                    (quoted, closed_at) = (false, Some(at));
                    if !may_close(at) {
                        return false;
                    }
                } else if closed_at.is_some_and(|closed| closed + 1 == at) {
                    (quoted, self.features.escapes) = (true, true);
                } else {
                    quoted = text[..at].iter().rfind(is_content).is_none_or(is_bound);
                    *quotes &= !(u64::from(!quoted) << (at - first));
                }
            }
        }
        true
    }
}
