//! How a result is to be drawn, and which of its columns that takes.

use std::str::FromStr;

use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::sql::ast::same_name;

/// How a result is best drawn. It is read from `SHAPE[: [MEASURES] [by LABELS]]`.
///
/// ```
/// let chart: stoa::Chart = "line: revenue, cost by month".parse()?;
/// assert_eq!((chart.kind, chart.measures.len()), (stoa::ChartKind::Line, 2));
/// # Ok::<(), stoa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chart {
    /// The shape.
    pub kind: ChartKind,
    /// The columns that are drawn. If empty, all that hold numbers.
    pub measures: Vec<String>,
    /// The columns that name what is drawn. If empty, all that hold no numbers.
    pub labels: Vec<String>,
}

/// The shape of a [`Chart`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ChartKind {
    Bar,
    Line,
    Pie,
    Funnel,
    Heatmap,
    /// Each value of the one row as a headline figure.
    Figures,
}

const KINDS: [(&str, ChartKind); 6] = [
    ("bar", ChartKind::Bar),
    ("line", ChartKind::Line),
    ("pie", ChartKind::Pie),
    ("funnel", ChartKind::Funnel),
    ("heatmap", ChartKind::Heatmap),
    ("figures", ChartKind::Figures),
];

/// A column whose name ends in one of these words holds numbers that name something.
const CODE_WORDS: [&str; 14] =
    ["id", "code", "number", "no", "key", "sku", "zip", "phone", "year", "month", "day", "date", "dt", "yr"];

/// These count at the end of a longer word too, as in `orderid`.
const CODE_ENDINGS: [&str; 7] = ["id", "code", "number", "编号", "年", "年份", "日期"];

impl FromStr for Chart {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (shape, columns) = text.split_once(':').map_or((text, ""), |(shape, columns)| (shape.trim(), columns));
        let Some(&(_, kind)) = KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(shape)) else {
            let names = KINDS.map(|(name, _)| name);
            let error = Error::sql(format!("no chart named `{shape}`"));
            return Err(error.hint(format!("choose from: {}", names.join(", "))).suggest(shape, names));
        };
        let columns = format!(" {columns}");
        let (measures, labels) = columns.split_once(" by ").unwrap_or((&columns, ""));
        let list = |text: &str| {
            text.split(',')
                .map(|name| name.trim().trim_matches('`').into())
                .filter(|name: &String| !name.is_empty())
                .collect()
        };
        Ok(Self { kind, measures: list(measures), labels: list(labels) })
    }
}

/// The positions of the columns that a chart takes. There is at least one measure.
pub struct Roles {
    pub measures: Vec<usize>,
    pub labels: Vec<usize>,
}

impl Chart {
    pub(crate) fn roles(&self, fields: &[Field]) -> Result<Roles> {
        let (mut measures, mut labels) = (positions(&self.measures, fields)?, positions(&self.labels, fields)?);
        let is_figures = self.kind == ChartKind::Figures;
        let can_measure = |&at: &usize| is_figures || fields[at].data_type.is_numeric();
        if let Some(&at) = measures.iter().find(|&at| !can_measure(at) && fields[*at].data_type != DataType::Null) {
            let Field { name, data_type } = &fields[at];
            let error = Error::sql(format!("the chart cannot measure `{name}`, which is of type {data_type}"));
            return Err(error.hint("cast it to a number, or name it after `by`"));
        }
        // A heatmap's rows and columns are often numbers too, such as hours.
        if self.kind == ChartKind::Heatmap
            && measures.is_empty()
            && labels.is_empty()
            && fields.len() == 3
            && can_measure(&2)
        {
            return Ok(Roles { measures: vec![2], labels: vec![0, 1] });
        }
        let rest = || (0..fields.len()).filter(|at| !measures.contains(at) && !labels.contains(at));
        // A year or an id is drawn only if nothing else could be.
        let is_amount = |at: &usize| can_measure(at) && (is_figures || !is_code(&fields[*at]));
        let (numbers, others): (Vec<_>, Vec<_>) = match measures.is_empty() && rest().any(|at| is_amount(&at)) {
            true => rest().partition(is_amount),
            false => rest().partition(can_measure),
        };
        if labels.is_empty() {
            labels = others;
        }
        let mut numbers = numbers.into_iter();
        // Of nothing but numbers, such as years and their revenue, the first names the rest.
        if labels.is_empty() && !is_figures && numbers.len() + measures.len() > 1 {
            labels.extend(numbers.next());
        }
        if measures.is_empty() {
            measures.extend(numbers);
        }
        if measures.is_empty() {
            let error = Error::sql("the chart needs a column of numbers, and the result has none");
            return Err(error.hint("select a measure too, such as count(*)"));
        }
        Ok(Roles { measures, labels })
    }
}

/// Where the named columns are.
pub fn positions(names: &[String], fields: &[Field]) -> Result<Vec<usize>> {
    let position = |name: &String| {
        fields.iter().position(|field| same_name(&field.name, name)).ok_or_else(|| {
            let known = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
            let error = Error::sql(format!("the result has no column named `{name}` to show"));
            error.hint(format!("its columns are: {}", known.join(", "))).suggest(name, known)
        })
    };
    names.iter().map(position).collect()
}

/// Whether a column's integers name something, to judge by its name.
pub fn is_code(field: &Field) -> bool {
    let name = field.name.to_lowercase();
    let is_named_so = match Vec::from_iter(name.split(['_', ' ', '('])).as_slice() {
        [.., "per" | "with" | "without" | "no", _] => false,
        ["year", argument] if argument.ends_with(')') => true,
        [.., last] if CODE_WORDS.contains(last) => true,
        [word] => *word != "paid" && CODE_ENDINGS.iter().any(|ending| word.ends_with(ending)),
        _ => false,
    };
    field.data_type.is_integer() && is_named_so
}
