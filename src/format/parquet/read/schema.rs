//! A file's columns: which SQL type each has, and how it is stored.

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescriptor, Type as Node};

use crate::column::{DataType, MAX_PRECISION};
use crate::format::parquet::spark;

/// Levels are held in a byte, and each array takes up to two.
const MAX_DEPTH: usize = 100;

pub struct FileColumn {
    pub name: String,
    /// The name of the column's type, if Stoa has none like it.
    pub leaf: Result<Leaf, String>,
}

/// A column of scalars, or of arrays of them.
#[derive(Clone)]
pub struct Leaf {
    /// Its place among the chunks of a row group.
    pub index: usize,
    pub physical: Physical,
    /// The bytes in a value; zero if that varies or is less than one.
    pub width: usize,
    pub scalar: DataType,
    pub reading: Reading,
    /// For each array around the scalars, from the outside in, the definition level from which it is not NULL.
    pub lists: Vec<u8>,
    /// The definition level of a scalar that is not NULL.
    pub defined: u8,
    pub has_legacy_calendar: bool,
}

/// What a stored integer means, beyond what its SQL type says.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Plain,
    Unsigned,
    Time { unit: TimeUnit, is_utc: bool },
}

impl Leaf {
    pub fn data_type(&self) -> DataType {
        self.lists.iter().fold(self.scalar.clone(), |element, _| DataType::array(element))
    }
}

pub fn columns(file: &FileMetaData) -> Vec<FileColumn> {
    let (schema, intervals) = (file.schema_descr(), spark::intervals(file));
    let roots = if schema.root_schema().is_group() { schema.root_schema().get_fields() } else { &[] };
    let mut leaves = vec![None; roots.len()];
    (0..schema.num_columns()).for_each(|index| leaves[schema.get_column_root_idx(index)] = Some(index));
    let leaf = |root: &Node, index: Option<usize>| {
        let mut lists = Vec::new();
        let defined = descend(root, 0, &mut lists)?;
        let index = index.ok_or("struct")?;
        let column = &schema.columns()[index];
        let physical = column.physical_type();
        let (mut scalar, reading) = scalar_type(column)?;
        if let Some(interval) = intervals.iter().find(|field| field.name == root.name() && scalar.is_integer()) {
            scalar = interval.data_type.clone();
        }
        let width = match physical {
            Physical::BOOLEAN | Physical::BYTE_ARRAY => 0,
            Physical::INT32 | Physical::FLOAT => 4,
            Physical::INT64 | Physical::DOUBLE => 8,
            Physical::INT96 => 12,
            Physical::FIXED_LEN_BYTE_ARRAY if column.type_length() > 0 => column.type_length() as usize,
            Physical::FIXED_LEN_BYTE_ARRAY => return Err("binary(0)".into()),
        };
        let has_legacy_calendar = spark::has_legacy_calendar(file, physical == Physical::INT96);
        Ok(Leaf { index, physical, width, scalar, reading, lists, defined, has_legacy_calendar })
    };
    roots
        .iter()
        .zip(leaves)
        .map(|(root, index)| FileColumn { name: root.name().into(), leaf: leaf(root, index) })
        .collect()
}

fn repetition(node: &Node) -> Repetition {
    let info = node.get_basic_info();
    if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED }
}

/// Follows arrays down to their scalar, and returns its definition level. `level` is that of the node's parent.
fn descend(node: &Node, level: u8, lists: &mut Vec<u8>) -> Result<u8, String> {
    if repetition(node) == Repetition::REPEATED {
        lists.push(level);
    }
    enter(node, level + u8::from(repetition(node) != Repetition::REQUIRED), lists)
}

/// Like [`descend`], where `level` is the node's own.
fn enter(node: &Node, level: u8, lists: &mut Vec<u8>) -> Result<u8, String> {
    if lists.len() > MAX_DEPTH {
        return Err(format!("array nested over {MAX_DEPTH} deep"));
    } else if node.is_primitive() {
        return Ok(level);
    }
    let info = node.get_basic_info();
    let repeated = match (info.converted_type(), node.get_fields()) {
        (ConvertedType::LIST, [only]) if repetition(only) == Repetition::REPEATED => only,
        (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, _) => return Err("map".into()),
        _ => return Err(info.logical_type_ref().map_or("struct".into(), type_name)),
    };
    lists.push(level);
    // In the standard form the repeated group only wraps the element. Older writers repeat the element itself.
    let is_wrapper =
        repeated.is_group() && repeated.name() != "array" && repeated.name() != format!("{}_tuple", node.name());
    let inner = match if is_wrapper { repeated.get_fields() } else { &[] } {
        [element] if repetition(element) != Repetition::REPEATED => descend(element, level + 1, lists),
        _ => enter(repeated, level + 1, lists),
    };
    inner.map_err(|name| format!("array<{name}>"))
}

fn type_name(annotation: &impl std::fmt::Debug) -> String {
    format!("{annotation:?}")
        .trim_start_matches('_')
        .chars()
        .take_while(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

/// The crate has checked that the annotations suit the physical type, and derived the older from the newer.
fn scalar_type(column: &ColumnDescriptor) -> Result<(DataType, Reading), String> {
    let plain = |data_type| Ok((data_type, Reading::Plain));
    let unsigned = |data_type| Ok((data_type, Reading::Unsigned));
    let time = |unit, is_utc| Ok((DataType::Timestamp, Reading::Time { unit, is_utc }));
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(it)), _) => time(it.unit, it.is_adjusted_to_u_t_c),
        (Some(LogicalType::Unknown), _) => plain(DataType::Null),
        (_, ConvertedType::TIMESTAMP_MILLIS) => time(TimeUnit::MILLIS, true),
        (_, ConvertedType::TIMESTAMP_MICROS) => time(TimeUnit::MICROS, true),
        (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON) => plain(DataType::String),
        (_, ConvertedType::DATE) => plain(DataType::Date),
        (_, ConvertedType::INT_8) => plain(DataType::TinyInt),
        (_, ConvertedType::INT_16) => plain(DataType::SmallInt),
        (_, ConvertedType::INT_32) => plain(DataType::Int),
        (_, ConvertedType::INT_64) => plain(DataType::BigInt),
        (_, ConvertedType::UINT_8) => unsigned(DataType::SmallInt),
        (_, ConvertedType::UINT_16) => unsigned(DataType::Int),
        (_, ConvertedType::UINT_32) => unsigned(DataType::BigInt),
        (_, ConvertedType::UINT_64) => unsigned(DataType::Decimal { precision: 20, scale: 0 }),
        (_, ConvertedType::DECIMAL) => match (column.type_precision(), column.type_scale()) {
            (precision, scale)
                if (1..=MAX_PRECISION.into()).contains(&precision) && (0..=precision).contains(&scale) =>
            {
                plain(DataType::Decimal { precision: precision as u8, scale: scale as u8 })
            }
            (precision, scale) => Err(format!("decimal({precision},{scale})")),
        },
        (Some(other), _) => Err(type_name(other)),
        (None, ConvertedType::NONE) => plain(match column.physical_type() {
            Physical::BOOLEAN => DataType::Boolean,
            Physical::INT32 => DataType::Int,
            Physical::INT64 => DataType::BigInt,
            Physical::INT96 => DataType::Timestamp,
            Physical::FLOAT => DataType::Float,
            Physical::DOUBLE => DataType::Double,
            Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => DataType::String,
        }),
        (None, other) => Err(type_name(&other)),
    }
}
