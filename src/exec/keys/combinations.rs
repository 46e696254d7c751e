//! Remembers ids for keys that take few combinations of values for now, so that each is hashed only once.
//!
//! That is so where each key comes from a small dictionary, is the same throughout a batch, or is an integer of
//! narrow range. The keys are then the digits of an index into a plain array, which lasts until one of them moves on.

use std::sync::Arc;

use super::coder::Extent;
use crate::column::order::compare_rows;
use crate::column::{Flat, Form, NO_ROW, Physical, Vector};

const MOST_COMBINATIONS: u64 = 1 << 16;

#[derive(Default)]
pub struct Combinations {
    digits: Vec<Digit>,
    /// The id of each combination, or [`NO_ROW`].
    pub ids: Vec<u32>,
}

/// The values that one key takes.
enum Digit {
    Entries(Arc<Flat>),
    Sole(Flat),
    Range(Extent),
}

impl Digit {
    fn of(key: &Vector, former: Option<&Self>) -> Option<Self> {
        if matches!(key.form(), Form::Dictionary(_)) {
            return Some(Self::Entries(key.stored().clone()));
        }
        Some(match (Extent::of(key.stored()), former) {
            (Some(extent), Some(Self::Range(former))) => Self::Range(former.grown(extent)),
            (Some(extent), _) => Self::Range(extent),
            (None, _) => Self::Sole(key.is_uniform().then(|| key.stored().slice(0..1).compact())?),
        })
    }

    fn radix(&self) -> u64 {
        match self {
            Self::Entries(entries) => entries.len() as u64,
            Self::Sole(_) => 1,
            Self::Range(extent) => extent.digits(),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Entries(own), Self::Entries(others)) => Arc::ptr_eq(own, others),
            (Self::Sole(own), Self::Sole(others)) => compare_rows(own, 0, others, 0).is_eq(),
            (Self::Range(own), Self::Range(others)) => own == others,
            _ => false,
        }
    }
}

/// The digits of these keys, and how many combinations they have, if those are few.
fn few_digits(keys: &[Vector], former: &[Digit]) -> Option<(Vec<Digit>, usize)> {
    let mut count = 1u64;
    let digit = |(index, key)| {
        let digit = Digit::of(key, former.get(index))?;
        count = count.saturating_mul(digit.radix());
        (count <= MOST_COMBINATIONS).then_some(digit)
    };
    let digits = keys.iter().enumerate().map(digit).collect::<Option<_>>()?;
    Some((digits, count as usize))
}

impl Combinations {
    /// Each row's index into [`Self::ids`]; `None` if these keys are better looked up as they are.
    pub fn encode(&mut self, keys: &[Vector], rows: usize) -> Option<Vec<u32>> {
        let is_integer = |key: &Vector| matches!(key.data_type().physical(), Physical::I64 | Physical::Bool);
        let is_flat = |key: &Vector| matches!(key.form(), Form::Flat);
        if rows == 0 || keys.iter().all(|key| is_integer(key) && is_flat(key)) {
            return None;
        }
        let has_range = self.digits.iter().any(|digit| matches!(digit, Digit::Range(_)));
        let (digits, count) = few_digits(keys, &self.digits).or_else(|| few_digits(keys, has_range.then_some(&[])?))?;
        let is_known = digits.len() == self.digits.len() && digits.iter().zip(&self.digits).all(|(a, b)| a.is_same(b));
        if !is_known {
            (self.digits, self.ids) = (digits, Vec::new());
            // A large array only pays if it lasts.
            if count > rows {
                return None;
            }
        }
        self.ids.resize(count, NO_ROW);
        let mut codes = vec![0u32; rows];
        for (key, digit) in keys.iter().zip(&self.digits) {
            match (digit, key.form()) {
                (Digit::Range(extent), _) => extent.add_digits(&key.flat(), &mut codes),
                (_, Form::Dictionary(entries)) => {
                    let radix = digit.radix() as u32;
                    codes.iter_mut().zip(entries.iter()).for_each(|(code, entry)| *code = *code * radix + entry);
                }
                _ => {}
            }
        }
        Some(codes)
    }
}
