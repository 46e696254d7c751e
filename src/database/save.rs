//! One save: which table it means, what becomes of that table, and its rows on their way in.

use std::sync::{Mutex, PoisonError};

use super::driver::{Column, Driver, Transaction, quoted};
use super::options::{Connections, Options};
use crate::column::{Batch, Field, Zone};
use crate::error::{Error, Result};
use crate::format::{Piece, Writer, refuse_repeats};
use crate::runtime::{Runtime, lock};
use crate::sql::ast::{Property, SaveMode, same_name};
use crate::storage::Mounts;

pub struct DatabaseTable {
    name: String,
    driver: Box<dyn Driver>,
    mode: SaveMode,
    /// Whether an overwrite keeps the table's definition. Unless that is stated, it does if the columns are the same.
    truncates: Option<bool>,
}

impl DatabaseTable {
    /// `path` is the table's name, perhaps after that of a connection, whose options then come before these.
    pub fn new(
        path: &str,
        options: &[Property],
        mode: SaveMode,
        connections: &Connections,
        mounts: &Mounts,
        runtime: &Runtime,
    ) -> Result<Self> {
        let connected = path.split_once('.').and_then(|(first, rest)| Some((connections.get(first)?, rest)));
        let (shared, name) = connected.unwrap_or((&[], path));
        let mut options = Options::new(shared.iter().chain(options));
        let (name, truncates) = (options.take("dbtable").unwrap_or(name.into()), options.take_flag("truncate")?);
        let Some(url) = options.take("url") else {
            let error = Error::sql(format!("nothing says which database `{path}` is in"));
            return Err(error.hint("add `where url=\"jdbc:…\"`, or start the name with that of a `connect`"));
        };
        if name.is_empty() || name.contains('\0') {
            return Err(Error::sql("the table's name is empty, or holds a NUL"));
        }
        let driver: Result<Box<dyn Driver>> = match url.strip_prefix("jdbc:").unwrap_or(&url).split_once(':') {
            #[cfg(feature = "sqlite")]
            Some(("sqlite", file)) => {
                Ok(Box::new(super::sqlite::Sqlite::new(file, &name, &mut options, mounts, runtime)?))
            }
            #[cfg(feature = "postgres")]
            Some(("postgresql" | "postgres", rest)) => {
                Ok(Box::new(super::postgres::Postgres::new(rest, &name, &mut options, runtime)?))
            }
            _ => Err(Error::sql("Stoa does not support saving to the database that this url names").hint(
                "it starts with jdbc:sqlite: or jdbc:postgresql:, in a build with the `sqlite` or `postgres` feature",
            )),
        };
        let table = Self { name, driver: driver?, mode, truncates };
        options.finish().map(|()| table)
    }

    /// Whether the save is to do nothing, since the table exists.
    pub fn is_left_alone(&self) -> Result<bool> {
        Ok(self.mode == SaveMode::Ignore && self.driver.begin()?.columns()?.is_some())
    }

    /// Starts the transaction, and makes the table ready for rows of these fields.
    pub fn begin(&self, fields: &[Field], zone: &Zone) -> Result<Saving<'_>> {
        refuse_repeats(fields)?;
        if fields.iter().any(|field| field.name.is_empty() || field.name.contains('\0')) {
            return Err(Error::sql("a column's name is empty, or holds a NUL").hint("name it with AS"));
        }
        let wanted = fields.iter().map(|field| self.driver.column(&field.name, &field.data_type));
        let (wanted, table): (Vec<_>, _) = (wanted.collect::<Result<_>>()?, self.driver.table());
        let mut transaction = self.driver.begin()?;
        let kept = match (transaction.columns()?, self.mode) {
            (None, _) => None,
            (Some(existing), SaveMode::Append) => Some(existing),
            (Some(existing), SaveMode::Overwrite) if self.truncates.unwrap_or(existing == wanted) => {
                transaction.clear().map(|()| Some(existing))?
            }
            (Some(_), SaveMode::Overwrite) => transaction.execute(&format!("DROP TABLE {table}")).map(|()| None)?,
            (Some(_), SaveMode::ErrorIfExists | SaveMode::Ignore) => {
                let error = Error::sql(format!("the table `{}` already exists", self.name));
                return Err(error.hint("write `save overwrite` or `save append`"));
            }
        };
        if kept.is_none() {
            let columns = Vec::from_iter(wanted.iter().map(|it| format!("{} {}", quoted(&it.name), it.type_name)));
            transaction.execute(&format!("CREATE TABLE {table} ({})", columns.join(", ")))?;
        }
        let columns = fields.iter().map(|field| self.matching(&field.name, kept.as_ref().unwrap_or(&wanted)));
        let columns = columns.collect::<Result<_>>()?;
        Ok(Saving { driver: &*self.driver, transaction: Mutex::new(transaction), columns, zone: zone.clone() })
    }

    /// The column of this name, quoted: as written if there is one, else in any case.
    fn matching(&self, name: &str, columns: &[Column]) -> Result<String> {
        let names = || columns.iter().map(|column| &column.name);
        let found = names().find(|known| *known == name).or_else(|| names().find(|known| same_name(known, name)));
        let missing = || Error::sql(format!("the table `{}` has no column named `{name}`", self.name));
        found.map(|name| quoted(name)).ok_or_else(|| missing().suggest(name, names()))
    }
}

/// Nothing of it shows in the database before [`Saving::commit`].
pub struct Saving<'a> {
    driver: &'a dyn Driver,
    transaction: Mutex<Box<dyn Transaction>>,
    columns: Vec<String>,
    zone: Zone,
}

impl Saving<'_> {
    pub fn commit(self) -> Result<()> {
        self.transaction.into_inner().unwrap_or_else(PoisonError::into_inner).commit()
    }
}

impl Writer for Saving<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        Ok(self.driver.encode(&batch, &self.zone))
    }

    fn append(&self, piece: Piece) -> Result<()> {
        lock(&self.transaction).append(&self.columns, piece)
    }
}
