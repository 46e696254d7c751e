//! Which reports a command line names, and the list of all that it could.

use std::io::{Write, stdout};
use std::path::Path;

use stoa::report::{Input, Library, Need, Report};
use stoa::{Result, visible};

use crate::arguments::ReportArguments;

impl ReportArguments {
    /// The reports that are named. A folder among the names adds its saved reports; with no other name, all are listed.
    pub fn open_or_list(&self) -> Result<Vec<Report>> {
        let mut library = Library::default();
        self.saved
            .iter()
            .filter(|folder| !folder.is_empty())
            .try_for_each(|folder| library.add_folder(folder.as_ref()))?;
        let is_folder = |name: &&String| Path::new(name).is_dir() && !library.names().contains(&name.as_str());
        let (folders, names): (Vec<_>, Vec<_>) = self.names.iter().partition(is_folder);
        folders.iter().try_for_each(|folder| library.add_folder(folder.as_ref()))?;
        if names.is_empty() {
            list(&library)?;
        }
        names.iter().map(|name| library.open(name)).collect()
    }
}

fn list(library: &Library) -> Result<()> {
    let mut lines = Vec::new();
    for name in library.names() {
        match library.open(name) {
            Ok(report) => lines.extend(describe(name, &report, library.path(name))),
            // One broken file must not hide the others.
            Err(error) => lines.push(format!("{name}: cannot be read: {}", error.message())),
        }
        lines.push(String::new());
    }
    lines.push("Run one with `stoa report NAME --data FOLDER`, or read it with `stoa report NAME --sql`.".into());
    Ok(lines.iter().try_for_each(|line| writeln!(stdout(), "{}", visible(line)))?)
}

fn describe(name: &str, report: &Report, path: Option<&Path>) -> Vec<String> {
    let mut lines = vec![format!("{name}: {}", report.title)];
    lines.extend(path.map(|path| format!("  saved in   {}", path.display())));
    lines.extend(report.inputs.iter().map(|input| format!("  input      {}", needs(input))));
    for parameter in &report.parameters {
        let default = parameter.default.as_deref().unwrap_or("VALUE");
        lines.push(format!("  parameter  {}={default}: {}", parameter.name, parameter.about));
    }
    let results = Vec::from_iter(report.sections.iter().map(|section| section.name.as_str()));
    lines.extend((!results.is_empty()).then(|| format!("  results    {}", results.join(", "))));
    lines
}

fn needs(input: &Input) -> String {
    let required =
        input.columns.iter().filter(|column| column.need == Need::Required).map(|column| column.name.as_str());
    let remark = if input.is_optional { ", optional" } else { "" };
    format!("{} ({}){remark}", input.name, Vec::from_iter(required).join(", "))
}
