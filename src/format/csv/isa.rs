//! The few operations on 64 bytes that each instruction set supplies, and the entry points that enable them.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::spans::fill;
use crate::column::selection::{SET_BITS, pack_flags};
use crate::runtime::simd::{self, Level};

/// The masks that are handled together.
pub const TILE: usize = 64;

/// An instruction set. Holding a value of the type proves that this CPU has it.
pub trait Isa: Copy {
    /// A record of whether something was seen, but not where. That costs less than a mask. It starts as zero.
    type Seen: Pod;

    /// Sets bit `i` of `mask` where `bytes[i]` is one of `wanted`.
    fn find<const N: usize>(self, bytes: &[u8; 64], wanted: [u8; N], mask: &mut u64);

    fn watch_for(self, bytes: &[u8; 64], wanted: u8, seen: &mut Self::Seen);

    fn watch_for_non_ascii(self, bytes: &[u8; 64], seen: &mut Self::Seen);

    fn has_seen(self, seen: Self::Seen) -> bool;

    /// Writes `base` plus the position of each set bit to the front of `out`, and gives their number. `out` has 16
    /// slots to spare. `each_mask` is called along the way, with the index of each mask.
    #[inline(always)]
    fn positions(self, masks: &[u64], base: u32, out: &mut [MaybeUninit<u32>], each_mask: impl Fn(usize)) -> usize {
        let (halves, mut firsts, mut count) = (bytemuck::cast_slice::<_, u32>(masks), [[0; 2]; 2 * TILE], 0);
        for (firsts, &(mut bits)) in firsts.iter_mut().zip(halves) {
            firsts[0] = take_four(&mut bits);
            firsts[1] = take_four(&mut bits);
        }
        let mut write = |at: u32, set: &[u8; 8], base: u32| {
            fill(&mut out[at as usize..at as usize + 8], |at| MaybeUninit::new(base.wrapping_add(set[at].into())));
        };
        let pairs = halves.as_chunks::<2>().0.iter().zip(bytemuck::cast_slice::<_, [[u8; 8]; 2]>(&firsts));
        for (at, (halves, firsts)) in pairs.enumerate() {
            each_mask(at);
            for half in 0..2 {
                let (bits, base) = (halves[half], base + 32 * (2 * at + half) as u32);
                write(count, &firsts[half], base.wrapping_sub(EXPONENT_BIAS));
                if bits.count_ones() > 8 {
                    bits.to_le_bytes().into_iter().zip((base..).step_by(8)).fold(count, |count, (byte, base)| {
                        let (set, how_many) = &SET_BITS[usize::from(byte)];
                        write(count, set, base);
                        count + u32::from(*how_many)
                    });
                }
                count += bits.count_ones();
            }
        }
        count as usize
    }
}

const EXPONENT_BIAS: u32 = 127;

/// Clears the four lowest set bits, and gives their positions, each in a byte and raised by [`EXPONENT_BIAS`].
///
/// Few vector units count zeros, but all turn an integer into a float, and the exponent of a lone bit is its position.
#[inline(always)]
fn take_four(bits: &mut u32) -> u32 {
    let mut next = || {
        let lowest = bits.isolate_lowest_one();
        *bits ^= lowest;
        (lowest as i32 as f32).to_bits()
    };
    // The top bit also sets the sign, which lands on the byte of a bit that cannot follow.
    (next() >> 23 | next() >> 15 | next() >> 7 | next() << 1).to_le()
}

/// A loop that is compiled once for each instruction set. `run` and all that it calls must be `#[inline(always)]`.
pub trait Kernel {
    type Output;
    fn run(self, isa: impl Isa) -> Self::Output;
}

/// Runs `kernel` at `level`, or at the best level below it that this CPU has.
#[inline]
pub fn run<K: Kernel>(level: Level, kernel: K) -> K::Output {
    match level.min(simd::level()) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `simd::level` is this high only where the CPU has the features.
        Level::Avx512 => unsafe { x86::with_avx512(kernel) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        Level::Avx2 => unsafe { x86::with_avx2(kernel) },
        _ => kernel.run(Portable),
    }
}

#[derive(Clone, Copy)]
struct Portable;

impl Isa for Portable {
    type Seen = u8;

    #[inline(always)]
    fn find<const N: usize>(self, bytes: &[u8; 64], wanted: [u8; N], mask: &mut u64) {
        let mut flags = [false; 64];
        fill(&mut flags, |at| wanted.iter().fold(false, |any, &byte| any | (bytes[at] == byte)));
        let (groups, mut bits) = (flags.as_chunks().0, [0; 8]);
        fill(&mut bits, |at| pack_flags(&groups[at]));
        *mask = u64::from_le_bytes(bits);
    }

