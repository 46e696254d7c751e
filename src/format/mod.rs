//! Tables that can be scanned and formats that can be written, behind two small sets of traits.

mod chart;
pub mod csv;
mod encoder;
#[cfg(feature = "excel")]
pub mod excel;
mod folders;
mod memory;
pub mod outline;
#[cfg(feature = "parquet")]
pub mod parquet;
mod prune;
mod section;
mod table;
pub mod write;
mod writer;

pub use chart::{Chart, ChartKind};
pub use folders::{folder_column, partition_name, partitions_last};
pub use memory::{MemoryTable, RangeTable};
pub use prune::{Bounds, KeepAll, Pruner};
pub use section::Section;
pub use table::{Chunk, FILE_NAME_COLUMN, Morsels, Reader, Scan, Table, check_column_count, refuse_repeats};
pub use writer::{Piece, Writer};
