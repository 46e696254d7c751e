//! `stoa report`.

use std::collections::HashSet;
use std::io::{Write, stdout};
use std::time::Instant;

use stoa::report::{Report, Sources};
use stoa::{Error, Result};

use crate::arguments::{Options, ReportArguments};

pub fn run(arguments: ReportArguments, options: &Options) -> Result<()> {
    let mut reports = arguments.open_or_list()?;
    let ReportArguments { data, tables, columns, only, sql, .. } = arguments;
    if sql || reports.is_empty() {
        return Ok(reports.iter().try_for_each(|report| stdout().write_all(report.sql.as_bytes()))?);
    }
    let (sources, only) = (Sources { folder: data, tables, columns }, only.as_deref());
    Report::check_names(&reports, &sources, only)?;
    Report::check_variables(&reports, options.define.iter().map(|(name, _)| name.as_str()))?;
    let is_wanted = |name: &&str| only.is_none_or(|only| only == *name);
    reports.retain(|report| only.is_none() || results(report).any(|name| is_wanted(&name)));
    let mut output = options.destination()?;
    let wanted: Vec<_> = reports.iter().flat_map(results).filter(is_wanted).collect();
    if wanted.len() > 1 && !output.holds_several() {
        let hint = format!("write .html, .xlsx or .md, or choose with --only: {}", wanted.join(", "));
        return Err(Error::sql("there are several results, but the output file holds only one").hint(hint));
    }
    // Every input is found before any report runs, so that a missing one costs no time.
    let prepared: Vec<_> = reports
        .iter()
        .map(|report| report.prepare(options.session_for(Some(&output))?, &sources))
        .collect::<Result<_>>()?;
    let mut told = HashSet::new();
    for mut report in prepared {
        options.tell(report.matches());
        let start = Instant::now();
        let outcome = report.write(only, &mut output);
        // Reports that share an input meet the same things in it.
        let mut notes = report.session().take_notes();
        notes.retain(|note| told.insert(note.clone()));
        options.conclude(&notes, start, outcome)?;
    }
    output.finish()
}

fn results(report: &Report) -> impl Iterator<Item = &str> {
    report.sections.iter().map(|section| section.name.as_str())
}
