//! From a path, glob or folder to the data files that it stands for.

use std::fs;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bucket::{self, Object, ObjectReader, is_in_bucket};
use super::names::{
    Entry, alternatives, invalid_glob, is_glob, is_hidden, left_out, parent_of, with_any_case_extension,
};
use super::partition;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{FileVersion, Runtime};
use crate::sql::ast::same_name;

/// A file that holds rows.
#[derive(Clone, Debug)]
pub struct DataFile {
    pub path: PathBuf,
    /// The keys and values of the `key=value` folders above it, outermost first.
    pub partition: Vec<(String, Option<String>)>,
    /// Set if it lies in a bucket. Its path is then a URL.
    pub object: Option<Arc<Object>>,
}

impl DataFile {
    /// A local file, or any folder.
    pub fn new(path: impl Into<PathBuf>, partition: Vec<(String, Option<String>)>) -> Self {
        Self { path: path.into(), partition, object: None }
    }

    /// The stored size. A pipe has none.
    pub fn size(&self) -> Option<u64> {
        let local = || self.path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
        self.object.as_ref().map(|object| object.size()).or_else(local)
    }

    /// The file itself, which the statement then watches for changes, or a temporary copy of the object.
    pub fn on_disk(&self, runtime: &Runtime) -> Result<fs::File> {
        let open = || -> io::Result<fs::File> {
            let Some(object) = &self.object else {
                let file = fs::File::open(&self.path)?;
                runtime.watch.add(&FileVersion::new(&self.path, &file.metadata()?));
                return Ok(file);
            };
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut ObjectReader::new(object), &mut copy)?;
            copy.rewind().map(|()| copy)
        };
        open().map_err(|cause| Error::inside(&cause).unwrap_or_else(|| unreadable(&self.path, &cause)))
    }
}

/// The runtime under which to open files like this one. Opening an object is mostly waiting, so many threads share that.
pub fn runtime_for_opening(first: Option<&DataFile>, runtime: &Runtime) -> Runtime {
    let has_objects = first.is_some_and(|file| is_in_bucket(&file.path));
    runtime.with_threads(if has_objects { bucket::PARALLEL_REQUESTS } else { runtime.threads })
}

/// The files of `path`, in order of name. There is at least one.
pub fn list(path: &str, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let files = find(Path::new(path), runtime)?;
    if files.is_empty() {
        let none = Error::of_kind(ErrorKind::Io(io::ErrorKind::NotFound), format!("`{path}` gives no data file"));
        return Err(none.hint("empty files, and names that start with `_` or `.`, are skipped"));
    }
    Ok(files)
}

/// Like [`list`], but a folder or glob may give none.
///
/// A name that exists is never taken for a glob, and a file that is named outright is never skipped.
pub fn find(named: &Path, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let (path, found) = (named.to_string_lossy(), find_as_written(named, runtime));
    let is_missing = |error: &Error| error.kind() == ErrorKind::Io(io::ErrorKind::NotFound);
    let gives_none = found.as_ref().map_or_else(is_missing, Vec::is_empty);
    let Some(paths) = alternatives(&path).filter(|_| gives_none && !named.exists()) else { return found };
    // To find the folders that come before any choice, a brace counts as a wildcard.
    let (root, mut files) = (glob_root(&path.replace('{', "*")), Vec::new());
    for path in paths {
        runtime.check_cancelled()?;
        files.extend(find(Path::new(&path), runtime)?);
    }
    files.iter_mut().for_each(|file| file.partition = partition_below(&root, &file.path));
    sort(&mut files);
    Ok(files)
}

fn find_as_written(named: &Path, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let (path, mut files) = (named.to_string_lossy(), Vec::new());
    if is_in_bucket(named) {
        return find_objects(&path, runtime);
    }
    runtime.confinement.check(named)?;
    match fs::metadata(named) {
        Ok(found) if found.is_dir() => add_folder(named, named, &mut files, runtime)?,
        Ok(_) => files.push(DataFile::new(named, Vec::new())),
        Err(_) if is_glob(&path) => add_matches(&path, &mut files, runtime)?,
        Err(cause) => return Err(unreadable(named, &cause)),
    }
    Ok(files)
}

