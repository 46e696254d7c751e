//! What a store tells about its objects.

/// An object as it was when it was listed.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "buckets"), expect(dead_code))]
pub struct Version {
    pub key: String,
    pub size: u64,
    /// The ETag, without its quotes.
    pub tag: Option<String>,
}

/// Some of the keys that start with a prefix and have no `/` after it.
#[derive(Clone, Default)]
pub struct Page {
    pub objects: Vec<Version>,
    /// The longer keys, up to and with their next `/`.
    pub folders: Vec<String>,
    pub next: Option<Cursor>,
}

/// The parameter, and its value, that asks for a later page.
pub type Cursor = (&'static str, String);
