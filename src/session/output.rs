//! Results written in a format, to a stream or to a file that appears whole.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::destination::{Destination, Draft};
use super::gathering::Gathering;
use crate::column::{Batch, Field, Vector, Zone};
use crate::error::{Error, ErrorKind, Result};
use crate::format::write::{Document, Encoder, Format, Layout, Outline, Part, Recipe, Screen, period};
use crate::format::{Chart, Piece, Section, Writer};
use crate::runtime::{Ledger, Read, Runtime, lock};
use crate::sql::ast::ResultTable;
use crate::sql::parse_result_table;
use crate::storage::output::{Packer, StagedFile, open_stream};
use crate::storage::{is_in_bucket, read_only};

/// Small pieces are gathered to this size, so that a selective query does not make a system call for each row.
const BUFFER_BYTES: usize = 64 << 10;

/// Where [`Session::write`](crate::Session::write) puts results, and in which format.
///
/// ```
/// use stoa::{Format, Output, Session};
///
/// let mut text = Vec::new();
/// let mut output = Output::new(&mut text, Format::Csv).with_null("?");
/// Session::new().write("SELECT 'a,b' AS x, NULL AS y", &mut output)?;
/// output.finish()?;
/// assert_eq!(text, b"x,y\n\"a,b\",?\n");
/// # Ok::<(), stoa::Error>(())
/// ```
pub struct Output<'a> {
    target: Target<'a>,
    /// The path as the user gave it.
    path: Option<PathBuf>,
    recipe: Recipe,
    /// Gathers the results of a page or workbook, which is written on [`Output::finish`].
    document: Option<Box<dyn Document>>,
    outline: Outline,
    /// For the results whose sections have none.
    chart: Option<Chart>,
    progress: Progress,
    replaces_input: bool,
}

#[derive(Default)]
struct Progress {
    results: usize,
    section: Option<Section>,
    /// The statements since the last result.
    sql: Vec<String>,
    /// Whether the caller has said what computed the result.
    is_foreign: bool,
    is_unfinished: bool,
    /// Where the unfinished result starts in a file.
    kept_bytes: u64,
}

impl Progress {
    fn count_result(&mut self) {
        *self = Self { results: self.results + 1, ..Self::default() };
    }
}

enum Target<'a> {
    Stream(Box<dyn Write + Send + 'a>),
    File(StagedFile),
    /// The session stores the result, since only it knows the warehouse.
    Table(ResultTable),
}

impl<'a> Output<'a> {
    /// Writes each result to `stream` as it comes, and flushes after each. A page or workbook comes on [`Output::finish`].
    pub fn new(stream: impl Write + Send + 'a, format: Format) -> Self {
        Self::to(Target::Stream(Box::new(stream)), Recipe::plain(format))
    }

    /// Writes to a file, which appears or is replaced only on [`Output::finish`].
    ///
    /// Without a `format` the extension gives it, and a name without one gets CSV. A further `.gz` or `.zst`
    /// compresses. A device or named pipe is written to directly.
    pub fn file(path: impl AsRef<Path>, format: Option<Format>) -> Result<Self> {
        Self::file_by(path.as_ref(), Recipe::for_path(path.as_ref(), format)?)
    }

    /// Stores one result in a table of the session's warehouse, such as `shop.totals`, as soon as it is there.
    ///
    /// The table is made if it is missing. Otherwise it keeps its definition, and the result is written as by
    /// `INSERT OVERWRITE … BY NAME`.
    ///
    /// A table in a database is named as in Byzer's `save overwrite`: ``jdbc.`totals` where url="jdbc:sqlite:shop.db"``.
    pub fn table(name: &str) -> Result<Self> {
        Ok(Self::to(Target::Table(parse_result_table(name)?), Recipe::plain(Format::Csv)))
    }

    pub(super) fn file_by(path: &Path, mut recipe: Recipe) -> Result<Self> {
        if is_in_bucket(path) {
            return Err(read_only(&path.to_string_lossy()));
        }
        let open = || match open_stream(path)? {
            Some(stream) => Ok(Target::Stream(Box::new(stream))),
            None => StagedFile::create(path).map(Target::File),
        };
        let target = open().map_err(|cause| cannot_write(cause, Some(path)))?;
        recipe.style.meets_detection = matches!(target, Target::File(_));
        let name = path.file_prefix().filter(|_| matches!(target, Target::File(_))).unwrap_or_default();
        let outline = Outline { name: name.to_string_lossy().into(), ..Outline::default() };
        Ok(Self { path: Some(path.into()), outline, ..Self::to(target, recipe) })
    }

    fn to(target: Target<'a>, recipe: Recipe) -> Self {
        let (document, (outline, progress)) = (recipe.format.document(), Default::default());
        Self { target, path: None, recipe, document, outline, chart: None, progress, replaces_input: false }
    }

