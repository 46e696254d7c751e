//! Wide loads from text that may have other bytes behind it, and the masks that hide those.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use crate::runtime::simd::Sixteen;

/// The bytes in one wide load.
pub const WINDOW: usize = 16;

/// The bytes that a loop over long text takes at once. Most values need one step, so its end is easy to predict.
pub const STRIDE: usize = 2 * WINDOW;

/// The bytes from `at`, with zeros where there are no more.
#[inline(always)]
pub(super) fn read_at<T: Pod>(room: &[u8], at: usize) -> T {
    #[cold]
    #[inline(never)]
    fn pad<'a, T: Pod>(room: &[u8], at: usize, copy: &'a mut MaybeUninit<T>) -> &'a [u8] {
        let copy = bytemuck::bytes_of_mut(copy.write(T::zeroed()));
        copy.iter_mut().zip(room.get(at..).unwrap_or_default()).for_each(|(to, from)| *to = *from);
        copy
    }
    // Choosing between addresses, not values, leaves one wide load.
    let mut copy = MaybeUninit::<T>::uninit();
    bytemuck::pod_read_unaligned(match room.get(at..at + size_of::<T>()) {
        Some(bytes) => bytes,
        None => &pad(room, at, &mut copy)[..size_of::<T>()],
    })
}

/// A part of a string, no longer than [`STRIDE`].
#[derive(Clone, Copy)]
pub struct Stride {
    pub start: usize,
    pub length: usize,
}

impl Stride {
    /// Its bytes, and whatever lies behind them.
    #[inline(always)]
    pub fn windows(self, room: &[u8]) -> [Sixteen; 2] {
        read_at(room, self.start)
    }

    /// Copies its windows to `out`, from `at` on.
    #[inline(always)]
    pub fn copy(self, room: &[u8], out: &mut [u8], at: usize) {
        out[at..at + STRIDE].copy_from_slice(bytemuck::bytes_of(&self.windows(room)));
    }

    /// The bits that `find` gives for its bytes.
    #[inline(always)]
    pub fn marked(self, room: &[u8], find: impl Fn(Sixteen) -> u32) -> u32 {
        let [first, second] = self.windows(room);
        (find(first) | find(second) << WINDOW) & ((1u64 << self.length) - 1) as u32
    }
}

/// Whether `find`, which gives a bit for each byte of a window, marks any of the first `length` bytes of `room`.
#[inline(always)]
pub fn any_marked(room: &[u8], length: usize, find: impl Fn(Sixteen) -> u32) -> bool {
    let mut found = 0;
    each_stride(
        length,
        #[inline(always)]
        |stride| found |= stride.marked(room, &find),
    );
    found != 0
}

/// Covers a length with strides. Zero gets one too. Where there are several they are all full, so the last overlaps.
///
/// `step` is compiled twice, so mark it `#[inline(always)]`.
#[inline(always)]
pub fn each_stride(length: usize, mut step: impl FnMut(Stride)) {
    if length <= STRIDE {
        return step(Stride { start: 0, length });
    }
    let (mut start, last) = (0, length - STRIDE);
    while start < length {
        step(Stride { start: start.min(last), length: STRIDE });
        start += STRIDE;
    }
}
