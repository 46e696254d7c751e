//! From options to a session and an output.

use std::io::{self, IsTerminal, stdin, stdout};
use std::path::Path;
use std::time::Instant;

use stoa::report::Report;
use stoa::{Error, Format, Output, Result, Script, Session};

use crate::arguments::{Options, Source};
use crate::inert::Inert;
use crate::messages::say;
use crate::progress;

/// For a terminal that does not tell its own.
const USUAL_WIDTH: u16 = 80;

const SEE_MORE: &str = "hint: --max-rows or --format shows more; in the shell, .rows or .format";

impl Options {
    pub fn session(&self) -> Result<Session> {
        self.session_for(None)
    }

    /// A page that is the `output` also tells what the `-i` scripts read.
    pub fn session_for(&self, output: Option<&Output>) -> Result<Session> {
        if !self.cluster.arguments().is_empty() {
            self.tell(&["note: options for a Spark cluster have no effect in Stoa; `stoa spark` runs there".into()]);
        }
        let mut session = self.mounted();
        progress::watch(session.monitor());
        self.threads.into_iter().for_each(|threads| session.set_threads(threads.get()));
        self.memory_limit.into_iter().for_each(|bytes| session.set_memory_limit(bytes));
        self.csv.iter().try_for_each(|(option, value)| session.set_csv_default(option, value))?;
        for (namespace, pairs) in [("hiveconf", &self.hiveconf), ("hivevar", &self.define)] {
            pairs.iter().try_for_each(|(name, value)| session.set_variable(&format!("{namespace}:{name}"), value))?;
        }
        self.warehouse
            .iter()
            .filter(|folder| !folder.is_empty())
            .try_for_each(|folder| session.set_warehouse(folder))?;
        self.spark.iter().try_for_each(|spark| session.use_spark(spark))?;
        self.database.iter().try_for_each(|database| session.set_database(database))?;
        output.into_iter().for_each(|output| session.report_to(output));
        self.init.iter().try_for_each(|path| session.execute_script(read_script(path)?))?;
        Ok(session)
    }

    /// A session that has only the mounts.
    pub fn mounted(&self) -> Session {
        let mut session = Session::new();
        self.mount.iter().for_each(|(url, folder)| session.mount(url, folder));
        session
    }

    pub fn destination(&self) -> Result<Output<'static>> {
        let output = match &self.output {
            _ if let Some(table) = &self.into => Output::table(table)?,
            Some(path) if path != Path::new("-") => Output::file(self.mounted().writable_path(path)?, self.format)?,
            _ if stdout().is_terminal() => {
                let width = terminal_size::terminal_size_of(stdout()).map_or(USUAL_WIDTH, |(width, _)| width.0);
                let output = Output::new(Inert(progress::Stdout::new()), self.format.unwrap_or(Format::Table));
                output.with_screen(width, self.max_rows.get(), SEE_MORE)
            }
            _ => Output::new(progress::Stdout::new(), self.format.unwrap_or(Format::Csv)),
        };
        let output = self.chart.iter().cloned().fold(output, Output::with_chart);
        Ok(self.null.iter().fold(output, Output::with_null))
    }

    /// Runs a script in a session of its own.
    pub fn run_alone(&self, script: Script) -> Result<()> {
        let output = self.destination()?;
        self.write_script(script, &mut self.session_for(Some(&output))?, output)
    }

    pub fn run_script(&self, script: Script, session: &mut Session) -> Result<()> {
        self.write_script(script, session, self.destination()?)
    }

    pub fn write_script(&self, mut script: Script, session: &mut Session, mut output: Output) -> Result<()> {
        let declared = self.headings(&script);
        output.begin_part(&declared.name, &declared.title, &declared.about);
        while let Some(line) = script.next_line() {
            output.set_section(declared.section_at(line));
            let start = Instant::now();
            let outcome = session.step(&mut script, &mut output);
            self.conclude(&session.take_notes(), start, outcome)?;
        }
        output.finish()
    }

    /// What a script's comments say of its results. They are only comments, so a fault in them does not stop it.
    pub fn headings(&self, script: &Script) -> Report {
        let (name, text) = script.source();
        if !["@title", "@result", "@chart"].iter().any(|word| text.contains(word)) {
            return Report::default();
        }
        Report::parse(name, text).unwrap_or_else(|error| {
            self.tell(&[format!("note: the script's @ comments have no effect: {}", error.message())]);
            Report::default()
        })
    }

    pub fn tell(&self, lines: &[String]) {
        lines.iter().filter(|_| !self.silent).for_each(|line| say(line));
    }

    /// Prints the notes of some work, and its time if that was asked for.
    pub fn conclude(&self, notes: &[String], start: Instant, outcome: Result<()>) -> Result<()> {
        self.tell(&Vec::from_iter(notes.iter().map(|note| format!("note: {note}"))));
        if self.timing && outcome.is_ok() {
            say(&format!("time: {:.3} s", start.elapsed().as_secs_f64()));
        }
        outcome
    }
}

impl Source {
    pub fn is_given(&self) -> bool {
        self.script.is_some() || self.execute.is_some() || self.file.is_some()
    }

    /// `None` if no script is given and standard input is a terminal.
    pub fn read(self) -> Result<Option<Script>> {
        let unreadable = |cause| Error::new(format!("cannot read the script from standard input: {cause}"));
        Ok(Some(match (self.execute, self.script.or(self.file)) {
            (Some(sql), _) => Script::new("", &sql),
            (None, Some(path)) => read_script(&path)?,
            (None, None) if stdin().is_terminal() => return Ok(None),
            (None, None) => Script::new("", &io::read_to_string(stdin()).map_err(unreadable)?),
        }))
    }
}

pub fn read_script(path: &Path) -> Result<Script> {
    let unreadable = |cause| Error::new(format!("cannot read the script: {cause}")).in_file(path);
    Ok(Script::new(&path.display().to_string(), &std::fs::read_to_string(path).map_err(unreadable)?))
}
