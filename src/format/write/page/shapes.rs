//! The charts that print each value beside its mark: level bars, pies, funnels and heatmaps.

use minijinja::{Value as View, context};

use super::axis::Scale;
use super::notation::{counted, percent, share};
use super::series::{Plot, Series};
use crate::format::write::meaning::Meaning;

/// As many as the style sheet has colours.
pub const COLOURS: usize = 8;

pub fn bars(plot: &Plot) -> View {
    let scale = Scale::from_zero(plot.values());
    let row = |at: usize| {
        let bar = |series: &Series| {
            let (x, length) = scale.bar(series.value(at).unwrap_or(0.0));
            context! { x, length, value => series.shown(at), is_negative => series.value(at).is_some_and(|value| value < 0.0) }
        };
        context! { label => &plot.categories[at].label, bars => View::from_iter(plot.series.iter().map(bar)) }
    };
    context! { shape => "bars", zero => percent(scale.share(0.0)), rows => View::from_iter((0..plot.categories.len()).map(row)) }
}

/// Of the first series, none of whose values is negative. The smallest of too many slices become one.
pub fn pie(plot: &Plot) -> View {
    let series = &plot.series[0];
    let slice = |at: usize| (plot.categories[at].label.clone(), series.value(at).unwrap_or(0.0), series.shown(at));
    let mut slices = Vec::from_iter((0..plot.categories.len()).map(slice));
    let has_rest = slices.len() > COLOURS;
    if has_rest {
        slices.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rest = slices.split_off(COLOURS - 1);
        let sum = rest.iter().map(|&(_, value, _)| value).sum();
        slices.push((counted(rest.len(), "other"), sum, series.notation.rounded(sum)));
    }
    let (total, mut before) = (series.values().sum::<f64>(), 0.0);
    let slices = slices.into_iter().map(|(label, value, shown)| {
        before += value;
        context! { label, value => shown, share => share(value, total), start => percent((before - value) / total), length => percent(value / total) }
    });
    let is_amount = series.notation.meaning != Meaning::Percentage;
    let brief = || if total < 1e5 { series.notation.rounded(total) } else { series.notation.short(total) };
    context! { shape => "pie", slices => View::from_iter(slices), has_rest, total => is_amount.then(brief) }
}

/// Of the first series, none of whose values is negative.
pub fn funnel(plot: &Plot) -> View {
    let (series, scale) = (&plot.series[0], Scale::from_zero(plot.series[0].values()));
    let width = |at: usize| scale.bar(series.value(at).unwrap_or(0.0)).1;
    let of = |at: usize, earlier: usize| Some(share(series.value(at)?, series.value(earlier)?));
    let step = |at: usize| {
        let before = at.checked_sub(1).map(|before| context! { width => width(before), share => of(at, before) });
        context! { label => &plot.categories[at].label, value => series.shown(at), width => width(at), share => of(at, 0), before }
    };
    context! { shape => "funnel", steps => View::from_iter((0..plot.categories.len()).map(step)) }
}

/// A row for each category, and a column for each series.
pub fn heatmap(plot: &Plot) -> View {
    let mut sizes = Vec::from_iter(plot.values().map(f64::abs).chain([0.0]));
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    // Half by size and half by rank, so that one large value does not leave all others pale.
    let strength = |size: f64| match sizes.partition_point(|&other| other < size) {
        0 => 0.0,
        rank => (rank as f64 / (sizes.len() - 1) as f64).midpoint(size / sizes[sizes.len() - 1]),
    };
    let row = |at: usize| {
        let cell = |series: &Series| {
            let value = series.value(at).unwrap_or(0.0);
            series.cells[at].map(|cell| context! { value => cell.shown(), strength => percent(strength(value.abs())), is_negative => value < 0.0 })
        };
        context! { label => &plot.categories[at].label, cells => View::from_iter(plot.series.iter().map(cell)) }
    };
    context! { shape => "heatmap", rows => View::from_iter((0..plot.categories.len()).map(row)) }
}
