//! Selections: ascending lists of the rows that are still wanted.

use super::flat::{Flat, NO_ROW};
use crate::runtime::simd::vectorized;

/// The rows, of `0..rows`, for which `keep` holds. It does not branch on the outcome, which is often unpredictable.
#[inline(always)]
pub fn matching(rows: usize, mut keep: impl FnMut(usize) -> bool) -> Vec<u32> {
    let mut selected = vec![0; rows];
    let mut count = 0;
    for row in 0..rows {
        selected[count] = row as u32;
        count += usize::from(keep(row));
    }
    selected.truncate(count);
    selected
}

/// For each byte, the positions of its set bits, and how many there are.
pub static SET_BITS: [([u8; 8], u8); 256] = {
    let mut table = [([0; 8], 0); 256];
    let mut step = 0;
    while step < 256 * 8 {
        let (byte, bit) = (step / 8, step % 8);
        if byte >> bit & 1 == 1 {
            table[byte].0[table[byte].1 as usize] = bit as u8;
            table[byte].1 += 1;
        }
        step += 1;
    }
    table
};

/// Eight flags as the bits of a byte.
#[inline(always)]
pub fn pack_flags(flags: &[bool; 8]) -> u8 {
    // The product gathers the low bit of each byte in its top byte.
    (u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// The rows whose flag is set, found eight at a time.
pub fn flagged(flags: &[bool]) -> Vec<u32> {
    let mut selected = vec![0; flags.len()];
    let ((groups, rest), out) = (flags.as_chunks::<8>(), &mut selected[..]);
    let count = vectorized(
        #[inline(always)]
        move || {
            let mut count = 0;
            for (index, group) in groups.iter().enumerate() {
                let (positions, set) = &SET_BITS[usize::from(pack_flags(group))];
                let rows: [u32; 8] = std::array::from_fn(|at| 8 * index as u32 + u32::from(positions[at]));
                out[count..][..8].copy_from_slice(&rows);
                count += usize::from(*set);
            }
            count
        },
    );
    selected.truncate(count);
    selected.extend((flags.len() - rest.len()..flags.len()).filter(|&row| flags[row]).map(|row| row as u32));
    selected
}

/// The rows whose id is [`NO_ROW`].
pub fn missing(ids: &[u32]) -> Vec<u32> {
    if !ids.contains(&NO_ROW) {
        return Vec::new();
    }
    flagged(&ids.iter().map(|&id| id == NO_ROW).collect::<Vec<_>>())
}

/// The rows of a BOOLEAN column that are true, and so neither false nor NULL.
pub fn true_rows(condition: &Flat) -> Vec<u32> {
    let values = condition.slots::<bool>();
    match &condition.validity {
        None => flagged(values),
        Some(validity) => {
            flagged(&values.iter().zip(validity.iter()).map(|(value, valid)| value & valid).collect::<Vec<_>>())
        }
    }
}

/// Turns `inner`, which numbers the rows of the selection `outer`, into rows of the whole. `None` selects all.
pub fn within(outer: Option<&[u32]>, mut inner: Vec<u32>) -> Vec<u32> {
    if let Some(outer) = outer {
        inner.iter_mut().for_each(|row| *row = outer[*row as usize]);
    }
    inner
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn flagged_finds_every_set_flag(flags: Vec<bool>) {
            assert_eq!(flagged(&flags), matching(flags.len(), |row| flags[row]));
        }
    }
}
