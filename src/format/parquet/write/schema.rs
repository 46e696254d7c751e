//! How each SQL type is stored: as Spark stores it, with timestamps in microseconds. Everything may be NULL.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::{SchemaDescriptor, Type as Node};

use crate::column::{DataType, Field};
use crate::error::{Error, Result};
use crate::format::parquet::spark::innermost;

/// Levels are held in a byte, and each array takes two.
const MAX_DEPTH: usize = 100;

pub fn schema_of(fields: &[Field]) -> Result<SchemaDescriptor> {
    let mut names = hashbrown::HashSet::new();
    for Field { name, data_type } in fields {
        if !names.insert(name.to_lowercase()) {
            let error = Error::sql(format!("a Parquet file cannot have two columns named `{name}`"));
            return Err(error.hint("rename one of them with AS"));
        } else if *innermost(data_type) == DataType::Null
            || std::iter::successors(data_type.element(), |inner| inner.element()).count() > MAX_DEPTH
        {
            let error = Error::sql(format!("a Parquet file cannot store column `{name}`, of type {data_type}"));
            return Err(error.hint("CAST it to another type"));
        }
    }
    let columns = fields.iter().map(|field| node(&field.name, &field.data_type)).collect();
    Ok(SchemaDescriptor::new(built(Node::group_type_builder("schema").with_fields(columns).build())))
}

fn built(node: parquet::errors::Result<Node>) -> Arc<Node> {
    Arc::new(node.expect("each annotation suits its physical type"))
}

fn node(name: &str, data_type: &DataType) -> Arc<Node> {
    let scalar = |physical| Node::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
    let annotated = |physical, logical| scalar(physical).with_logical_type(Some(logical));
    let builder = match data_type {
        DataType::Array(element) => {
            let group = |name, repetition, child| {
                Node::group_type_builder(name).with_repetition(repetition).with_fields(vec![child])
            };
            let list = built(group("list", Repetition::REPEATED, node("element", element)).build());
            return built(group(name, Repetition::OPTIONAL, list).with_logical_type(Some(LogicalType::List)).build());
        }
        DataType::Null | DataType::Boolean => scalar(Physical::BOOLEAN),
        DataType::TinyInt => annotated(Physical::INT32, LogicalType::integer(8, true)),
        DataType::SmallInt => annotated(Physical::INT32, LogicalType::integer(16, true)),
        DataType::Int => scalar(Physical::INT32),
        DataType::Interval { end, .. } if end.counts_months() => scalar(Physical::INT32),
        DataType::BigInt | DataType::Interval { .. } => scalar(Physical::INT64),
        DataType::Float => scalar(Physical::FLOAT),
        DataType::Double => scalar(Physical::DOUBLE),
        DataType::String => annotated(Physical::BYTE_ARRAY, LogicalType::String),
        DataType::Date => annotated(Physical::INT32, LogicalType::Date),
        DataType::Timestamp => annotated(Physical::INT64, LogicalType::timestamp(true, TimeUnit::MICROS)),
        &DataType::Decimal { precision, scale } => {
            let logical = LogicalType::decimal(scale.into(), precision.into());
            let builder = match precision {
                ..=9 => annotated(Physical::INT32, logical),
                10..=18 => annotated(Physical::INT64, logical),
                _ => annotated(Physical::FIXED_LEN_BYTE_ARRAY, logical).with_length(16),
            };
            builder.with_precision(precision.into()).with_scale(scale.into())
        }
    };
    built(builder.build())
}
