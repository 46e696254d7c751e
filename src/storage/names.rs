//! The rules by which names are chosen, which are the same on a disk and in a bucket.

use std::path::{Path, PathBuf};

use crate::error::Error;

/// Something that lies directly in a folder.
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
}

/// The folder that a file lies in, which is `.` for a bare name.
pub fn parent_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."))
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

/// What `{a,b}.csv` stands for in Hadoop: `a.csv` and `b.csv`. `None` for a path with no such choice.
pub fn alternatives(path: &str) -> Option<Vec<String>> {
    let (start, after) = path.split_once('}')?;
    let (before, choices) = start.rsplit_once('{').filter(|(_, choices)| choices.contains(','))?;
    Some(choices.split(',').map(|choice| format!("{before}{choice}{after}")).collect())
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

/// Turns `*.csv` into `*.[cC][sS][vV]`.
pub fn with_any_case_extension(pattern: &str) -> String {
    let tail = pattern.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.').len();
    let (stem, extension) = pattern.split_at(pattern[tail..].find('.').map_or(pattern.len(), |dot| tail + dot));
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    stem.to_owned() + &extension.chars().map(either).collect::<String>()
}

pub fn invalid_glob(pattern: &str, cause: &glob::PatternError) -> Error {
    Error::sql(format!("`{pattern}` is not a valid glob: {}", cause.msg))
}

pub fn left_out(subfolder: &Path) -> String {
    format!("the subfolder `{}` was left out: it is not named key=value", subfolder.display())
}
