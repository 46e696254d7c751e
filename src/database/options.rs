//! The options of `connect` and `save`. They may hold a password, so no error here repeats a value.

use crate::column::parse;
use crate::error::{Error, Result};
use crate::sql::ast::{Property, same_name};

/// These choose or tune Java's drivers and Spark's tasks, and change nothing that is stored.
#[rustfmt::skip]
const UNNEEDED: [&str; 13] = [
    "driver", "batchsize", "numPartitions", "isolationLevel", "fetchsize", "queryTimeout", "reWriteBatchedInserts",
    "rewriteBatchedStatements", "stringtype", "useUnicode", "characterEncoding", "ApplicationName", "tcpKeepAlive",
];

/// What each `connect` has named. Nothing is contacted before a `save`.
#[derive(Default)]
pub struct Connections(Vec<(String, Vec<Property>)>);

impl Connections {
    pub fn define(&mut self, name: &str, options: Vec<Property>) {
        self.0.push((name.into(), options));
    }

    pub fn get(&self, name: &str) -> Option<&[Property]> {
        self.0.iter().rfind(|(known, _)| same_name(known, name)).map(|(_, options)| &**options)
    }

    /// Whether `text` is the password of some connection.
    pub fn is_password(&self, text: &str) -> bool {
        let mut options = self.0.iter().flat_map(|(_, options)| options);
        options.any(|option| option.key.is("password") && option.value == text)
    }
}

/// Options that have yet to be used. Of two with one key, the later counts.
pub struct Options {
    pairs: Vec<(String, String)>,
    known: Vec<&'static str>,
}

impl Options {
    pub fn new<'a>(options: impl Iterator<Item = &'a Property>) -> Self {
        Self { pairs: options.map(Property::pair).collect(), known: UNNEEDED.into() }
    }

    /// Adds the parameters of a URL, which overrule the options as they do in JDBC.
    #[cfg(feature = "postgres")]
    pub fn add_parameters(&mut self, url: &url::Url) -> Result<()> {
        // What follows an `&` that should have been escaped is the rest of a password, not a name to be shown.
        let mut parameters = url.query().unwrap_or_default().split_terminator('&');
        if url.fragment().is_some() || parameters.any(|parameter| !parameter.contains('=')) {
            let error = Error::sql("a parameter in the url has no value, or holds a `#` or `&`");
            return Err(error.hint("write those as %23 and %26, or give the value as an option of its own"));
        }
        self.pairs.extend(url.query_pairs().into_owned());
        Ok(())
    }

    pub fn take(&mut self, key: &'static str) -> Option<String> {
        self.known.push(key);
        self.pairs.extract_if(.., |(known, _)| same_name(known, key)).last().map(|(_, value)| value)
    }

    pub fn take_flag(&mut self, key: &'static str) -> Result<Option<bool>> {
        let flag = |value: String| {
            parse::boolean(value.as_bytes()).ok_or_else(|| Error::sql(format!("`{key}` is true or false")))
        };
        self.take(key).map(flag).transpose()
    }

    /// Fails if one is left that might have mattered.
    pub fn finish(self) -> Result<()> {
        let Some((key, _)) = self.pairs.iter().find(|(key, _)| !UNNEEDED.iter().any(|it| same_name(it, key))) else {
            return Ok(());
        };
        Err(Error::sql(format!("Stoa does not support the option `{key}` for this database")).suggest(key, self.known))
    }
}
