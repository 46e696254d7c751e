//! The table that people read in a terminal.
//!
//! Widths depend on every row shown, so rows are held back, in bounded memory: on a screen only the first and last
//! are kept, and elsewhere a long result is drawn a page at a time.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Mutex;

use comfy_table::{CellAlignment, ContentArrangement, ContentLineStyle, Table, presets};

use super::bars::bars;
use super::cells::{printed, visible};
use super::encoder::{Encoder, Layout};
use super::fit::{Column, ELLIPSIS, fit};
use crate::column::{Batch, DataType, Field};
use crate::error::Result;
use crate::format::ChartKind;
use crate::format::writer::Piece;
use crate::runtime::lock;

const PAGE_ROWS: usize = 1000;
const BARS: ContentLineStyle = ContentLineStyle::new('│', '│', '│');

pub struct Terminal {
    layout: Layout,
    /// The column that gets bars.
    measure: Option<usize>,
    kept: Mutex<Kept>,
}

/// Each row is a batch of its own, so that it keeps no others alive.
#[derive(Default)]
struct Kept {
    rows: Vec<Batch>,
    /// The last rows, once `rows` is full.
    tail: VecDeque<Batch>,
    count: usize,
}

impl Kept {
    /// `None` stands for the rows that were left out.
    fn shown(&self) -> impl Iterator<Item = Option<&Batch>> {
        let gap = (self.count > self.rows.len() + self.tail.len()).then_some(None);
        self.rows.iter().map(Some).chain(gap).chain(self.tail.iter().map(Some))
    }
}

impl Terminal {
    pub fn new(layout: Layout) -> Result<Self> {
        let chart = layout.section.chart.as_ref().filter(|chart| chart.kind != ChartKind::Figures);
        let measure = chart.map(|chart| chart.roles(&layout.fields)).transpose()?.map(|roles| roles.measures[0]);
        Ok(Self { layout, measure, kept: Mutex::default() })
    }

    fn columns(&self, kept: &Kept) -> Vec<Column> {
        let Layout { fields, zone, style, .. } = &self.layout;
        let null = style.null.as_deref().unwrap_or("NULL");
        let column = |(position, field): (usize, &Field)| {
            let cell = |row: Option<&Batch>| {
                let Some(row) = row else { return ELLIPSIS.into() };
                let text = printed(&row.columns[position], zone);
                visible(if text.is_valid(0) { text.texts().get(0) } else { null }).into_owned()
            };
            let cells = kept.shown().map(cell).collect();
            Column { name: visible(&field.name).into(), data_type: field.data_type.clone(), cells }
        };
        let drawn = |measure: usize| {
            let values = Vec::from_iter(kept.shown().map(|row| row?.columns[measure].value(0).as_double()));
            // Right beside their numbers, bars need no name.
            let name = if measure + 1 == fields.len() { "" } else { &fields[measure].name };
            Column { name: visible(name).into(), data_type: DataType::String, cells: bars(&values) }
        };
        fields.iter().enumerate().map(column).chain(self.measure.filter(|_| kept.count > 0).map(drawn)).collect()
    }

    fn draw(&self, kept: Kept, out: &mut dyn Write) -> io::Result<()> {
        let (mut columns, mut table, mut remarks) = (self.columns(&kept), Table::new(), Vec::new());
        table.load_style(presets::UTF8_FULL_CONDENSED.header_lines(BARS).content_lines(BARS));
        if let Some(screen) = self.layout.style.screen {
            let (rows, all_columns) = (kept.rows.len() + kept.tail.len(), self.layout.fields.len());
            let loss = fit(&mut columns, screen.width.into());
            remarks.extend((rows < kept.count).then(|| format!("{} rows ({rows} shown)", kept.count)));
            remarks.extend(
                (loss.columns > 0).then(|| format!("{all_columns} columns ({} shown)", all_columns - loss.columns)),
            );
            remarks.extend(loss.has_cut_text.then(|| format!("long text is cut at {ELLIPSIS}")));
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(screen.width);
        }
        table.set_header(columns.iter().map(|column| &column.name));
        let rows = 0..columns.first().map_or(0, |column| column.cells.len());
        table.add_rows(rows.map(|row| Vec::from_iter(columns.iter().map(|column| &column.cells[row]))));
        for (drawn, _) in table.column_iter_mut().zip(&columns).filter(|(_, column)| column.data_type.is_numeric()) {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        writeln!(out, "{table}")?;
        let screen = self.layout.style.screen.filter(|_| !remarks.is_empty());
        screen.map_or(Ok(()), |screen| writeln!(out, "{}\n{}", remarks.join(", "), screen.advice))
    }
}

impl Encoder for Terminal {
    fn encode(&self, batch: &Batch) -> Piece {
        Piece::Rows(batch.compact())
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        let (batch, kept) = (piece.into_rows(), &mut *lock(&self.kept));
        let row = |row: usize| batch.take(&[row as u32]).compact();
        let Some(screen) = self.layout.style.screen else {
            return (0..batch.rows).try_for_each(|index| {
                if kept.count == PAGE_ROWS {
                    self.draw(std::mem::take(kept), out)?;
                }
                kept.rows.push(row(index));
                kept.count += 1;
                Ok(())
            });
        };
        let (first, last) = (batch.rows.min(screen.rows.div_ceil(2) - kept.rows.len()), screen.rows / 2);
        kept.rows.extend((0..first).map(row));
        kept.tail.extend((first.max(batch.rows.saturating_sub(last))..batch.rows).map(row));
        kept.tail.drain(..kept.tail.len().saturating_sub(last));
        kept.count += batch.rows;
        Ok(())
    }

    fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        self.draw(std::mem::take(&mut lock(&self.kept)), out)
    }
}
