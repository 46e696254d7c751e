//! The 16 bytes that stand for a string in a column.

use crate::runtime::simd::Sixteen;

/// One string. Unused bytes are zero, so two short strings are equal exactly when their views are.
///
/// ```text
/// short:  | length: u32 | up to 12 bytes of text                   |
/// long:   | length: u32 | first 4 bytes | buffer: u32 | offset: u32 |
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(C, align(8))]
pub struct View([u8; 16]);

impl View {
    /// The longest string that a view holds itself.
    pub const INLINE: usize = 12;

    #[inline(always)]
    pub fn from_bits(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    #[inline(always)]
    pub fn bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    /// The view of a short string. Overlapping loads stand in for a call to `memcpy`.
    #[inline(always)]
    pub fn short(text: &[u8]) -> Self {
        debug_assert!(text.len() <= Self::INLINE);
        let length = text.len();
        let content = if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
            u128::from(u64::from_le_bytes(*head))
                | u128::from(u64::from(u32::from_le_bytes(*tail)) >> (8 * (12 - length))) << 64
        } else if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
            u128::from(
                u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << (8 * (length - 4)),
            )
        } else if length > 0 {
            let byte = |at: usize| u32::from(text[at]) << (8 * at);
            u128::from(byte(0) | byte(length / 2) | byte(length - 1))
        } else {
            0
        };
        Self::from_bits(content << 32 | length as u128)
    }

    /// The view of the `length` bytes at `offset` in `source`, which is buffer number `buffer` of its column.
    #[inline(always)]
    pub fn within(source: &[u8], offset: usize, length: usize, buffer: u32) -> Self {
        match source.get(offset..offset + Self::INLINE).and_then(<[u8]>::first_chunk) {
            Some(start) => Self::starting(start, offset as u32, length as u32, buffer),
            // Only a short string leaves so little room.
            None => Self::short(&source[offset..offset + length]),
        }
    }

    /// Like [`Self::within`], given the bytes at `offset`. Two loads and their masks serve every length without a branch.
    #[inline(always)]
    pub fn starting(start: &[u8; Self::INLINE], offset: u32, length: u32, buffer: u32) -> Self {
        /// For each length, the bits of each half that hold text, and those of the second that hold a place.
        const KEPT: [[u64; 4]; 14] = {
            let mut masks = [[u64::MAX, 0, u64::MAX, 0]; 14];
            let mut length = 0;
            while length <= View::INLINE {
                let text = ((1u128 << (8 * length)) - 1) << 32;
                masks[length] = [text as u64, (text >> 64) as u64, 0, 0];
                length += 1;
            }
            masks
        };
        let [first, second, place, _] = &KEPT[length.min(Self::INLINE as u32 + 1) as usize];
        let word = |at: usize| u64::from_le_bytes(*start[at..].first_chunk().expect("eight bytes"));
        let first = word(0) << 32 & first | u64::from(length);
        let second = word(4) & second | (u64::from(buffer) | u64::from(offset) << 32) & place;
        Self(bytemuck::cast([first.to_le(), second.to_le()]))
    }

    /// The length in bytes.
    #[inline(always)]
    pub fn length(self) -> usize {
        self.bits() as u32 as usize
    }

    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.length() <= Self::INLINE
    }

    /// The length and the first four bytes. Strings whose heads differ are unequal.
    #[inline(always)]
    pub fn head(self) -> u64 {
        self.bits() as u64
    }

    /// The rest of a short string.
    #[inline(always)]
    pub fn tail(self) -> u64 {
        (self.bits() >> 64) as u64
    }

    /// A short string's bytes, and then zeros.
    #[inline(always)]
    pub fn window(self) -> Sixteen {
        bytemuck::cast((self.bits() >> 32).to_le_bytes())
    }

    /// Zero for the empty string.
    #[inline(always)]
    pub fn first_byte(&self) -> u8 {
        self.0[4]
    }

    /// A short string's bytes.
    #[inline(always)]
    pub(super) fn inline_text(&self) -> &[u8] {
        &self.0[4..4 + self.length()]
    }

    /// A long string's buffer and offset.
    #[inline(always)]
    pub(super) fn place(self) -> (usize, usize) {
        ((self.bits() >> 64) as u32 as usize, (self.bits() >> 96) as usize)
    }

    #[inline(always)]
    pub(super) fn moved_to(self, buffer: usize, offset: usize) -> Self {
        Self::from_bits(u128::from(self.head()) | (buffer as u128) << 64 | (offset as u128) << 96)
    }
}
