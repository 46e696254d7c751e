//! Turns a bound query into Spark SQL that gives the same rows, or refuses it.
//!
//! Spark is told of nothing until a query needs it. Each view, stored table and file that the query reads then becomes
//! a temporary view there, in the state and under the settings in which Stoa sees it. So the rules for what a name
//! means stay Stoa's alone, and Spark's catalog is not relied on.
//!
//! `walk` goes over the syntax tree and `expr` rewrites what Spark would take otherwise. `reader` and `paths` make views
//! of files, `script` gathers the statements, and `wire` brings rows back.

mod expr;
mod paths;
mod reader;
mod script;
mod translator;
mod walk;
pub mod wire;

pub use paths::Paths;
pub use translator::{Analysis, Translator};
pub use walk::translate;
