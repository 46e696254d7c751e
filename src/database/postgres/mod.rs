//! PostgreSQL, which takes its rows by `COPY`.

mod address;
mod connection;
mod tls;
mod values;

pub use connection::Postgres;
