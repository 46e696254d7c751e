//! Batches in a temporary file. The file has no name, so nobody else can open it and it ends with the process.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::{Buf, Bytes};

use crate::column::{Batch, DataType, Flat, ListSpan, Lists, Physical, Texts, Values, Vector, View};
use crate::error::{Error, ErrorKind, Result};

pub struct SpillFile {
    file: Arc<File>,
    written: u64,
    pending: Vec<u8>,
}

/// One batch in a [`SpillFile`]. It can be read once the file has been flushed.
pub struct Block {
    file: Arc<File>,
    offset: u64,
    pub bytes: usize,
    pub rows: usize,
}

fn failed(cause: std::io::Error) -> Error {
    let message = format!("cannot use a temporary file for rows that exceed the memory limit: {cause}");
    let hint = "free some space there, set TMPDIR to another folder, or raise the memory limit";
    Error::of_kind(ErrorKind::Io(cause.kind()), message).in_file(&std::env::temp_dir()).hint(hint)
}

impl SpillFile {
    pub fn new() -> Result<Self> {
        Ok(Self { file: Arc::new(tempfile::tempfile().map_err(failed)?), written: 0, pending: Vec::new() })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<Block> {
        let start = self.pending.len();
        batch.columns.iter().for_each(|column| encode(&column.flat(), &mut self.pending));
        let (offset, bytes) = (self.written + start as u64, self.pending.len() - start);
        if self.pending.len() >= 1 << 19 {
            self.flush()?;
        }
        Ok(Block { file: self.file.clone(), offset, bytes, rows: batch.rows })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.write_all(&self.pending).map_err(failed)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }
}

impl Block {
    /// `types` are those of the batch that was written.
    pub fn read(&self, types: &[DataType]) -> Result<Batch> {
        let mut bytes = vec![0; self.bytes];
        self.file.read_exact_at(&mut bytes, self.offset).map_err(failed)?;
        let mut bytes = Bytes::from(bytes);
        let column = |data_type: &DataType| Vector::new(data_type.clone(), decode(&mut bytes, data_type, self.rows));
        Ok(Batch::new(types.iter().map(column).collect(), self.rows))
    }
}

fn encode(column: &Flat, out: &mut Vec<u8>) {
    out.push(column.validity.is_some().into());
    out.extend_from_slice(bytemuck::cast_slice(column.validity.as_deref().unwrap_or_default()));
    match &column.values {
        Values::Bool(values) => out.extend_from_slice(bytemuck::cast_slice(values)),
        Values::I64(values) => out.extend_from_slice(bytemuck::cast_slice(values)),
        Values::I128(values) => out.extend_from_slice(bytemuck::cast_slice(values)),
        Values::F64(values) => out.extend_from_slice(bytemuck::cast_slice(values)),
        Values::Text(texts) => {
            texts.views().iter().for_each(|view| out.extend_from_slice(&view.bits().to_le_bytes()));
            texts
                .views()
                .iter()
                .filter(|view| !view.is_short())
                .for_each(|view| out.extend_from_slice(texts.resolve(view)));
        }
        Values::List(lists) => {
            let lists = lists.compact();
            lists.spans.iter().for_each(|span| out.extend_from_slice(&span.length.to_le_bytes()));
            encode(&lists.elements, out);
        }
    }
}

fn decode(input: &mut Bytes, data_type: &DataType, rows: usize) -> Flat {
    fn slots<const WIDTH: usize, T>(input: &mut Bytes, rows: usize, read: impl FnMut([u8; WIDTH]) -> T) -> Vec<T> {
        let values = input[..rows * WIDTH].as_chunks().0.iter().copied().map(read).collect();
        input.advance(rows * WIDTH);
        values
    }
    let validity = (input.get_u8() != 0).then(|| slots(input, rows, |[flag]| flag != 0).into());
    let mut end = 0;
    let values = match data_type.physical() {
        Physical::Bool => slots(input, rows, |[flag]| flag != 0).into(),
        Physical::I64 => slots(input, rows, i64::from_ne_bytes).into(),
        Physical::I128 => slots(input, rows, i128::from_ne_bytes).into(),
        Physical::F64 => slots(input, rows, f64::from_ne_bytes).into(),
        Physical::Text => {
            let mut views = slots(input, rows, |bits| View::from_bits(u128::from_le_bytes(bits)));
            for view in views.iter_mut().filter(|view| !view.is_short()) {
                *view = View::within(input, end, view.length(), 0);
                end += view.length();
            }
            let buffers = Vec::from_iter((end > 0).then(|| input.split_to(end)));
            // SAFETY: these are the strings that `encode` wrote, to a file that only this process can reach.
            unsafe { Texts::from_views(views, buffers) }.into()
        }
        Physical::List => {
            let spans = slots(input, rows, |length| {
                let span = ListSpan { start: end as u32, length: u32::from_le_bytes(length) };
                end = span.range().end;
                span
            });
            let elements = decode(input, data_type.element().unwrap_or(&DataType::Null), end);
            Lists { spans: spans.into(), elements: Arc::new(elements) }.into()
        }
    };
    Flat { values, validity }
}
