//! SQLite, which stores only integers, doubles and text. A value that neither kind of number holds exactly is text.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, ErrorCode, params_from_iter};

use super::driver::{Column, Driver, Transaction, failure, quoted};
use super::options::Options;
use crate::column::{Batch, DataType, Vector, Zone};
use crate::error::{Error, Result};
use crate::format::Piece;
use crate::format::write::{printed, printed_as_json};
use crate::runtime::Runtime;
use crate::storage::Mounts;

/// Any decimal of so many digits comes back from a double as it was.
const DOUBLE_DIGITS: u8 = 15;

/// How long to wait for another program to let go of the file.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Sqlite {
    file: PathBuf,
    table: String,
}

impl Sqlite {
    pub fn new(file: &str, table: &str, options: &mut Options, mounts: &Mounts, runtime: &Runtime) -> Result<Self> {
        // Scripts give them out of habit.
        let _ = (options.take("user"), options.take("password"));
        let file = file.strip_prefix("file:").unwrap_or(file);
        if file.is_empty() || file.starts_with(':') || file.contains('?') {
            return Err(Error::sql("the url must name a file and no parameters, as in jdbc:sqlite:shop.db"));
        }
        let file = mounts.writable(file)?;
        runtime.confinement.check(&file)?;
        // SQLite would take a relative name that starts with `file:` for a URI.
        Ok(Self { file: std::path::absolute(file)?, table: quoted(table) })
    }

    fn failed(&self) -> impl Fn(rusqlite::Error) -> Error {
        |cause| {
            let is_about_rows = cause.sqlite_error_code() == Some(ErrorCode::ConstraintViolation);
            failure("SQLite", cause, is_about_rows).in_file(&self.file)
        }
    }
}

impl Driver for Sqlite {
    fn table(&self) -> &str {
        &self.table
    }

    fn column(&self, name: &str, data_type: &DataType) -> Result<Column> {
        let type_name = match *data_type {
            DataType::Boolean => "BOOLEAN".into(),
            _ if data_type.is_integer() => "INTEGER".into(),
            DataType::Float | DataType::Double => "REAL".into(),
            DataType::Decimal { precision: precision @ ..=DOUBLE_DIGITS, scale } => {
                format!("DECIMAL({precision},{scale})")
            }
            // Under a type for numbers, SQLite would round the long ones; under TEXT, none would sort as a number.
            DataType::Decimal { .. } => String::new(),
            DataType::Date => "DATE".into(),
            DataType::Timestamp => "TIMESTAMP".into(),
            _ => "TEXT".into(),
        };
        Ok(Column { name: name.into(), type_name })
    }

    fn encode(&self, batch: &Batch, _: &Zone) -> Piece {
        let columns: Vec<Vec<Cell>> = batch.columns.iter().map(cells).collect();
        Piece::Staged {
            size: batch.bytes() + size_of::<Cell>() * batch.rows * columns.len(),
            content: Box::new(columns),
        }
    }

    fn begin(&self) -> Result<Box<dyn Transaction>> {
        let connection = Connection::open(&self.file).map_err(self.failed())?;
        connection.busy_timeout(PATIENCE).map_err(self.failed())?;
        let mut transaction = Open { connection, target: self.clone() };
        // With foreign keys on, as they are not by default elsewhere, emptying this table could empty others.
        transaction.execute("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")?;
        Ok(Box::new(transaction))
    }
}

fn cells(column: &Vector) -> Vec<Cell> {
    let values = column.flat();
    let each = |cell: &dyn Fn(usize) -> Cell| {
        (0..values.len()).map(|row| if values.is_valid(row) { cell(row) } else { Cell::Null }).collect()
    };
    // SQLite's date functions take a time without an offset for UTC.
    let from_text = |cell: fn(&str) -> Cell| {
        let texts = printed(column, &Zone::UTC);
        each(&|row| cell(texts.texts().get(row)))
    };
    match column.data_type() {
        DataType::Boolean => each(&|row| Cell::Integer(values.slots::<bool>()[row].into())),
        data_type if data_type.is_integer() => each(&|row| Cell::Integer(values.slots::<i64>()[row])),
        DataType::Double => each(&|row| double(values.slots::<f64>()[row])),
        // A FLOAT that shows as 0.1 is to be 0.1, not its nearest 32 bits.
        DataType::Float => from_text(|text| double(text.parse().unwrap_or(f64::NAN))),
        DataType::Decimal { .. } => from_text(decimal),
        DataType::Array(_) => {
            let texts = printed_as_json(column, &Zone::UTC);
            each(&|row| Cell::Text(texts.get(row).into()))
        }
        _ => from_text(|text| Cell::Text(text.into())),
    }
}

/// SQLite would store NULL for NaN.
fn double(value: f64) -> Cell {
    if value.is_nan() { Cell::Text("NaN".into()) } else { Cell::Real(value) }
}

fn decimal(text: &str) -> Cell {
    let digits = text.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    match (text.parse(), text.parse()) {
        (Ok(whole), _) => Cell::Integer(whole),
        (_, Ok(exact)) if digits <= DOUBLE_DIGITS.into() => Cell::Real(exact),
        _ => Cell::Text(text.into()),
    }
}

struct Open {
    connection: Connection,
    target: Sqlite,
}

impl Transaction for Open {
    fn columns(&mut self) -> Result<Option<Vec<Column>>> {
        let mut columns = Vec::new();
        let mut statement = self
            .connection
            .prepare(&format!("PRAGMA table_info({})", self.target.table))
            .map_err(self.target.failed())?;
        let rows = statement.query_map([], |row| Ok(Column { name: row.get("name")?, type_name: row.get("type")? }));
        for column in rows.map_err(self.target.failed())? {
            columns.push(column.map_err(self.target.failed())?);
        }
        Ok(Some(columns).filter(|columns| !columns.is_empty()))
    }

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(self.target.failed())
    }

    fn clear(&mut self) -> Result<()> {
        self.execute(&format!("DELETE FROM {}", self.target.table))
    }

    fn append(&mut self, columns: &[String], rows: Piece) -> Result<()> {
        let (names, marks) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let (sql, cells) = (
            format!("INSERT INTO {} ({names}) VALUES ({marks})", self.target.table),
            rows.into_staged::<Vec<Vec<Cell>>>(),
        );
        let mut insert = self.connection.prepare(&sql).map_err(self.target.failed())?;
        for row in 0..cells[0].len() {
            insert.execute(params_from_iter(cells.iter().map(|column| &column[row]))).map_err(self.target.failed())?;
        }
        Ok(())
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.execute("COMMIT")
    }
}
