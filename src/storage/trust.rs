//! The certificates that a server's own must lead to, and the cryptography that checks it.

use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;

use crate::error::{Error, Result};

/// Those in a PEM file, or without one, those that the system trusts.
pub fn roots(file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let Some(file) = file else { return Ok(rustls_native_certs::load_native_certs().certs) };
    let found = rustls_native_certs::load_certs_from_paths(Some(file), None).certs;
    match found.is_empty() {
        true => Err(Error::sql("the file is missing, or holds no certificate in PEM form").in_file(file)),
        false => Ok(found),
    }
}

/// Named outright, since a program that embeds Stoa may have installed another as its default, or none.
#[allow(deprecated, reason = "the alternative adds only post-quantum key exchange, and a long build of C")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
