//! Writes Parquet files, and reads them back through SQL.

use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, Int96};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use stoa::{Format, Output, Result, Session, Value};

use crate::support::Folder;

/// One leaf column of one row group.
#[derive(Clone, Default)]
pub struct Leaf {
    /// Spelt as Rust parses them. Bytes are text or `0x` and hex digits, and an INT96 is `day/nanoseconds`.
    values: Vec<String>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl Leaf {
    /// A required or optional column, in which `NULL` is NULL.
    pub fn flat<T: ToString>(cells: impl IntoIterator<Item = T>) -> Self {
        let mut values: Vec<String> = cells.into_iter().map(|cell| cell.to_string()).collect();
        let definitions = values.iter().map(|cell| i16::from(cell != "NULL")).collect();
        values.retain(|cell| cell != "NULL");
        Self { values, definitions, repetitions: Vec::new() }
    }

    /// Each level is one digit.
    pub fn nested(values: &str, definitions: &str, repetitions: &str) -> Self {
        let levels = |digits: &str| digits.bytes().map(|digit| i16::from(digit - b'0')).collect();
        let values = values.split_whitespace().map(String::from).collect();
        Self { values, definitions: levels(definitions), repetitions: levels(repetitions) }
    }

    fn write(&self, writer: &mut ColumnWriter<'_>) {
        macro_rules! write_with {
            ($writer:expr, $read:expr) => {{
                let values: Vec<_> = self.values.iter().map(String::as_str).map($read).collect();
                $writer.write_batch(
                    &values,
                    Some(&self.definitions),
                    Some(&*self.repetitions).filter(|it| !it.is_empty()),
                )
            }};
        }
        let written = match writer {
            ColumnWriter::BoolColumnWriter(it) => write_with!(it, |cell| cell == "true"),
            ColumnWriter::Int32ColumnWriter(it) => write_with!(it, |cell| cell.parse::<i64>().unwrap() as i32),
            ColumnWriter::Int64ColumnWriter(it) => write_with!(it, |cell| cell.parse::<i128>().unwrap() as i64),
            ColumnWriter::Int96ColumnWriter(it) => write_with!(it, int96),
            ColumnWriter::FloatColumnWriter(it) => write_with!(it, |cell| cell.parse().unwrap()),
            ColumnWriter::DoubleColumnWriter(it) => write_with!(it, |cell| cell.parse().unwrap()),
            ColumnWriter::ByteArrayColumnWriter(it) => write_with!(it, binary),
            ColumnWriter::FixedLenByteArrayColumnWriter(it) => write_with!(it, |cell| binary(cell).into()),
        };
        written.unwrap();
    }
}

fn binary(cell: &str) -> ByteArray {
    let Some(hex) = cell.strip_prefix("0x") else { return cell.into() };
    Vec::from_iter((0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())).into()
}

fn int96(cell: &str) -> Int96 {
    let (day, nanos) = cell.split_once('/').unwrap();
    let nanos: u64 = nanos.parse().unwrap();
    vec![nanos as u32, (nanos >> 32) as u32, day.parse().unwrap()].into()
}

/// A file from the crate's writer. `columns` are in the notation of Parquet's schemas.
pub fn foreign_file(columns: &str, properties: WriterPropertiesBuilder, groups: &[Vec<Leaf>]) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ {columns} }}")).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into()).unwrap();
    for leaves in groups {
        let mut group = file.next_row_group().unwrap();
        for leaf in leaves {
            let mut column = group.next_column().unwrap().unwrap();
            leaf.write(column.untyped());
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// A file from Stoa's writer.
pub fn own_file(session: &mut Session, query: &str) -> Vec<u8> {
    let mut file = Vec::new();
    session.write(query, &mut Output::new(&mut file, Format::Parquet)).unwrap();
    file
}

pub fn footer(file: &[u8]) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&bytes::Bytes::copy_from_slice(file)).unwrap()
}

/// A session in which `${dir}` is a scratch folder.
pub struct Bench {
    pub folder: Folder,
    pub session: Session,
}

impl Bench {
    pub fn new() -> Self {
        let (folder, mut session) = (Folder::with(&[]), Session::new());
        session.set_variable("dir", folder.path("").to_str().unwrap()).unwrap();
        session.set_threads(3);
        Self { folder, session }
    }

    pub fn replace(&self, file: &[u8]) {
        // Some file systems wait for the disk when a file is overwritten.
        _ = std::fs::remove_file(self.folder.path("t.parquet"));
        self.folder.write("t.parquet", file);
    }

    /// Makes the file `t.parquet` and the view `t` of it.
    pub fn load(&mut self, file: &[u8]) -> Result<()> {
        self.replace(file);
        self.session.execute("CREATE OR REPLACE TEMPORARY VIEW t USING parquet OPTIONS (path '${dir}/t.parquet')")
    }

    pub fn values(&mut self, query: &str) -> Result<Vec<Vec<Value>>> {
        self.session.query(query)?.into_values()
    }

    /// The rows as CSV with `;` between them, or else the error.
    pub fn text(&mut self, query: &str) -> String {
        let mut text = Vec::new();
        let outcome = self.session.write(query, &mut Output::new(&mut text, Format::Csv).with_null("NULL"));
        let rows = || Vec::from_iter(str::from_utf8(&text).unwrap().lines().skip(1)).join(";");
        outcome.map_or_else(|error| format!("error: {error}"), |()| rows())
    }

    /// `expected` is all the text of the rows, or `error: ` and a part of the message.
    #[track_caller]
    pub fn expect(&mut self, query: &str, expected: &str) {
        let text = self.text(query);
        match expected.strip_prefix("error: ") {
            Some(part) => {
                assert!(text.starts_with("error: ") && text.contains(part), "{query}: {text}, not {expected}")
            }
            None => assert_eq!(text, expected, "{query}"),
        }
    }
}
