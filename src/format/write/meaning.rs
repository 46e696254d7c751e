//! What a column's numbers stand for, which decides how people see them.

use crate::column::Field;
use crate::error::Result;
use crate::format::Section;
use crate::format::chart::{is_code, positions};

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
