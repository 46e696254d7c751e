//! The three requests that reading takes: an object's version, a page of keys, and a range of bytes.
//!
//! Only the bucket's own address is contacted. No redirect is followed, and no proxy is used.

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use roxmltree::{Document, Node};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Position, Url};

use super::refusal::Refusal;
use super::reply::{Cursor, Page, Version};
use super::requests::PARALLEL_REQUESTS;
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::runtime::lock;
use crate::storage::trust;

/// The waits before a failed request is made again. Each is stretched at random, so that requests fall out of step.
const BACKOFF: [Duration; 4] =
    [Duration::from_millis(50), Duration::from_millis(150), Duration::from_millis(500), Duration::from_millis(1500)];

/// How long a store may stay silent.
const PATIENCE: Duration = Duration::from_secs(15);

const SIGNATURE_SECONDS: u64 = 15 * 60;

type Reply = ureq::http::Response<Body>;

pub struct Client {
    settings: Settings,
    agent: Agent,
    /// OBS documents only the first version of the listing request.
    lists_by_marker: bool,
}

impl Client {
    pub fn new(scheme: &str, bucket: &str) -> Result<Self> {
        let settings = Settings::read(scheme, bucket, &|name| std::env::var(name).ok())?;
        Ok(Self { agent: agent(&settings)?, settings, lists_by_marker: scheme == "obs" })
    }

    /// `None` if there is no such object. This asks for a byte, since the reply to HEAD never says why it is refused.
    pub fn version(&self, key: &str) -> Result<Option<Version>> {
        self.get(&self.object_url(key)?, &[], &[("range", "bytes=0-0")], |mut reply| {
            let size = match reply.status().as_u16() {
                200 | 206 => {
                    stated_range(&reply).ok_or_else(|| Refusal::nonsense("does not give the object's size"))?.1
                }
                416 => 0,
                404 => return Ok(None),
                _ => return Err(self.refusal(reply)),
            };
            // A connection is used again only once its reply has been read.
            drop(reply.body_mut().as_reader().take(2).read_to_end(&mut Vec::new()));
            Ok(Some(Version { key: key.into(), size, tag: header(&reply, "etag").map(bare_tag) }))
        })
    }

    pub fn list(&self, prefix: &str, cursor: Option<&Cursor>) -> Result<Page> {
        let mut query = vec![("delimiter", "/"), ("prefix", prefix)];
        query.extend(cursor.map(|(name, value)| (*name, value.as_str())));
        if !self.lists_by_marker && cursor.is_none_or(|(name, _)| *name != "marker") {
            query.push(("list-type", "2"));
        }
        query.sort_unstable();
        self.get(self.settings.bucket.base_url(), &query, &[], |mut reply| {
            if reply.status() != 200 {
                return Err(self.refusal(reply));
            }
            let page = parse_page(&reply.body_mut().read_to_string().map_err(|cause| self.broken(cause))?);
            let page = page.filter(|page| page.next.is_none() || page.next.as_ref() != cursor);
            page.ok_or_else(|| Refusal::nonsense("gave a listing that is not valid"))
        })
    }

    /// Some bytes of exactly that version. The range is not empty.
    pub fn read(&self, version: &Version, range: Range<u64>) -> Result<Bytes> {
        let wanted = format!("bytes={}-{}", range.start, range.end - 1);
        let tag = version.tag.as_ref().map(|tag| format!("\"{tag}\""));
        let headers =
            Vec::from_iter([("range", &*wanted)].into_iter().chain(tag.as_deref().map(|it| ("if-match", it))));
        self.get(&self.object_url(&version.key)?, &[], &headers, |mut reply| {
            match reply.status().as_u16() {
                200 | 206 => {}
                404 | 412 | 416 => return Err(Refusal::changed()),
                _ => return Err(self.refusal(reply)),
            }
            // Not every store heeds If-Match.
            let is_retagged = header(&reply, "etag").zip(version.tag.as_ref()).is_some_and(|(a, b)| bare_tag(a) != *b);
            match stated_range(&reply) {
                Some((_, size)) if is_retagged || size != version.size => return Err(Refusal::changed()),
                Some((given, _)) if given == range => {}
                _ => return Err(Refusal::nonsense("does not give ranges of bytes")),
            }
            let length = range.end - range.start;
            let mut bytes = Vec::with_capacity(length as usize + 1);
            let count = reply.body_mut().as_reader().take(length + 1).read_to_end(&mut bytes);
            match count.map_err(|cause| self.broken(cause.into()))? as u64 == length {
                true => Ok(bytes.into()),
                false => Err(self.broken(ureq::Error::Io(std::io::ErrorKind::UnexpectedEof.into()))),
            }
        })
    }

    fn object_url(&self, key: &str) -> Result<Url> {
        // A URL would lose them, and so name another object.
        if key.split('/').any(|name| name == "." || name == "..") {
            return Err(Error::sql("Stoa cannot read a key with `.` or `..` between its slashes"));
        }
        Ok(self.settings.bucket.object_url(key))
    }

