//! `stoa demo`: makes the shop of `shop.sql`, and runs every built-in report on it.

mod folder;

use std::io::Write;
use std::path::Path;

use folder::Folder;
use stoa::report::{Report, Sources};
use stoa::{ChartKind, Format, Output, Result, Script, Section, Session, visible};

use crate::arguments::Options;
use crate::progress;

const PAGE: &str = "report.html";

pub fn run(path: &Path, options: &Options) -> Result<()> {
    let path = &options.mounted().writable_path(path)?;
    let shop = Report::parse("the demo shop", include_str!("shop.sql"))?;
    let file_name = |file: &Section| format!("{}.csv", file.name);
    let mut folder = Folder::claim(path, shop.sections.iter().map(file_name).chain([PAGE.into()]))?;

    // The daily job stores tables, which must not land in the user's warehouse.
    let warehouse = tempfile::tempdir()?;
    let session = || -> Result<Session> {
        let mut session = Session::new();
        options.threads.into_iter().for_each(|threads| session.set_threads(threads.get()));
        session.set_warehouse(warehouse.path())?;
        for parameter in &shop.parameters {
            session.set_variable(&parameter.name, parameter.default.as_deref().unwrap_or_default())?;
        }
        Ok(session)
    };

    // Each file is named, so that no other file in the folder is taken for an input.
    let (mut maker, mut script, mut sources) = (session()?, Script::new(&shop.name, &shop.sql), Sources::default());
    while let Some(line) = script.next_line() {
        let rows = printed(Format::Csv, |output| maker.step(&mut script, output))?;
        if let Some(file) = shop.section_at(line).filter(|_| !rows.is_empty()) {
            let written = folder.write(&file_name(file), &rows)?;
            sources.tables.push((file.heading.clone(), written.display().to_string()));
        }
    }

    let (reports, mut page, mut lines) = (Report::built_in()?, Vec::new(), Vec::new());
    let mut output = Output::new(&mut page, "html".parse()?);
    output.set_title("A sample tea and coffee shop");
    for report in &reports {
        report.prepare(session()?, &sources)?.write(None, &mut output)?;
        let is_figures =
            |section: &&Section| section.chart.as_ref().is_some_and(|chart| chart.kind == ChartKind::Figures);
        if let Some(section) = report.sections.iter().find(is_figures) {
            let row = printed(Format::Tsv, |output| {
                report.prepare(session()?, &sources)?.write(Some(&section.name), output)
            })?;
            lines.push(format!("  {:<16}{}", report.name, highlights(&String::from_utf8_lossy(&row), section)));
        }
    }
    output.finish()?;
    let page = folder.write(PAGE, &page)?;

    // Printing comes last, so that a closed pipe costs no file.
    let [path, page] = [path, &page].map(|path| visible(&path.to_string_lossy()).into_owned());
    let opening = format!("Made a sample shop in {path}, and ran all {} reports on it.", reports.len());
    let closing = format!("Open {page} for the charts, or try: stoa report sales --data {path}");
    Ok(writeln!(progress::Stdout::new(), "{opening}\n\n{}\n\n{closing}", lines.join("\n"))?)
}

fn printed(format: Format, work: impl FnOnce(&mut Output) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut output = Output::new(&mut bytes, format);
    work(&mut output)?;
    output.finish()?;
    Ok(bytes)
}

/// The first few figures of a result of one row.
fn highlights(tsv: &str, section: &Section) -> String {
    let (header, row) = tsv.trim_end().split_once('\n').unwrap_or_default();
    let figure = |(name, value): (&str, &str)| match value.parse::<f64>() {
        Ok(share) if section.percentages.iter().any(|known| known == name) => format!("{name} {:.1}%", share * 100.0),
        _ => format!("{name} {value}"),
    };
    Vec::from_iter(header.split('\t').zip(row.split('\t')).take(3).map(figure)).join(", ").replace('_', " ")
}
