//! Where values and categories lie along a chart's sides, and which of them are labelled.

use minijinja::{Value as View, context};
use unicode_width::UnicodeWidthStr;

use super::notation::{Notation, percent};
use super::series::Category;

const MOST_STEPS: f64 = 5.0;

/// The characters that fit under a chart at each of the style sheet's three widths.
const ROOMS: [(&str, f64); 3] = [("narrow", 40.0), ("medium", 62.0), ("broad", 115.0)];

/// A longer label is cut short, rather than crowding out its neighbours.
const LONGEST_LABEL: usize = 19;

const FIRST_DAY: &str = "0000-01-01";

/// A range of values.
pub struct Scale {
    low: f64,
    high: f64,
    step: f64,
}

impl Scale {
    /// From the least value to the greatest, and to zero.
    pub fn from_zero(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        Self { low, high: if high - low < f64::MIN_POSITIVE { 1.0 } else { high }, step: 1.0 }
    }

    /// Leaves zero out where the values lie so close together that their line would be flat.
    pub fn around(values: &[f64]) -> Self {
        let (low, high) =
            values.iter().fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high)));
        let is_close = (1e-9..0.2).contains(&((high - low) / high.abs().max(low.abs())));
        if is_close { Self { low, high, step: 1.0 } } else { Self::from_zero(values.iter().copied()) }
    }

    /// Widened to whole steps of 1, 2 or 5 times a power of ten, and of at least `least_step`.
    pub fn in_steps(self, least_step: f64) -> Self {
        let rough = ((self.high - self.low) / MOST_STEPS).max(least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power);
        Self { low: (self.low / step).floor() * step, high: (self.high / step).ceil() * step, step }
    }

    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Where the bar from zero to a value starts, and its length, in percent. Only zero has no length.
    pub fn bar(&self, value: f64) -> (f64, f64) {
        let (zero, end) = (self.share(0.0), self.share(value));
        let length = if value == 0.0 { 0.0 } else { (end - zero).abs().max(0.004) };
        (percent(if value < 0.0 { zero - length } else { zero }), percent(length))
    }

    /// From the top down.
    pub fn ticks(&self, notation: Notation) -> View {
        let steps = ((self.high - self.low) / self.step).round() as usize;
        View::from_iter((0..=steps).rev().map(|count| {
            let value = self.low + count as f64 * self.step;
            context! { label => notation.brief(value, self.step), y => percent(1.0 - self.share(value)) }
        }))
    }
}

/// The middle of each category, from 0 to 1. If `by_time`, gaps between dates show.
pub fn middles(categories: &[Category], by_time: bool) -> Vec<f64> {
    let count = categories.len() as f64;
    let times: Option<Vec<f64>> = categories.iter().map(|category| category.time.filter(|_| by_time)).collect();
    match times.as_deref() {
        Some(times @ [first, .., last]) if first < last => {
            times.iter().map(|time| (0.5 + (time - first) / (last - first) * (count - 1.0)) / count).collect()
        }
        _ => (0..categories.len()).map(|index| (index as f64 + 0.5) / count).collect(),
    }
}

/// The labels worth showing, and where. Along many dates, those are the starts of years, months or days.
fn marks<'a>(categories: &'a [Category], middles: &[f64]) -> Vec<(&'a str, f64)> {
    let all = Vec::from_iter(categories.iter().map(|category| category.label.as_str()).zip(middles.iter().copied()));
    let starts = |length: usize| {
        let is_start = |label: &str| label.get(length..).is_some_and(|rest| FIRST_DAY[length..].starts_with(rest));
        let (mut starts, mut last) = (Vec::new(), None);
        for &(label, middle) in &all {
            let period = label.get(..length).filter(|_| label.get(4..5) == Some("-"))?;
            if last.replace(period).map_or(is_start(label), |last| last != period) {
                starts.push((period, middle));
            }
        }
        let is_fit = all.iter().all(|(label, _)| is_start(label)) || (all.len() > 40 && starts.len() > 3);
        is_fit.then_some(starts)
    };
    let is_dated = categories.iter().all(|category| category.time.is_some()) || all.len() > 40;
    [4, 7, FIRST_DAY.len()].into_iter().filter(|_| is_dated).find_map(starts).unwrap_or(all)
}

/// For each width of the page, the labels that fit side by side.
pub fn labels(categories: &[Category], middles: &[f64]) -> View {
    let marks = marks(categories, middles);
    let widest = marks.iter().map(|(label, _)| label.width()).max().unwrap_or(0).min(LONGEST_LABEL);
    let mut gaps = Vec::from_iter(marks.windows(2).map(|pair| pair[1].1 - pair[0].1).filter(|&gap| gap > 0.0));
    gaps.sort_by(f64::total_cmp);
    let gap = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
    // These strides meet the same days of each week, or else months of each year and hours of each day.
    let strides: &[f64] =
        if widest == FIRST_DAY.len() { &[1.0, 2.0, 7.0, 14.0] } else { &[1.0, 2.0, 3.0, 4.0, 6.0, 12.0] };
    View::from_iter(ROOMS.map(|(room, characters)| {
        let least = ((widest + 2) as f64 / characters / gap).ceil();
        let stride = strides.iter().copied().find(|&stride| stride >= least).unwrap_or(least);
        let (width, mut free_from) = ((stride * gap).min(1.0), 0.0);
        let overhang = widest as f64 / characters / 2.0;
        let fitting = marks.iter().filter(|&&(_, middle)| {
            // Months differ in length, so a stride may fall a little short.
            let fits = middle >= free_from && middle + overhang <= 1.04;
            free_from = if fits { middle + width - 0.15 * gap } else { free_from };
            fits
        });
        let labels = fitting.map(|&(text, middle)| context! { text, x => percent(middle) });
        context! { room, width => percent(width), labels => View::from_iter(labels) }
    }))
}
