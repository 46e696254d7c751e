//! A map from codes to ids that works on a batch at a time.
//!
//! Slots are atomic so that a join can fill the map from all threads; a relaxed load or store is a plain move.
//! They hold `id + 1`, which makes zeroed memory an empty map and an empty slot read as [`NO_ROW`].

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::column::{NO_ROW, gather, selection};
use crate::runtime::simd::{prefetch, vectorized};

/// How many lookups ahead a slot is prefetched: enough to cover a trip to memory.
const LOOKAHEAD: usize = 32;

/// A table up to this many slots is kept sparse, as it stays in cache and collisions are what cost.
const SMALL_SLOTS: usize = 80_000;

pub enum CodeMap {
    /// The code is the index.
    Direct(Vec<AtomicU32>),
    /// Linear probing. A slot has the code in its high half.
    Open(Vec<AtomicU64>),
}

#[inline(always)]
fn entry(code: u32, id: u32) -> u64 {
    u64::from(code) << 32 | u64::from(id + 1)
}

#[inline(always)]
fn id_in(slot: u64) -> u32 {
    (slot as u32).wrapping_sub(1)
}

#[inline(always)]
fn holds(slot: u64, code: u32) -> bool {
    (slot >> 32) as u32 == code
}

/// Where the search for a code starts. Packed codes come in regular strides, so they are scrambled first.
#[inline(always)]
fn home(slots: &[AtomicU64], code: u32) -> u32 {
    let product = code.wrapping_mul(0x9E37_79B9);
    // One product alone maps some strides to dense clumps.
    let scrambled = (product ^ product >> 15).wrapping_mul(0x85EB_CA6B);
    ((u64::from(scrambled) * u64::from(slots.len() as u32)) >> 32) as u32
}

/// From `at` on, the first slot that is empty or holds `code`, and its content.
#[inline(always)]
fn seek(slots: &[AtomicU64], code: u32, mut at: usize) -> (&AtomicU64, u64) {
    loop {
        let Some(slot) = slots.get(at) else {
            at = 0;
            continue;
        };
        let content = slot.load(Relaxed);
        if content == 0 || holds(content, code) {
            return (slot, content);
        }
        at += 1;
    }
}

/// The home slot of each code, in a loop of its own that leaves the lookups little to do but wait for memory.
fn homes(slots: &[AtomicU64], codes: &[u32]) -> Vec<u32> {
    let mut homes = codes.to_vec();
    vectorized(
        #[inline(always)]
        || homes.iter_mut().for_each(|code| *code = home(slots, *code)),
    );
    homes
}

/// Starts loading the slot that a later row will want.
#[inline(always)]
pub fn prefetch_ahead<T>(slots: &[T], positions: &[u32], row: usize) {
    if let Some(slot) = positions.get(row + LOOKAHEAD).and_then(|&at| slots.get(at as usize)) {
        prefetch(slot);
    }
}

fn slots_for(entries: usize) -> usize {
    (entries * 2).max((entries * 8).min(SMALL_SLOTS)).clamp(16, u32::MAX as usize)
}

impl CodeMap {
    /// A map for codes below `codes`.
    pub fn direct(codes: usize) -> Self {
        Self::Direct(bytemuck::zeroed_vec(codes))
    }

