//! Pages: compressed, and framed with a header that carries their checksum.

use std::io::{self, Write};
use std::str::FromStr;

use parquet::basic::{CompressionCodec, Encoding, PageType};

use crate::error::{Error, Result};
use crate::format::parquet::bits::put_signed;

const MAX_HEADER_BYTES: usize = 48;

/// How pages are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    None,
    #[default]
    Snappy,
    Gzip,
    Zstd,
}

/// Reads the names of Spark's `compression` option, in any case.
impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.to_lowercase() {
            "none" | "uncompressed" => Ok(Self::None),
            "snappy" => Ok(Self::Snappy),
            "gzip" => Ok(Self::Gzip),
            "zstd" => Ok(Self::Zstd),
            _ => Err(Error::sql(format!("Stoa does not compress Parquet with {name}"))
                .hint("use snappy, zstd, gzip or none")),
        }
    }
}

impl From<Codec> for CompressionCodec {
    fn from(codec: Codec) -> Self {
        match codec {
            Codec::None => Self::UNCOMPRESSED,
            Codec::Snappy => Self::SNAPPY,
            Codec::Gzip => Self::GZIP,
            Codec::Zstd => Self::ZSTD,
        }
    }
}

/// A dictionary page, or a data page of version 1, as it stands in the file.
pub struct Page {
    pub bytes: Vec<u8>,
    /// What `bytes` would take without compression.
    pub uncompressed: usize,
    pub encoding: Encoding,
}

impl Page {
    pub fn new(kind: PageType, encoding: Encoding, entries: usize, body: Vec<u8>, codec: Codec) -> io::Result<Self> {
        let (body_bytes, packed) = (body.len(), compress(codec, body)?);
        let size = |count: usize| i32::try_from(count).map_err(|_| io::Error::other("a Parquet page is over 2 GB"));
        let mut checksum = flate2::Crc::new();
        checksum.update(&packed);

        // The crate writes no checksums, so the header is spelt out in Thrift's compact protocol. A field starts with
        // a byte that holds how far its number is from the last field's, and its type. A zero ends a struct.
        const NEXT_INTEGER: u8 = 1 << 4 | 5;
        const STRUCT: u8 = 12;
        let put_fields = |fields: &[i32], out: &mut Vec<u8>| {
            for &field in fields {
                out.push(NEXT_INTEGER);
                put_signed(field.into(), out);
            }
        };
        let mut bytes = Vec::with_capacity(MAX_HEADER_BYTES + packed.len());
        put_fields(&[kind as i32, size(body_bytes)?, size(packed.len())?, checksum.sum() as i32], &mut bytes);
        let details = [size(entries)?, encoding as i32, Encoding::RLE as i32, Encoding::RLE as i32];
        let (step, details) = if kind == PageType::DICTIONARY_PAGE { (3, &details[..2]) } else { (1, &details[..]) };
        bytes.push(step << 4 | STRUCT);
        put_fields(details, &mut bytes);
        bytes.extend([0, 0]);

        let uncompressed = bytes.len() + body_bytes;
        bytes.extend(packed);
        Ok(Self { bytes, uncompressed, encoding })
    }
}

fn compress(codec: Codec, body: Vec<u8>) -> io::Result<Vec<u8>> {
    match codec {
        Codec::None => Ok(body),
        Codec::Snappy => Ok(snap::raw::Encoder::new().compress_vec(&body)?),
        Codec::Gzip => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(&body)?;
            encoder.finish()
        }
        Codec::Zstd => zstd::bulk::compress(&body, zstd::DEFAULT_COMPRESSION_LEVEL),
    }
}
