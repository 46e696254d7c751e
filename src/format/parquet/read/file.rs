//! An open file: its content, its checked footer, and what its statistics say.

use std::path::PathBuf;

use bytes::Bytes;
use parquet::basic::{ColumnOrder, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};

use super::content::Content;
use super::convert::Converter;
use super::schema::{self, FileColumn, Leaf, Reading};
use super::values::{Binary, Raw};
use crate::column::{DataType, Vector};
use crate::error::{Error, Result};
use crate::format::parquet::fault::{damaged, unreadable};
use crate::format::prune::Bounds;
use crate::sql::ast::same_name;
use crate::storage::DataFile;

pub struct ParquetFile {
    pub path: PathBuf,
    pub content: Content,
    pub footer: ParquetMetaData,
    pub columns: Vec<FileColumn>,
}

impl ParquetFile {
    pub fn open(file: &DataFile) -> Result<Self> {
        let open = || -> Result<Self> {
            let content = Content::open(file)?;
            let footer = read_footer(&content)?;
            Ok(Self { path: file.path.clone(), content, columns: schema::columns(footer.file_metadata()), footer })
        };
        open().map_err(|error| error.in_file(&file.path))
    }

    /// The column of this name: as written if there is one, else in any case.
    pub fn column(&self, name: &str) -> Option<&FileColumn> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| same_name(&column.name, name)))
    }

    /// A column of a row group, once its place and size have been checked.
    pub fn chunk(&self, group: usize, leaf: &Leaf) -> Result<&ColumnChunkMetaData> {
        let group = self.footer.row_group(group);
        let chunk = group.columns().get(leaf.index).ok_or_else(|| damaged("a row group lacks a column"))?;
        let within = |number: i64| u64::try_from(number).is_ok_and(|number| number <= self.content.size());
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            Err(Error::new("the column is stored in another file, which Stoa does not follow"))
        } else if !(within(chunk.data_page_offset()) && within(chunk.compressed_size())) {
            Err(damaged("a column lies outside the file"))
        } else if chunk.num_values() < group.num_rows()
            || leaf.lists.is_empty() && chunk.num_values() > group.num_rows()
        {
            Err(damaged("a column and its row group differ in their number of rows"))
        } else {
            Ok(chunk)
        }
    }

    pub fn bounds(&self, group: usize, converter: &Converter) -> Option<Bounds> {
        let leaf = Some(&converter.leaf).filter(|leaf| leaf.lists.is_empty())?;
        let chunk = self.chunk(group, leaf).ok()?;
        let (statistics, file) = (chunk.statistics()?, self.footer.file_metadata());
        let is_ordered = match file.column_orders().map_or(Some(&ColumnOrder::UNDEFINED), |all| all.get(leaf.index))? {
            ColumnOrder::UNKNOWN => false,
            order => {
                let is_modern = *order != ColumnOrder::UNDEFINED && !statistics.is_min_max_deprecated();
                has_usable_order(leaf, is_modern)
            }
        };
        let end = |bytes: Option<&[u8]>| {
            // A change of the clocks can put local times out of order.
            let bytes = Bytes::copy_from_slice(bytes.filter(|_| is_ordered && converter.zone.is_none())?);
            let raw = match leaf.physical {
                Physical::BOOLEAN => Raw::Flags(vec![bytes != [0][..]]),
                _ if leaf.scalar == DataType::String => {
                    Raw::Binary(Binary { spans: vec![(0, bytes.len() as u32)], bytes })
                }
                _ => Raw::Fixed(bytes),
            };
            Some(Vector::new(converter.data_type.clone(), converter.convert(raw).ok()?))
        };
        let (mut least, mut greatest) = (end(statistics.min_bytes_opt()), end(statistics.max_bytes_opt()));
        if matches!(leaf.physical, Physical::FLOAT | Physical::DOUBLE) {
            // Writers leave NaN out of the bounds, or else let it spoil them. In SQL it is above every number.
            let is_spoilt = least.iter().chain(&greatest).any(|end| end.stored().slots::<f64>()[0].is_nan());
            least.take_if(|_| is_spoilt);
            greatest.take_if(|_| is_spoilt || statistics.nan_count_opt() != Some(0));
        }
        let nulls = statistics.null_count_opt();
        let may_have_values = nulls != Some(chunk.num_values() as u64) || statistics.min_bytes_opt().is_some();
        Some(Bounds { least, greatest, may_have_nulls: leaf.defined > 0 && nulls != Some(0), may_have_values })
    }
}

/// Whether bounds were found in the order that SQL gives the column's type.
///
/// Before files declared their orders, everything was compared as signed, the bytes of text too. Several writers
/// went on doing so for decimals in binary, and INT96 long had no order at all.
fn has_usable_order(leaf: &Leaf, is_modern: bool) -> bool {
    match leaf.physical {
        Physical::INT96 => false,
        Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => is_modern && leaf.scalar == DataType::String,
        _ => is_modern || leaf.reading != Reading::Unsigned,
    }
}

fn read_footer(content: &Content) -> Result<ParquetMetaData> {
    let bytes = &content.end()?;
    if bytes.ends_with(b"PARE") {
        return Err(Error::new("Stoa cannot read encrypted Parquet files"));
    } else if bytes.len() as u64 == content.size() && !bytes.starts_with(b"PAR1") {
        return Err(Error::new("this is not a Parquet file"));
    } else if !bytes.ends_with(b"PAR1") {
        return Err(damaged("its end is missing").hint("it may have been cut short, or still be being written"));
    }
    let footer = ParquetMetaDataReader::new().parse_and_finish(bytes).map_err(unreadable)?;
    let add = |sum: i64, rows: i64| sum.checked_add(rows).filter(|_| rows >= 0);
    let rows = footer.row_groups().iter().map(|group| group.num_rows()).try_fold(0, add);
    if rows == Some(footer.file_metadata().num_rows()) { Ok(footer) } else { Err(damaged("its counts of rows differ")) }
}
