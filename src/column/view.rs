//! The 16 bytes that stand for a string in a column.

use std::hint::select_unpredictable;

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
        /// For each length, the bytes of a view that hold text.
        const TEXT_BYTES: [u128; 14] = {
            let mut masks = [0xFFFF_FFFF << 32; 14];
            let mut length = 0;
            while length <= View::INLINE {
                masks[length] = ((1 << (8 * length)) - 1) << 32;
                length += 1;
            }
            masks
        };
        // One wide load and a mask serve every length without a branch, wherever the source has room for it.
        let text = match source.get(offset..).and_then(<[u8]>::first_chunk) {
            Some(wide) => u128::from_le_bytes(*wide) << 32,
            None => Self::short(&source[offset..offset + length.min(Self::INLINE)]).bits(),
        };
        let place = select_unpredictable(length > Self::INLINE, u64::from(buffer) | (offset as u64) << 32, 0);
        Self::from_bits(text & TEXT_BYTES[length.min(Self::INLINE + 1)] | u128::from(place) << 64 | length as u128)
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
