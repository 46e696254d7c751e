//! Pages: compressed, and framed with a header that carries their checksum.

use std::io::{self, Write};
use std::str::FromStr;

use parquet::basic::{CompressionCodec, Encoding, PageType};

use crate::error::{Error, Result};
use crate::format::parquet::bits::put_signed;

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

/// The pages of one column of one row group.
#[derive(Default)]
pub struct Pages {
    codec: Codec,
    pub bytes: Vec<u8>,
    /// What `bytes` would take without compression.
    pub uncompressed: usize,
    pub encodings: Vec<Encoding>,
    scratch: Vec<u8>,
}

impl Pages {
    pub fn new(codec: Codec) -> Self {
        Self { codec, encodings: vec![Encoding::RLE], ..Self::default() }
    }

    /// Adds a dictionary page, or a data page of version 1.
    pub fn add(&mut self, kind: PageType, encoding: Encoding, entries: usize, body: &[u8]) -> io::Result<()> {
        let packed = compress(self.codec, body, &mut self.scratch)?;
        let size = |count: usize| i32::try_from(count).map_err(|_| io::Error::other("a Parquet page is over 2 GB"));
        let mut checksum = flate2::Crc::new();
        checksum.update(packed);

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
        let (out, start) = (&mut self.bytes, self.uncompressed);
        let header = out.len();
        put_fields(&[kind as i32, size(body.len())?, size(packed.len())?, checksum.sum() as i32], out);
        let details = [size(entries)?, encoding as i32, Encoding::RLE as i32, Encoding::RLE as i32];
        let (step, details) = if kind == PageType::DICTIONARY_PAGE { (3, &details[..2]) } else { (1, &details[..]) };
        out.push(step << 4 | STRUCT);
        put_fields(details, out);
        out.extend([0, 0]);

        self.uncompressed = start + out.len() - header + body.len();
        out.extend_from_slice(packed);
        if !self.encodings.contains(&encoding) {
            self.encodings.push(encoding);
        }
        Ok(())
    }
}

fn compress<'a>(codec: Codec, body: &'a [u8], scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    match codec {
        Codec::None => return Ok(body),
        Codec::Snappy => {
            scratch.resize(scratch.len().max(snap::raw::max_compress_len(body.len())), 0);
            let length = snap::raw::Encoder::new().compress(body, scratch)?;
            return Ok(&scratch[..length]);
        }
        Codec::Gzip => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(body)?;
            *scratch = encoder.finish()?;
        }
        Codec::Zstd => *scratch = zstd::bulk::compress(body, zstd::DEFAULT_COMPRESSION_LEVEL)?,
    }
    Ok(scratch)
}
