//! The charts that have two axes: lines and upright bars.

use minijinja::{Value as View, context};

use super::axis::{Scale, labels, middles};
use super::notation::percent;
use super::series::{Plot, Series};

/// Up to these counts of categories, each gets a dot, a value above its bar, and a tip under the pointer.
const DOTTED: usize = 40;
const VALUED: usize = 12;
const TIPPED: usize = 400;

/// The share of a category's width that its bars take, and the most that one bar takes of the chart's.
const FILL: f64 = 0.72;
const WIDEST_BAR: f64 = 0.14;

pub fn lines(plot: &Plot) -> View {
    let (scale, middles) =
        (in_steps(Scale::around(&Vec::from_iter(plot.values())), plot), middles(&plot.categories, true));
    let line = |series: &Series| {
        let point = |at: usize| Some((percent(middles[at]), percent(1.0 - scale.share(series.value(at)?))));
        let points = Vec::from_iter((0..middles.len()).map(point));
        // A missing value breaks the line.
        let stretches =
            Vec::from_iter(points.split(Option::is_none).map(|stretch| Vec::from_iter(stretch.iter().flatten())));
        let written = |stretch: &[&(f64, f64)]| String::from_iter(stretch.iter().map(|(x, y)| format!("{x},{y} ")));
        let paths = stretches.iter().filter(|stretch| stretch.len() > 1).map(|stretch| {
            context! { points => written(stretch), from => stretch[0].0, to => stretch[stretch.len() - 1].0 }
        });
        let is_alone = |at: usize| points[at.saturating_sub(1)..points.len().min(at + 2)].iter().flatten().count() == 1;
        let dots = (0..points.len()).filter(|&at| points.len() <= DOTTED || is_alone(at)).filter_map(|at| {
            let ((x, y), value) = (points[at]?, series.value(at)?);
            let is_valued = plot.series.len() == 1 && points.len() <= VALUED / 2;
            Some(context! { x, y, value => is_valued.then(|| series.notation.short(value)) })
        });
        context! { paths => View::from_iter(paths), dots => View::from_iter(dots) }
    };
    context! { lines => View::from_iter(plot.series.iter().map(line)), is_dense => middles.len() > TIPPED, ..frame(plot, &scale, &middles) }
}

pub fn columns(plot: &Plot) -> View {
    let (scale, middles) = (in_steps(Scale::from_zero(plot.values()), plot), middles(&plot.categories, false));
    let (count, group) = (middles.len(), plot.series.len() as f64);
    let width = (FILL / count as f64 / group).min(WIDEST_BAR);
    let column = |index: usize, at: usize| {
        let (series, middle) = (&plot.series[index], middles[at] + (index as f64 + 0.5 - group / 2.0) * width);
        let value = series.value(at)?;
        let (start, length) = scale.bar(value);
        Some(context! {
            series => index,
            x => percent(middle - width / 2.0),
            middle => percent(middle),
            y => percent(1.0 - (start + length) / 100.0),
            length,
            is_negative => value < 0.0 && plot.series.len() == 1,
            value => (count * plot.series.len() <= VALUED).then(|| series.notation.short(value)),
        })
    };
    let columns = (0..plot.series.len()).flat_map(|index| (0..count).filter_map(move |at| column(index, at)));
    context! { columns => View::from_iter(columns), width => percent(width), ..frame(plot, &scale, &middles) }
}

/// An axis of counts has no fractions.
fn in_steps(scale: Scale, plot: &Plot) -> Scale {
    scale.in_steps(if plot.values().all(|value| value.fract() == 0.0) { 1.0 } else { 0.0 })
}

/// The axes, and the tip of each category, which reaches halfway to its neighbours.
fn frame(plot: &Plot, scale: &Scale, middles: &[f64]) -> View {
    let border = |at: usize| match at {
        0 => 0.0,
        _ => middles.get(at).map_or(1.0, |next| next.midpoint(middles[at - 1])),
    };
    let tip = |at: usize| {
        let values = View::from_iter(plot.series.iter().map(|series| series.shown(at)));
        context! { label => &plot.categories[at].label, x => percent(border(at)), width => percent(border(at + 1) - border(at)), values }
    };
    context! {
        shape => "plot",
        ticks => scale.ticks(plot.series[0].notation),
        zero => percent(1.0 - scale.share(0.0)),
        rooms => labels(&plot.categories, middles),
        tips => View::from_iter((0..middles.len()).filter(|_| middles.len() <= TIPPED).map(tip)),
    }
}
