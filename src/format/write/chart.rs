//! How a result is to be drawn, and which of its columns that takes.

use std::str::FromStr;

use crate::error::{Error, Result};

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
