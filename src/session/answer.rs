//! What a statement has to show: a query that is yet to run, or a few rows that are ready.

use super::destination::Destination;
use super::job::Job;
use crate::column::{Batch, DataType, Field, Value, Vector};
use crate::error::Result;
use crate::sql::ast::Query;

pub enum Answer {
    Query(Box<Query>),
    Ready(Vec<Field>, Batch),
}

impl Answer {
    pub fn rows<const N: usize>(columns: [(&str, DataType); N], rows: impl IntoIterator<Item = [Value; N]>) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let vector = |(index, field): (usize, &Field)| {
            Vector::from_values(field.data_type.clone(), &Vec::from_iter(rows.iter().map(|row| row[index].clone())))
        };
        let fields = columns.map(|(name, data_type)| Field::new(name, data_type)).to_vec();
        let batch = Batch::new(fields.iter().enumerate().map(vector).collect(), rows.len());
        Self::Ready(fields, batch)
    }

    /// Rows in which every column is a STRING.
    pub fn texts<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [impl Into<Value>; N]>) -> Self {
        Self::rows(names.map(|name| (name, DataType::String)), rows.into_iter().map(|row| row.map(Into::into)))
    }

    pub fn deliver(self, job: &Job, destination: &mut dyn Destination) -> Result<()> {
        match self {
            Self::Query(query) => job.run(&query, destination),
            Self::Ready(fields, batch) => {
                let draft = destination.draft(&fields, &job.context.zone, &job.runtime)?;
                if batch.rows > 0 {
                    draft.append(draft.encode(batch)?)?;
                }
                draft.finish()
            }
        }
    }
}