fn find_objects(url: &str, runtime: &Runtime) -> Result<Vec<DataFile>> {
    let objects = bucket::listing::find(url, runtime)?.ok_or_else(|| missing(Path::new(url)))?;
    let named = Path::new(url);
    let file = |object: Object| {
        let path = object.url();
        let root = if path.starts_with(named) { named.into() } else { glob_root(url) };
        DataFile { partition: partition_below(&root, &path), path, object: Some(Arc::new(object)) }
    };
    let mut files = objects.into_iter().map(file).collect();
    sort(&mut files);
    Ok(files)
}

/// All that lies directly in a folder, in no order.
pub fn folder_entries(folder: &Path, runtime: &Runtime) -> Result<Vec<Entry>> {
    if is_in_bucket(folder) {
        return bucket::listing::entries(&folder.to_string_lossy(), runtime)?.ok_or_else(|| missing(folder));
    }
    runtime.confinement.check(folder)?;
    let entry = |entry: io::Result<fs::DirEntry>| {
        let (kind, path) = entry.map(|entry| (entry.file_type(), entry.path()))?;
        Ok(Entry { is_folder: kind.is_ok_and(|kind| kind.is_dir()) || path.is_dir(), path })
    };
    fs::read_dir(folder).and_then(|entries| entries.map(entry).collect()).map_err(|cause| unreadable(folder, &cause))
}

/// The subfolders that are named `key=…`, in no order, and whatever else is there and not hidden.
pub fn partition_folders(folder: &DataFile, key: &str, runtime: &Runtime) -> Result<(Vec<DataFile>, Vec<PathBuf>)> {
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for Entry { path, is_folder } in folder_entries(&folder.path, runtime)? {
        let name = name_of(&path);
        match partition::parse_folder(&name) {
            _ if is_hidden(&name) => {}
            Some(pair) if is_folder && same_name(&pair.0, key) => {
                found.push(DataFile::new(path, folder.partition.iter().cloned().chain([pair]).collect()));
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

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let kind = ErrorKind::Io(cause.kind());
    if cause.kind() != io::ErrorKind::NotFound {
        return Error::of_kind(kind, format!("cannot read `{}`: {cause}", path.display()));
    }
    let siblings = entries(parent_of(path)).unwrap_or_default();
    missing(path).suggest(&name_of(path), siblings.iter().map(|sibling| name_of(sibling)))
}

fn missing(path: &Path) -> Error {
    Error::of_kind(ErrorKind::Io(io::ErrorKind::NotFound), format!("no file or folder `{}`", path.display()))
}

fn add_folder(root: &Path, folder: &Path, files: &mut Vec<DataFile>, runtime: &Runtime) -> Result<()> {
    for path in entries(folder).map_err(|cause| unreadable(folder, &cause))? {
        let name = name_of(&path);
        if is_hidden(&name) {
            continue;
        }
        runtime.confinement.check(&path)?;
        if path.is_dir() && partition::parse_folder(&name).is_none() {
            runtime.note(left_out(&path));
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
        let partition = partition_below(root, &path);
        files.push(DataFile::new(path, partition));
    }
    Ok(())
}

fn partition_below(root: &Path, file: &Path) -> Vec<(String, Option<String>)> {
    below(root, file.parent().unwrap_or(root)).filter_map(|name| partition::parse_folder(&name)).collect()
}

/// The names that lead from `root` down to `path`.
fn below<'a>(root: &Path, path: &'a Path) -> impl Iterator<Item = std::borrow::Cow<'a, str>> + use<'a> {
    let depth = root.iter().filter(|name| *name != ".").count();
    path.iter().filter(|name| *name != ".").skip(depth).map(|name| name.to_string_lossy())
}

fn add_matches(pattern: &str, files: &mut Vec<DataFile>, runtime: &Runtime) -> Result<()> {
    let root = glob_root(pattern);
    runtime.confinement.check_wildcards(Path::new(pattern), &root)?;
    let matches = glob::glob(&with_any_case_extension(pattern)).map_err(|cause| invalid_glob(pattern, &cause))?;
    for path in matches {
        let path = path.or_else(|cause| {
            runtime.confinement.check(cause.path()).and(Err(unreadable(cause.path(), cause.error())))
        })?;
        if !below(&root, &path).any(|name| is_hidden(&name)) {
            runtime.confinement.check(&path)?;
            add(&root, path, files, runtime)?;
        }
    }
    sort(files);
    Ok(())
}

/// Also drops repeats, since `**` matches a folder and what is in it.
fn sort(files: &mut Vec<DataFile>) {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
}
