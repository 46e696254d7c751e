//! The few operations on 64 bytes that each instruction set supplies, and the entry points that enable them.

use std::mem::MaybeUninit;

use super::spans::fill;
use crate::column::selection::{SET_BITS, pack_flags};
use crate::runtime::simd::{self, Level};

/// Room for the positions of 64 bits, and for the whole registers in which they are written.
pub type Positions = [MaybeUninit<u32>; 72];

/// An instruction set. Holding a value of the type proves that this CPU has it.
pub trait Isa: Copy {
    /// Sets bit `i` where `bytes[i] == byte`.
    fn find(self, bytes: &[u8; 64], byte: u8) -> u64;

    /// Not zero if any byte is outside ASCII.
    fn non_ascii(self, bytes: &[u8; 64]) -> u64;

    /// Writes `base` plus the position of each set bit to the front of `out`.
    #[inline(always)]
    fn positions(self, bits: u64, base: u32, out: &mut Positions) {
        let mut count = 0;
        for (byte, base) in bits.to_le_bytes().into_iter().zip((base..).step_by(8)) {
            let (set, how_many) = &SET_BITS[usize::from(byte)];
            out[count..count + 8].copy_from_slice(&set.map(|bit| MaybeUninit::new(base + u32::from(bit))));
            count += usize::from(*how_many);
        }
    }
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
    #[inline(always)]
    fn find(self, bytes: &[u8; 64], byte: u8) -> u64 {
        let mut flags = [false; 64];
        fill(&mut flags, |at| bytes[at] == byte);
        let (groups, mut bits) = (flags.as_chunks().0, [0; 8]);
        fill(&mut bits, |at| pack_flags(&groups[at]));
        u64::from_le_bytes(bits)
    }

    #[inline(always)]
    fn non_ascii(self, bytes: &[u8; 64]) -> u64 {
        bytemuck::cast::<_, [u64; 8]>(*bytes).iter().fold(0, |all, word| all | word) & 0x8080_8080_8080_8080
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Isa, Kernel, Positions, SET_BITS};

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
        #[inline(always)]
        fn non_ascii(self, bytes: &[u8; 64]) -> u64 {
            let [low, high]: [__m256i; 2] = bytemuck::cast(*bytes);
            // SAFETY: `self` proves AVX2.
            u64::from(unsafe { _mm256_movemask_epi8(_mm256_or_si256(low, high)) } as u32)
        }

        #[inline(always)]
        fn find(self, bytes: &[u8; 64], byte: u8) -> u64 {
            let [low, high]: [__m256i; 2] = bytemuck::cast(*bytes);
            // SAFETY: `self` proves AVX2.
            unsafe {
                let wanted = _mm256_set1_epi8(byte as i8);
                let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
                u64::from(low) | u64::from(high) << 32
            }
        }

        #[inline(always)]
        fn positions(self, bits: u64, base: u32, out: &mut Positions) {
            // SAFETY: `self` proves AVX2. At most 56 positions come before a store of 8.
            unsafe {
                let (mut out, mut base) = (out.as_mut_ptr(), _mm256_set1_epi32(base as i32));
                for byte in bits.to_le_bytes() {
                    let (set, how_many) = &SET_BITS[usize::from(byte)];
                    let set = _mm256_cvtepu8_epi32(_mm_loadl_epi64(set.as_ptr().cast()));
                    _mm256_storeu_si256(out.cast(), _mm256_add_epi32(set, base));
                    out = out.add(usize::from(*how_many));
                    base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
                }
            }
        }
    }

    #[derive(Clone, Copy)]
    struct Avx512(());

    impl Isa for Avx512 {
        #[inline(always)]
        fn non_ascii(self, bytes: &[u8; 64]) -> u64 {
            // SAFETY: `self` proves AVX-512BW, and `bytes` is one load wide.
            unsafe { _mm512_movepi8_mask(_mm512_loadu_si512(bytes.as_ptr().cast())) }
        }

        #[inline(always)]
        fn find(self, bytes: &[u8; 64], byte: u8) -> u64 {
            // SAFETY: `self` proves AVX-512BW, and `bytes` is one load wide.
            unsafe { _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(byte as i8)) }
        }

        #[inline(always)]
        fn positions(self, bits: u64, base: u32, out: &mut Positions) {
            let counting: [u8; 64] = std::array::from_fn(|index| index as u8);
            // SAFETY: `self` proves AVX-512 VBMI2. At most four stores of 16 are made.
            unsafe {
                let mut set = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(counting.as_ptr().cast()));
                let (base, mut written) = (_mm512_set1_epi32(base as i32), 0);
                loop {
                    let sixteen = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(set)), base);
                    _mm512_storeu_si512(out.as_mut_ptr().add(written).cast(), sixteen);
                    written += 16;
                    if written >= bits.count_ones() as usize {
                        break;
                    }
                    set = _mm512_alignr_epi32(set, set, 4);
                }
            }
        }
    }
}
