//! Finds the files of a report's input.

use std::path::{Path, PathBuf};

use super::declaration::Input;
use crate::catalog::split_sheet;
use crate::{Error, Result, Session, storage};

/// The extensions of files that hold a table. Any other file in the folder is passed over.
const DATA: [&str; 5] = [".csv", ".tsv", ".txt", ".parquet", ".xlsx"];
const PACKED: [&str; 2] = [".gz", ".zst"];

/// Where a report's inputs are, and what their columns are called there.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Searched for each input, by its names. For a report that needs only one input, it may be that input's file.
    pub folder: Option<PathBuf>,
    /// An input's name, and a file, glob or folder to use in place of that search. An input may have several.
    pub tables: Vec<(String, String)>,
    /// `column` or `input.column`, and the file's column or the SQL expression that gives it.
    pub columns: Vec<(String, String)>,
}

/// A file or folder that might be an input.
struct Entry {
    path: PathBuf,
    /// The name in lower case, without its extensions.
    stem: String,
}

impl Sources {
    fn given(&self, input: &Input) -> Vec<String> {
        let given = self.tables.iter().filter(|(name, _)| name.eq_ignore_ascii_case(&input.name));
        given.map(|(_, path)| path.clone()).collect()
    }
}

/// The search for one report's inputs.
pub struct Search {
    pub sources: Sources,
    /// The folder, once an input has needed it. In a bucket, each listing costs requests.
    entries: Option<Vec<Entry>>,
}

impl Search {
    /// A file that was given for the folder is the input, if only one is needed.
    pub fn new(mut sources: Sources, inputs: &[Input]) -> Self {
        if let [input] = Vec::from_iter(inputs.iter().filter(|input| !input.is_optional))[..]
            && let Some(file) = sources.folder.take_if(|path| is_table(path))
            && sources.given(input).is_empty()
        {
            sources.tables.push((input.name.clone(), file.display().to_string()));
        }
        Self { sources, entries: None }
    }

    fn entries(&self) -> &[Entry] {
        self.entries.as_deref().unwrap_or_default()
    }

    /// A note on the files that start with one of the input's names and are not `used`, if there are any.
    pub fn passed_over(&self, input: &Input, used: &[String]) -> Option<String> {
        if !self.sources.given(input).is_empty() {
            return None;
        }
        let names = names_of(input);
        let is_alike = |entry: &&Entry| names.iter().any(|name| after_name(&entry.stem, name).is_some());
        let paths = self.entries().iter().filter(is_alike).map(|entry| entry.path.display().to_string());
        let unused = Vec::from_iter(paths.filter(|path| !used.contains(path)).map(|path| format!("`{path}`")));
        let (name, paths) = (&input.name, unused.join(", "));
        (!unused.is_empty())
            .then(|| format!("left out of `{name}`: {paths}; to choose its files, pass --table {name}=FILE for each"))
    }

    /// The sets of paths that could each be the input: one for each of its names that some file has.
    pub fn candidates(&mut self, input: &Input, session: &Session) -> Result<Vec<Vec<String>>> {
        let (given, folder) = (self.sources.given(input), self.sources.folder.as_deref());
        if !given.is_empty() {
            return Ok(vec![given]);
        }
        if let Some(file) = folder.filter(|path| is_table(path)) {
            let message = format!("this report has several inputs, but {} is one file", file.display());
            return Err(Error::sql(message).hint(format!("pass --data FOLDER, or --table {}=FILE", input.name)));
        }
        if self.entries.is_none() {
            self.entries = folder.map(|folder| list(folder, session)).transpose()?;
        }
        let (names, entries) = (names_of(input), self.entries());
        // An input with a pattern among its names is meant to be many files.
        let together = if names.iter().any(|name| name.contains('*')) { names.len() } else { 1 };
        let mut sets = Vec::new();
        for names in names.chunks(together) {
            let found: Vec<_> =
                entries.iter().filter(|entry| names.iter().any(|name| is_called(&entry.stem, name))).collect();
            if let Some([first, second]) = found.array_windows().find(|[first, second]| first.stem == second.stem) {
                let paths = [first, second].map(|entry| entry.path.display().to_string());
                return Err(ambiguous(input, &paths));
            }
            sets.extend(
                (!found.is_empty()).then(|| found.iter().map(|entry| entry.path.display().to_string()).collect()),
            );
        }
        if sets.is_empty() && !input.is_optional {
            return Err(self.missing(input, &names));
        }
        Ok(sets)
    }

    fn missing(&self, input: &Input, names: &[String]) -> Error {
        let table = format!("--table {}=FILE", input.name);
        let Some(folder) = &self.sources.folder else {
            return Error::sql(format!("no file for the input `{}`", input.name))
                .hint(format!("pass --data FOLDER or {table}"));
        };
        let present: Vec<_> =
            self.entries().iter().filter_map(|entry| Some(entry.path.file_name()?.to_string_lossy())).collect();
        let message = format!(
            "no file for the input `{}`: looked for {} in {}, which holds {}",
            input.name,
            names.join(" or "),
            folder.display(),
            if present.is_empty() { "no data files".into() } else { present.join(", ") },
        );
        Error::sql(message).hint(format!("name the file with {table}"))
    }
}

pub fn ambiguous(input: &Input, paths: &[String]) -> Error {
    Error::sql(format!("the input `{}` could be {}", input.name, paths.join(" or ")))
        .hint(format!("choose with --table {}=FILE", input.name))
}

fn names_of(input: &Input) -> Vec<String> {
    [&input.name].into_iter().chain(&input.other_names).map(|name| name.to_lowercase()).collect()
}

/// Whether a path is a file rather than a folder. A sheet, a glob and an object show that only by their names.
fn is_table(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    path.is_file() || !path.is_dir() && data_stem(split_sheet(&name).0).is_some()
}

fn unpacked(name: &str) -> &str {
    PACKED.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

fn data_stem(name: &str) -> Option<&str> {
    DATA.iter().find_map(|ending| unpacked(name).strip_suffix(ending))
}

/// The folder's data files and subfolders, in the order of their stems.
fn list(folder: &Path, session: &Session) -> Result<Vec<Entry>> {
    let entry = |storage::Entry { path, is_folder }| {
        let name = path.file_name()?.to_str()?.to_lowercase();
        let stem = data_stem(&name).or(Some(unpacked(&name)).filter(|name| is_folder || !name.contains('.')))?;
        Some(Entry { stem: stem.into(), path })
    };
    let mut entries: Vec<_> = session.folder_entries(folder)?.into_iter().filter_map(entry).collect();
    entries.sort_by(|a, b| (&a.stem, &a.path).cmp(&(&b.stem, &b.path)));
    Ok(entries)
}

/// Whether `stem` has the words of `name`, alone or before a period or part number, as in `action_2016-02`.
fn is_called(stem: &str, name: &str) -> bool {
    if name.contains('*') {
        return glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(stem));
    }
    after_name(stem, name).is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit()))
}

/// The letters of `stem` that follow those of `name`, if it starts with them.
fn after_name(stem: &str, name: &str) -> Option<String> {
    let letters = |text: &str| text.replace([' ', '_', '-', '.'], "");
    letters(stem).strip_prefix(&letters(name)).map(String::from)
}
