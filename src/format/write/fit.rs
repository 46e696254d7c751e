//! Narrows a table to a screen: long text is cut first, and then the middle columns go. A number is never cut.

use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use crate::column::DataType;

pub const ELLIPSIS: &str = "…";

/// Text is cut to no less than this.
const LEAST_TEXT: usize = 20;

/// A lone column wraps instead, up to this many lines for each value.
const WRAPPED_LINES: usize = 100;

/// A rule, and a space on either side of the value.
const MARGIN: usize = 3;

pub struct Column {
    pub name: String,
    pub data_type: DataType,
    pub cells: Vec<String>,
}

/// What did not fit.
pub struct Loss {
    pub columns: usize,
    pub has_cut_text: bool,
}

impl Column {
    /// The least and the most room that it can use.
    fn widths(&self) -> (usize, usize) {
        let values = self.cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        let whole = values.max(self.name.width()).max(1);
        let is_text = matches!(self.data_type, DataType::String | DataType::Array(_));
        (whole.min(LEAST_TEXT).max(if is_text { 0 } else { values }), whole)
    }

    /// Returns whether anything was cut.
    fn cut(&mut self, width: usize) -> bool {
        let long = self.cells.iter_mut().chain([&mut self.name]).filter(|text| text.width() > width);
        long.map(|text| *text = text.unicode_truncate(width - 1).0.to_owned() + ELLIPSIS).count() > 0
    }
}

pub fn fit(columns: &mut Vec<Column>, screen: usize) -> Loss {
    if let [only] = &mut columns[..] {
        return Loss { columns: 0, has_cut_text: only.cut(screen.max(1) * WRAPPED_LINES) };
    }
    let mut widths: Vec<_> = columns.iter().map(Column::widths).collect();
    let mut needed = 1 + widths.iter().map(|(least, _)| least + MARGIN).sum::<usize>();
    let mut gap = columns.len().div_ceil(2)..columns.len().div_ceil(2);
    if needed > screen {
        needed += ELLIPSIS.width() + MARGIN;
    }
    while needed > screen && gap.len() + 1 < columns.len() {
        let takes_left = gap.start > columns.len() - gap.end;
        gap = if takes_left { gap.start - 1..gap.end } else { gap.start..gap.end + 1 };
        needed -= widths[if takes_left { gap.start } else { gap.end - 1 }].0 + MARGIN;
    }
    if !gap.is_empty() {
        let cells = vec![ELLIPSIS.into(); columns[0].cells.len()];
        columns.splice(gap.clone(), [Column { name: ELLIPSIS.into(), data_type: DataType::String, cells }]);
        widths.splice(gap.clone(), [(1, 1)]);
    }
    for _ in needed..screen {
        let Some((narrowest, _)) = widths.iter_mut().filter(|(width, whole)| width < whole).min() else { break };
        *narrowest += 1;
    }
    let has_cut_text = columns.iter_mut().zip(widths).fold(false, |any, (column, (width, _))| column.cut(width) | any);
    Loss { columns: gap.len(), has_cut_text }
}