    /// Writes `text` for NULL, in place of CSV's empty field and a table's `NULL`. JSON keeps its `null`.
    #[must_use]
    pub fn with_null(mut self, text: impl Into<String>) -> Self {
        self.recipe.style.null = Some(text.into());
        self
    }

    /// Makes [`Format::Table`] fit a terminal this wide, and show only the first and last of more than `rows` rows.
    /// A line below the table says what was left out, and `advice` follows it.
    #[must_use]
    pub fn with_screen(mut self, width: u16, rows: usize, advice: &'static str) -> Self {
        self.recipe.style.screen = Some(Screen { width, rows, advice });
        self
    }

    /// Draws every result that has no chart of its own in this way: on a page, and as bars beside a table.
    #[must_use]
    pub fn with_chart(mut self, chart: Chart) -> Self {
        self.chart = Some(chart);
        self
    }

    /// Sets a page's title. Without one, it has that of its only part, or else its file's name.
    pub fn set_title(&mut self, title: &str) {
        self.outline.title = Some(title.into());
    }

    /// Puts the results that follow under a title on a page. `name` leads there, and starts their sheets' names.
    pub fn begin_part(&mut self, name: &str, title: &str, about: &str) {
        // A report without a title goes by its path, which is none for people.
        let title = if title == name { "" } else { title };
        let name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into();
        self.outline.parts.push(Part { name, title: title.into(), about: about.into(), start: self.progress.results });
    }

    /// Sets the heading and chart of the next result, for the formats that are meant for people.
    pub fn set_section(&mut self, section: Option<&Section>) {
        self.progress.section = section.cloned();
    }

    /// Says that another engine computed the next result from `sql`. A page shows that, and nothing of the
    /// statements that hand the rows over.
    pub fn set_sql(&mut self, sql: &str) {
        (self.progress.sql, self.progress.is_foreign) = (vec![sql.into()], true);
    }

    /// Lists something that another engine read in a page's footer.
    pub fn add_source(&mut self, label: &str, rows: Option<u64>) {
        self.outline.ledger.add_read(Read { label: label.into(), rows, ..Read::default() });
    }

    /// Whether this is a page that cannot yet say which dates it covers, since no column of dates has been read.
    pub fn lacks_dates(&self) -> bool {
        self.ledger().upgrade().is_some_and(|ledger| !ledger.entries().has_read_dates())
    }

    /// Tells such a page that it covers these dates or times.
    pub fn add_dates(&mut self, name: &str, dates: &Vector) {
        period(name, dates).into_iter().for_each(|period| self.outline.ledger.add_period(period));
    }

    /// Whether another result may follow the first. A CSV, TSV or JSON file holds only one.
    pub fn holds_several(&self) -> bool {
        self.recipe.format.holds_several() || self.document.is_some() || matches!(self.target, Target::Stream(_))
    }

    /// Puts the file in place. Fails, and leaves any older file as it was, unless a result was written whole.
    pub fn finish(self) -> Result<()> {
        self.finish_with(StagedFile::commit)
    }

    pub(super) fn finish_with(mut self, commit: fn(StagedFile) -> io::Result<()>) -> Result<()> {
        let (path, is_whole) = (self.path.as_deref(), !self.progress.is_unfinished && self.progress.results > 0);
        if self.is_table() && self.progress.results == 0 {
            return Err(Error::sql("nothing was stored, since no query gave a result"));
        }
        if self.can_retract() && (self.replaces_input || !is_whole) {
            let error = Error::sql("nothing was written, since no query gave a whole result");
            return Err(path.into_iter().fold(error, Error::in_file));
        }
        let write = || {
            if let Some(document) = self.document {
                let mut out = self.target.open(0, &self.recipe)?;
                document.write(&self.outline, out.writer()).and_then(|()| out.finish())?;
            }
            if let Target::File(file) = self.target { commit(file) } else { Ok(()) }
        };
        write().map_err(|cause| cannot_write(cause, path))
    }

    /// Where a session enters what it reads for the next result, if anything is to be said of that.
    pub(super) fn ledger(&self) -> Weak<Ledger> {
        let is_wanted = self.recipe.format.has_footer() && !self.progress.is_foreign;
        if is_wanted { Arc::downgrade(&self.outline.ledger) } else { Weak::new() }
    }

    pub(super) fn add_statement(&mut self, sql: &str) {
        self.progress.sql.extend((self.ledger().strong_count() > 0).then(|| format!("{sql};")));
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.target, Target::Table(_))
    }

    /// The table that the next result is to be stored in, if that is where it goes.
    pub(super) fn next_table(&mut self) -> Result<Option<ResultTable>> {
        let Target::Table(name) = &self.target else { return Ok(None) };
        if std::mem::replace(&mut self.progress.results, 1) > 0 {
            return Err(several_for_table());
        }
        Ok(Some(name.clone()))
    }

    /// Fails if the output would replace one of these files.
    pub(super) fn spare(&mut self, inputs: impl FnOnce() -> Vec<PathBuf>) -> Result<()> {
        let (Target::File(file), Some(path)) = (&self.target, &self.path) else { return Ok(()) };
        if path.exists() && inputs().iter().any(|input| file.replaces(input)) {
            self.replaces_input = true;
            return Err(Error::sql("the output file is also an input").in_file(path).hint("write to another file"));
        }
        Ok(())
    }
}

