//! The warehouse as a folder on disk: what outlasts a run, a crash or a full disk, and what others can read.

mod concurrency;
#[cfg(target_os = "linux")]
mod crashes;
mod files;
mod peers;

use crate::support::Folder;

impl Folder {
    /// The names of its files, without the time and number in those that Stoa chose.
    fn layout(&self) -> Vec<String> {
        let stamp = regex::Regex::new(r"part-[\d-]+\.stoa").unwrap();
        self.names().iter().map(|name| stamp.replace(name, "part").into()).collect()
    }

    /// Whether a writer has left a work folder, even an empty one.
    fn has_hidden_folder(&self) -> bool {
        glob::glob(&self.path("**/*.stoa-work").to_string_lossy()).unwrap().next().is_some()
    }

    fn copy_of(source: &std::path::Path) -> Self {
        let copy = Self::with(&[]);
        for path in crate::support::files_under(source) {
            copy.write(path.strip_prefix(source).unwrap(), std::fs::read(&path).unwrap());
        }
        copy
    }
}
