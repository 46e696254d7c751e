//! What a column's numbers stand for, which decides how people see them.

use crate::column::Field;
use crate::error::Result;
use crate::format::Section;
use crate::format::chart::positions;

/// A column whose name ends in one of these words holds numbers that name something.
const CODE_WORDS: [&str; 14] =
    ["id", "code", "number", "no", "key", "sku", "zip", "phone", "year", "month", "day", "date", "dt", "yr"];

/// These count at the end of a longer word too, as in `orderid`.
const CODE_ENDINGS: [&str; 7] = ["id", "code", "number", "编号", "年", "年份", "日期"];

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// Its thousands are set apart.
    Amount,
    Percentage,
    /// A year or an id, shown as it is.
    Code,
}

impl Meaning {
    pub fn of_each(fields: &[Field], section: &Section) -> Result<Vec<Self>> {
        let percentages = positions(&section.percentages, fields)?;
        let (measures, labels) = match &section.chart {
            Some(chart) => (positions(&chart.measures, fields)?, positions(&chart.labels, fields)?),
            None => Default::default(),
        };
        let meaning = |(at, field): (usize, &Field)| match () {
            _ if percentages.contains(&at) => Self::Percentage,
            _ if labels.contains(&at) || (!measures.contains(&at) && is_code(field)) => Self::Code,
            _ => Self::Amount,
        };
        Ok(fields.iter().enumerate().map(meaning).collect())
    }
}

fn is_code(field: &Field) -> bool {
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
