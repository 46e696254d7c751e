//! Gathers results, and fills the page's template with them.

use std::io::{self, Write};

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value as View, context};

use super::card::Card;
use super::footer;
use super::table::{Table, readable, title};
use crate::column::{Batch, Zone};
use crate::error::Result;
use crate::format::write::document::{Document, Outline, Part, period};
use crate::format::write::encoder::Layout;
use crate::runtime::{Entries, Periods, Reservation};
use crate::sql::redact;

/// Later rows of a result are only counted.
const KEPT_ROWS: usize = 20_000;

/// The extension turns escaping on.
const TEMPLATE: (&str, &str) = ("page.html", concat!(include_str!("charts.html"), include_str!("page.html")));

#[derive(Default)]
pub struct Page {
    cards: Vec<Card>,
    open: Option<Open>,
    /// The dates in the results, which stand in when the sources have none.
    periods: Periods,
    zone: Zone,
}

/// The result that is coming in.
struct Open {
    layout: Layout,
    batches: Vec<Batch>,
    rows: usize,
    periods: Periods,
    memory: Reservation,
}

impl Document for Page {
    fn begin(&mut self, layout: Layout) -> Result<()> {
        // A chart that cannot be drawn should not wait for its query.
        layout.section.chart.iter().try_for_each(|chart| chart.roles(&layout.fields).map(drop))?;
        let memory = layout.runtime.memory.reservation("the rows of a page");
        self.open = Some(Open { layout, batches: Vec::new(), rows: 0, periods: Periods::default(), memory });
        Ok(())
    }

    fn append(&mut self, batch: Batch) -> Result<()> {
        let open = self.open.as_mut().expect("a result has begun");
        let columns = open.layout.fields.iter().zip(&batch.columns);
        open.periods.extend(columns.filter_map(|(field, column)| period(&field.name, column)));
        if open.rows < KEPT_ROWS {
            open.memory.grow(batch.bytes())?;
            open.batches.push(batch.slice(0..batch.rows.min(KEPT_ROWS - open.rows)));
        }
        open.rows += batch.rows;
        Ok(())
    }

    fn end(&mut self, sql: String) -> Result<()> {
        let Open { layout, batches, rows, periods, .. } = self.open.take().expect("a result has begun");
        self.cards.push(Card::new(&layout, &Table::new(&layout, &batches, rows)?, &redact(&sql))?);
        self.periods.extend(periods.0);
        self.zone = layout.zone;
        Ok(())
    }

    fn write(self: Box<Self>, outline: &Outline, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let render = || {
            let mut templates = Environment::new();
            templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
            templates.render_named_str(TEMPLATE.0, TEMPLATE.1, self.view(outline))
        };
        out.write_all(render().map_err(io::Error::other)?.as_bytes())
    }
}

impl Page {
    fn view(&self, outline: &Outline) -> View {
        let has_body = self.cards.iter().any(|card| !card.is_left_out);
        let untitled = Part::default();
        let mut parts = Vec::from_iter([&untitled].into_iter().chain(&outline.parts).map(|part| (part, Vec::new())));
        let (mut left_out, mut remarks) = (Vec::new(), Vec::new());
        let mut cards = Vec::from_iter(self.cards.iter().enumerate());
        cards.sort_by_key(|(_, card)| !card.is_headline);
        for (index, card) in cards {
            let (_, cards) = &mut parts[outline.part_of(index).map_or(0, |part| part + 1)];
            let is_numbered = card.heading.is_empty() && self.cards.len() > 1;
            let heading = if is_numbered { format!("Result {}", index + 1) } else { card.heading.clone() };
            remarks.extend(card.remarks.iter().map(|text| context! { heading => &heading, text }));
            let view = context! { heading, ..card.view.clone() };
            match card.is_left_out && has_body {
                true => left_out.extend((!card.is_nil).then_some(view)),
                false => cards.push(view),
            }
        }
        parts.retain(|(_, cards)| !cards.is_empty());
        let only = if let [(only, _)] = parts[..] { only } else { &untitled };
        let heading = outline.title.as_ref().or(Some(&only.title).filter(|title| !title.is_empty()));
        let part = |(part, cards): (&Part, Vec<View>)| {
            context! { name => title(&part.name), title => readable(&part.title), about => readable(&part.about), cards }
        };
        let entries = outline.ledger.entries();
        let has_dates = entries.has_read_dates();
        let Entries { mut reads, periods, notes, written } = entries;
        let periods = if periods.0.is_empty() { &self.periods } else { &periods };
        reads.sort_by(|a, b| a.label.cmp(&b.label));
        // A copy that was stored on the way is not more data.
        let originals = Vec::from_iter(reads.iter().filter(|read| !written.contains(&read.label)).cloned());
        context! {
            title => heading.map_or_else(|| title(if outline.name.is_empty() { "results" } else { &outline.name }), |heading| readable(heading).into()),
            about => readable(&only.about),
            summary => footer::summary(if originals.is_empty() { &reads } else { &originals }, &self.zone),
            parts => View::from_iter(parts.into_iter().map(part)),
            sources => View::from_iter(reads.iter().map(|read| footer::source(read, &self.zone))),
            is_only => self.cards.len() == 1,
            has_dates,
            periods => (!has_dates).then(|| footer::periods(periods, &self.zone)),
            notes => View::from_iter(notes.iter().map(|note| readable(&redact(note)).into_owned())),
            left_out,
            remarks,
            style => View::from_safe_string(include_str!("style.css").into()),
            version => env!("CARGO_PKG_VERSION"),
        }
    }
}
