//! Runs a report: makes a view for each input, then writes the results.

use std::path::Path;

use super::advice::{INPUTS, placed_in_file, reworded, with_reworded_hint};
use super::annotation::unknown;
use super::declaration::{Column, Input, Kind, Need, Report};
use super::locate::{Search, Sources, ambiguous};
use super::mapping::{Mapping, empty, map};
use crate::sql::quoted;
use crate::{Error, Output, Result, Script, Session};

/// A view keeps these as they were when it was made.
const KEPT_BY_VIEWS: [&str; 2] = ["spark.sql.session.timeZone", "spark.sql.ansi.enabled"];

/// A report whose inputs have been found.
pub struct Prepared<'a> {
    report: &'a Report,
    session: Session,
    /// The statements that make a view of each input.
    views: String,
    mappings: Vec<Mapping>,
    matches: Vec<String>,
}

impl Prepared<'_> {
    /// A line for each file that will be read, which tells how its columns were matched.
    pub fn matches(&self) -> &[String] {
        &self.matches
    }

    /// Runs the report, and writes every result or `only` the one of that name.
    pub fn write(&mut self, only: Option<&str>, output: &mut Output) -> Result<()> {
        let outcome = self.run(only, output);
        outcome.map_err(|error| with_reworded_hint(placed_in_file(error, &self.mappings, &mut self.session)))
    }

    fn run(&mut self, only: Option<&str>, output: &mut Output) -> Result<()> {
        let Self { report, session, views, .. } = self;
        let (mut script, mut made_under) = (Script::new(&report.name, &report.text), None);
        if let Some(unwanted) = report.sections.iter().skip_while(|section| Some(&*section.name) != only).nth(1) {
            script.results_end = unwanted.line;
        }
        output.begin_part(&report.name, &report.title, &report.about);
        session.report_to(output);
        while let Some(line) = script.next_line() {
            // The report's own SET statements must also apply to its inputs.
            let settings = KEPT_BY_VIEWS.map(|name| session.variable(name));
            if made_under.replace(settings.clone()) != Some(settings) {
                session.execute_script(Script::new(INPUTS, views))?;
            }
            let section = report.section_at(line);
            if only.is_some() && only != section.map(|section| section.name.as_str()) {
                session.skip(&mut script)?;
            } else {
                output.set_section(section);
                session.step(&mut script, output)?;
            }
        }
        if output.lacks_dates() { self.tell_dates(output) } else { Ok(()) }
    }

    /// Scans do not meet the dates that a mapping makes of text or numbers, so those have to be asked for.
    fn tell_dates(&mut self, output: &mut Output) -> Result<()> {
        // The report may have put views of its own in their place.
        self.session.execute_script(Script::new(INPUTS, &self.views))?;
        let is_date =
            |column: &&Column| column.need == Need::Required && matches!(column.kind, Kind::Date | Kind::Timestamp);
        for input in &self.report.inputs {
            for column in input.columns.iter().filter(is_date) {
                let (date, table) = (quoted(&column.name), quoted(&input.name));
                let ends = format!("SELECT min({date}), max({date}) FROM {table}");
                for batch in self.session.query(&ends)? {
                    batch?.columns().iter().for_each(|end| output.add_dates(&column.name, end));
                }
            }
        }
        Ok(())
    }

    /// The session that the report runs in, for its notes or its canceller.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }
}

