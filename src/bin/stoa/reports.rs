//! `stoa report`.

use std::io::{Write, stdout};
use std::time::Instant;

use stoa::report::{Input, Need, Report, Sources};
use stoa::{Error, Result};

use crate::arguments::{Options, ReportArguments};

pub fn run(arguments: ReportArguments, options: &Options) -> Result<()> {
    let ReportArguments { names, data, tables, columns, only, sql } = arguments;
    if names.is_empty() {
        return list();
    }
    let mut reports: Vec<Report> = names.iter().map(|name| Report::open(name)).collect::<Result<_>>()?;
    if sql {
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
        let hint = format!("write Markdown (.md), or choose with --only: {}", wanted.join(", "));
        return Err(Error::sql("there are several results, but the output file holds only one").hint(hint));
    }
    // Every input is found before any report runs, so that a missing one costs no time.
    let prepared: Vec<_> =
        reports.iter().map(|report| report.prepare(options.session()?, &sources)).collect::<Result<_>>()?;
    for mut report in prepared {
        options.tell(report.matches());
        let start = Instant::now();
        let outcome = report.write(only, &mut output);
        options.conclude(report.session(), start, outcome)?;
    }
    output.finish()
}

fn results(report: &Report) -> impl Iterator<Item = &str> {
    report.sections.iter().map(|section| section.name.as_str())
}

fn list() -> Result<()> {
    let mut out = stdout().lock();
    for report in Report::built_in()? {
        writeln!(out, "{}: {}", report.name, report.title)?;
        report.inputs.iter().try_for_each(|input| writeln!(out, "  input      {}", needs(input)))?;
        for parameter in &report.parameters {
            let default = parameter.default.as_deref().unwrap_or("VALUE");
            writeln!(out, "  parameter  {}={default}: {}", parameter.name, parameter.about)?;
        }
        writeln!(out, "  results    {}\n", Vec::from_iter(results(&report)).join(", "))?;
    }
    Ok(writeln!(out, "Run one with `stoa report NAME --data FOLDER`, or read it with `stoa report NAME --sql`.")?)
}

fn needs(input: &Input) -> String {
    let required =
        input.columns.iter().filter(|column| column.need == Need::Required).map(|column| column.name.as_str());
    let remark = if input.is_optional { ", optional" } else { "" };
    format!("{} ({}){remark}", input.name, Vec::from_iter(required).join(", "))
}
