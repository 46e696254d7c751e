//! A table on a server, and the transaction that fills it.

use std::io::Write;

use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{address, tls, values};
use crate::column::{Batch, DataType, Zone};
use crate::database::driver::{Column, Driver, Transaction, failure, quoted};
use crate::database::options::Options;
use crate::error::{Error, Result};
use crate::format::Piece;
use crate::runtime::Runtime;

/// The server cuts a longer name short, which could make it another table's.
const MAX_NAME_BYTES: usize = 63;

/// Rows gather to this size for each `COPY`, so that its round trips count for little.
const COPY_BYTES: usize = 8 << 20;

/// While a save waits for a table, so does everyone who comes after it.
const BEGIN: &str = "BEGIN; SET LOCAL lock_timeout = '60s'";

const COLUMNS: &str = "SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute
    WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

/// The classes of SQLSTATE for a bad value, a broken constraint, and a table that cannot be dropped to change its types.
const ROW_FAULTS: [&str; 3] = ["22", "23", "2B"];

pub struct Postgres {
    config: Config,
    tls: MakeRustlsConnect,
    table: String,
}

impl Postgres {
    /// `rest` is what follows `jdbc:postgresql:`. The table's name may start with a schema's.
    pub fn new(rest: &str, table: &str, options: &mut Options, runtime: &Runtime) -> Result<Self> {
        runtime.confinement.check_network("jdbc:postgresql")?;
        let mut config = address::config(rest, options)?;
        let (mode, tls) = tls::connector(options)?;
        config.ssl_mode(mode);
        let usual_schema = options.take("currentSchema");
        let usual_schema = usual_schema.as_deref().and_then(|list| list.split(',').next());
        let (schema, table) =
            table.split_once('.').map_or((usual_schema, table), |(schema, name)| (Some(schema), name));
        let names: Result<Vec<_>> = schema.into_iter().chain([table]).map(|name| checked(name).map(quoted)).collect();
        Ok(Self { config, tls, table: names?.join(".") })
    }
}

fn checked(name: &str) -> Result<&str> {
    if name.len() > MAX_NAME_BYTES {
        let error = Error::sql(format!("the name `{name}` is longer than PostgreSQL's {MAX_NAME_BYTES} bytes"));
        return Err(error.hint("choose a shorter one; AS renames a column"));
    }
    Ok(name)
}

impl Driver for Postgres {
    fn table(&self) -> &str {
        &self.table
    }

    fn column(&self, name: &str, data_type: &DataType) -> Result<Column> {
        let refusal = || Error::sql(format!("PostgreSQL has no type for the column `{name}`, of type {data_type}"));
        let type_name = values::type_name(data_type).ok_or_else(|| refusal().hint("CAST it to STRING"))?;
        Ok(Column { name: checked(name)?.into(), type_name })
    }

    fn encode(&self, batch: &Batch, zone: &Zone) -> Piece {
        Piece::Bytes(values::rows(batch, zone))
    }

    fn begin(&self) -> Result<Box<dyn Transaction>> {
        let client = self.config.connect(self.tls.clone()).map_err(failed)?;
        let mut transaction = Open { client, table: self.table.clone(), columns: String::new(), rows: Vec::new() };
        transaction.execute(BEGIN)?;
        Ok(Box::new(transaction))
    }
}

struct Open {
    client: Client,
    table: String,
    columns: String,
    /// Not yet sent.
    rows: Vec<u8>,
}

impl Open {
    fn send(&mut self) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let mut copy =
            self.client.copy_in(&format!("COPY {} ({}) FROM STDIN", self.table, self.columns)).map_err(failed)?;
        let written = self.rows.chunks(64 << 10).try_for_each(|chunk| copy.write_all(chunk));
        self.rows.clear();
        // Only the end of a COPY tells why the server has stopped taking it.
        copy.finish().map_err(failed)?;
        written.map_err(|cause| failure("PostgreSQL", cause, false))
    }
}

impl Transaction for Open {
    fn columns(&mut self) -> Result<Option<Vec<Column>>> {
        let rows = self.client.query(COLUMNS, &[&self.table]).map_err(failed)?;
        let columns = rows.iter().map(|row| Column { name: row.get(0), type_name: row.get(1) });
        Ok((!rows.is_empty()).then(|| columns.collect()))
    }

    fn execute(&mut self, sql: &str) -> Result<()> {
        self.client.batch_execute(sql).map_err(failed)
    }

    fn clear(&mut self) -> Result<()> {
        self.execute(&format!("TRUNCATE {}", self.table))
    }

    fn append(&mut self, columns: &[String], rows: Piece) -> Result<()> {
        self.columns = columns.join(", ");
        self.rows.extend_from_slice(rows.bytes());
        if self.rows.len() >= COPY_BYTES { self.send() } else { Ok(()) }
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.send()?;
        self.client.batch_execute("COMMIT").map_err(|cause| match cause.as_db_error() {
            Some(_) => failed(cause),
            None => failed(cause).hint("that was during the commit, so the table holds either all new rows or none"),
        })
    }
}

fn failed(cause: postgres::Error) -> Error {
    if let Some(said) = cause.as_db_error() {
        // Of `COPY t, line 7, column qty: "x"`, the line counts only from the last COPY.
        let column =
            said.where_().and_then(|place| place.split_once(", column ")).map(|(_, rest)| format!("column {rest}"));
        let error =
            failure("PostgreSQL", said.message(), ROW_FAULTS.iter().any(|class| said.code().code().starts_with(class)));
        return said.detail().map(String::from).or(column).into_iter().fold(error, Error::hint);
    }
    let causes = std::iter::successors(Some(&cause as &dyn std::error::Error), |cause| cause.source());
    let text = Vec::from_iter(causes.map(ToString::to_string)).join(": ");
    let error = failure("PostgreSQL", &text, false);
    if text.contains("certificate") { error.hint("`sslrootcert` names a file of certificates to trust") } else { error }
}
