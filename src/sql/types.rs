//! From a type as SQL spells it to the type of a column.

use super::ast::TypeName;
use crate::column::DataType;

pub fn data_type(name: &TypeName) -> DataType {
    match name {
        TypeName::Void => DataType::Null,
        TypeName::Boolean => DataType::Boolean,
        TypeName::TinyInt => DataType::TinyInt,
        TypeName::SmallInt => DataType::SmallInt,
        TypeName::Int => DataType::Int,
        TypeName::BigInt => DataType::BigInt,
        TypeName::Float => DataType::Float,
        TypeName::Double => DataType::Double,
        &TypeName::Decimal { precision, scale } => DataType::Decimal { precision, scale },
        TypeName::String => DataType::String,
        TypeName::Date => DataType::Date,
        TypeName::Timestamp => DataType::Timestamp,
        TypeName::Array(element) => DataType::array(data_type(element)),
    }
}
