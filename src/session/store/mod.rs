//! Statements that store things: in the warehouse, or in files, folders and databases of the user's choice.
//!
//! Each takes its turn first, then runs its query as a job that ends before the commit, and so holds no reader's lock
//! by then.

mod create;
mod database;
mod export;
mod files;
mod insert;
mod partitions;
mod show;
mod spec;

pub use create::{create_database, create_table, create_view, drop_database, drop_stored};
pub use export::{export, locate_result, recipe, saved_table, store_result};
pub use insert::{insert, load_data};
pub use partitions::{add_partitions, drop_partitions, repair, truncate};
pub use show::{describe_table, show_create_table, show_partitions, show_properties};
