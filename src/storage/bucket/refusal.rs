//! Why a request failed, and whether to make it again.
//!
//! A signed URL holds the access key, and a store's own message may repeat it, so neither is ever quoted.

use std::io::{self, ErrorKind as Io};

use crate::error::{Error, ErrorKind};

pub struct Refusal {
    pub error: Error,
    pub may_pass: bool,
}

impl Refusal {
    fn new(kind: Io, message: String, may_pass: bool) -> Self {
        Self { error: Error::of_kind(ErrorKind::Io(kind), message), may_pass }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { error: self.error.hint(hint), ..self }
    }

    pub fn changed() -> Self {
        Self::new(Io::Other, "the object changed while it was being read".into(), false)
            .hint("run the query again when nothing is writing to it")
    }

    pub fn nonsense(what: &str) -> Self {
        Self::new(Io::InvalidData, format!("the store {what}"), false).hint("is the endpoint that of an S3 service?")
    }

    /// `code` is the one in the reply's body, and `region` the one in which the store says that the bucket lies.
    pub fn of_reply(status: u16, code: Option<&str>, region: Option<&str>, is_signed: bool) -> Self {
        let code = code.filter(|code| code.chars().all(|c| c.is_ascii_alphabetic() || c == '.'));
        let said = code.map_or(format!("HTTP {status}"), |code| format!("HTTP {status}, {code}"));
        let refusal = |kind, cause: &str| Self::new(kind, format!("{cause} ({said})"), false);
        match (status, code.unwrap_or_default()) {
            (408 | 429 | 500 | 502..=504, _) | (_, "RequestTimeout") => {
                Self { may_pass: true, ..refusal(Io::Other, "the store keeps failing") }
            }
            (300..=403, _) if let Some(region) = region => {
                refusal(Io::Other, "the bucket lies in another region").hint(format!("set AWS_REGION={region}"))
            }
            (300..400, _) => refusal(Io::Other, "the store points to another address, which Stoa does not follow")
                .hint("check AWS_REGION and AWS_ENDPOINT_URL"),
            (_, "NoSuchBucket") => refusal(Io::NotFound, "there is no such bucket"),
            (_, "InvalidObjectState") => refusal(Io::Other, "the object is archived").hint("restore it first"),
            (_, "RequestTimeTooSkewed") => refusal(Io::Other, "this machine's clock differs from the store's"),
            (401 | 403, _) if !is_signed => refusal(Io::PermissionDenied, "access is denied without keys")
                .hint("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"),
            (401 | 403, _) | (_, "ExpiredToken" | "InvalidToken") => refusal(Io::PermissionDenied, "access is denied")
                .hint("check the keys in the AWS_* variables or profile, and that they may list and read the bucket"),
            _ => refusal(Io::Other, "the store refused the request").hint("check AWS_REGION and AWS_ENDPOINT_URL"),
        }
    }

    pub fn of_connection(cause: ureq::Error, host: &str) -> Self {
        let cause = match cause {
            ureq::Error::Io(cause) => cause,
            ureq::Error::Timeout(_) => Io::TimedOut.into(),
            ureq::Error::Rustls(cause) => io::Error::new(Io::InvalidData, cause),
            ureq::Error::HostNotFound => io::Error::other("no such host"),
            _ => io::Error::other("no valid HTTP reply"),
        };
        // That is how TLS reports a certificate that it does not accept.
        let is_tls = cause.kind() == Io::InvalidData;
        let refusal = Self::new(cause.kind(), format!("the connection to {host} failed: {cause}"), !is_tls);
        if is_tls { refusal.hint("AWS_CA_BUNDLE names a file of certificates to trust") } else { refusal }
    }
}
