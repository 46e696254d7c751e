//! The integration tests. They share one binary, since each further one would cost a link.

mod cases;
mod command_line;
mod confinement;
#[cfg(all(feature = "excel", feature = "html"))]
mod documents;
#[cfg(feature = "excel")]
mod excel;
mod faults;
mod generated;
mod joins;
mod library;
mod limits;
#[cfg(unix)]
mod manual;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod reading;
#[cfg(all(feature = "buckets", feature = "excel", feature = "parquet", feature = "postgres", feature = "sqlite"))]
mod remote;
mod reports;
mod round_trip;
mod slt;
mod spark;
mod support;
mod terminal;
mod warehouse;
mod windows;
