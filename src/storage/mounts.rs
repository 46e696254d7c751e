//! From the paths that a cluster's script names, such as `obs://bucket/x`, to those that Stoa opens.

use std::path::{Path, PathBuf};

use super::bucket::{is_in_bucket, mount_hint};
use crate::error::{Error, Result};
use crate::sql::redact;

/// Local folders that stand in for URLs. The longest URL that fits is used.
#[derive(Clone, Default)]
pub struct Mounts(Vec<(String, PathBuf)>);

impl Mounts {
    pub fn add(&mut self, url: &str, folder: &Path) {
        self.0.push((url.trim_end_matches('/').into(), folder.into()));
    }

    /// A form of `path` that means the same from any working folder, and follows its mount if that moves.
    pub fn anchored(&self, path: &str) -> Result<String> {
        match self.resolve(path)? == path && !is_in_bucket(path) {
            true => Ok(std::path::absolute(path)?.to_string_lossy().into()),
            false => Ok(path.into()),
        }
    }

    /// The URL that a local path stands in for, if it lies in a mounted folder.
    pub fn url_of(&self, local: &Path) -> Option<String> {
        let below = |(url, folder): &(String, PathBuf)| {
            let rest = local.strip_prefix(folder.canonicalize().ok()?).ok()?;
            Some(rest.iter().fold(url.clone(), |url, name| format!("{url}/{}", name.display())))
        };
        self.0.iter().find_map(below)
    }

    /// The local path to write.
    pub fn writable(&self, path: &str) -> Result<PathBuf> {
        let resolved = self.resolve(path)?;
        if is_in_bucket(&resolved) { Err(read_only(&resolved)) } else { Ok(resolved.into()) }
    }

    /// The local path, or else a bucket's URL. It is `path` itself unless that is mounted or a `file:` URL.
    pub fn resolve(&self, path: &str) -> Result<String> {
        refuse_keys(path)?;
        let below = |(url, folder): &(String, PathBuf)| {
            let rest = path.strip_prefix(url).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((url.len(), folder.join(rest.trim_start_matches('/'))))
        };
        if let Some((_, local)) = self.0.iter().filter_map(below).max_by_key(|(length, _)| *length) {
            return Ok(local.to_string_lossy().into());
        }
        match split_url(path) {
            None => Ok(path.into()),
            Some(("file", rest)) => Ok(rest.strip_prefix("//").unwrap_or(rest).into()),
            Some(_) if is_in_bucket(path) => Ok(path.into()),
            Some(_) => Err(Error::sql(format!("`{path}` is not on this machine")).hint(mount_hint(root_of(path)))),
        }
    }
}

/// A path is shown in messages, pages and printed SQL.
pub fn refuse_keys(path: &str) -> Result<()> {
    if split_url(path).is_some() && path.contains('@') && redact(path) != path {
        let error = Error::sql("a path cannot hold keys or a password");
        return Err(error.hint("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead"));
    }
    Ok(())
}

/// The refusal to write at a bucket's URL.
pub fn read_only(url: &str) -> Error {
    let hint = format!("write to a local folder and upload that, or {}", mount_hint(root_of(url)));
    Error::sql(format!("cannot write `{url}`: Stoa only reads buckets")).hint(hint)
}

/// A URL up to the end of its host.
fn root_of(url: &str) -> &str {
    let from_host = split_url(url).map_or(url, |(_, rest)| rest.trim_start_matches('/'));
    &url[..url.len() - from_host.len() + from_host.find('/').unwrap_or(from_host.len())]
}

/// The scheme of a URL, and what follows its colon.
fn split_url(path: &str) -> Option<(&str, &str)> {
    let is_scheme = |name: &str| name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    path.split_once(':').filter(|(scheme, rest)| is_scheme(scheme) && rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uses_the_longest_mount_that_ends_with_a_whole_name() {
        let mut mounts = Mounts::default();
        for (url, folder) in [("obs://b/raw/", "raw"), ("obs://b", "all"), ("/user/hive", "hive"), ("s3://", "s3")] {
            mounts.add(url, Path::new(folder));
        }
        let cases = [
            ("obs://b/x.csv", Some("all/x.csv")),
            ("obs://b/raw//x.csv", Some("raw/x.csv")),
            ("obs://b/rawer", Some("all/rawer")),
            ("obs://bb/x.csv", Some("obs://bb/x.csv")),
            ("obs://key:secret@b/x.csv", None),
            ("hdfs://b/x.csv", None),
            ("s3://any/x", Some("s3/any/x")),
            ("/user/hive/t", Some("hive/t")),
            ("file:///tmp/x", Some("/tmp/x")),
            ("file:/tmp/x", Some("/tmp/x")),
            ("10:30.csv", Some("10:30.csv")),
        ];
        for (path, expected) in cases {
            assert_eq!(mounts.resolve(path).ok().as_deref(), expected, "{path}");
        }
    }
}
