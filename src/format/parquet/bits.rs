//! Small integers as Parquet stores them: varints, packed bits, and the hybrid of packed bits and repeats.
//!
//! Bits are packed from the lowest bit of each byte up.

use bytes::Bytes;

use super::fault::{cut_short, damaged};
use crate::error::Result;
use crate::runtime::simd::vectorized;

pub fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A varint with the sign in its lowest bit.
pub fn put_signed(value: i64, out: &mut Vec<u8>) {
    put_varint((value << 1 ^ value >> 63) as u64, out);
}

/// Reads at `position`, and moves it on.
pub fn varint(bytes: &[u8], position: &mut usize) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.get(*position).ok_or_else(cut_short)?;
        *position += 1;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(damaged("a number is too long"))
}

pub fn signed(bytes: &[u8], position: &mut usize) -> Result<i64> {
    varint(bytes, position).map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
}

/// The bits that `greatest` needs.
pub fn width_of(greatest: u64) -> usize {
    (u64::BITS - greatest.leading_zeros()) as usize
}

/// Fills `out` with values of `width` bits, the first of them at `bit`.
#[inline(always)]
pub fn unpack<T>(bytes: &[u8], mut bit: usize, width: usize, out: &mut [T], convert: impl Fn(u64) -> T) -> Result<()> {
    if bit + out.len() * width > bytes.len() * 8 {
        return Err(cut_short());
    }
    let mask = !u64::MAX.unbounded_shl(width as u32);
    let mut rest = out;
    if width <= 25 {
        // Eight values take `width` bytes, so each lies at the same place in every group of eight.
        let starts: [usize; 8] = std::array::from_fn(|index| bit % 8 + index * width);
        let (places, shifts) = (starts.map(|start| start / 8), starts.map(|start| start as u32 % 8));
        vectorized(
            #[inline(always)]
            || {
                while let Some(group) = bytes.get(bit / 8..).and_then(<[u8]>::first_chunk::<36>)
                    && let Some(slots) = rest.split_off_mut(..8)
                {
                    let word = |index: usize| {
                        u32::from_le_bytes(*group[places[index] % 32..].first_chunk().expect("four bytes"))
                    };
                    let values: [u32; 8] = std::array::from_fn(|index| word(index) >> shifts[index] & mask as u32);
                    slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = convert(value.into()));
                    bit += 8 * width;
                }
            },
        );
    }
    // One load of eight bytes covers a value of up to 57 bits, wherever in a byte it starts.
    let loadable = if width > 57 { 0 } else { (bytes.len().saturating_sub(7) * 8).saturating_sub(bit) / width.max(1) };
    let (near, far) = rest.split_at_mut(loadable.min(rest.len()));
    for slot in near {
        // SAFETY: `loadable` counts only values that start at least eight bytes before the end.
        let word = unsafe { bytes.as_ptr().add(bit / 8).cast::<[u8; 8]>().read() };
        *slot = convert(u64::from_le_bytes(word) >> (bit % 8) & mask);
        bit += width;
    }
    for slot in far {
        let word = bytes[bit / 8..].iter().take(9).rfold(0, |word, &byte| word << 8 | u128::from(byte));
        *slot = convert((word >> (bit % 8)) as u64 & mask);
        bit += width;
    }
    Ok(())
}

