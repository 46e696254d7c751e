//! From a path, glob or folder to the data files that it stands for.

use std::fs;
use std::path::{Path, PathBuf};

use super::partition;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;
use crate::sql::ast::same_name;

/// A file that holds rows.
#[derive(Clone, Debug)]
pub struct DataFile {
    pub path: PathBuf,
    /// The keys and values of the `key=value` folders above it, outermost first.
    pub partition: Vec<(String, Option<String>)>,
}

/// The files of `path`, in order of name. There is at least one.
pub fn list(path: &str, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let files = find(Path::new(path), runtime)?;
    if files.is_empty() {
        let none = Error::of_kind(ErrorKind::Io(std::io::ErrorKind::NotFound), format!("`{path}` gives no data file"));
        return Err(none.hint("empty files, and names that start with `_` or `.`, are skipped"));
    }
    Ok(files)
}

/// Like [`list`], but a folder or glob may give none.
///
/// A name that exists is never taken for a glob, and a file that is named outright is never skipped.
pub fn find(named: &Path, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let (path, mut files) = (named.to_string_lossy(), Vec::new());
    runtime.confinement.check(named)?;
    match fs::metadata(named) {
        Ok(found) if found.is_dir() => add_folder(named, named, &mut files, runtime)?,
        Ok(_) => files.push(DataFile { path: named.into(), partition: Vec::new() }),
        Err(_) if is_glob(&path) => add_matches(&path, &mut files, runtime)?,
        Err(cause) => return Err(unreadable(named, &cause)),
    }
    Ok(files)
}

/// The subfolders that are named `key=…`, in no order, and whatever else is there and not hidden.
pub fn partition_folders(folder: &DataFile, key: &str) -> Result<(Vec<DataFile>, Vec<PathBuf>)> {
    let (mut found, mut others) = (Vec::new(), Vec::new());
    let failed = |cause| unreadable(&folder.path, &cause);
    for entry in fs::read_dir(&folder.path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let (name, path) = (entry.file_name(), entry.path());
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir()) || path.is_dir();
        match partition::parse_folder(&name.to_string_lossy()) {
            _ if is_hidden(&name.to_string_lossy()) => {}
            Some(pair) if is_folder && same_name(&pair.0, key) => {
                found.push(DataFile { path, partition: folder.partition.iter().cloned().chain([pair]).collect() });
            }
            _ => others.push(path),
        }
    }
    Ok((found, others))
}

/// The folder that a path or glob reads from, unless it names one file.
pub fn folder_of(path: &str) -> Option<PathBuf> {
    let folder = if is_glob(path) && !Path::new(path).exists() { glob_root(path) } else { path.into() };
    folder.is_dir().then_some(folder)
}

/// The folders of a glob that come before any wildcard.
pub fn glob_root(pattern: &str) -> PathBuf {
    Path::new(pattern).iter().take_while(|name| !is_glob(&name.to_string_lossy())).collect()
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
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
        runtime.confinement.check(&path)?;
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
    let root = glob_root(pattern);
    runtime.confinement.check_wildcards(Path::new(pattern), &root)?;
    let matches = glob::glob(&with_any_case_extension(pattern))
        .map_err(|cause| Error::sql(format!("`{pattern}` is not a valid glob: {}", cause.msg)))?;
    for path in matches {
        let path = path.or_else(|cause| {
            runtime.confinement.check(cause.path()).and(Err(unreadable(cause.path(), cause.error())))
        })?;
        if !below(&root, &path).any(|name| is_hidden(&name)) {
            runtime.confinement.check(&path)?;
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
