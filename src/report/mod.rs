//! Reports: SQL files whose comments declare their inputs, parameters and results.
//!
//! The built-in reports are such files and nothing more.
//!
//! ```
//! use stoa::report::{Report, Sources};
//! use stoa::{Format, Output, Session};
//!
//! let report = Report::open("funnel")?;
//! let sources = Sources { folder: Some("testdata/shop".into()), ..Sources::default() };
//! let mut text = Vec::new();
//! report.prepare(Session::new(), &sources)?.write(Some("steps"), &mut Output::new(&mut text, Format::Csv))?;
//! assert!(text.starts_with(b"step,users,"));
//! # Ok::<(), stoa::Error>(())
//! ```

mod advice;
mod annotation;
mod declaration;
mod library;
mod locate;
mod mapping;
mod run;

pub use crate::{Chart, ChartKind, Section};
pub use declaration::{Column, Input, Kind, Need, Parameter, Report};
pub use library::Library;
pub use locate::Sources;
pub use run::Prepared;
