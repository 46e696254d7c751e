//! Which vector instructions to use. They are chosen at run time, so a plain build gets full speed.

use std::sync::LazyLock;

/// An instruction set. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What the target always has, such as SSE2 or NEON.
    Portable,
    /// AVX2, BMI1, BMI2, LZCNT, POPCNT and PCLMULQDQ.
    Avx2,
    /// AVX-512 F, BW, DQ, VL, VBMI and VBMI2.
    Avx512,
}

/// The best level that this CPU has.
pub fn detected() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2", "bmi1", "bmi2", "lzcnt", "popcnt", "pclmulqdq") {
            let wide = has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vbmi", "avx512vbmi2");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Portable
}

/// The level to use: [`detected`], unless `STOA_SIMD` names a lower one.
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("STOA_SIMD").as_deref() {
        Ok("scalar") => Level::Portable,
        Ok("avx2") => detected().min(Level::Avx2),
        _ => detected(),
    });
    *LEVEL
}

/// Runs a plain loop that the compiler vectorizes with AVX2 where the CPU has it.
///
/// The loop is compiled twice, so keep it small, and mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if level() >= Level::Avx2 {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        // SAFETY: `level` never exceeds `detected`, which found these features.
        return unsafe { with_avx2(kernel) };
    }
    kernel()
}

/// Starts loading `item` into the cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch has no effect that the program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(item.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// Starts loading the first of some items. A short stretch is over before the processor would think to read ahead.
#[inline]
pub fn prefetch_start<T>(items: &[T]) {
    const LINE_BYTES: usize = 64;
    const MOST_LINES: usize = 24;
    items.iter().step_by(LINE_BYTES.div_ceil(size_of::<T>())).take(MOST_LINES).for_each(|item| prefetch(item));
}

/// Sixteen bytes, in a type that stays in a vector register.
#[cfg(target_arch = "x86_64")]
pub type Sixteen = std::arch::x86_64::__m128i;
#[cfg(not(target_arch = "x86_64"))]
pub type Sixteen = [u8; 16];

/// A bit for each byte that has its high bit set.
#[inline(always)]
pub fn high_bits(bytes: Sixteen) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    return unsafe { std::arch::x86_64::_mm_movemask_epi8(bytes) } as u32;
    #[cfg(not(target_arch = "x86_64"))]
    {
        // The product gathers the high bit of each byte in its top byte.
        let gather = |half: u64| ((half & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32;
        let bits = u128::from_le_bytes(bytes);
        gather(bits as u64) | gather((bits >> 64) as u64) << 8
    }
}

/// A bit for each place where the two hold the same byte.
#[inline(always)]
pub fn matching_bytes(left: Sixteen, right: Sixteen) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    let equal = unsafe { std::arch::x86_64::_mm_cmpeq_epi8(left, right) };
    #[cfg(not(target_arch = "x86_64"))]
    let equal = std::array::from_fn(|at| if left[at] == right[at] { 0xFF } else { 0 });
    high_bits(equal)
}

/// A bit for each place that holds one of `wanted`.
#[inline(always)]
pub fn matching_any<const N: usize>(window: Sixteen, wanted: [u8; N]) -> u32 {
    // The compiler joins the comparisons before it gathers their bits.
    let mut found = 0;
    for byte in wanted {
        found |= matching_bytes(window, repeated(byte));
    }
    found
}

/// A bit for each place that holds a byte below the space.
#[inline(always)]
pub fn control_bytes(window: Sixteen) -> u32 {
    let bits: u128 = bytemuck::cast(window);
    matching_any(bytemuck::cast(bits & u128::from_le_bytes([0xE0; 16])), [0])
}

#[inline(always)]
pub fn repeated(byte: u8) -> Sixteen {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    return unsafe { std::arch::x86_64::_mm_set1_epi8(byte as i8) };
    #[cfg(not(target_arch = "x86_64"))]
    [byte; 16]
}
