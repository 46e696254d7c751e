//! `DELTA_BINARY_PACKED`: integers as bit-packed differences, which also holds the lengths of delta-encoded text.
//!
//! ```text
//! stream: | block size | miniblocks in a block | count | first value | block … |
//! block:  | least difference | a width for each miniblock | packed differences above the least … |
//! ```

use bytes::Bytes;

use super::bits::{pack, put_signed, put_varint, signed, unpack, varint, width_of};
use super::fault::{cut_short, damaged};
use crate::error::Result;

/// Appends `values`. If they are `narrow`, differences wrap at 32 bits, as readers of INT32 expect.
pub fn put_deltas(values: &[i64], narrow: bool, out: &mut Vec<u8>) {
    const MINIBLOCK: usize = 64;
    const MINIBLOCKS: usize = 4;
    const BLOCK: usize = MINIBLOCK * MINIBLOCKS;
    [BLOCK, MINIBLOCKS, values.len()].into_iter().for_each(|number| put_varint(number as u64, out));
    put_signed(values.first().copied().unwrap_or(0), out);
    let mut offsets = [0; BLOCK];
    for (block, before) in values.get(1..).unwrap_or_default().chunks(BLOCK).zip(values.chunks(BLOCK)) {
        let offsets = &mut offsets[..block.len()];
        let mut least = i64::MAX;
        for ((offset, value), before) in offsets.iter_mut().zip(block).zip(before) {
            let difference = value.wrapping_sub(*before);
            let difference = if narrow { (difference as i32).into() } else { difference };
            (*offset, least) = (difference as u64, least.min(difference));
        }
        offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(least as u64));
        put_signed(least, out);
        let widths = out.len();
        out.extend([0; MINIBLOCKS]);
        for (index, miniblock) in offsets.chunks(MINIBLOCK).enumerate() {
            let width = width_of(miniblock.iter().fold(0, |all, offset| all | offset));
            out[widths + index] = width as u8;
            if width > 0 {
                pack(miniblock, width, MINIBLOCK, out);
            }
        }
    }
}

/// Reads a stream. Sums wrap at 64 bits, so only the low half of an INT32 counts.
#[derive(Clone)]
pub struct Deltas {
    bytes: Bytes,
    /// The end of the current miniblock.
    position: usize,
    miniblock_size: usize,
    miniblocks: usize,
    /// The values not yet read.
    left: usize,
    previous: i64,
    least: i64,
    /// Where the widths of the block's later miniblocks lie.
    widths: std::ops::Range<usize>,
    miniblock: Miniblock,
}

#[derive(Clone)]
struct Miniblock {
    bit: usize,
    width: usize,
    left: usize,
}

impl Deltas {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let mut position = 0;
        let mut size = || u32::try_from(varint(&bytes, &mut position)?).map_err(|_| damaged("a block is too long"));
        let (block, miniblocks, left) = (size()? as usize, size()? as usize, size()? as usize);
        if block == 0 || !block.is_multiple_of(miniblocks * 8) {
            return Err(damaged("a block of differences has an impossible size"));
        }
        let previous = signed(&bytes, &mut position)?;
        // The first value is read as a miniblock with one difference of zero.
        let miniblock = Miniblock { bit: 0, width: 0, left: left.min(1) };
        let miniblock_size = block / miniblocks;
        Ok(Self { bytes, position, miniblock_size, miniblocks, left, previous, least: 0, widths: 0..0, miniblock })
    }

    pub fn read(&mut self, count: usize) -> Result<Vec<i64>> {
        self.left = self.left.checked_sub(count).ok_or_else(cut_short)?;
        let mut values = vec![0; count];
        let mut rest = &mut values[..];
        while !rest.is_empty() {
            if self.miniblock.left == 0 {
                self.start_miniblock()?;
            }
            let Miniblock { bit, width, left } = &mut self.miniblock;
            let part;
            (part, rest) = rest.split_at_mut(rest.len().min(*left));
            if *width > 0 {
                unpack(&self.bytes, *bit, *width, part, |offset| offset as i64)?;
            }
            (*bit, *left) = (*bit + part.len() * *width, *left - part.len());
            let (mut value, least) = (self.previous, self.least);
            for slot in part {
                value = value.wrapping_add(slot.wrapping_add(least));
                *slot = value;
            }
            self.previous = value;
        }
        Ok(values)
    }

    /// The bytes that follow the stream.
    pub fn remainder(&self) -> Result<Bytes> {
        let mut walker = self.clone();
        while walker.left > walker.miniblock.left {
            walker.left -= walker.miniblock.left;
            walker.start_miniblock()?;
        }
        if walker.position > self.bytes.len() { Err(cut_short()) } else { Ok(self.bytes.slice(walker.position..)) }
    }

    fn start_miniblock(&mut self) -> Result<()> {
        if self.widths.is_empty() {
            self.least = signed(&self.bytes, &mut self.position)?;
            self.widths = self.position..self.position + self.miniblocks;
            self.position = self.widths.end;
        }
        let width = usize::from(*self.bytes.get(self.widths.start).ok_or_else(cut_short)?);
        if width > 64 {
            return Err(damaged(format_args!("differences are {width} bits wide")));
        }
        self.widths.start += 1;
        self.miniblock = Miniblock { bit: self.position * 8, width, left: self.miniblock_size };
        self.position += self.miniblock_size / 8 * width;
        Ok(())
    }
}
