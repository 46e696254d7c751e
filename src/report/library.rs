//! The built-in report files and the user's saved ones, and finding a report by name or path.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::annotation::{annotation, parse, unknown};
use super::declaration::Report;
use crate::{Error, Result};

macro_rules! embed {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!($folder, "/", $name, ".sql")))),*]
    };
}

const REPORTS: &[(&str, &str)] = embed!(
    "queries": "sales", "cohorts", "rfm", "basket", "event-funnel", "funnel", "top-liked", "worst-rated", "audience",
    "reviews", "activity", "orders-by-time", "order-warehouse", "merge-branches"
);

/// What several reports share, through `@use` and `@include`.
const SHARED: &[(&str, &str)] = embed!("inputs": "mall", "orders", "shop", "revenue");

/// The reports that can be run by name: the built-in ones, and those saved in folders.
#[derive(Clone, Debug, Default)]
pub struct Library {
    saved: BTreeMap<String, PathBuf>,
}

impl Library {
    /// Adds each `NAME.sql` in a folder. It takes the place of any earlier or built-in report of that name.
    pub fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let unreadable = |cause| Error::new(format!("cannot list the saved reports: {cause}")).in_file(folder);
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            let is_sql = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"));
            let name = path.file_stem().and_then(|stem| stem.to_str()).filter(|name| is_sql && !name.starts_with('.'));
            self.saved.extend(name.map(|name| (name.to_owned(), path.clone())));
        }
        Ok(())
    }

    /// The names of the built-in reports, then of the saved ones.
    pub fn names(&self) -> Vec<&str> {
        let built_in = REPORTS.iter().map(|&(name, _)| name).filter(|name| !self.saved.contains_key(*name));
        built_in.chain(self.saved.keys().map(String::as_str)).collect()
    }

    /// The file of a saved report.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.saved.get(name).map(PathBuf::as_path)
    }

    /// The report of this name, or, given a name with an extension or a folder, the report in that file.
    pub fn open(&self, name: &str) -> Result<Report> {
        let is_path = name.contains(['.', '/', std::path::MAIN_SEPARATOR]);
        if let Some(path) = self.path(name).or(is_path.then_some(Path::new(name))) {
            return Shelf { folder: path.parent(), inside: &[] }.parse(&path.display().to_string(), &read(path)?);
        }
        Report::parse(name, embedded(REPORTS, name).ok_or_else(|| unknown("report", name, &self.names()))?)
    }
}

impl Report {
    /// The reports that come with Stoa.
    pub fn built_in() -> Result<Vec<Self>> {
        REPORTS.iter().map(|(name, text)| Self::parse(name, text)).collect()
    }

    /// A built-in report, or, given a name with an extension or a folder, the report in that file.
    pub fn open(name: &str) -> Result<Self> {
        Library::default().open(name)
    }

    /// Reads a report from its text. `name` is what errors call it.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Shelf { folder: None, inside: &[] }.parse(name, text)
    }
}

/// Where one report's shared files are: in `inputs/` beside it, or else built in.
#[derive(Clone, Copy)]
struct Shelf<'a> {
    folder: Option<&'a Path>,
    /// The shared files that are being read, outermost first.
    inside: &'a [&'a str],
}

impl Shelf<'_> {
    fn parse(self, name: &str, text: &str) -> Result<Report> {
        parse(name, &self.with_includes(name, text)?, &|shared| {
            self.enter(shared, |shelf, text| shelf.parse(shared, text))
        })
    }

    /// Puts the text of a shared file in place of each `-- @include NAME`.
    fn with_includes(self, name: &str, text: &str) -> Result<String> {
        let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n').zip(1..);
        let expand = |(line, number): (&str, u64)| match annotation(line) {
            Some(("include", shared)) => self
                .enter(shared, |shelf, text| Ok(shelf.with_includes(shared, text)?.trim_end().to_owned() + "\n"))
                .map_err(|error| error.on_line(Path::new(name), number)),
            _ => Ok(line.to_owned()),
        };
        lines.map(expand).collect()
    }

    fn enter<T>(self, name: &str, then: impl FnOnce(Shelf, &str) -> Result<T>) -> Result<T> {
        if self.inside.contains(&name) {
            return Err(Error::sql(format!("the shared file `{name}` refers to itself")));
        }
        let shelf = Shelf { inside: &[self.inside, &[name]].concat(), ..self };
        let missing = || unknown("shared file", name, &Vec::from_iter(SHARED.iter().map(|(name, _)| name)));
        match self.folder.map(|folder| folder.join(format!("inputs/{name}.sql"))).filter(|path| path.is_file()) {
            Some(path) => then(shelf, &read(&path)?),
            None => then(shelf, embedded(SHARED, name).ok_or_else(missing)?),
        }
    }
}

fn embedded(files: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    files.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|cause| Error::from(cause).in_file(path))
}
