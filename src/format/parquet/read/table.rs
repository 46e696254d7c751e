//! Any number of Parquet files as one table.

use std::path::PathBuf;
use std::sync::Arc;

use super::file::ParquetFile;
use super::scan::ParquetScan;
use super::schema::Reading;
use super::source::Source;
use crate::column::{DataType, Field, Zone, parse};
use crate::error::{Error, Result};
use crate::format::folders::{PathColumns, add_folder_fields};
use crate::format::outline::{Outline, Shape, Spelling};
use crate::format::prune::Pruner;
use crate::format::table::{Scan, Table};
use crate::function::{Context, common_type};
use crate::runtime::Runtime;
use crate::sql::ast::same_name;
use crate::storage::DataFile;

/// A guess at what a value takes in a file, for when no footer has been read.
const BYTES_PER_VALUE: u64 = 3;

#[derive(Clone, Default, PartialEq)]
pub struct ParquetOptions {
    /// Whether the columns are those of all files, rather than of the first.
    merge_schema: bool,
}

impl ParquetOptions {
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match &*key.to_lowercase() {
            "mergeschema" => {
                let flag = parse::boolean(value.as_bytes());
                self.merge_schema =
                    flag.ok_or_else(|| Error::sql(format!("`{key}` is true or false, not `{value}`")))?;
            }
            // Definitions name it for writing. Each file says how it is compressed.
            "compression" => {}
            _ => return Err(Error::sql(format!("Parquet has no option `{key}`")).hint("its one option is mergeSchema")),
        }
        Ok(())
    }
}

pub struct ParquetTable {
    label: String,
    source: Source,
}

impl ParquetTable {
    /// With `declared` columns, which may include the keys of folders, no file is opened before a scan needs it.
    pub fn open(
        label: &str,
        files: Vec<DataFile>,
        declared: &[Field],
        options: &ParquetOptions,
        zone: &Zone,
    ) -> Result<Self> {
        let keys = |file: &DataFile| file.partition.iter().map(|(key, _)| key.to_lowercase()).collect::<Vec<_>>();
        if let Some([_, odd]) = files.array_windows().find(|[before, file]| keys(before) != keys(file)) {
            return Err(Error::new("the files do not all lie in folders with the same keys").in_file(&odd.path));
        }
        let (mut fields, mut first) = (declared.to_vec(), None);
        if declared.is_empty() {
            for file in files.iter().take(if options.merge_schema { usize::MAX } else { 1 }) {
                let file = ParquetFile::open(file)?;
                add_fields(&file, &mut fields).map_err(|error| error.in_file(&file.path))?;
                first.get_or_insert(Arc::new(file));
            }
        }
        add_folder_fields(&files, &mut fields);
        let paths = PathColumns::new(&files, &fields, zone)?;
        Ok(Self { label: label.into(), source: Source { files, fields, paths, zone: zone.clone(), first } })
    }
}

/// Adds the file's new columns, and widens those that are known already.
fn add_fields(file: &ParquetFile, fields: &mut Vec<Field>) -> Result<()> {
    let known = fields.len();
    for (position, column) in file.columns.iter().enumerate() {
        if file.columns[..position].iter().any(|earlier| earlier.name == column.name) {
            return Err(Error::new(format!("the file has two columns named `{}`", column.name)));
        }
        // A column of a type that Stoa lacks only needs a place: reading it is an error.
        let data_type = column.leaf.as_ref().map_or(DataType::String, |leaf| leaf.data_type());
        let earlier = &mut fields[..known];
        let Some(field) = earlier.iter_mut().find(|field| same_name(&field.name, &column.name)) else {
            fields.push(Field::new(&column.name, data_type));
            continue;
        };
        if let Some(wider) = common_type(&[field.data_type.clone(), data_type], &Context::default()) {
            field.data_type = wider;
        }
    }
    Ok(())
}

impl Table for ParquetTable {
    fn fields(&self) -> Vec<Field> {
        self.source.fields.clone()
    }

    fn label(&self) -> String {
        self.label.clone()
    }

    fn estimated_rows(&self) -> u64 {
        let Source { files, fields, first, .. } = &self.source;
        let sample = files.iter().step_by(files.len().div_ceil(8).max(1));
        let sampled_bytes: u64 = sample.clone().filter_map(DataFile::size).sum();
        let bytes = sampled_bytes as f64 * files.len() as f64 / sample.len().max(1) as f64;
        let rows_per_byte =
            match first.as_ref().map(|file| (file.footer.file_metadata().num_rows(), file.content.size())) {
                Some((rows, size)) if rows > 0 => rows as f64 / size as f64,
                _ => 1.0 / (BYTES_PER_VALUE * fields.len().max(1) as u64) as f64,
            };
        (bytes * rows_per_byte).round() as u64
    }

    fn decoding_can_fail(&self) -> bool {
        true
    }

    fn scan<'a>(
        &'a self,
        columns: &[usize],
        pruner: Box<dyn Pruner>,
        runtime: &'a Runtime,
    ) -> Result<Box<dyn Scan + 'a>> {
        Ok(Box::new(ParquetScan::new(&self.source, columns, pruner, runtime)))
    }

    fn files(&self) -> Vec<PathBuf> {
        self.source.files.iter().map(|file| file.path.clone()).collect()
    }

    fn details(&self) -> Vec<(String, String)> {
        let mut details =
            vec![("format".into(), "parquet".into()), ("files".into(), self.source.files.len().to_string())];
        for column in self.source.first.iter().flat_map(|file| &file.columns) {
            if let Err(type_name) = &column.leaf {
                details.push((format!("column {}", column.name), format!("{type_name}, which Stoa cannot read")));
            }
        }
        details
    }

    fn outline(&self, _: &Runtime) -> Option<Result<Outline>> {
        let Source { files, fields, zone, .. } = &self.source;
        let has_times = fields.iter().any(|field| field.data_type == DataType::Timestamp);
        let shaped = |file: &DataFile| {
            let opened = has_times.then(|| ParquetFile::open(file)).transpose()?;
            let is_wall_clock = |&column: &usize| {
                let leaf = opened.as_ref().and_then(|opened| opened.column(&fields[column].name)?.leaf.as_ref().ok());
                leaf.is_some_and(|leaf| {
                    leaf.lists.is_empty() && matches!(leaf.reading, Reading::Time { is_utc: false, .. })
                })
            };
            Ok((file.clone(), Shape::Parquet { wall_clocks: (0..fields.len()).filter(is_wall_clock).collect() }))
        };
        let spellings = vec![Ok(Spelling::default()); fields.len()];
        Some(files.iter().map(shaped).collect::<Result<_>>().map(|files| Outline {
            files,
            spellings,
            zone: zone.clone(),
        }))
    }

    fn has_files(&self) -> bool {
        true
    }
}
