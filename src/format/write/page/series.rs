//! Arranges a result as series of values over shared categories, which is what every chart draws.

use hashbrown::HashMap;

use super::notation::Notation;
use super::table::{Cell, Column, Table};
use crate::format::chart::{Chart, ChartKind, Roles};
use crate::format::write::meaning::Meaning;

/// Beside a series this many times as large, another would be flat, so it gets an axis of its own.
const DWARFING_RATIO: f64 = 15.0;

/// More bars than this in a group are hard to tell apart.
const GROUPED_BARS: usize = 5;

#[derive(Clone)]
pub struct Plot<'a> {
    pub categories: Vec<Category>,
    pub series: Vec<Series<'a>>,
    /// Whether the categories follow each other, as months do.
    pub is_sequence: bool,
    /// What all series measure, if each is a value of the second label rather than a column.
    pub measure: Option<String>,
}

#[derive(Clone)]
pub struct Category {
    pub label: String,
    /// Where a date or time lies.
    pub time: Option<f64>,
}

#[derive(Clone)]
pub struct Series<'a> {
    pub name: String,
    pub notation: Notation,
    /// One for each category.
    pub cells: Vec<Option<Cell<'a>>>,
}

impl Series<'_> {
    pub fn value(&self, category: usize) -> Option<f64> {
        self.cells[category]?.number()
    }

    pub fn shown(&self, category: usize) -> String {
        self.cells[category].map_or("–".into(), Cell::shown)
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        (0..self.cells.len()).filter_map(|category| self.value(category))
    }

    fn largest(&self) -> f64 {
        self.values().map(f64::abs).fold(0.0, f64::max)
    }
}

impl<'a> Plot<'a> {
    pub fn of(table: &'a Table, chart: &Chart, roles: &Roles) -> Self {
        let columns = |positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| &table.columns[at]));
        let (measures, labels) = (columns(&roles.measures), columns(&roles.labels));
        let is_amount =
            |column: &&Column| column.field.data_type.is_numeric() && column.notation.meaning != Meaning::Code;
        if table.rows == 1 && labels.iter().all(is_amount) {
            return Self::of_row(if chart.measures.is_empty() { [labels, measures].concat() } else { measures });
        }
        let mut rows = Vec::from_iter(0..table.rows);
        if let (ChartKind::Line | ChartKind::Heatmap, Some(first)) = (chart.kind, labels.first()) {
            // A heatmap may have its highest row on top.
            let falls = first.cells().map(Cell::place).is_sorted_by(|a, b| a.is_some() && a >= b);
            if chart.kind == ChartKind::Line || !falls {
                put_in_order(&mut rows, first);
            }
        }
        let crossed = match (&measures[..], &labels[..], chart.kind) {
            ([measure], [across, down], ChartKind::Line | ChartKind::Heatmap | ChartKind::Bar) => {
                Self::crossed(measure, across, down, &rows)
            }
            _ => None,
        };
        let is_fit = |plot: &Self| {
            let is_dense = plot.categories.len() * plot.series.len() < 2 * rows.len();
            chart.kind != ChartKind::Bar || (plot.series.len() <= GROUPED_BARS && is_dense)
        };
        crossed.filter(is_fit).unwrap_or_else(|| Self::of_rows(&measures, &labels, &rows))
    }

    /// A category for each column of the only row.
    fn of_row(columns: Vec<&'a Column>) -> Self {
        let categories = columns.iter().map(|column| Category { label: column.title(), time: None }).collect();
        let cells = columns.iter().map(|column| Some(column.cell(0))).collect();
        let series = vec![Series { name: String::new(), notation: columns[0].notation, cells }];
        Self { categories, series, is_sequence: false, measure: None }
    }

    /// A category for each row, and a series for each measure.
    fn of_rows(measures: &[&'a Column], labels: &[&Column], rows: &[usize]) -> Self {
        let series = |measure: &&'a Column| {
            let cells = rows.iter().map(|&row| Some(measure.cell(row))).collect();
            Series { name: measure.title(), notation: measure.notation, cells }
        };
        Self {
            categories: rows.iter().map(|&row| category(labels, row)).collect(),
            series: measures.iter().map(series).collect(),
            is_sequence: labels.first().is_none_or(|label| is_sequence(label, rows)),
            measure: None,
        }
    }

    /// A category for each value of `across`, and a series for each of `down`. `None` if a pair of them has several
    /// rows, since it is not for a chart to add them up, or if nearly all pairs have none.
    fn crossed(measure: &'a Column, across: &Column, down: &Column, rows: &[usize]) -> Option<Self> {
        let mut by_series = rows.to_vec();
        put_in_order(&mut by_series, down);
        let ((category_rows, category_of), (series_rows, series_of)) =
            (distinct(across, rows), distinct(down, &by_series));
        if category_rows.len() * series_rows.len() > 100 * rows.len() {
            return None;
        }
        let cells = vec![None; category_rows.len()];
        let empty =
            |&row: &usize| Series { name: down.cell(row).label(), notation: measure.notation, cells: cells.clone() };
        let mut series = Vec::from_iter(series_rows.iter().map(empty));
        for &row in rows {
            let (category, index) = (category_of[&across.cell(row).exact()], series_of[&down.cell(row).exact()]);
            if series[index].cells[category].replace(measure.cell(row)).is_some() {
                return None;
            }
        }
        let categories = category_rows.iter().map(|&row| category(&[across], row)).collect();
        Some(Self {
            categories,
            series,
            is_sequence: is_sequence(across, &category_rows),
            measure: Some(measure.title()),
        })
    }

    pub fn keep_categories(&mut self, most: usize) {
        self.categories.truncate(most);
        self.series.iter_mut().for_each(|series| series.cells.truncate(most));
    }

    /// Keeps the first series, or if `by_size` the largest, and says so if that is not all.
    pub fn keep_series(&mut self, most: usize, by_size: bool) -> Option<String> {
        let all = Some(self.series.len()).filter(|&all| all > most)?;
        if by_size {
            self.series.sort_by_cached_key(|series| std::cmp::Reverse(series.largest().to_bits()));
        }
        self.series.truncate(most);
        Some(format!("The chart shows the {} {most} of {all} series.", if by_size { "largest" } else { "first" }))
    }

    /// Splits the series into plots in which they can share an axis.
    pub fn panels(mut self) -> Vec<Self> {
        let mut panels: Vec<Self> = Vec::new();
        for series in std::mem::take(&mut self.series) {
            let can_share = |panel: &&mut Self| {
                let (first, sizes) = (&panel.series[0], [panel.series[0].largest(), series.largest()]);
                let is_percentage = |series: &Series| series.notation.meaning == Meaning::Percentage;
                let is_near = sizes.contains(&0.0) || sizes[0].max(sizes[1]) <= DWARFING_RATIO * sizes[0].min(sizes[1]);
                self.measure.is_some() || (is_near && is_percentage(first) == is_percentage(&series))
            };
            match panels.iter_mut().find(can_share) {
                Some(panel) => panel.series.push(series),
                None => panels.push(Self { series: vec![series], ..self.clone() }),
            }
        }
        panels
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.series.iter().flat_map(Series::values)
    }
}