    /// Makes a request, whose `query` is sorted, until `read` accepts the reply or there is no use in going on.
    fn get<T>(
        &self,
        url: &Url,
        query: &[(&str, &str)],
        headers: &[(&str, &str)],
        read: impl Fn(Reply) -> Result<T, Refusal>,
    ) -> Result<T> {
        let mut waits = BACKOFF.iter();
        loop {
            let request = self.agent.get(self.signed(url.clone(), query).as_str());
            let reply = headers.iter().fold(request, |request, &(name, value)| request.header(name, value)).call();
            match (reply.map_err(|cause| self.broken(cause)).and_then(&read), waits.next()) {
                (Err(Refusal { may_pass: true, .. }), Some(wait)) => {
                    std::thread::sleep(wait.mul_f64(1.0 + fastrand::f64()))
                }
                (outcome, _) => return outcome.map_err(|refusal| refusal.error),
            }
        }
    }

    fn signed(&self, mut url: Url, query: &[(&str, &str)]) -> Url {
        let Some(keys) = &self.settings.credentials else {
            // Not every store takes a form's `+` for a space.
            let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
            url.set_query(Some(query.replace('+', "%20")).filter(|query| !query.is_empty()).as_deref());
            return url;
        };
        rusty_s3::signing::sign(
            &jiff::Timestamp::now(),
            rusty_s3::Method::Get,
            url,
            keys.key(),
            keys.secret(),
            keys.token(),
            self.settings.bucket.region(),
            SIGNATURE_SECONDS,
            query.iter().copied(),
            std::iter::empty(),
        )
    }

    fn broken(&self, cause: ureq::Error) -> Refusal {
        Refusal::of_connection(cause, &self.settings.bucket.base_url()[Position::BeforeHost..Position::AfterPort])
    }

    fn refusal(&self, mut reply: Reply) -> Refusal {
        let body = reply.body_mut().read_to_string().unwrap_or_default();
        let document = Document::parse(&body).ok();
        let field = |name| text(document.as_ref()?.root_element(), name);
        let region = header(&reply, "x-amz-bucket-region").or_else(|| field("Region"));
        let region = region.filter(|&region| region != self.settings.bucket.region());
        Refusal::of_reply(reply.status().as_u16(), field("Code"), region, self.settings.credentials.is_some())
    }
}

/// Clients that trust the same certificates share their connections.
fn agent(Settings { bucket, certificates, .. }: &Settings) -> Result<Agent> {
    type Trust = (bool, Option<PathBuf>);
    static AGENTS: Mutex<Vec<(Trust, Agent)>> = Mutex::new(Vec::new());
    let (mut agents, is_secure) = (lock(&AGENTS), bucket.base_url().scheme() == "https");
    let key = (is_secure, certificates.clone());
    if let Some((_, agent)) = agents.iter().find(|(known, _)| *known == key) {
        return Ok(agent.clone());
    }
    let roots = if is_secure { trust::roots(certificates.as_deref())? } else { Vec::new() };
    let roots =
        RootCerts::Specific(Arc::new(roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect()));
    let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(trust::provider());
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE))
        .timeout_per_write(Some(PATIENCE))
        .max_idle_connections(2 * PARALLEL_REQUESTS)
        .max_idle_connections_per_host(2 * PARALLEL_REQUESTS)
        .user_agent(concat!("stoa/", env!("CARGO_PKG_VERSION")));
    let agent = config.build().new_agent();
    agents.push((key, agent.clone()));
    Ok(agent)
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn bare_tag(tag: &str) -> String {
    tag.trim_start_matches("W/").trim_matches('"').into()
}

/// The bytes that a reply holds, and the size of their object.
fn stated_range(reply: &Reply) -> Option<(Range<u64>, u64)> {
    if reply.status() == 200 {
        return header(reply, "content-length")?.parse().ok().map(|size| (0..size, size));
    }
    let (range, size) = header(reply, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    Some((first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?, size.parse().ok()?))
}

/// Elements are found by their bare names, since services differ in their namespaces.
fn text<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(name))?.text()
}

/// Reads a reply to either version of the listing request.
fn parse_page(xml: &str) -> Option<Page> {
    let document = Document::parse(xml).ok()?;
    let root = Some(document.root_element()).filter(|root| root.has_tag_name("ListBucketResult"))?;
    let all = |name: &'static str| root.children().filter(move |child| child.has_tag_name(name));
    let version = |node| {
        let (key, size) = (text(node, "Key")?.into(), text(node, "Size")?.parse().ok()?);
        Some(Version { key, size, tag: text(node, "ETag").map(bare_tag).filter(|tag| !tag.is_empty()) })
    };
    let objects: Vec<_> = all("Contents").map(version).collect::<Option<_>>()?;
    let folders: Vec<String> = all("CommonPrefixes").filter_map(|node| Some(text(node, "Prefix")?.into())).collect();
    let last = objects.last().map(|object| &*object.key).max(folders.last().map(String::as_str));
    let next = match text(root, "NextContinuationToken") {
        _ if text(root, "IsTruncated") != Some("true") => None,
        Some(token) => Some(("continuation-token", token.into())),
        None => Some(("marker", text(root, "NextMarker").or(last)?.into())),
    };
    Some(Page { objects, folders, next })
}
