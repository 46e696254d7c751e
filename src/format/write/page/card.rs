//! One result on the page: which chart it gets, and what must be said about it.

use minijinja::{Value as View, context};

use super::notation::{counted, grouped};
use super::series::Plot;
use super::shapes::COLOURS;
use super::table::{Column, Table, readable};
use super::{plot, shapes};
use crate::error::Result;
use crate::format::chart::{Chart, ChartKind, Roles};
use crate::format::write::encoder::Layout;

/// The most that each kind of chart can show.
const LEVEL_BARS: usize = 40;
const UPRIGHT_BARS: usize = 1000;
const HEATMAP_ROWS: usize = 120;
const HEATMAP_COLUMNS: usize = 60;

/// One row of no more columns, with no longer values, makes headline figures unasked.
const FIGURES: usize = 8;
const FIGURE_LENGTH: usize = 24;

pub struct Card {
    pub heading: String,
    /// What the chart and the table leave out.
    pub remarks: Vec<String>,
    pub is_left_out: bool,
    /// Whether it was declared as headline figures, which come first.
    pub is_headline: bool,
    /// Whether it has no row, or no number but zero.
    pub is_nil: bool,
    pub view: View,
}

#[derive(Default)]
struct Drawing {
    panels: Vec<View>,
    remarks: Vec<String>,
    is_wide: bool,
}

impl Card {
    pub fn new(layout: &Layout, table: &Table, sql: &str) -> Result<Self> {
        let section = &layout.section;
        let mut heading = readable(&section.heading).into_owned();
        let (mut figures, mut drawing) =
            (Vec::new(), Drawing { is_wide: table.columns.len() > 4, ..Drawing::default() });
        let mut axes = Vec::new();
        match &section.chart {
            Some(chart) => {
                let roles = chart.roles(&layout.fields)?;
                if chart.kind == ChartKind::Figures {
                    figures.extend(roles.measures.iter().map(|&at| &table.columns[at]).filter(|_| table.rows == 1));
                } else if table.rows > 0 {
                    drawing = draw(table, chart, &roles);
                    axes.extend(roles.labels.iter().map(|&at| table.columns[at].title()));
                    if heading.is_empty() {
                        heading = describe(table, chart, &roles);
                    }
                }
            }
            None if makes_figures(table) => figures.extend(&table.columns),
            None => {}
        }
        let Drawing { panels, mut remarks, is_wide } = drawing;
        remarks.extend(first_of("table", table.shown_rows(), table.all_rows, "row"));
        let figure = |column: &Column| context! { title => column.title(), value => column.cell(0).shown() };
        let view = context! {
            about => readable(&section.about),
            is_wide => is_wide || !figures.is_empty(),
            figures => View::from_iter(figures.into_iter().map(figure)),
            panels,
            axes,
            remarks => remarks.clone(),
            table => table.view(),
            size => counted(table.all_rows, "row"),
            sql => readable(sql),
        };
        let mut numbers = table.columns.iter().flat_map(Column::cells).filter_map(|cell| cell.number()).peekable();
        let is_nil = table.rows == 0 || (numbers.peek().is_some() && numbers.all(|number| number == 0.0));
        let is_headline = section.chart.as_ref().is_some_and(|chart| chart.kind == ChartKind::Figures);
        Ok(Self { heading, remarks, is_headline, is_left_out: section.is_left_out, is_nil, view })
    }
}

fn first_of(shower: &str, shown: usize, all: usize, thing: &str) -> Option<String> {
    (shown < all)
        .then(|| format!("The {shower} shows the first {} of {}.", grouped(&shown.to_string()), counted(all, thing)))
}

fn makes_figures(table: &Table) -> bool {
    let is_short = |column: &Column| column.cell(0).shown().chars().count() <= FIGURE_LENGTH;
    let has_number = table.columns.iter().any(|column| column.field.data_type.is_numeric());
    table.all_rows == 1 && table.columns.len() <= FIGURES && has_number && table.columns.iter().all(is_short)
}

