//! Paths as Hadoop takes them: with a scheme, and as a glob of its own kind.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::storage::{self, DataFile, Mounts, parent_of};

/// Names paths for Spark. Those in a bucket keep their URLs, and those in a mounted folder get theirs back.
#[derive(Default)]
pub struct Paths(pub Mounts);

impl Paths {
    /// One place, such as a table's LOCATION, which need not exist. Spark does not take it for a glob.
    pub fn location(&self, path: &Path) -> Result<String> {
        if storage::is_in_bucket(path) {
            return Ok(path.to_string_lossy().into());
        }
        let real = real_path(path)?;
        Ok(self.0.url_of(&real).unwrap_or_else(|| format!("file:{}", real.display())))
    }

    /// The glob that matches only this path.
    pub fn pattern(&self, path: &Path) -> Result<String> {
        Ok(escaped(&self.location(path)?))
    }

    /// The glob that matches exactly these files, which lie in one folder.
    pub(super) fn listing(&self, files: &[&DataFile]) -> Result<String> {
        let folder = self.pattern(parent_of(&files[0].path))?;
        let names = Vec::from_iter(files.iter().map(|file| escaped(&storage::name_of(&file.path))));
        Ok(if let [name] = &names[..] {
            format!("{folder}/{name}")
        } else {
            format!("{folder}/{{{}}}", names.join(","))
        })
    }

    /// The folder or glob `root`, if Spark finds just these files there and the same values in their folders' names.
    /// It will then also find those that come later.
    pub(super) fn whole(&self, root: &Path, files: &[&DataFile]) -> Result<Option<String>> {
        // What else lies beside an object was not listed.
        if storage::is_in_bucket(root) {
            return Ok(None);
        }
        let mut found = Vec::new();
        let path = if root.is_dir() {
            let keys = |file: &DataFile| Vec::from_iter(file.partition.iter().map(|(key, _)| key.clone()));
            if !files
                .iter()
                .all(|file| keys(file) == keys(files[0]) && parent_of(&file.path) == usual_folder(root, file))
            {
                return Ok(None);
            }
            add_visible(root, &mut found)?;
            self.pattern(root)?
        } else {
            let pattern = root.to_string_lossy();
            let is_common = !root.exists()
                && storage::is_glob(&pattern)
                && !pattern.contains("**")
                && !pattern.contains(['[', '{', '}', '\\']);
            let start = storage::glob_root(&pattern);
            let (true, Ok(rest), Ok(matches)) = (is_common, root.strip_prefix(&start), glob::glob(&pattern)) else {
                return Ok(None);
            };
            if files.iter().any(|file| !file.partition.is_empty()) {
                return Ok(None);
            }
            matches.flatten().try_for_each(|path| add_visible(&path, &mut found))?;
            format!("{}/{}", self.pattern(&Path::new(".").join(start))?, rest.display())
        };
        found.retain(|path| path == root || !storage::is_hidden(&storage::name_of(path)));
        found.sort();
        let mut wanted = Vec::from_iter(files.iter().map(|file| file.path.clone()));
        wanted.sort();
        Ok((found == wanted).then_some(path))
    }
}

/// An absolute path without links, as far as it exists.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(absolute.strip_prefix(above).ok()?));
    Ok(absolute.ancestors().find_map(real).unwrap_or_default().components().collect())
}

/// The folder below `root` that Spark would give a file's partition.
fn usual_folder(root: &Path, file: &DataFile) -> PathBuf {
    file.partition
        .iter()
        .fold(root.into(), |folder, (key, value)| folder.join(storage::folder_name(key, value.as_deref())))
}

/// Adds the files at any depth that are not empty, and lie in no hidden folder.
fn add_visible(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.extend(path.metadata().is_ok_and(|file| file.len() > 0).then(|| path.into()));
        return Ok(());
    }
    let entries = storage::entries(path).map_err(|cause| storage::unreadable(path, &cause))?;
    entries
        .iter()
        .filter(|entry| !storage::is_hidden(&storage::name_of(entry)))
        .try_for_each(|entry| add_visible(entry, files))
}

fn escaped(text: &str) -> String {
    let is_special = |c: char| r"\{}[]*?,".contains(c);
    text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
}