    #[inline(always)]
    fn watch_for(self, bytes: &[u8; 64], wanted: u8, seen: &mut u8) {
        *seen |= bytes.iter().fold(0, |any, &byte| any | u8::from(byte == wanted));
    }

    #[inline(always)]
    fn watch_for_non_ascii(self, bytes: &[u8; 64], seen: &mut u8) {
        *seen |= u8::from(!bytes.is_ascii());
    }

    #[inline(always)]
    fn has_seen(self, seen: u8) -> bool {
        seen != 0
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use std::mem::MaybeUninit;

    use super::{Isa, Kernel};

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx2<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Avx2(()))
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
    pub fn with_avx512<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(Avx512(()))
    }

    #[derive(Clone, Copy)]
    struct Avx2(());

    impl Isa for Avx2 {
        /// The high bit of any byte.
        type Seen = __m256i;

        #[inline(always)]
        fn watch_for(self, bytes: &[u8; 64], wanted: u8, seen: &mut __m256i) {
            for half in bytemuck::cast::<_, [__m256i; 2]>(*bytes) {
                // SAFETY: `self` proves AVX2.
                *seen = unsafe { _mm256_or_si256(*seen, _mm256_cmpeq_epi8(half, _mm256_set1_epi8(wanted as i8))) };
            }
        }

        #[inline(always)]
        fn watch_for_non_ascii(self, bytes: &[u8; 64], seen: &mut __m256i) {
            let [low, high]: [__m256i; 2] = bytemuck::cast(*bytes);
            // SAFETY: `self` proves AVX2.
            *seen = unsafe { _mm256_or_si256(*seen, _mm256_or_si256(low, high)) };
        }

        #[inline(always)]
        fn has_seen(self, seen: __m256i) -> bool {
            // SAFETY: `self` proves AVX2.
            unsafe { _mm256_movemask_epi8(seen) != 0 }
        }

        #[inline(always)]
        fn find<const N: usize>(self, bytes: &[u8; 64], wanted: [u8; N], mask: &mut u64) {
            // Storing each half spares the shift that would join them.
            let (halves, masks): ([__m256i; 2], &mut [u32; 2]) = (bytemuck::cast(*bytes), bytemuck::cast_mut(mask));
            for (half, mask) in halves.into_iter().zip(masks) {
                // SAFETY: `self` proves AVX2.
                unsafe {
                    let mut found = _mm256_setzero_si256();
                    for byte in wanted {
                        found = _mm256_or_si256(found, _mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte as i8)));
                    }
                    *mask = _mm256_movemask_epi8(found) as u32;
                }
            }
        }
    }

    #[derive(Clone, Copy)]
    struct Avx512(());

    impl Isa for Avx512 {
        type Seen = u64;

        #[inline(always)]
        fn watch_for(self, bytes: &[u8; 64], wanted: u8, seen: &mut u64) {
            let mut mask = 0;
            self.find(bytes, [wanted], &mut mask);
            *seen |= mask;
        }

        #[inline(always)]
        fn watch_for_non_ascii(self, bytes: &[u8; 64], seen: &mut u64) {
            // SAFETY: `self` proves AVX-512BW, and `bytes` is one load wide.
            *seen |= unsafe { _mm512_movepi8_mask(_mm512_loadu_si512(bytes.as_ptr().cast())) };
        }

        #[inline(always)]
        fn has_seen(self, seen: u64) -> bool {
            seen != 0
        }

        #[inline(always)]
        fn find<const N: usize>(self, bytes: &[u8; 64], wanted: [u8; N], mask: &mut u64) {
            *mask = 0;
            for byte in wanted {
                // SAFETY: `self` proves AVX-512BW, and `bytes` is one load wide.
                *mask |= unsafe {
                    _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(byte as i8))
                };
            }
        }

        #[inline(always)]
        fn positions(self, masks: &[u64], base: u32, out: &mut [MaybeUninit<u32>], each_mask: impl Fn(usize)) -> usize {
            let (counting, mut count): ([u8; 64], _) = (std::array::from_fn(|index| index as u8), 0);
            for (at, &bits) in masks.iter().enumerate() {
                each_mask(at);
                let end = count + bits.count_ones() as usize;
                let out = &mut out[..end + 16];
                // SAFETY: `self` proves AVX-512 VBMI2. Each store of 16 starts at or before `end`.
                unsafe {
                    let mut set = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(counting.as_ptr().cast()));
                    let base = _mm512_set1_epi32((base + 64 * at as u32) as i32);
                    loop {
                        let sixteen = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(set)), base);
                        _mm512_storeu_si512(out.as_mut_ptr().add(count).cast(), sixteen);
                        count += 16;
                        if count >= end {
                            break;
                        }
                        set = _mm512_alignr_epi32(set, set, 4);
                    }
                }
                count = end;
            }
            count
        }
    }
}
