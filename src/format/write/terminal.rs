//! The table that people read in a terminal.
//!
//! Widths depend on every row shown, so a long result is drawn a page at a time, in bounded memory.

use std::io::{self, Write};
use std::sync::Mutex;

use comfy_table::{CellAlignment, ContentLineStyle, Table, presets};

use super::cells::{printed, visible};
use super::encoder::{Encoder, Layout};
use crate::column::{Batch, DataType, Vector};
use crate::format::writer::Piece;
use crate::runtime::lock;

const PAGE_ROWS: usize = 1000;
const BARS: ContentLineStyle = ContentLineStyle::new('│', '│', '│');

pub struct Terminal {
    layout: Layout,
    page: Mutex<Vec<Vec<String>>>,
}

impl Terminal {
    pub fn new(layout: Layout) -> Self {
        Self { layout, page: Mutex::default() }
    }

    fn draw(&self, rows: &mut Vec<Vec<String>>, out: &mut dyn Write) -> io::Result<()> {
        let fields = &self.layout.fields;
        let mut table = Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED.header_lines(BARS).content_lines(BARS));
        table.set_header(fields.iter().map(|field| visible(&field.name))).add_rows(rows.drain(..));
        for (column, _) in table.column_iter_mut().zip(fields).filter(|(_, field)| field.data_type.is_numeric()) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        writeln!(out, "{table}")
    }
}

impl Encoder for Terminal {
    fn encode(&self, batch: &Batch) -> Piece {
        let text = |column| Vector::new(DataType::String, printed(column, &self.layout.zone).compact());
        Piece::Rows(Batch::new(batch.columns.iter().map(text).collect(), batch.rows))
    }

    fn append(&self, piece: Piece, out: &mut dyn Write) -> io::Result<()> {
        let (batch, mut page) = (piece.into_rows(), lock(&self.page));
        let null = self.layout.style.null.as_deref().unwrap_or("NULL");
        for row in 0..batch.rows {
            if page.len() == PAGE_ROWS {
                self.draw(&mut page, out)?;
            }
            page.push(batch.columns.iter().map(|column| visible(column.text(row).unwrap_or(null)).into()).collect());
        }
        Ok(())
    }

    fn end(&self, out: &mut dyn Write) -> io::Result<()> {
        self.draw(&mut lock(&self.page), out)
    }
}
