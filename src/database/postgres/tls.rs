//! What `sslmode` asks of a connection. Whoever requires TLS gets a checked certificate, also where libpq skips that.

use std::path::Path;
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::database::driver::failure;
use crate::database::options::Options;
use crate::error::{Error, Result};
use crate::storage::trust;

pub fn connector(options: &mut Options) -> Result<(SslMode, MakeRustlsConnect)> {
    let (file, is_asked_for) = (options.take("sslrootcert"), options.take_flag("ssl")?);
    let usual = if is_asked_for.unwrap_or(file.is_some()) { "verify-full" } else { "prefer" };
    let file = file.filter(|file| file != "system");
    let (mode, checks_name) = match options.take("sslmode").map(|mode| mode.to_lowercase()).as_deref().unwrap_or(usual)
    {
        "disable" => (SslMode::Disable, false),
        "allow" | "prefer" => (SslMode::Prefer, false),
        // Anyone can get some certificate from a public authority, so only a private one proves anything by itself.
        "require" | "verify-ca" => (SslMode::Require, file.is_none()),
        "verify-full" => (SslMode::Require, true),
        _ => return Err(Error::sql("`sslmode` is disable, allow, prefer, require, verify-ca or verify-full")),
    };
    let trusted = (mode == SslMode::Require).then(|| trust::roots(file.as_deref().map(Path::new))).transpose()?;
    let provider = trust::provider();
    let verifier = Verifier { trusted, checks_name, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|cause| failure("PostgreSQL", cause, false))?.dangerous();
    Ok((
        mode,
        MakeRustlsConnect::new(builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth()),
    ))
}

#[derive(Debug)]
struct Verifier {
    /// `None` where the alternative is no TLS at all, so that any certificate is a gain.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed certificate is trusted by naming it as the root.
        if !trusted.iter().any(|root| root == certificate) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
