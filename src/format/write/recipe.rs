//! A format with the options that COPY, `save` or a table's definition give it.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::encoder::{Encoder, Layout, Style};
use super::kind::Format;
use crate::column::{Batch, Field, Zone};
use crate::error::{Error, Result};
use crate::format::Section;
use crate::format::csv::CsvOptions;
use crate::runtime::Runtime;
use crate::storage::output::Packing;

/// All that decides the bytes of a file, but for its rows.
#[derive(Clone)]
pub struct Recipe {
    pub format: Format,
    pub packing: Packing,
    pub style: Style,
}

impl Recipe {
    pub fn plain(format: Format) -> Self {
        Self { format, packing: Packing::Plain, style: Style::default() }
    }

    /// Without a `format` the extension gives it, and a name without one gets CSV. A further `.gz` or `.zst` compresses.
    pub fn for_path(path: &Path, format: Option<Format>) -> Result<Self> {
        let (packing, extension) = Packing::of(path);
        let by_name = || extension.map_or(Ok(Format::Csv), |extension| Format::of_extension(&extension));
        let format = format.map_or_else(by_name, Ok).map_err(|error| error.in_file(path))?;
        Ok(Self { format, packing, style: Style { meets_detection: true, ..Style::default() } })
    }

    /// Takes the options that reading does, and `compression`. One that writing cannot honour is an error.
    pub fn set_options(&mut self, options: &[(String, String)]) -> Result<()> {
        let mut csv = CsvOptions::default();
        for (key, value) in options {
            let is_delimited = matches!(self.format, Format::Csv | Format::Tsv);
            match (&*key.to_lowercase(), &*value.to_lowercase()) {
                ("compression" | "codec", _) if self.format.compresses_itself() => {
                    self.style.codec = Some(value.clone())
                }
                ("compression" | "codec", "none" | "uncompressed") => self.packing = Packing::Plain,
                ("compression" | "codec", "gzip") => self.packing = Packing::Gzip,
                ("compression" | "codec", "zstd") => self.packing = Packing::Zstd,
                ("compression" | "codec", _) => {
                    return Err(
                        Error::sql(format!("Stoa does not compress text with {value}")).hint("use gzip, zstd or none")
                    );
                }
                ("mergeschema", _) => {}
                ("null", _) if is_delimited => csv.set("nullValue", value)?,
                _ if is_delimited => csv.set(key, value)?,
                _ => return Err(Error::sql(format!("this format has no option `{key}`"))),
            }
        }
        self.set_dialect(csv)
    }

    fn set_dialect(&mut self, csv: CsvOptions) -> Result<()> {
        let skipped = csv.skip_rows.unwrap_or(0);
        let has_header = csv.header.unwrap_or(self.style.has_header);
        let unwritable = [
            ("encoding", csv.encoding.is_some_and(|encoding| encoding != encoding_rs::UTF_8)),
            ("comment", csv.comment.is_some()),
            ("dateFormat", csv.date_format.is_some()),
            ("timestampFormat", csv.timestamp_format.is_some()),
            ("decimal", csv.decimal == Some(b',')),
            ("thousands", csv.thousands == Some(Some('.'))),
            ("skipRows", skipped + usize::from(has_header) > 1),
            ("skipFooter", csv.skip_footer.is_some_and(|rows| rows > 0)),
        ];
        if let Some((option, _)) = unwritable.iter().find(|(_, is_set)| *is_set) {
            return Err(Error::sql(format!("Stoa does not write files under the option `{option}`")));
        }
        let style = &mut self.style;
        // Hive's tables say that they have a header by skipping one line.
        style.has_header = has_header || skipped == 1;
        style.separator = csv.separator.or(style.separator);
        style.quote = csv.quote.unwrap_or(style.quote);
        style.escape = csv.escape.flatten().filter(|&escape| Some(escape) != style.quote);
        style.null = csv.null_value.or(style.null.take());
        Ok(())
    }

    /// How the name of such a file ends.
    pub fn extension(&self) -> String {
        let format = if self.style.quote.is_none() { "txt" } else { self.format.extension() };
        format!("{format}{}", self.packing.suffix())
    }

    pub fn layout(&self, fields: &[Field], zone: &Zone, runtime: &Runtime) -> Layout {
        let (fields, zone, style) = (fields.to_vec(), zone.clone(), self.style.clone());
        Layout { fields, zone, style, section: Section::default(), runtime: runtime.clone() }
    }

    pub fn encoder(&self, fields: &[Field], zone: &Zone, runtime: &Runtime) -> Result<Box<dyn Encoder>> {
        self.format.encoder(self.layout(fields, zone, runtime))
    }

    /// Writes one whole file.
    pub fn write(&self, encoder: &dyn Encoder, rows: Vec<Batch>, out: impl Write + Send) -> io::Result<()> {
        let mut packer = self.packing.start(BufWriter::new(out))?;
        encoder.begin(packer.writer())?;
        for batch in rows {
            encoder.append(encoder.encode(&batch), packer.writer())?;
        }
        encoder.end(packer.writer())?;

        packer.finish()
    }
}
