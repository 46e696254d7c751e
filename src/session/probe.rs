//! Queries about the result of another query.

use super::job::Job;
use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::plan::ColumnIds;
use crate::sql::ast::{Alias, Cte, Ident, Query};
use crate::sql::parse_query;

/// `SELECT items FROM (query)`, in which the query's columns are called `c0`, `c1` and so on.
pub fn select_from(items: &str, query: &Query, columns: usize) -> Result<Query> {
    let ident = |text: String| Ident { text, span: query.span.clone() };
    let alias = Alias {
        name: ident("the result".into()),
        columns: (0..columns).map(|index| ident(format!("c{index}"))).collect(),
    };
    let with = vec![Cte { alias, query: query.clone() }];
    Ok(Query { with, ..parse_query("", &format!("SELECT {items} FROM `the result`"))? })
}

/// For each column that is text only because its numbers or dates are in doubt, the error for computing with it.
pub fn doubts(job: &Job, query: &Query, fields: &[Field]) -> Vec<Option<Error>> {
    let order = |columns: &[usize]| {
        let items: Vec<_> = columns.iter().map(|index| format!("max(c{index})")).collect();
        job.bind_once(&select_from(&items.join(", "), query, fields.len())?, &mut ColumnIds::default())
    };
    let texts: Vec<_> = (0..fields.len()).filter(|&index| fields[index].data_type == DataType::String).collect();
    let mut doubts = vec![None; fields.len()];
    if !texts.is_empty() && order(&texts).is_err() {
        texts.into_iter().for_each(|index| doubts[index] = order(&[index]).err());
    }
    doubts
}
