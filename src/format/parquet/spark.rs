//! What Spark notes in a footer. Intervals are stored as bare integers, and only that note tells them apart.

use parquet::file::metadata::{FileMetaData, KeyValue};
use serde_json::{Value as Json, json};

use crate::column::{DataType, Field, IntervalUnit};

const SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

fn note<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a KeyValue> {
    file.key_value_metadata()?.iter().find(|note| note.key == key)
}

/// The type at the bottom of any arrays.
pub fn innermost(data_type: &DataType) -> &DataType {
    data_type.element().map_or(data_type, innermost)
}

/// The note on these columns, if any of them needs one.
pub fn schema_note(fields: &[Field]) -> Option<KeyValue> {
    fn describe(data_type: &DataType) -> Json {
        match data_type {
            DataType::Array(element) => {
                json!({"type": "array", "elementType": describe(element), "containsNull": true})
            }
            DataType::TinyInt => "byte".into(),
            DataType::SmallInt => "short".into(),
            DataType::Int => "integer".into(),
            DataType::BigInt => "long".into(),
            other => other.to_string().into(),
        }
    }
    fields.iter().find(|field| matches!(innermost(&field.data_type), DataType::Interval { .. }))?;
    let column = |field: &Field| json!({"name": field.name, "type": describe(&field.data_type), "nullable": true, "metadata": {}});
    let schema = json!({"type": "struct", "fields": fields.iter().map(column).collect::<Json>()});
    Some(KeyValue::new(SCHEMA_KEY.into(), schema.to_string()))
}

/// The columns that hold intervals or arrays of them, each with the interval's type.
pub fn intervals(file: &FileMetaData) -> Vec<Field> {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    const UNITS: [IntervalUnit; 6] = [Year, Month, Day, Hour, Minute, Second];
    let text =
        note(file, SCHEMA_KEY).and_then(|note| note.value.as_deref()).filter(|text| text.contains("\"interval "));
    let Some(schema) = text.and_then(|text| serde_json::from_str::<Json>(text).ok()) else { return Vec::new() };
    let interval = |column: &Json| {
        let name =
            std::iter::successors(column.get("type"), |outer| outer.get("elementType")).find_map(Json::as_str)?;
        let pairs = UNITS.into_iter().flat_map(|start| UNITS.map(|end| (start, end)));
        let possible = pairs.filter(|(start, end)| start <= end && start.counts_months() == end.counts_months());
        let found = possible.map(|(start, end)| DataType::Interval { start, end }).find(|it| it.to_string() == name);
        Some(Field::new(column["name"].as_str()?, found?))
    };
    schema["fields"].as_array().into_iter().flatten().filter_map(interval).collect()
}

/// Whether days are counted in the mixed Julian and Gregorian calendar, as Spark did before version 3.
pub fn has_legacy_calendar(file: &FileMetaData, is_int96: bool) -> bool {
    let version = note(file, "org.apache.spark.version").and_then(|note| note.value.as_deref());
    let (marker, old_versions) = match is_int96 {
        true => ("org.apache.spark.legacyINT96", &["2.", "3.0."][..]),
        false => ("org.apache.spark.legacyDateTime", &["2."][..]),
    };
    note(file, marker).is_some() || old_versions.iter().any(|old| version.is_some_and(|it| it.starts_with(old)))
}
