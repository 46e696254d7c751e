//! Hashes rows a column at a time. The seed is fixed, so all threads and partitions agree.

use super::flat::{Flat, Lists, Values};
use super::order::float_key;
use super::stride::each_stride;
use super::text::Texts;
use super::vector::{Form, Vector};

const SEED: u64 = 0x243F_6A88_85A3_08D3;
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
const NULL_WORD: u64 = 0xB7E1_5162_8AED_2A6B;

/// Both halves of a wide product, so that each bit of the result depends on every bit of the input.
#[inline(always)]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

/// Adds a word to a hash.
#[inline(always)]
pub fn mix(hash: u64, word: u64) -> u64 {
    fold(hash ^ word, MULTIPLIER)
}

/// A hash of 128 bits of input.
#[inline(always)]
fn wide_word(bits: u128) -> u64 {
    fold(bits as u64 ^ SEED, (bits >> 64) as u64 ^ NULL_WORD)
}

/// A hash for each row. Rows with equal keys get equal hashes, whatever the vectors' forms.
pub fn hash_rows(keys: &[Vector], rows: usize) -> Vec<u64> {
    let mut hashes = vec![SEED; rows];
    for key in keys {
        match key.form() {
            Form::Constant(_) => {
                let word = words(key.stored())[0];
                hashes.iter_mut().for_each(|hash| *hash = mix(*hash, word));
            }
            Form::Dictionary(codes) if key.stored().len() < rows => {
                let words = words(key.stored());
                hashes.iter_mut().zip(codes.iter()).for_each(|(hash, &code)| *hash = mix(*hash, words[code as usize]));
            }
            _ => combine(&key.flat(), &mut hashes, mix),
        }
    }
    hashes
}

/// A word for each value. Values of up to 64 bits that are not NULL are equal exactly when their words are.
pub fn words(column: &Flat) -> Vec<u64> {
    let mut words = vec![0; column.len()];
    combine(column, &mut words, |_, word| word);
    words
}

/// Reduces each value to a word, and merges it into its row's slot.
#[inline(always)]
fn combine(column: &Flat, slots: &mut [u64], merge: impl Fn(u64, u64) -> u64 + Copy) {
    #[inline(always)]
    fn each(words: impl Iterator<Item = u64>, column: &Flat, slots: &mut [u64], merge: impl Fn(u64, u64) -> u64) {
        let pairs = slots.iter_mut().zip(words);
        match &column.validity {
            None => pairs.for_each(|(slot, word)| *slot = merge(*slot, word)),
            Some(validity) => pairs.zip(validity.iter()).for_each(|((slot, word), &valid)| {
                *slot = merge(*slot, std::hint::select_unpredictable(valid, word, NULL_WORD));
            }),
        }
    }
    match &column.values {
        Values::Bool(values) => each(values.iter().map(|&value| value.into()), column, slots, merge),
        Values::I64(values) => each(values.iter().map(|&value| value as u64), column, slots, merge),
        Values::I128(values) => each(values.iter().map(|&value| wide_word(value as u128)), column, slots, merge),
        Values::F64(values) => each(values.iter().map(|&value| float_key(value) as u64), column, slots, merge),
        Values::Text(texts) if texts.has_no_buffers() => {
            each(texts.views().iter().map(|view| key_word(bytemuck::bytes_of(view))), column, slots, merge)
        }
        Values::Text(texts) => each(text_words(texts).into_iter(), column, slots, merge),
        Values::List(lists) => each(list_words(&lists.compact()).into_iter(), column, slots, merge),
    }
}

/// The word of each text, NULL or not.
pub fn text_words(texts: &Texts) -> Vec<u64> {
    let (reader, mut words) = (texts.reader(), vec![0; texts.views().len()]);
    for (row, word) in words.iter_mut().enumerate() {
        *word = key_word(reader.key(row));
    }
    words
}

/// A hash of a text's key. Its words overlap, so there is no branch on its length unless that is over a stride.
#[inline(always)]
fn key_word(key: &[u8]) -> u64 {
    #[inline(always)]
    fn add(hash: u64, part: &[u8]) -> u64 {
        let word = |at: usize| u64::from_le_bytes(*part[at..].first_chunk().expect("a key is longer than a word"));
        let last = part.len().checked_sub(8).expect("a key is longer than a word");
        let (a, b, c, d) = (word(0), word(last.min(8)), word(last - last.min(8)), word(last));
        // For a view, the second product is a constant.
        fold(a ^ hash, d ^ NULL_WORD) ^ fold(a ^ c ^ SEED, b ^ d ^ MULTIPLIER)
    }
    let mut hash = SEED;
    each_stride(
        key.len(),
        #[inline(always)]
        |stride| hash = add(hash, &key[stride.start..][..stride.length]),
    );
    hash ^ key.len() as u64
}

fn list_words(lists: &Lists) -> Vec<u64> {
    let mut elements = vec![SEED; lists.elements.len()];
    combine(&lists.elements, &mut elements, mix);
    lists.spans.iter().map(|span| elements[span.range()].iter().fold(SEED, |hash, &word| mix(hash, word))).collect()
}
