//! Stored databases, tables and views: definitions in small text files, and rows in Hive's folders.
//!
//! There is no list of a table's files or partitions. What lies in its folder counts, whoever put it there.

mod change;
mod entry;
mod folders;
mod rows;
mod store;
mod table;

pub use change::{Change, TableChange};
pub use entry::{Entry, StoredView};
pub use folders::TableFolders;
pub use rows::open_table;
pub use store::{DEFAULT_DATABASE, Warehouse};
pub use table::{TableDefinition, TableFormat, TableName};