    /// A map with room for `entries` codes of any value.
    pub fn open(entries: usize) -> Self {
        Self::Open(bytemuck::zeroed_vec(slots_for(entries)))
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Direct(slots) => size_of_val(&**slots),
            Self::Open(slots) => size_of_val(&**slots),
        }
    }

    /// Makes room for `entries` codes in all.
    pub fn reserve(&mut self, entries: usize) {
        if let Self::Open(slots) = self
            && slots.len() < slots_for(entries)
        {
            let larger: Vec<AtomicU64> = bytemuck::zeroed_vec(slots_for(entries * 2));
            for content in slots.iter().map(|slot| slot.load(Relaxed)).filter(|&content| content != 0) {
                let code = (content >> 32) as u32;
                seek(&larger, code, home(&larger, code) as usize).0.store(content, Relaxed);
            }
            *slots = larger;
        }
    }

    /// The id of each code, or [`NO_ROW`].
    pub fn find(&self, codes: &[u32]) -> Vec<u32> {
        let slots = match self {
            Self::Direct(slots) => return gather(slots, codes, |slot| slot.load(Relaxed).wrapping_sub(1)),
            Self::Open(slots) => slots.as_slice(),
        };
        // The first pass reads each home slot without a branch, so many cache misses are in flight at once.
        let homes = homes(slots, codes);
        let contents = gather(slots, &homes, |slot| slot.load(Relaxed));
        let (mut ids, mut goes_on) = (vec![0; codes.len()], vec![false; codes.len()]);
        let each = ids.iter_mut().zip(&mut goes_on).zip(contents.iter().zip(codes));
        vectorized(
            #[inline(always)]
            || {
                for ((id, goes_on), (&content, &code)) in each {
                    (*id, *goes_on) = (id_in(content), (content != 0) & !holds(content, code));
                }
            },
        );
        let mut unsettled = selection::flagged(&goes_on);
        let mut count = unsettled.len();
        let mut distance = 1;
        while count > 0 {
            for index in 0..std::mem::take(&mut count) {
                let row = unsettled[index] as usize;
                let at = homes[row] as usize + distance;
                let content = slots[if at < slots.len() { at } else { at - slots.len() }].load(Relaxed);
                ids[row] = id_in(content);
                unsettled[count] = row as u32;
                count += usize::from((content != 0) & !holds(content, codes[row]));
            }
            distance += 1;
        }
        ids
    }

    /// The id of each code. New codes are numbered from `next_id`, and the rows that brought them are returned too.
    /// There must be room for all of `codes`.
    pub fn find_or_add(&mut self, codes: &[u32], next_id: u32) -> (Vec<u32>, Vec<u32>) {
        let (mut ids, mut new_rows, mut added) = (vec![0; codes.len()], vec![0u32; codes.len()], 0);
        // Whether a code is new is hard to predict, so the slot is written back either way.
        let mut settle = |row: usize, found: u32| {
            let id = select_unpredictable(found == NO_ROW, next_id + added as u32, found);
            new_rows[added] = row as u32;
            added += usize::from(found == NO_ROW);
            id
        };
        let rows = ids.iter_mut().zip(codes).enumerate();
        match self {
            Self::Direct(slots) => {
                for (row, (id, &code)) in rows {
                    prefetch_ahead(slots, codes, row);
                    let slot = slots[code as usize].get_mut();
                    *id = settle(row, slot.wrapping_sub(1));
                    *slot = *id + 1;
                }
            }
            Self::Open(slots) => {
                let (slots, homes) = (slots.as_slice(), homes(slots, codes));
                // As in `find`, a first pass without branches settles the rows that need no more than their home slot.
                let (mut unsettled, mut count) = (vec![0u32; codes.len()], 0);
                for (row, (id, &code)) in rows {
                    prefetch_ahead(slots, &homes, row);
                    let slot = &slots[homes[row] as usize];
                    let content = slot.load(Relaxed);
                    *id = settle(row, id_in(content));
                    slot.store(select_unpredictable(content == 0, entry(code, *id), content), Relaxed);
                    unsettled[count] = row as u32;
                    count += usize::from((content != 0) & !holds(content, code));
                }
                for row in unsettled[..count].iter().map(|&row| row as usize) {
                    let (slot, content) = seek(slots, codes[row], homes[row] as usize + 1);
                    ids[row] = settle(row, id_in(content));
                    slot.store(entry(codes[row], ids[row]), Relaxed);
                }
            }
        }
        new_rows.truncate(added);
        (ids, new_rows)
    }

    /// Sets each code's id, from any thread, and calls `displaced` with the new and the former id where it had one.
    pub fn replace(&self, codes: &[u32], ids: &[u32], mut displaced: impl FnMut(u32, u32)) {
        let homes = if let Self::Open(slots) = self { homes(slots, codes) } else { Vec::new() };
        for (row, (&code, &id)) in codes.iter().zip(ids).enumerate() {
            let former = match self {
                Self::Direct(slots) => {
                    prefetch_ahead(slots, codes, row);
                    slots[code as usize].swap(id + 1, Relaxed).wrapping_sub(1)
                }
                Self::Open(slots) => loop {
                    prefetch_ahead(slots, &homes, row);
                    let (slot, content) = seek(slots, code, homes[row] as usize);
                    if slot.compare_exchange(content, entry(code, id), Relaxed, Relaxed).is_ok() {
                        break id_in(content);
                    }
                },
            };
            if former != NO_ROW {
                displaced(id, former);
            }
        }
    }
}
