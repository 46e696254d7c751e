//! Objects in stores that speak the S3 protocol, named as `s3://bucket/key` or `obs://bucket/key`. They are only read.
//!
//! [`settings`] says where a bucket is, [`client`] speaks to it, and [`requests`] does that on threads of its own.
//! [`listing`] turns a URL into objects, each of which is an [`Object`] that gives ranges of one version.

#[cfg_attr(not(feature = "buckets"), path = "absent.rs")]
mod client;
pub mod listing;
mod object;
mod reader;
#[cfg(feature = "buckets")]
mod refusal;
mod reply;
mod requests;
#[cfg(feature = "buckets")]
mod settings;
mod url;

#[cfg(feature = "parquet")]
pub use object::Download;
pub use object::Object;
pub use reader::ObjectReader;
pub use requests::PARALLEL_REQUESTS;
pub use url::{is_in_bucket, mount_hint};
