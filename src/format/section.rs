//! What people are told about a result, apart from its rows.

use super::chart::Chart;

/// A result's name, and how it is shown in the formats that are meant for people.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Section {
    /// The name that selects it, and that its sheet has in a workbook.
    pub name: String,
    /// What people see above it.
    pub heading: String,
    /// A sentence under the heading on a page.
    pub about: String,
    /// How it is drawn.
    pub chart: Option<Chart>,
    /// The columns whose fractions are shown as percentages on a page and in a workbook.
    pub percentages: Vec<String>,
    /// Whether it tells what the other results leave out, and so belongs in a page's footer.
    pub is_left_out: bool,
    /// Where its file declares it.
    pub(crate) line: usize,
}

impl Section {
    /// A section without a chart.
    pub fn new(name: impl Into<String>, heading: impl Into<String>) -> Self {
        Self { name: name.into(), heading: heading.into(), ..Self::default() }
    }
}