/// Such as `Revenue and cost by month`.
fn describe(table: &Table, chart: &Chart, roles: &Roles) -> String {
    let listed = |positions: &[usize]| {
        let names = Vec::from_iter(positions.iter().take(COLOURS).map(|&at| &table.columns[at]).map(|column| {
            if column.title() == column.field.name { column.title() } else { column.title().to_lowercase() }
        }));
        match &names[..] {
            [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        }
    };
    let draws_one = matches!(chart.kind, ChartKind::Pie | ChartKind::Funnel);
    let measures = listed(if draws_one { &roles.measures[..1] } else { &roles.measures });
    let mut words = if roles.labels.is_empty() { measures } else { format!("{measures} by {}", listed(&roles.labels)) };
    words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    if table.rows > 1 { words } else { String::new() }
}

fn draw(table: &Table, chart: &Chart, roles: &Roles) -> Drawing {
    let (mut plot, mut remarks) = (Plot::of(table, chart, roles), Vec::new());
    if matches!(chart.kind, ChartKind::Pie | ChartKind::Funnel) {
        plot.series.truncate(1);
    }
    if plot.values().next().is_none() {
        return Drawing { remarks: vec!["There is no number to draw.".into()], ..Drawing::default() };
    }
    let is_cut = table.rows < table.all_rows;
    let objection = match chart.kind {
        ChartKind::Pie | ChartKind::Funnel if plot.values().any(|value| value < 0.0) => {
            Some("some values are negative")
        }
        ChartKind::Pie if is_cut => Some("there are too many rows"),
        ChartKind::Pie if plot.values().all(|value| value == 0.0) => Some("all values are zero"),
        _ => None,
    };
    remarks.extend(objection.map(|why| format!("Drawn as bars, since {why}.")));
    let (shape, most): (fn(&Plot) -> View, usize) = match objection.map_or(chart.kind, |_| ChartKind::Bar) {
        ChartKind::Line => (plot::lines, usize::MAX),
        ChartKind::Pie => (shapes::pie, usize::MAX),
        ChartKind::Funnel => (shapes::funnel, LEVEL_BARS),
        ChartKind::Heatmap => (shapes::heatmap, HEATMAP_ROWS),
        _ if plot.is_sequence && plot.categories.len() > 1 => (plot::columns, UPRIGHT_BARS),
        _ => (shapes::bars, LEVEL_BARS),
    };
    // Unless the rows were crossed, each is a category.
    let (kept, categories) = (table.rows, plot.categories.len());
    if plot.measure.is_none() && kept > 1 {
        remarks.extend(first_of("chart", kept.min(most), table.all_rows, "row"));
    } else {
        remarks.extend(first_of("chart", kept, table.all_rows, "row"));
        remarks.extend(first_of("chart", most, categories, "label"));
    }
    plot.keep_categories(most);
    let is_heatmap = chart.kind == ChartKind::Heatmap;
    remarks.extend(
        plot.keep_series(if is_heatmap { HEATMAP_COLUMNS } else { COLOURS }, !is_heatmap && plot.measure.is_some()),
    );
    let is_wide = match chart.kind {
        ChartKind::Heatmap => plot.series.len() > 5,
        ChartKind::Line => plot.categories.len() > 8,
        _ => plot.is_sequence && plot.categories.len() > 12,
    };
    let mut colour = 0;
    let panel = |plot: Plot| {
        let names = View::from_iter(plot.series.iter().map(|series| &series.name));
        colour += plot.series.len();
        context! { names, measure => plot.measure.clone(), colour => colour - plot.series.len(), ..shape(&plot) }
    };
    let panels = if is_heatmap { vec![plot] } else { plot.panels() };
    Drawing { panels: panels.into_iter().map(panel).collect(), remarks, is_wide }
}