fn category(labels: &[&Column], row: usize) -> Category {
    let label = Vec::from_iter(labels.iter().map(|column| column.cell(row).label())).join(" · ");
    match labels {
        [] => Category { label: (row + 1).to_string(), time: None },
        [only] if only.holds_times() => Category { label, time: only.cell(row).place() },
        _ => Category { label, time: None },
    }
}

/// The first row with each value of a column, and each value's number.
fn distinct<'a>(column: &'a Column, rows: &[usize]) -> (Vec<usize>, HashMap<Option<&'a str>, usize>) {
    let (mut firsts, mut numbers) = (Vec::new(), HashMap::new());
    for &row in rows {
        numbers.entry(column.cell(row).exact()).or_insert_with(|| {
            firsts.push(row);
            firsts.len() - 1
        });
    }
    (firsts, numbers)
}

/// Whether a column's text is a period, such as `2024-01` or `2024-Q1`, which sorts as time does.
fn names_periods(column: &Column) -> bool {
    let mut texts = column.cells().filter_map(Cell::exact).peekable();
    let length = texts.peek().map(|first| first.len());
    let has_year =
        |text: &str| text.get(..4).and_then(|year| year.parse().ok()).is_some_and(|year| (1900..2200).contains(&year));
    texts.all(|text| has_year(text) && Some(text.len()) == length)
}

/// Sorts rows by a column of numbers, times or periods, with NULL last. Other text keeps the query's order.
fn put_in_order(rows: &mut [usize], column: &Column) {
    if column.holds_times() || column.field.data_type.is_numeric() {
        let place = |row: &usize| column.cell(*row).place().unwrap_or(f64::INFINITY);
        rows.sort_by(|a, b| place(a).total_cmp(&place(b)));
    } else if names_periods(column) {
        rows.sort_by_key(|&row| (column.cell(row).exact().is_none(), column.cell(row).exact()));
    }
}

/// Whether the rows rise in time or number. A ranking of ids or of the best months does not, but by chance.
fn is_sequence(column: &Column, rows: &[usize]) -> bool {
    let cells = || rows.iter().map(|&row| column.cell(row)).filter(|cell| cell.exact().is_some());
    let is_numbered = column.field.data_type.is_numeric() && (rows.len() > 6 || names_periods(column));
    match column.holds_times() || is_numbered {
        true => cells().is_sorted_by_key(Cell::place),
        false => names_periods(column) && cells().is_sorted_by_key(Cell::exact),
    }
}
