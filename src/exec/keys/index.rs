//! Numbers distinct keys from zero, each batch's new ones after all earlier ones, and keeps one copy of each.

use std::borrow::Cow;

use super::coder::{Coder, Extent};
use super::combinations::Combinations;
use super::map::CodeMap;
use crate::column::equal::equal_pairs;
use crate::column::{DataType, Flat, NO_ROW, Vector, gather, selection};

/// The most codes that get a plain array, whose size is then 16 MB.
const DIRECT_CODES: usize = 1 << 22;

/// A key whose hash another key has taken tries again this much further on.
const RETRY_STRIDE: u32 = 0x9E37_79B9;

pub struct KeyIndex {
    types: Vec<DataType>,
    /// Row `id` holds that id's keys.
    keys: Vec<Flat>,
    count: usize,
    key_bytes: usize,
    coder: Coder,
    map: CodeMap,
    direct_limit: usize,
    /// Few rows of the last batch were new, so the next one is looked up before anything is added.
    mostly_known: bool,
    combinations: Combinations,
}

impl KeyIndex {
    /// `expected_rows` is how many rows will be inserted, where that is known.
    pub fn new(types: &[DataType], expected_rows: Option<usize>) -> Self {
        let keys: Vec<Flat> = types.iter().map(Flat::empty).collect();
        let coder = Coder::new(keys.iter().map(Extent::of));
        Self {
            types: types.to_vec(),
            keys,
            count: 0,
            key_bytes: 0,
            coder,
            map: CodeMap::open(expected_rows.unwrap_or(0).min(1 << 16)),
            direct_limit: expected_rows.map_or(DIRECT_CODES, |rows| DIRECT_CODES.min(rows * 8)),
            mostly_known: false,
            combinations: Combinations::default(),
        }
    }