impl Report {
    /// Finds the inputs, matches their columns, and gives unset parameters their defaults.
    ///
    /// A report makes views of its own, so each needs a session to itself.
    pub fn prepare(&self, mut session: Session, sources: &Sources) -> Result<Prepared<'_>> {
        for parameter in &self.parameters {
            let name = &parameter.name;
            let unset = || {
                Error::sql(format!("{} needs `{name}`: {}", self.name, parameter.about))
                    .hint(format!("pass -d {name}=VALUE"))
            };
            let value = session.variable(name).or_else(|| parameter.default.clone()).ok_or_else(unset)?;
            session.set_variable(name, &value)?;
        }
        session.reword_notes(reworded);
        let mut search = Search::new(sources.clone(), &self.inputs);
        let (mut views, mut matches, mut all) = (String::new(), Vec::new(), Vec::new());
        for input in &self.inputs {
            let mappings = resolve(&mut session, input, &mut search).map_err(with_reworded_hint)?;
            let selects = Vec::from_iter(mappings.iter().map(|mapping| mapping.sql.as_str()));
            let query = if selects.is_empty() { empty(input) } else { selects.join("\nUNION ALL ") };
            views += &format!("CREATE OR REPLACE TEMPORARY VIEW {} AS {query};\n", quoted(&input.name));
            matches.extend(mappings.iter().map(|mapping| format!("{}: {}", input.name, mapping.summary)));
            matches.extend(mappings.is_empty().then(|| format!("{}: none", input.name)));
            let is_one_file = matches!(&mappings[..], [only] if Path::new(&only.path).is_file());
            session.set_variable(&format!("{}_is_one_file", input.name), &is_one_file.to_string())?;
            all.extend(mappings);
        }
        let used = Vec::from_iter(all.iter().map(|mapping| mapping.path.clone()));
        self.inputs.iter().filter_map(|input| search.passed_over(input, &used)).for_each(|note| session.note(note));
        Ok(Prepared { report: self, session, views, mappings: all, matches })
    }

    /// Fails on the name of a variable that none of the reports reads, since it is likely misspelt.
    pub fn check_variables<'a>(reports: &[Self], names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let declared =
            Vec::from_iter(reports.iter().flat_map(|report| &report.parameters).map(|known| known.name.as_str()));
        let is_read = |name: &str| reports.iter().any(|report| report.text.contains(&format!("{name}}}")));
        // A name with a dot is a setting.
        let stray = names.into_iter().find(|name| !declared.contains(name) && !is_read(name) && !name.contains('.'));
        stray.map_or(Ok(()), |name| Err(unknown("parameter", name, &declared)))
    }

    /// Fails if `sources` or `only` name an input, column or result that none of the reports has.
    pub fn check_names(reports: &[Self], sources: &Sources, only: Option<&str>) -> Result<()> {
        let inputs = || reports.iter().flat_map(|report| &report.inputs);
        let check = |what: &str, name: &str, known: Vec<String>| match known
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
        {
            true => Ok(()),
            false => Err(unknown(what, name, &known)),
        };
        for (name, _) in &sources.tables {
            check("input", name, inputs().map(|input| input.name.clone()).collect())?;
        }
        for (name, _) in &sources.columns {
            let prefix = |input: &Input| if name.contains('.') { format!("{}.", input.name) } else { String::new() };
            let columns =
                inputs().flat_map(|input| input.columns.iter().map(move |column| prefix(input) + &column.name));
            check("column", name, columns.collect())?;
        }
        let results =
            Vec::from_iter(reports.iter().flat_map(|report| &report.sections).map(|section| section.name.as_str()));
        only.filter(|name| !results.contains(name)).map_or(Ok(()), |name| Err(unknown("result", name, &results)))
    }
}

/// Of the sets of files that have one of the input's names, the one that also has its columns.
fn resolve(session: &mut Session, input: &Input, search: &mut Search) -> Result<Vec<Mapping>> {
    let (mut fitting, mut first_failure) = (Vec::new(), None);
    for paths in search.candidates(input, session)? {
        match paths.iter().map(|path| map(session, input, &search.sources, path)).collect() {
            Ok(mappings) => fitting.push((paths.join(" + "), mappings)),
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
    }
    match (fitting.len(), first_failure) {
        (0, Some(error)) => Err(error),
        (0 | 1, _) => Ok(fitting.pop().map(|(_, mappings)| mappings).unwrap_or_default()),
        _ => Err(ambiguous(input, &Vec::from_iter(fitting.into_iter().map(|(paths, _)| paths)))),
    }
}
