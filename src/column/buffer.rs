//! A shared run of values that is cheap to clone and to slice.

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::runtime::simd::vectorized;

#[derive(Clone, Debug, Default)]
pub struct Buffer<T> {
    storage: Arc<Vec<T>>,
    range: Range<usize>,
}

impl<T: Copy> Buffer<T> {
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len());
        Self { storage: self.storage.clone(), range: self.range.start + range.start..self.range.start + range.end }
    }

    /// The values at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        gather(self, rows, |&value| value).into()
    }

    /// Like [`Self::take`], with `filler` for each row that is out of range.
    pub fn take_or(&self, rows: &[u32], filler: T) -> Self {
        let values = &**self;
        let Some(last) = values.len().checked_sub(1) else { return vec![filler; rows.len()].into() };
        // Choosing between references, not values, keeps the loop free of branches even for floats.
        let value = |&row: &u32| *select_unpredictable(row as usize <= last, &values[last.min(row as usize)], &filler);
        rows.iter().map(value).collect()
    }

    /// Changes the values, in place unless they are shared.
    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<T>)) {
        if self.len() < self.storage.len() {
            self.storage = Arc::new(self.to_vec());
        }
        let storage = Arc::make_mut(&mut self.storage);
        change(storage);
        self.range = 0..storage.len();
    }

    /// Whether both are the very same stretch of memory.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(&**self, &**other)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.range.clone()]
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self { range: 0..values.len(), storage: Arc::new(values) }
    }
}

impl<T> FromIterator<T> for Buffer<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// What `read` makes of the values at `rows`. One check for all rows halves the work of the loop.
#[inline]
pub fn gather<T, U>(values: &[T], rows: &[u32], read: impl Fn(&T) -> U) -> Vec<U> {
    assert!(greatest(rows).is_none_or(|row| (row as usize) < values.len()), "a row is out of range");
    // SAFETY: no row is greater than the one that was just checked.
    rows.iter().map(|&row| read(unsafe { values.get_unchecked(row as usize) })).collect()
}

pub fn greatest(numbers: &[u32]) -> Option<u32> {
    let greatest = vectorized(
        #[inline(always)]
        || numbers.iter().copied().fold(0, u32::max),
    );
    (!numbers.is_empty()).then_some(greatest)
}

/// Whether there is at most one distinct value. Where there are more, that mostly shows at once.
pub fn all_equal<T: bytemuck::NoUninit>(values: &[T]) -> bool {
    let (bytes, size) = (bytemuck::cast_slice::<T, u8>(values), size_of::<T>());
    // Each value is compared with the next, all in one call.
    values.is_empty() || bytes[..size] == bytes[bytes.len() - size..] && bytes[size..] == bytes[..bytes.len() - size]
}
