//! Stands in for the client in a build without the `buckets` feature.

use std::ops::Range;

use bytes::Bytes;

use super::reply::{Cursor, Page, Version};
use super::url::mount_hint;
use crate::error::{Error, Result};

pub enum Client {}

impl Client {
    pub fn new(scheme: &str, bucket: &str) -> Result<Self> {
        Err(Error::sql("this build of Stoa lacks the `buckets` feature")
            .hint(mount_hint(&format!("{scheme}://{bucket}"))))
    }

    pub fn version(&self, _: &str) -> Result<Option<Version>> {
        match *self {}
    }

    pub fn list(&self, _: &str, _: Option<&Cursor>) -> Result<Page> {
        match *self {}
    }

    pub fn read(&self, _: &Version, _: Range<u64>) -> Result<Bytes> {
        match *self {}
    }
}
