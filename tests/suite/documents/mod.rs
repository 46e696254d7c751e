//! Pages, workbooks, and the bars beside a table.

mod bars;
mod outside;
mod page;
mod workbook;
