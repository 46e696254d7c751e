//! Bytes, whatever their format: which files a path stands for, reading them, and writing them whole or not at all.

mod bucket;
pub mod commit;
mod guarded;
mod listing;
mod mapped;
mod mounts;
mod names;
pub mod output;
mod owned;
mod partition;
mod source;
mod spool;
mod transcode;
#[cfg(any(feature = "buckets", feature = "postgres"))]
pub mod trust;
mod unnamed;

pub use bucket::is_in_bucket;
#[cfg(feature = "parquet")]
pub use bucket::{Download, Object};
pub use listing::{
    DataFile, entries, find, folder_entries, folder_of, glob_root, list, name_of, partition_folders,
    runtime_for_opening, unreadable,
};
pub use mapped::{Mapped, PageWork};
pub use mounts::{Mounts, read_only, refuse_keys};
pub use names::{Entry, is_glob, is_hidden, parent_of};
pub use owned::{FileNames, has_contents, own_contents, require_only_parts};
pub use partition::{folder_name, parse_folder};
#[cfg(feature = "excel")]
pub use source::Sheet;
pub use source::{Source, Text};
