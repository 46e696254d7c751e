//! The URLs of objects, which pass through the engine as paths.

use std::path::Path;

/// Hadoop has its own names for S3.
const SCHEMES: [&str; 4] = ["s3", "s3a", "s3n", "obs"];

pub fn is_in_bucket(path: impl AsRef<Path>) -> bool {
    path.as_ref().to_str().and_then(split).is_some()
}

/// The scheme, the bucket and the key.
pub fn split(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| SCHEMES.contains(scheme))?;
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    Some((scheme, bucket, key))
}

/// `root` is a URL up to its host.
pub fn mount_hint(root: &str) -> String {
    format!("use a local copy with --mount {root}=FOLDER")
}
