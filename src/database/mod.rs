//! Saves a result as a table in SQLite or PostgreSQL: in one transaction, in bulk, and with every name quoted.
//!
//! [`save`] decides what becomes of a table that exists. Each [`driver`] knows only its database's types and protocol.

#![cfg_attr(not(any(feature = "postgres", feature = "sqlite")), allow(dead_code, unused_variables, unused_mut))]

mod driver;
mod options;
#[cfg(feature = "postgres")]
mod postgres;
mod save;
#[cfg(feature = "sqlite")]
mod sqlite;

pub use options::Connections;
pub use save::{DatabaseTable, Saving};
