//! Bytes, whatever their format: which files a path stands for, reading them, and writing them whole or not at all.

pub mod commit;
mod guarded;
mod listing;
mod mapped;
mod mounts;
pub mod output;
mod owned;
mod partition;
mod source;
mod spool;
mod transcode;
mod unnamed;

pub use listing::{
    DataFile, entries, find, folder_of, glob_root, is_glob, is_hidden, list, name_of, partition_folders, unreadable,
};
pub use mapped::{Mapped, PageWork};
pub use mounts::Mounts;
pub use owned::{FileNames, has_contents, own_contents, require_only_parts};
pub use partition::{folder_name, parse_folder};
#[cfg(feature = "excel")]
pub use source::Sheet;
pub use source::{Source, Text, is_gzip, is_zstd};
