//! Exact numbers, held as their digits without the point. The type supplies the scale.

use ethnum::I256;

use super::types::MAX_PRECISION;

/// Every power of ten that 128 bits hold.
pub const POWERS_OF_TEN: [i128; MAX_PRECISION as usize + 1] = {
    let mut powers = [1; MAX_PRECISION as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Ten to the power of `exponent`, which is at most 38.
#[inline(always)]
pub fn power_of_ten(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// Ten to the power of `exponent`, which is at most 76.
pub fn wide_power_of_ten(exponent: u8) -> I256 {
    I256::from(power_of_ten(exponent / 2)) * I256::from(power_of_ten(exponent - exponent / 2))
}

/// `unscaled`, if it has no more than `precision` digits.
#[inline(always)]
pub fn within(unscaled: i128, precision: u8) -> Option<i128> {
    (unscaled.unsigned_abs() < power_of_ten(precision) as u128).then_some(unscaled)
}

/// The product; `None` if 128 bits cannot hold it.
#[inline(always)]
pub fn multiply(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

/// How many digits `unscaled` has. Zero has one.
pub fn digit_count(unscaled: i128) -> u8 {
    unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1
}

/// Which way a number goes when it loses digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, and a half away from zero.
    HalfUp,
    /// To the nearest, and a half to the even neighbour.
    HalfEven,
    Floor,
    Ceiling,
    TowardZero,
}

impl Rounding {
    /// Whether a quotient's magnitude goes up by one, given what its division left over.
    #[inline(always)]
    pub fn goes_up(self, negative: bool, odd: bool, remainder: u128, divisor: u128) -> bool {
        match self {
            Self::HalfUp => remainder >= divisor - remainder,
            Self::HalfEven => remainder + u128::from(odd) > divisor - remainder,
            Self::Floor => negative & (remainder != 0),
            Self::Ceiling => !negative & (remainder != 0),
            Self::TowardZero => false,
        }
    }

    /// The rounded quotient. `divisor` is not zero.
    #[inline(always)]
    pub fn divide(self, dividend: i128, divisor: i128) -> i128 {
        let negative = (dividend < 0) != (divisor < 0);
        let (dividend, divisor) = (dividend.unsigned_abs(), divisor.unsigned_abs());
        // One instruction, where 128 bits would take a library call.
        let narrow = (dividend | divisor) >> 64 == 0;
        let quotient = if narrow { u128::from(dividend as u64 / divisor as u64) } else { dividend / divisor };
        let up = self.goes_up(negative, quotient & 1 == 1, dividend - quotient * divisor, divisor);
        let magnitude = (quotient + u128::from(up)) as i128;
        if negative { magnitude.wrapping_neg() } else { magnitude }
    }

    /// `unscaled` times ten to the power of `shift`; `None` if 128 bits cannot hold it.
    #[inline]
    pub fn shift(self, unscaled: i128, shift: i64) -> Option<i128> {
        match (POWERS_OF_TEN.get(shift.unsigned_abs() as usize), shift >= 0) {
            (Some(&power), true) => multiply(unscaled, power),
            (Some(&power), false) => Some(self.divide(unscaled, power)),
            (None, true) => (unscaled == 0).then_some(0),
            (None, false) => Some(self.divide(unscaled.signum(), 10)),
        }
    }
}

/// Divides many numbers by one, with a multiplication and a shift in place of each division.
#[derive(Clone, Copy)]
pub struct Divisor {
    pub value: u64,
    reciprocal: u64,
    shift: u32,
}

impl Divisor {
    /// `None` unless `value` is from 2 to 2^63.
    pub fn new(value: u128) -> Option<Self> {
        let shift = value.checked_sub(1)?.checked_ilog2().filter(|&shift| shift < 63)?;
        Some(Self { value: value as u64, reciprocal: (1u128 << (64 + shift)).div_ceil(value) as u64, shift })
    }

    /// The quotient, rounded.
    #[inline(always)]
    pub fn divide(self, dividend: i64, rounding: Rounding) -> i64 {
        let magnitude = dividend.unsigned_abs();
        let quotient = ((u128::from(magnitude) * u128::from(self.reciprocal)) >> 64) as u64 >> self.shift;
        let remainder = magnitude - quotient * self.value;
        let up = rounding.goes_up(dividend < 0, quotient & 1 == 1, remainder.into(), self.value.into());
        let quotient = (quotient + u64::from(up)) as i64;
        if dividend < 0 { -quotient } else { quotient }
    }

    /// What is left, with the dividend's sign.
    #[inline(always)]
    pub fn remainder(self, dividend: i64) -> i64 {
        dividend.wrapping_sub(self.divide(dividend, Rounding::TowardZero).wrapping_mul(self.value as i64))
    }
}

/// `dividend × 10^shift / divisor`, rounded half up. `None` if the divisor is zero or 128 bits cannot hold the result.
#[inline]
pub fn divide_scaled(dividend: i128, shift: u8, divisor: i128) -> Option<i128> {
    if divisor == 0 {
        return None;
    }
    match POWERS_OF_TEN.get(usize::from(shift)).and_then(|&power| multiply(dividend, power)) {
        Some(scaled) => Some(Rounding::HalfUp.divide(scaled, divisor)),
        None => divide_wide(I256::from(dividend).checked_mul(wide_power_of_ten(shift))?, divisor.into()),
    }
}

/// The quotient, rounded half up; `None` if 128 bits cannot hold it. `divisor` is not zero.
pub fn divide_wide(dividend: I256, divisor: I256) -> Option<i128> {
    let (quotient, remainder) = dividend.div_rem(divisor);
    let up = remainder.abs() >= divisor.abs() - remainder.abs();
    (quotient + if up { dividend.signum() * divisor.signum() } else { I256::ZERO }).try_into().ok()
}

/// The double nearest to `unscaled` divided by ten to the power of `scale`.
#[inline]
pub fn to_double(unscaled: i128, scale: i64) -> f64 {
    // One division rounds correctly if both of its operands are exact.
    if unscaled.unsigned_abs() <= 1 << 53 && (0..=18).contains(&scale) {
        return unscaled as i64 as f64 / POWERS_OF_TEN[scale as usize] as i64 as f64;
    }
    let mut text = [b'0'; 64];
    let (mut digits, mut exponent) = (itoa::Buffer::new(), itoa::Buffer::new());
    let mut length = 0;
    for part in [digits.format(unscaled), "e", exponent.format(-scale)] {
        text[length..length + part.len()].copy_from_slice(part.as_bytes());
        length += part.len();
    }
    fast_float2::parse(&text[..length]).expect("digits and an exponent make a number")
}

/// The shortest decimal that reads back as this finite number, as its digits and their scale, which may be negative.
pub fn shortest(value: impl zmij::Float) -> (i64, i64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(value);
    let (mut magnitude, mut scale, mut after_point) = (0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                (magnitude, scale) = (magnitude * 10 + i64::from(byte - b'0'), scale + i64::from(after_point))
            }
            b'.' => after_point = true,
            b'e' => {
                scale -= text[at + 1..].parse::<i64>().expect("an exponent is an integer");
                break;
            }
            _ => {}
        }
    }
    (if text.starts_with('-') { -magnitude } else { magnitude }, scale)
}

/// The digits of `value` at `scale`, rounded as it is written rather than as it is stored: 2.675 goes up to 2.68.
/// `None` if it is not finite or 128 bits cannot hold them.
#[inline(always)]
pub fn from_double(value: f64, scale: i64, rounding: Rounding) -> Option<i128> {
    match nearest(value, scale, rounding) {
        Some((digits, _)) => Some((digits as i64).into()),
        None => from_written(value, scale, rounding),
    }
}

/// `value` with no more than `scale` digits after the point, rounded as by [`from_double`].
#[inline(always)]
pub fn round_double(value: f64, scale: i64, rounding: Rounding) -> f64 {
    match nearest(value, scale, rounding) {
        // Adding zero turns -0.0 into 0.0.
        Some((digits, power)) => digits / power + 0.0,
        None => from_written(value, scale, rounding).map_or(value, |digits| to_double(digits, scale)),
    }
}

/// The nearest digits, and ten to the power of `scale`, where that takes no printing.
#[inline(always)]
fn nearest(value: f64, scale: i64, rounding: Rounding) -> Option<(f64, f64)> {
    let (magnitude, power) = (value.abs(), *POWERS_OF_TEN[..=18].get(scale as usize)? as i64 as f64);
    (matches!(rounding, Rounding::HalfUp | Rounding::HalfEven) && magnitude * power < 1e14).then_some(())?;
    // The half has at most 15 digits, so the double nearest to it is the only one that is written as it.
    let below = (magnitude * power).floor();
    let half = (below + 0.5) / power;
    let up = if rounding == Rounding::HalfUp || below as i64 & 1 == 1 { magnitude >= half } else { magnitude > half };
    Some(((below + f64::from(up)).copysign(value), power))
}

fn from_written(value: f64, scale: i64, rounding: Rounding) -> Option<i128> {
    let (digits, written_scale) = value.is_finite().then(|| shortest(value))?;
    rounding.shift(digits.into(), scale - written_scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_divisor_agrees_with_division(dividend: i64, divisor in 2..=i64::MAX, shift in 0..62_u32) {
            let divisor = (divisor >> shift).max(2);
            let prepared = Divisor::new(divisor as u128).unwrap();
            for dividend in [dividend, dividend / divisor * divisor, i64::MIN, i64::MAX] {
                assert_eq!(prepared.divide(dividend, Rounding::Floor), dividend.div_euclid(divisor));
                assert_eq!(prepared.remainder(dividend), dividend % divisor);
            }
        }
    }
}
