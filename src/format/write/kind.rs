//! The output formats, by name and by extension.

use std::str::FromStr;

use super::bare::Bare;
use super::cells::visible;
use super::delimited::Delimited;
use super::document::Document;
use super::encoder::{Encoder, Layout};
use super::json::Json;
use super::markdown::{Markdown, push_escaped};
use super::terminal::Terminal;
use crate::error::{Error, Result};
#[cfg(feature = "parquet")]
use crate::format::parquet::{Codec, ParquetEncoder};

/// A way to write results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns in a frame, for people.
    Table,
    /// Comma-separated values with a header, quoted as in RFC 4180.
    Csv,
    /// The same, separated by tabs.
    Tsv,
    /// An array with an object for each row.
    Json,
    /// An object on each line.
    JsonLines,
    /// A table in GitHub's Markdown.
    Markdown,
    /// Apache Parquet, compressed with Snappy.
    #[cfg(feature = "parquet")]
    Parquet,
    /// One page with all results and their charts, which works offline.
    #[cfg(feature = "html")]
    Html,
    /// An Excel workbook with a sheet for each result.
    #[cfg(feature = "excel")]
    Excel,
}

/// Each format's name, then the extensions that stand for it.
const NAMES: &[(Format, &str, &[&str])] = &[
    (Format::Table, "table", &[]),
    (Format::Csv, "csv", &["csv", "txt"]),
    (Format::Tsv, "tsv", &["tsv", "tab"]),
    (Format::Json, "json", &["json"]),
    (Format::JsonLines, "jsonl", &["jsonl", "ndjson"]),
    (Format::Markdown, "markdown", &["md", "markdown"]),
    #[cfg(feature = "parquet")]
    (Format::Parquet, "parquet", &["parquet"]),
    #[cfg(feature = "html")]
    (Format::Html, "html", &["html", "htm"]),
    #[cfg(feature = "excel")]
    (Format::Excel, "xlsx", &["xlsx"]),
];

impl Format {
    /// `extension` is in lower case.
    pub(crate) fn of_extension(extension: &str) -> Result<Self> {
        let known = NAMES.iter().find(|(_, _, extensions)| extensions.contains(&extension));
        known.map(|&(format, ..)| format).ok_or_else(|| {
            let usual = Vec::from_iter(NAMES.iter().filter_map(|(.., extensions)| extensions.first().copied()));
            Error::sql(format!("Stoa does not write .{extension} files"))
                .hint(format!("end the name in one of .{}, or choose a format with --format", usual.join(", .")))
        })
    }

    pub(crate) fn extension(self) -> &'static str {
        NAMES
            .iter()
            .find(|(format, ..)| *format == self)
            .and_then(|(.., extensions)| extensions.first())
            .unwrap_or(&"txt")
    }

    /// Whether compression goes inside the file, rather than around it.
    pub(crate) fn compresses_itself(self) -> bool {
        self.extension() == "parquet"
    }

    /// Whether it tells what its results were made from.
    pub(crate) fn has_footer(self) -> bool {
        self.extension() == "html"
    }

    /// Whether several results written one after another still make a well-formed file.
    pub(crate) fn holds_several(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }

    /// What goes before a result. Formats that programs read have nothing.
    pub(crate) fn preface(self, heading: &str, is_first: bool) -> String {
        let mut preface = String::from(if is_first || !self.holds_several() { "" } else { "\n" });
        match self {
            _ if heading.is_empty() => {}
            Self::Table => preface.extend([&*visible(heading), "\n"]),
            Self::Markdown => {
                preface += "## ";
                push_escaped(heading, &mut preface);
                preface += "\n\n";
            }
            _ => {}
        }
        preface
    }

    /// What gathers the results, if the format makes one whole of them.
    pub(crate) fn document(self) -> Option<Box<dyn Document>> {
        match self {
            #[cfg(feature = "html")]
            Self::Html => Some(Box::<super::page::Page>::default()),
            #[cfg(feature = "excel")]
            Self::Excel => Some(Box::<super::workbook::Workbook>::default()),
            _ => None,
        }
    }

    pub(crate) fn encoder(self, layout: Layout) -> Result<Box<dyn Encoder>> {
        let separator = layout.style.separator.unwrap_or(if self == Self::Tsv { b'\t' } else { b',' });
        Ok(match self {
            Self::Table => Box::new(Terminal::new(layout)?),
            Self::Csv | Self::Tsv => match layout.style.quote {
                Some(quote) => Box::new(Delimited::new(layout, separator, quote)),
                None => Box::new(Bare { layout, separator }),
            },
            Self::Json => Box::new(Json::new(layout, true)),
            Self::JsonLines => Box::new(Json::new(layout, false)),
            Self::Markdown => Box::new(Markdown(layout)),
            #[cfg(feature = "parquet")]
            Self::Parquet => {
                let codec = layout.style.codec.as_deref().map_or(Ok(Codec::default()), str::parse)?;
                Box::new(ParquetEncoder::new(&layout.fields, codec, &layout.runtime)?)
            }
            #[cfg(any(feature = "html", feature = "excel"))]
            _ => return Err(Error::sql(format!("a .{} file cannot be one of a folder's parts", self.extension()))),
        })
    }
}

/// Reads `table`, `csv`, `tsv`, `json`, `jsonl`, `markdown`, `parquet`, `html` or `xlsx`.
impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = NAMES.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(text));
        let unknown = || {
            Error::sql(format!("the formats are {}", Vec::from_iter(NAMES.iter().map(|(_, name, _)| *name)).join(", ")))
        };
        known.map(|&(format, ..)| format).ok_or_else(unknown)
    }
}
