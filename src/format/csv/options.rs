//! What a user may state about a CSV file. Whatever is `None` here is found from the content.

use encoding_rs::Encoding;

use crate::column::{DatePattern, Field};
use crate::error::{Error, Result};
use crate::sql;

const NAMES: [&str; 19] = [
    "sep",
    "delimiter",
    "header",
    "quote",
    "escape",
    "comment",
    "encoding",
    "charset",
    "nullValue",
    "dateFormat",
    "timestampFormat",
    "inferSchema",
    "mode",
    "multiLine",
    "skipRows",
    "skipFooter",
    "decimal",
    "thousands",
    "types",
];

/// What becomes of a malformed row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Fail,
    Drop,
    /// The row is kept, with NULL for what is missing or unfit.
    Keep,
}

/// The options of one read. For a character, `Some(None)` says that the file has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CsvOptions {
    pub separator: Option<u8>,
    pub header: Option<bool>,
    pub quote: Option<Option<u8>>,
    pub escape: Option<Option<u8>>,
    pub comment: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub null_value: Option<String>,
    pub date_format: Option<String>,
    pub timestamp_format: Option<String>,
    pub infer_schema: Option<bool>,
    pub mode: Mode,
    /// Physical lines above the header.
    pub skip_rows: Option<usize>,
    pub skip_footer: Option<usize>,
    pub decimal: Option<u8>,
    pub thousands: Option<Option<char>>,
    /// Types for some columns, by name.
    pub types: Vec<Field>,
    /// Reads each line as it is written, as a warehouse table needs: nothing is detected, trimmed or skipped.
    pub verbatim: bool,
    /// Whether the text was made from a sheet, so that its quotes say nothing about a value.
    pub is_sheet: bool,
}

impl CsvOptions {
    /// Sets one option, whose name may be in any case.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let expected = |what: &str| Error::sql(format!("the CSV option `{key}` must be {what}, not `{value}`"));
        let flag = || value.to_lowercase().parse::<bool>().map_err(|_| expected("true or false"));
        let count = || value.trim().parse::<usize>().map_err(|_| expected("a number of rows"));
        let character = || character(value).ok_or_else(|| expected("one ASCII character"));
        let pattern = || DatePattern::for_reading(value).map(|_| value.to_owned());
        match key.to_lowercase().as_str() {
            "sep" | "delimiter" => self.separator = Some(character()?.ok_or_else(|| expected("a character"))?),
            "header" => self.header = Some(flag()?),
            "quote" => self.quote = Some(character()?),
            "escape" => self.escape = Some(character()?),
            "comment" => self.comment = character()?,
            "encoding" | "charset" => {
                let known = encoding(value).ok_or_else(|| expected("an encoding such as gbk or windows-1252"));
                self.encoding = Some(known?);
            }
            "nullvalue" => self.null_value = Some(value.to_owned()),
            "dateformat" => self.date_format = Some(pattern()?),
            "timestampformat" => self.timestamp_format = Some(pattern()?),
            "inferschema" => self.infer_schema = Some(flag()?),
            "mode" => self.mode = mode(value).ok_or_else(|| expected("FAILFAST, DROPMALFORMED or PERMISSIVE"))?,
            // Quoted line breaks are always read, so there is nothing to switch.
            "multiline" => _ = flag()?,
            "ignoreleadingwhitespace" | "ignoretrailingwhitespace" if flag()? => {}
            "ignoreleadingwhitespace" | "ignoretrailingwhitespace" => {
                return Err(expected("true").hint("Stoa trims every value that is not quoted"));
            }
            "skiprows" => self.skip_rows = Some(count()?),
            "skipfooter" => self.skip_footer = Some(count()?),
            "decimal" if matches!(value, "." | ",") => self.decimal = value.bytes().next(),
            "decimal" => return Err(expected("`.` or `,`")),
            "thousands" if matches!(value, "" | "." | "," | " " | "'" | "_" | "\u{A0}" | "\u{202F}" | "’") => {
                self.thousands = Some(value.chars().next());
            }
            "thousands" => return Err(expected("`,`, `.`, `'`, `_`, a space or empty")),
            "types" => self.types = types(value)?,
            _ => {
                let unknown = Error::sql(format!("no CSV option named `{key}`"));
                return Err(unknown.hint(format!("the options are {}", NAMES.join(", "))).suggest(key, NAMES));
            }
        }
        Ok(())
    }
}

/// One character, or none for an empty text or NUL. `\t` and Hive's `\001` may be spelt out.
fn character(text: &str) -> Option<Option<u8>> {
    let byte = match text.as_bytes() {
        [] => 0,
        [byte] => *byte,
        b"\\t" => b'\t',
        b"\\\\" => b'\\',
        [b'\\', b'u', _, _, _, _] => u8::from_str_radix(&text[2..], 16).ok()?,
        [b'\\', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
        _ => return None,
    };
    (byte.is_ascii() && !matches!(byte, b'\n' | b'\r')).then_some((byte != 0).then_some(byte))
}

fn encoding(name: &str) -> Option<&'static Encoding> {
    let name = name.to_lowercase().replace('_', "-");
    // Names that Python and Windows use, and the Encoding Standard lacks.
    let label = match name.as_str() {
        "latin-1" => "latin1",
        "utf-8-sig" => "utf-8",
        "utf16" => "utf-16",
        "cp936" => "gbk",
        "cp932" => "shift_jis",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes())
        .or_else(|| Encoding::for_label_no_replacement(label.replace('-', "_").as_bytes()))
}

fn mode(name: &str) -> Option<Mode> {
    match name.to_uppercase().as_str() {
        "FAILFAST" => Some(Mode::Fail),
        "DROPMALFORMED" => Some(Mode::Drop),
        "PERMISSIVE" => Some(Mode::Keep),
        _ => None,
    }
}

fn types(list: &str) -> Result<Vec<Field>> {
    let columns = sql::parse_columns(list).map_err(|cause| {
        Error::sql(format!("the CSV option `types` cannot be read: {}", cause.message()))
            .hint("write it as types => 'zip STRING, `unit price` DECIMAL(8, 2)'")
    })?;
    Ok(columns.into_iter().map(|column| Field::new(column.name.text, column.data_type)).collect())
}
