//! ALP, the encoding of floats as scaled integers, which is left to the `parquet` crate.
//!
//! Its decoder is only reached through a column reader, so a page's values are dressed as a column of their own.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{AsBytes, DataType};
use parquet::errors::Result as CrateResult;
use parquet::schema::types::{ColumnDescriptor, ColumnPath, Type as Node};

use crate::error::Result;
use crate::format::parquet::fault::{cut_short, unreadable};

/// Gives the next so many values, end to end.
pub type Floats = Box<dyn FnMut(usize) -> Result<Bytes>>;

pub fn floats<T: DataType>(buf: Bytes) -> Result<Floats> {
    // The page's own header says how many values there are. This is only a bound.
    let (num_values, levels) = (i32::MAX as u32, Encoding::RLE);
    let page = Page::DataPage {
        buf,
        num_values,
        encoding: Encoding::ALP,
        def_level_encoding: levels,
        rep_level_encoding: levels,
        statistics: None,
    };
    let node = Node::primitive_type_builder("", T::get_physical_type()).build().map_err(unreadable)?;
    let column = ColumnDescriptor::new(Arc::new(node), 0, 0, ColumnPath::new(Vec::new()));
    let mut reader = ColumnReaderImpl::<T>::new(Arc::new(column), Box::new(OnePage(Some(page))));
    Ok(Box::new(move |count| {
        let mut values = Vec::new();
        let (_, read, _) = reader.read_records(count, None, None, &mut values).map_err(unreadable)?;
        if read == count { Ok(values.iter().flat_map(AsBytes::as_bytes).copied().collect()) } else { Err(cut_short()) }
    }))
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = CrateResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> CrateResult<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> CrateResult<Option<PageMetadata>> {
        Ok(self.0.as_ref().map(|_| PageMetadata { num_rows: None, num_levels: None, is_dict: false }))
    }

    fn skip_next_page(&mut self) -> CrateResult<()> {
        self.get_next_page().map(drop)
    }
}