/// Appends values that fit `width` bits, and then zeros up to a multiple of `group` values.
#[inline(always)]
pub fn pack<T: Copy + Into<u64>>(values: &[T], width: usize, group: usize, out: &mut Vec<u8>) {
    let (mut position, length) = (out.len(), values.len().next_multiple_of(group) * width / 8);
    let end = position + length;
    out.resize(end + 8, 0);
    let (mut word, mut filled) = (0, 0);
    for &value in values {
        word |= value.into() << filled;
        filled += width;
        if filled >= 64 {
            out[position..position + 8].copy_from_slice(&word.to_le_bytes());
            (position, filled) = (position + 8, filled - 64);
            word = value.into().unbounded_shr((width - filled) as u32);
        }
    }
    out[position..position + 8].copy_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// Appends a run of the hybrid encoding in which one value repeats.
pub fn put_repeat(value: u64, count: usize, width: usize, out: &mut Vec<u8>) {
    put_varint((count as u64) << 1, out);
    out.extend(&value.to_le_bytes()[..width.div_ceil(8)]);
}

/// Appends `values` in the hybrid encoding.
pub fn put_hybrid<T: Copy + Eq + Into<u64>>(values: &[T], width: usize, out: &mut Vec<u8>) {
    /// Repeats are looked for in aligned blocks of this size, which costs next to nothing where there are none.
    const BLOCK: usize = 32;
    let repeated = |block: &[T]| {
        let first = block[0];
        (block[block.len() - 1] == first && block.iter().fold(true, |same, &value| same & (value == first)))
            .then_some(first)
    };
    let mut rest = values;
    while !rest.is_empty() {
        let kind = repeated(&rest[..BLOCK.min(rest.len())]);
        let blocks = rest.chunks(BLOCK).take_while(|block| repeated(block) == kind).count();
        let run;
        (run, rest) = rest.split_at(rest.len().min(blocks * BLOCK));
        if let Some(value) = kind {
            put_repeat(value.into(), run.len(), width, out);
        } else {
            put_varint((run.len().div_ceil(8) as u64) << 1 | 1, out);
            pack(run, width, 8, out);
        }
    }
}

/// Reads the hybrid encoding, which holds levels, dictionary codes and booleans.
pub struct Hybrid {
    bytes: Bytes,
    width: usize,
    /// Where the next run starts.
    position: usize,
    run: Run,
    /// The values left in the run.
    left: usize,
}

enum Run {
    Repeat(u64),
    Packed { bit: usize },
}

impl Hybrid {
    pub fn new(bytes: Bytes, width: usize) -> Result<Self> {
        if width > 32 {
            return Err(damaged(format_args!("codes are {width} bits wide")));
        }
        Ok(Self { bytes, width, position: 0, run: Run::Repeat(0), left: 0 })
    }

    /// Bytes that are one packed run, with no header.
    pub fn packed(bytes: Bytes, width: usize) -> Self {
        Self { position: bytes.len(), bytes, width, run: Run::Packed { bit: 0 }, left: usize::MAX }
    }

    /// Appends the next `count` values.
    pub fn read<T: Copy>(&mut self, mut count: usize, out: &mut Vec<T>, convert: impl Fn(u64) -> T) -> Result<()> {
        out.reserve(count);
        while count > 0 {
            if self.left == 0 {
                self.start_run()?;
            }
            let (start, taken) = (out.len(), count.min(self.left));
            match &mut self.run {
                Run::Repeat(value) => out.resize(start + taken, convert(*value)),
                Run::Packed { bit } => {
                    out.resize(start + taken, convert(0));
                    unpack(&self.bytes, *bit, self.width, &mut out[start..], &convert)?;
                    *bit += taken * self.width;
                }
            }
            self.left -= taken;
            count -= taken;
        }
        Ok(())
    }

    fn start_run(&mut self) -> Result<()> {
        let header = varint(&self.bytes, &mut self.position)?;
        let length = u32::try_from(header >> 1).map_err(|_| damaged("a run is too long"))? as usize;
        if header & 1 == 1 {
            (self.run, self.left) = (Run::Packed { bit: self.position * 8 }, length * 8);
            self.position += length * self.width;
            return Ok(());
        }
        let bytes = self.bytes.get(self.position..self.position + self.width.div_ceil(8)).ok_or_else(cut_short)?;
        let value = bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        if value >> self.width != 0 {
            return Err(damaged("a repeated value is too wide"));
        }
        self.position += bytes.len();
        (self.run, self.left) = (Run::Repeat(value), length);
        Ok(())
    }
}
