//! Numbers as people read them.

use crate::column::decimal::{Rounding, round_double};
use crate::format::write::meaning::Meaning;

/// A column with no more places than this is never rounded.
const EXACT_PLACES: usize = 4;

/// From here on a double lacks some of the digits before the point.
const INEXACT_FROM: f64 = 1e15;

/// How all the numbers of one column are written, so that their points line up.
#[derive(Clone, Copy)]
pub struct Notation {
    pub meaning: Meaning,
    places: usize,
}

impl Notation {
    /// `places` is the most that any value needs after its point, and `largest` the greatest magnitude.
    pub fn new(meaning: Meaning, places: usize, largest: f64) -> Self {
        let places = match meaning {
            Meaning::Percentage if largest < 0.1 => 2,
            Meaning::Percentage => 1,
            // Such an amount is likely money, whose cents happen to end in zero.
            _ if places == 1 && largest >= 1000.0 => 2,
            _ if places <= EXACT_PLACES => places,
            _ => (3.0 - largest.log10().floor()).clamp(2.0, 12.0) as usize,
        };
        Self { meaning, places }
    }

    /// `exact` is the value with all its digits, which stands in where rounding would mislead.
    pub fn show(self, value: f64, exact: &str) -> String {
        let is_too_fine = value != 0.0 && rounded(value, self.places) == 0.0;
        match self.meaning {
            Meaning::Code => exact.into(),
            Meaning::Percentage if value.abs() < INEXACT_FROM => self.rounded(value),
            _ if is_too_fine || value.abs() * 10f64.powi(self.places as i32) >= INEXACT_FROM => grouped(exact),
            _ => self.rounded(value),
        }
    }

    pub fn rounded(self, value: f64) -> String {
        let (value, unit) = if self.meaning == Meaning::Percentage { (value * 100.0, "%") } else { (value, "") };
        grouped(&format!("{:.*}", self.places, rounded(value, self.places))) + unit
    }

    /// With three digits, such as `1.23M`.
    pub fn short(self, value: f64) -> String {
        self.brief(value, 10f64.powf(value.abs().log10().floor() - 2.0))
    }

    /// As short as it can be, such as `1.5M`, and right to the nearest `step`.
    pub fn brief(self, value: f64, step: f64) -> String {
        let (size, unit) = match self.meaning {
            Meaning::Percentage => (0.01, "%"),
            _ if value.abs() >= INEXACT_FROM => return format!("{:e}", value as f32),
            _ => {
                let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
                let fits = |&(size, _): &(f64, &str)| {
                    value.abs() >= size && step * 100.0 >= size && value.abs() <= step * 1000.0
                };
                units.into_iter().find(fits).unwrap_or((1.0, ""))
            }
        };
        let places = (size / step).log10().ceil().clamp(0.0, 20.0) as usize;
        grouped(&rounded(value / size, places).to_string()) + unit
    }
}

/// Adding zero turns a negative zero into a plain one.
fn rounded(value: f64, places: usize) -> f64 {
    round_double(value, places as i64, Rounding::HalfUp) + 0.0
}

/// Sets the thousands of a written number apart.
pub fn grouped(number: &str) -> String {
    let start = usize::from(number.starts_with('-'));
    let end = number[start..].find(|c: char| !c.is_ascii_digit()).map_or(number.len(), |digits| start + digits);
    let mut text = String::from(number);
    (start + 1..end).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}

/// Such as `1 row` and `1,200 rows`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{} {thing}{}", grouped(&count.to_string()), if count == 1 { "" } else { "s" })
}

/// A share as a percentage of a chart's width or height.
pub fn percent(share: f64) -> f64 {
    rounded(share * 100.0, 2)
}

/// A share as people read it.
pub fn share(part: f64, whole: f64) -> String {
    let share = part / whole;
    let notation = Notation { meaning: Meaning::Percentage, places: if share > 0.0 && share < 0.01 { 2 } else { 1 } };
    if share.is_finite() { notation.rounded(share) } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_only_what_is_long_and_never_to_nothing() {
        let cases = [
            (Meaning::Amount, 0, 9e18, "-9007199254740993", "-9,007,199,254,740,993"),
            (Meaning::Amount, 1, 4724162.6, "4724162.6", "4,724,162.60"),
            (Meaning::Amount, 4, 0.3, "0.3036", "0.3036"),
            (Meaning::Amount, 14, 333.3, "333.33333333333333", "333.33"),
            (Meaning::Amount, 16, 0.03, "0.0333333333333333", "0.03333"),
            (Meaning::Amount, 6, 1000.0, "0.000012", "0.000012"),
            (Meaning::Amount, 1, 1e30, "1.0E30", "1.0E30"),
            (Meaning::Percentage, 4, 0.5, "0.1245", "12.5%"),
            (Meaning::Percentage, 5, 0.5, "-0.00001", "0.0%"),
            (Meaning::Code, 0, 2024.0, "2024", "2024"),
        ];
        for (meaning, places, largest, exact, expected) in cases {
            assert_eq!(Notation::new(meaning, places, largest).show(exact.parse().unwrap(), exact), expected);
        }
    }

    #[test]
    fn neighbouring_ticks_stay_apart() {
        let cases =
            [(1.5e6, 5e5, "1.5M"), (-2000.0, 1000.0, "-2k"), (1_000_002.0, 2.0, "1,000,002"), (0.1 + 0.2, 0.1, "0.3")];
        for (value, step, expected) in cases {
            assert_eq!(Notation::new(Meaning::Amount, 0, value).brief(value, step), expected);
        }
    }
}
