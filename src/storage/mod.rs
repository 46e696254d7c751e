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

pub use listing::{DataFile, find, folder_of, is_glob, list, partition_folders, unreadable};
pub use mapped::{Mapped, PageWork};
pub use mounts::Mounts;
pub use owned::{FileNames, has_contents, own_contents};
pub use partition::{folder_name, parse_folder};
#[cfg(feature = "excel")]
pub use source::Sheet;
pub use source::{Source, Text};