pub(super) fn several_for_table() -> Error {
    Error::sql("there are several results, but the table holds only one")
}

fn cannot_write(cause: io::Error, path: Option<&Path>) -> Error {
    let error = Error::of_kind(ErrorKind::Io(cause.kind()), format!("cannot write the output: {cause}"));
    path.into_iter().fold(error, Error::in_file)
}

impl Target<'_> {
    /// Starts writing. A file loses whatever lies beyond `offset`.
    fn open(&mut self, offset: u64, recipe: &Recipe) -> io::Result<Out<'_>> {
        let out: &mut (dyn Write + Send) = match self {
            Self::Table(_) => unreachable!("the session stores a result that goes to a table"),
            Self::Stream(stream) => stream,
            Self::File(file) => file.rewound(offset)?,
        };
        recipe.packing.start(BufWriter::with_capacity(BUFFER_BYTES, out))
    }
}

impl Destination for Output<'_> {
    fn draft<'a>(&'a mut self, fields: &[Field], zone: &Zone, runtime: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        let has_room = self.progress.results == 0 || self.holds_several();
        let Self { target, path, recipe, document, chart, progress, .. } = self;
        let path = path.as_deref();
        let follows_draft = std::mem::replace(&mut progress.is_unfinished, true);
        if !has_room {
            let error = Error::sql("there are several results, but the output file holds only one");
            return Err(error.hint("keep one query, or write .html, .xlsx or .md, which hold them all"));
        }
        let mut section = progress.section.clone().unwrap_or_default();
        section.chart = section.chart.or_else(|| chart.clone());
        let layout = Layout { section, ..recipe.layout(fields, zone, runtime) };
        if let Some(document) = document {
            document.begin(layout)?;
            let (document, sql) = (Mutex::new(&mut **document as _), progress.sql.join("\n\n"));
            return Ok(Box::new(Gathering { document, sql, on_finish: || progress.count_result() }));
        }
        let failed = |cause| cannot_write(cause, path);
        if let Target::File(file) = target
            && !follows_draft
        {
            progress.kept_bytes = file.length().map_err(failed)?;
        }
        let preface = recipe.format.preface(&layout.section.heading, progress.results == 0);
        let sink = Sink { out: target.open(progress.kept_bytes, recipe).map_err(failed)?, preface: Some(preface) };
        Ok(Box::new(Encoding { encoder: recipe.format.encoder(layout)?, sink: sink.into(), progress, path, runtime }))
    }

    fn can_retract(&self) -> bool {
        matches!(self.target, Target::File(_)) || self.document.is_some()
    }
}

type Out<'a> = Packer<BufWriter<&'a mut (dyn Write + Send)>>;

/// One result on its way into an [`Output`].
struct Encoding<'a> {
    encoder: Box<dyn Encoder>,
    sink: Mutex<Sink<'a>>,
    progress: &'a mut Progress,
    path: Option<&'a Path>,
    runtime: &'a Runtime,
}

struct Sink<'a> {
    out: Out<'a>,
    /// What goes before the result; `None` once that has begun.
    preface: Option<String>,
}

impl Sink<'_> {
    fn begun(&mut self, encoder: &dyn Encoder) -> io::Result<&mut dyn Write> {
        let out = self.out.writer();
        if let Some(preface) = self.preface.take() {
            out.write_all(preface.as_bytes())?;
            encoder.begin(out)?;
        }
        Ok(out)
    }
}

impl Writer for Encoding<'_> {
    fn encode(&self, batch: Batch) -> Result<Piece> {
        Ok(self.encoder.encode(&batch))
    }

    fn append(&self, piece: Piece) -> Result<()> {
        let written = lock(&self.sink).begun(&*self.encoder).and_then(|out| self.encoder.append(piece, out));
        written.map_err(|cause| cannot_write(cause, self.path))
    }

    fn assist(&self) -> Result<()> {
        self.encoder.assist();
        Ok(())
    }
}

impl Draft for Encoding<'_> {
    fn finish(self: Box<Self>) -> Result<()> {
        let Self { encoder, sink, progress, path, runtime } = *self;
        let mut sink = sink.into_inner().unwrap_or_else(PoisonError::into_inner);
        let ended = sink.begun(&*encoder).and_then(|out| encoder.end(out));
        ended.and_then(|()| sink.out.finish()).map_err(|cause| cannot_write(cause, path))?;
        encoder.note().into_iter().for_each(|note| runtime.note(note));
        progress.count_result();
        Ok(())
    }
}
