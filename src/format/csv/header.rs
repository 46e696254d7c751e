//! Tells a header from the titles above it and from data, and turns it into column names.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use super::shape::{Kind, Shape, Trait};
use crate::column::{DataType, Field, parse};
use crate::sql::ast::same_name;

pub struct Cell<'a> {
    pub text: Cow<'a, [u8]>,
    shape: OnceCell<Shape>,
}

impl<'a> Cell<'a> {
    pub fn new(text: Cow<'a, [u8]>) -> Self {
        Self { text, shape: OnceCell::new() }
    }

    fn shape(&self) -> Shape {
        *self.shape.get_or_init(|| Shape::plain(&self.text))
    }

    /// Whether it is shaped like a number or a date. `Inf` is more likely a name.
    pub fn is_typed(&self) -> bool {
        matches!(self.shape().kind, Kind::Number | Kind::Date) && self.text.iter().any(u8::is_ascii_digit)
    }

    fn is_word(&self) -> bool {
        self.shape().kind == Kind::Other
    }

    fn is_year(&self) -> bool {
        self.text.len() == 4 && matches!(parse::integer(&self.text), Some(1900..=2100))
    }

    /// How far the cells that are not empty go.
    pub fn reach(row: &[Self]) -> usize {
        row.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(row: &[Self]) -> usize {
        row.iter().filter(|cell| !cell.text.is_empty()).count()
    }

    /// Whether `row` has `width` cells, but for a separator at its end.
    pub fn fill(row: &[Self], width: usize) -> bool {
        row.len() == width || row.len() == width + 1 && Self::reach(row) <= width
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstRow {
    Header,
    Data,
    Either,
}

/// How many of `rows` are titles. `follows_gap` says whether a blank line stands above a row.
pub fn header_position(rows: &[Vec<Cell<'_>>], follows_gap: impl Fn(usize) -> bool) -> usize {
    /// More lines of one cell than this are a list, in which two values happen to hold a separator.
    const MOST_BARE_TITLES: usize = 8;
    let (mut position, mut widest_above) = (0, Cell::reach(rows.first().map_or(&[], Vec::as_slice)));
    for (at, row) in rows.iter().enumerate() {
        let (reach, below) = (Cell::reach(row), &rows[at + 1..]);
        let is_data = |next: &Vec<Cell<'_>>| Cell::fill(next, row.len()) || next.len() == reach;
        let is_wider = reach > widest_above || at > 0 && is_sparse(&rows[at - 1]) && names_columns(&rows[at - 1..]);
        let could_head = is_wider && (!row.iter().any(Cell::is_typed) || are_labels(&rows[at..]));
        widest_above = widest_above.max(reach);
        if !could_head || !below.first().is_some_and(is_data) || has_table_above(&rows[..at], row) {
            continue;
        }
        let heads_values =
            (0..reach).any(|column| row[column].is_word() && values(below, column).take(1).any(Cell::is_typed));
        // Over nothing but words, only its place tells a header from a row that is too wide.
        let is_under_title = rows[position..at].iter().any(|title| Cell::filled(title) == 1)
            && (at <= MOST_BARE_TITLES && below.iter().all(is_data)
                || below.iter().filter(|next| is_data(next)).count() >= at);
        if heads_values || is_under_title || follows_gap(at) {
            position = at;
        }
    }
    position
}

fn is_sparse(row: &[Cell<'_>]) -> bool {
    Cell::filled(row) * 2 <= row.len()
}

/// Whether the first row has gaps, and the second has a word over every column, also those of numbers and dates.
fn names_columns(rows: &[Vec<Cell<'_>>]) -> bool {
    is_complete_under_gaps(rows)
        && (0..rows[1].len()).any(|column| values(&rows[2..], column).take(1).any(Cell::is_typed))
}

fn is_complete_under_gaps(rows: &[Vec<Cell<'_>>]) -> bool {
    let [first, second, _, ..] = rows else { return false };
    let has_gaps =
        Cell::reach(first) == second.len() && Cell::filled(first) < second.len() && !first[0].text.is_empty();
    has_gaps && second.iter().all(Cell::is_word)
}

/// Whether the first row could be a title with a page number or date at its right, though it is as wide as the table.
pub fn could_be_title(rows: &[Vec<Cell<'_>>]) -> bool {
    names_columns(rows) || is_complete_under_gaps(rows) && is_sparse(&rows[0])
}

/// The cells of a column that hold something.
fn values<'a, 't>(rows: &'a [Vec<Cell<'t>>], column: usize) -> impl Iterator<Item = &'a Cell<'t>> {
    rows.iter().filter_map(move |row| row.get(column)).filter(|cell| cell.shape().kind != Kind::Missing)
}

/// Whether the rows above `row` are a table themselves: one whose last columns are unnamed, or an export with
/// fewer columns that another was added to.
fn has_table_above(above: &[Vec<Cell<'_>>], row: &[Cell<'_>]) -> bool {
    let names = Cell::filled(&above[0]);
    let is_as_wide = names * 2 > row.len() && above.iter().all(|cells| cells.len() == row.len());
    let is_repeated = |name: &Cell<'_>| row.iter().any(|cell| cell.text == name.text);
    let is_earlier_header =
        |cells: &Vec<Cell<'_>>| cells.iter().filter(|name| name.is_word() && is_repeated(name)).count() > 1;
    is_as_wide || above[..above.len() - 1].iter().any(is_earlier_header)
}

/// Whether the numbers and dates in the first row could name the columns: years, periods or a count from column to column.
fn are_labels(rows: &[Vec<Cell<'_>>]) -> bool {
    let typed: Vec<(usize, &Cell<'_>)> = rows[0].iter().enumerate().filter(|(_, cell)| cell.is_typed()).collect();
    let below = |column: usize| values(&rows[1..], column);
    let numbers: Option<Vec<i64>> = typed.iter().map(|(_, cell)| parse::integer(&cell.text)).collect();
    let counts_on = numbers
        .is_some_and(|numbers| numbers.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1) && numbers.len() > 1);
    let are_years = typed.iter().all(|(_, cell)| cell.is_year());
    let years_differ = typed.iter().any(|(column, _)| below(*column).any(|cell| !cell.is_year()));
    let dates_head_numbers = typed.iter().all(|(column, cell)| {
        cell.shape().kind == Kind::Date && below(*column).next().is_some_and(|cell| cell.shape().kind == Kind::Number)
    });
    let is_scale = counts_on && typed.len() > 2 && !rows[0][0].is_typed();
    are_years && (counts_on || years_differ) || dates_head_numbers || is_scale
}

pub fn first_row(rows: &[Vec<Cell<'_>>], declared: &[Field]) -> FirstRow {
    let first = &rows[0];
    let has_typed = first.iter().any(Cell::is_typed);
    if !declared.is_empty() {
        let is_name = |cell: &Cell<'_>| {
            declared.iter().any(|field| same_name(&field.name, String::from_utf8_lossy(&cell.text).trim()))
        };
        let fails = |(cell, field): (&Cell<'_>, &Field)| match field.data_type {
            DataType::String => false,
            DataType::Boolean => cell.is_word() && parse::boolean(&cell.text).is_none(),
            // A stated format may spell dates in ways that count as words, but never without a digit.
            DataType::Date | DataType::Timestamp => {
                cell.is_word() && !cell.text.first().is_some_and(u8::is_ascii_digit)
            }
            _ => cell.is_word(),
        };
        // Among numbers, one word is a bad value, and taking its row for a header would hide that.
        let could_name = !has_typed || are_labels(rows);
        let names = first.iter().filter(|cell| is_name(cell)).count();
        let is_header = names * 2 > first.len() || could_name && (names > 0 || first.iter().zip(declared).any(fails));
        return if is_header { FirstRow::Header } else { FirstRow::Data };
    }
    if !has_typed {
        return FirstRow::Header;
    }
    let heads_values = |(column, cell): (usize, &Cell<'_>)| {
        let mut below = values(&rows[1..], column);
        let is_value = |cell: &Cell<'_>| cell.is_typed() && !cell.shape().has(Trait::Code);
        cell.is_word() && below.next().is_some_and(is_value) && below.all(is_value)
    };
    if are_labels(rows) || first.iter().enumerate().any(heads_values) { FirstRow::Either } else { FirstRow::Data }
}

/// Gives an empty name its position, and a repeated one the first free suffix.
pub fn unique_names(written: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<String> = written.collect();
    let mut taken: HashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut seen = HashSet::new();
    for (position, name) in names.iter_mut().enumerate() {
        if name.is_empty() || !seen.insert(name.to_lowercase()) {
            let (stem, first) = if name.is_empty() { (format!("_c{position}"), 0) } else { (name.clone(), 1) };
            let spelt = |suffix: usize| if suffix == 0 { stem.clone() } else { format!("{stem}_{suffix}") };
            *name = (first..).map(spelt).find(|name| taken.insert(name.to_lowercase())).expect("names are finite");
        }
    }
    names
}
