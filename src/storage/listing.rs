//! From a path, glob or folder to the data files that it stands for.

use std::fs;
use std::path::{Path, PathBuf};

use super::partition;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;

/// A file that holds rows.
#[derive(Clone, Debug)]
pub struct DataFile {
    pub path: PathBuf,
    /// The keys and values of the `key=value` folders above it, outermost first.
    pub partition: Vec<(String, Option<String>)>,
}

/// The files of `path`, in order of name. There is at least one.
///
/// A name that exists is never taken for a glob, and a file that is named outright is never skipped.
pub fn list(path: &str, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let named = Path::new(path);
    let mut files = Vec::new();
    match fs::metadata(named) {
        Ok(found) if found.is_dir() => add_folder(named, named, &mut files, runtime)?,
        Ok(_) => files.push(DataFile { path: named.into(), partition: Vec::new() }),
        Err(_) if is_glob(path) => add_matches(path, &mut files, runtime)?,
        Err(cause) => return Err(unreadable(named, &cause)),
    }
    if files.is_empty() {
        let none = Error::of_kind(ErrorKind::Io(std::io::ErrorKind::NotFound), format!("`{path}` gives no data file"));
        return Err(none.hint("empty files, and names that start with `_` or `.`, are skipped"));
    }
    Ok(files)
}

fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    let kind = ErrorKind::Io(cause.kind());
    if cause.kind() != std::io::ErrorKind::NotFound {
        return Error::of_kind(kind, format!("cannot read `{}`: {cause}", path.display()));
    }
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    let siblings = entries(folder).unwrap_or_default();
    Error::of_kind(kind, format!("no file or folder `{}`", path.display()))
        .suggest(&name_of(path), siblings.iter().map(|sibling| name_of(sibling)))
}

fn add_folder(root: &Path, folder: &Path, files: &mut Vec<DataFile>, runtime: &Runtime) -> Result<()> {
    for path in entries(folder).map_err(|cause| unreadable(folder, &cause))? {
        let name = name_of(&path);
        if is_hidden(&name) {
            continue;
        }
        if path.is_dir() && partition::parse_folder(&name).is_none() {
            runtime.note(format!("the subfolder `{}` was left out: it is not named key=value", path.display()));
        } else {
            add(root, path, files, runtime)?;
        }
    }
    Ok(())
}

fn add(root: &Path, path: PathBuf, files: &mut Vec<DataFile>, runtime: &Runtime) -> Result<()> {
    let found = fs::metadata(&path).map_err(|cause| unreadable(&path, &cause))?;
    if found.is_dir() {
        return add_folder(root, &path, files, runtime);
    }
    if found.is_file() && found.len() > 0 {
        let folders = below(root, path.parent().unwrap_or(root));
        let partition = folders.filter_map(|name| partition::parse_folder(&name)).collect();
        files.push(DataFile { path, partition });
    }
    Ok(())
}

/// The names that lead from `root` down to `path`.
fn below<'a>(root: &Path, path: &'a Path) -> impl Iterator<Item = std::borrow::Cow<'a, str>> + use<'a> {
    let depth = root.iter().filter(|name| *name != ".").count();
    path.iter().filter(|name| *name != ".").skip(depth).map(|name| name.to_string_lossy())
}

fn add_matches(pattern: &str, files: &mut Vec<DataFile>, runtime: &Runtime) -> Result<()> {
    let root: PathBuf = Path::new(pattern).iter().take_while(|name| !is_glob(&name.to_string_lossy())).collect();
    let matches = glob::glob(&with_any_case_extension(pattern))
        .map_err(|cause| Error::sql(format!("`{pattern}` is not a valid glob: {}", cause.msg)))?;
    for path in matches {
        let path = path.map_err(|cause| unreadable(cause.path(), cause.error()))?;
        if !below(&root, &path).any(|name| is_hidden(&name)) {
            add(&root, path, files, runtime)?;
        }
    }
    // `**` matches a folder and also what is in it.
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    Ok(())
}

/// Turns `*.csv` into `*.[cC][sS][vV]`.
fn with_any_case_extension(pattern: &str) -> String {
    let tail = pattern.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '.').len();
    let (stem, extension) = pattern.split_at(pattern[tail..].find('.').map_or(pattern.len(), |dot| tail + dot));
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    stem.to_owned() + &extension.chars().map(either).collect::<String>()
}
