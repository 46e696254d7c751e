//! Rows on their way back from Spark: each is one line of JSON, in which every value is text that loses nothing.

use serde_json::Value as Json;

use crate::column::{Batch, DataType, Field, Value, Vector, parse};
use crate::error::{Error, Result};

/// `query` in FROM, with its columns called `c0`, `c1` and so on, since their own names may repeat.
pub fn numbered(query: &str, columns: usize) -> String {
    let names = Vec::from_iter((0..columns).map(|index| format!("c{index}")));
    format!("(\n{query}\n) AS numbered ({})", names.join(", "))
}

/// A query that gives each row of `query` as a line.
pub fn encoding(query: &str, fields: &[Field]) -> String {
    let cell =
        |(index, field): (usize, &Field)| format!("{} AS c{index}", encoded(&format!("c{index}"), &field.data_type));
    let cells = Vec::from_iter(fields.iter().enumerate().map(cell)).join(", ");
    format!("SELECT to_json(struct({cells})) FROM {}", numbered(query, fields.len()))
}

fn encoded(value: &str, data_type: &DataType) -> String {
    let plain = match data_type {
        DataType::Array(element) => return format!("transform({value}, item -> {})", encoded("item", element)),
        DataType::Date => format!("unix_date({value})"),
        DataType::Timestamp => format!("unix_micros({value})"),
        DataType::Interval { end, .. } if end.counts_months() => {
            format!("CAST(CAST({value} AS INTERVAL MONTH) AS INT)")
        }
        DataType::Interval { .. } => format!("CAST(CAST({value} AS INTERVAL SECOND) AS DECIMAL(19, 6))"),
        _ => value.into(),
    };
    format!("CAST({plain} AS STRING)")
}

pub fn decode(lines: &[String], fields: &[Field]) -> Result<Batch> {
    let unreadable = |cause| Error::new(format!("cannot read a row that Spark gave: {cause}"));
    let rows: Vec<Json> =
        lines.iter().map(|line| serde_json::from_str(line)).collect::<Result<_, _>>().map_err(unreadable)?;
    let column = |(index, Field { name, data_type }): (usize, &Field)| {
        let key = format!("c{index}");
        let misfit = |cell| Error::new(format!("Spark gave {cell} for the column `{name}`, whose type is {data_type}"));
        let values = rows.iter().map(|row| decoded(&row[&key], data_type).ok_or_else(|| misfit(&row[&key])));
        Ok(Vector::from_values(data_type.clone(), &values.collect::<Result<Vec<_>>>()?))
    };
    Ok(Batch::new(fields.iter().enumerate().map(column).collect::<Result<_>>()?, rows.len()))
}

fn decoded(cell: &Json, data_type: &DataType) -> Option<Value> {
    let text = match (cell, data_type) {
        (Json::Null, _) => return Some(Value::Null),
        (Json::Array(items), DataType::Array(element)) => {
            return items.iter().map(|item| decoded(item, element)).collect::<Option<_>>().map(Value::Array);
        }
        _ => cell.as_str()?,
    };
    Some(match *data_type {
        DataType::String => text.into(),
        DataType::Boolean => Value::Boolean(text.parse().ok()?),
        DataType::Float => Value::Double(text.parse::<f32>().ok()?.into()),
        DataType::Double => Value::Double(text.parse().ok()?),
        DataType::Decimal { precision, scale } => {
            Value::Decimal { unscaled: parse::decimal(text.as_bytes(), precision, scale)?, scale }
        }
        DataType::Date => Value::Date(text.parse().ok()?),
        DataType::Timestamp => Value::Timestamp(text.parse().ok()?),
        DataType::Interval { end, .. } if end.counts_months() => Value::Months(text.parse().ok()?),
        DataType::Interval { .. } => Value::Micros(parse::decimal(text.as_bytes(), 19, 6)?.try_into().ok()?),
        _ => {
            let (least, most) = data_type.integer_range()?;
            Value::Int(text.parse().ok().filter(|number| (least..=most).contains(number))?)
        }
    })
}