    /// The number of distinct keys.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> usize {
        self.key_bytes + self.map.bytes()
    }

    /// Whether ids come from a plain array, which bounds their number and keeps lookups cheap.
    pub fn is_direct(&self) -> bool {
        matches!(self.map, CodeMap::Direct(_))
    }

    /// The keys, in the order of their ids.
    pub fn keys(&self) -> Vec<Vector> {
        self.types
            .iter()
            .zip(&self.keys)
            .map(|(data_type, keys)| Vector::new(data_type.clone(), keys.clone()))
            .collect()
    }

    /// The id of each row's keys, which are added if they are new.
    pub fn insert(&mut self, keys: &[Vector], rows: usize) -> Vec<u32> {
        if rows > 0 && keys.iter().all(Vector::is_uniform) {
            return vec![self.insert_values(&take_all(keys, &[0]), 1)[0]; rows];
        }
        match self.combinations.encode(keys, rows) {
            Some(codes) => self.insert_combinations(keys, &codes),
            None => self.insert_values(keys, rows),
        }
    }

    /// Looks at the keys of only one row for each combination that has not been seen.
    fn insert_combinations(&mut self, keys: &[Vector], codes: &[u32]) -> Vec<u32> {
        let known = &mut self.combinations.ids[..];
        let mut ids = gather(known, codes, |&id| id);
        let missing = selection::missing(&ids);
        if missing.is_empty() {
            return ids;
        }
        // Any id marks a combination as seen, until its real one is known.
        let is_first = |index: usize| std::mem::take(&mut known[codes[missing[index] as usize] as usize]) == NO_ROW;
        let first_rows = selection::within(Some(&missing), selection::matching(missing.len(), is_first));
        let first_ids = self.insert_values(&take_all(keys, &first_rows), first_rows.len());
        let known = &mut self.combinations.ids[..];
        first_rows.iter().zip(first_ids).for_each(|(&row, id)| known[codes[row as usize] as usize] = id);
        missing.iter().for_each(|&row| ids[row as usize] = known[codes[row as usize] as usize]);
        ids
    }

    fn insert_values(&mut self, keys: &[Vector], rows: usize) -> Vec<u32> {
        let keys: &[Vector] = &keys.iter().map(Vector::flattened).collect::<Vec<_>>();
        self.fit_coder(keys, rows);
        let codes = self.coder.encode(keys, rows);
        let before = self.count;
        let ids = self.insert_codes(keys, &codes);
        self.mostly_known = (self.count - before) * 8 < rows;
        ids
    }

    fn insert_codes(&mut self, keys: &[Vector], codes: &[u32]) -> Vec<u32> {
        let mut ids = self.assign_ids(keys, codes);
        if self.coder.exact_codes().is_none() {
            let equal = equal_pairs(keys, self.keys.iter().map(Cow::Borrowed), &ids);
            if equal.contains(&false) {
                let collided = selection::matching(codes.len(), |row| !equal[row]);
                let codes: Vec<u32> =
                    collided.iter().map(|&row| codes[row as usize].wrapping_add(RETRY_STRIDE)).collect();
                let retried = self.insert_codes(&take_all(keys, &collided), &codes);
                collided.iter().zip(retried).for_each(|(&row, id)| ids[row as usize] = id);
            }
        }
        ids
    }

    /// The id of each code. A row with a new code supplies that id's keys.
    fn assign_ids(&mut self, keys: &[Vector], codes: &[u32]) -> Vec<u32> {
        if !self.mostly_known {
            self.map.reserve(self.count + codes.len());
            let (ids, new_rows) = self.map.find_or_add(codes, self.count as u32);
            self.store(keys, &new_rows);
            return ids;
        }
        let mut ids = self.map.find(codes);
        let missing = selection::missing(&ids);
        if !missing.is_empty() {
            self.map.reserve(self.count + missing.len());
            let codes: Vec<u32> = missing.iter().map(|&row| codes[row as usize]).collect();
            let (found, new_rows) = self.map.find_or_add(&codes, self.count as u32);
            missing.iter().zip(found).for_each(|(&row, id)| ids[row as usize] = id);
            self.store(keys, &selection::within(Some(&missing), new_rows));
        }
        ids
    }

    fn store(&mut self, keys: &[Vector], rows: &[u32]) {
        for (stored, key) in self.keys.iter_mut().zip(keys) {
            let new = key.flat().take(rows).compact();
            self.key_bytes += new.bytes();
            stored.append(&new);
        }
        self.count += rows.len();
    }

    /// Widens the packing, or gives it up, if these keys fall outside it. Stored keys keep their ids.
    fn fit_coder(&mut self, keys: &[Vector], rows: usize) {
        let Coder::Packed { extents, .. } = &self.coder else { return };
        let grown: Vec<_> =
            extents.iter().zip(keys).map(|(old, key)| Some(old.grown(Extent::of(&key.flat())?))).collect();
        if grown.iter().copied().eq(extents.iter().copied().map(Some)) {
            return;
        }
        self.coder = Coder::new(grown);
        match self.coder.exact_codes() {
            Some(codes) if codes <= self.direct_limit => self.map = CodeMap::direct(codes),
            _ if self.count > 0 => self.map = CodeMap::open(self.count + rows),
            _ => {}
        }
        self.reinsert_keys();
    }

    fn reinsert_keys(&mut self) {
        let codes = self.coder.encode(&self.keys(), self.count);
        let ids: Vec<u32> = (0..self.count as u32).collect();
        // The keys are distinct, so one that is displaced has collided, and moves on to its next code.
        let mut displaced = Vec::new();
        self.map.replace(&codes, &ids, |_, former| displaced.push((former, codes[former as usize])));
        while let Some((id, code)) = displaced.pop() {
            let code = code.wrapping_add(RETRY_STRIDE);
            self.map.replace(&[code], &[id], |_, former| displaced.push((former, code)));
        }
    }
}

fn take_all(keys: &[Vector], rows: &[u32]) -> Vec<Vector> {
    keys.iter().map(|key| key.take(rows)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// Enough wide keys that some share a 32-bit hash, arriving so that every layout is passed through.
    #[test]
    fn ids_survive_growth_and_hash_collisions() {
        let mut index = KeyIndex::new(&[DataType::BigInt], None);
        let mut expected = HashMap::new();
        for stride in [1, -3, 4001, 1 << 33, 4001, 1] {
            for block in 0..50 {
                let values: Vec<i64> = (block * 4000..(block + 1) * 4000).map(|value| value * stride).collect();
                let ids = index.insert(&[Vector::new(DataType::BigInt, Flat::new(values.clone()))], values.len());
                for (value, id) in values.into_iter().zip(ids) {
                    assert_eq!(*expected.entry(value).or_insert(id), id);
                    assert_eq!(index.keys[0].slots::<i64>()[id as usize], value);
                }
            }
        }
        assert_eq!(index.count(), expected.len());
    }
}
