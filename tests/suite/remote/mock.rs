//! A store on loopback that serves a folder as the bucket `shop`, for what a real one cannot be made to do.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use url::Url;

use crate::support::{Folder, Outcome, files_under};

/// Small, so that a few objects take several pages.
const PAGE_KEYS: usize = 3;

pub const KEY: &str = "AKIAMOCKKEY";
pub const SECRET: &str = "mock/secret";

pub struct Reply {
    pub status: u16,
    pub headers: String,
    pub body: Vec<u8>,
}

impl Reply {
    /// As Amazon's do, it repeats the key.
    pub fn error(status: u16, code: &str) -> Self {
        let body = format!("<Error><Code>{code}</Code><Message>about {KEY}</Message></Error>");
        Self { status, headers: String::new(), body: body.into() }
    }
}

/// Gets the number of each request, from 0, and may give another reply in place of the true one.
type Meddler = dyn Fn(usize, Reply) -> Reply + Send + Sync;

pub struct Mock {
    endpoint: String,
    state: Arc<State>,
}

struct State {
    root: PathBuf,
    meddler: Box<Meddler>,
    requests: AtomicUsize,
    bytes: AtomicUsize,
}

impl Mock {
    pub fn of(folder: &Folder) -> Self {
        Self::meddled(folder, |_, reply| reply)
    }

    pub fn meddled(folder: &Folder, meddler: impl Fn(usize, Reply) -> Reply + Send + Sync + 'static) -> Self {
        let (listener, (requests, bytes)) = (TcpListener::bind("127.0.0.1:0").unwrap(), Default::default());
        let state = Arc::new(State { root: folder.path("shop"), meddler: Box::new(meddler), requests, bytes });
        let mock = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(state)) {
                thread::spawn(move || state.serve(stream));
            }
        });
        mock
    }

    pub fn run(&self, folder: &Folder, arguments: &[&str]) -> Outcome {
        let variables =
            [("AWS_ENDPOINT_URL", &*self.endpoint), ("AWS_ACCESS_KEY_ID", KEY), ("AWS_SECRET_ACCESS_KEY", SECRET)];
        Outcome::of(folder.command(arguments).envs(variables))
    }

    /// The requests and the bytes of replies since the last call.
    pub fn traffic(&self) -> (usize, usize) {
        (self.state.requests.swap(0, SeqCst), self.state.bytes.swap(0, SeqCst))
    }
}

impl State {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
        let url = Url::parse(&format!("http://mock{target}")).unwrap();
        let headers = head.iter().filter_map(|line| line.split_once(": ")).collect();
        let reply = match percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().strip_prefix("/shop/") {
            None => Reply::error(404, "NoSuchBucket"),
            Some("") => self.list(&url.query_pairs().into_owned().collect()),
            Some(key) => object(&self.root.join(key), &headers),
        };
        let Reply { status, headers, body } = (self.meddler)(self.requests.fetch_add(1, SeqCst), reply);
        self.bytes.fetch_add(body.len(), SeqCst);
        let head =
            format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        stream.write_all(&[head.into_bytes(), body].concat())
    }

    fn list(&self, query: &HashMap<String, String>) -> Reply {
        let (prefix, after) = (&query["prefix"], query.get("continuation-token").or(query.get("marker")));
        let entry = |path: PathBuf| {
            let key = path.strip_prefix(&self.root).unwrap().to_str().unwrap();
            let (key, size) = (key.to_owned(), path.metadata().unwrap().len());
            Some(match key.strip_prefix(prefix)?.find('/').map(|slash| &key[..=prefix.len() + slash]) {
                Some(folder) => (folder.into(), format!("<CommonPrefixes><Prefix>{folder}</Prefix></CommonPrefixes>")),
                None => (
                    key.clone(),
                    format!("<Contents><Key>{key}</Key><ETag>{}</ETag><Size>{size}</Size></Contents>", tag(&path)),
                ),
            })
        };
        let entries: BTreeMap<String, String> = files_under(&self.root).into_iter().filter_map(entry).collect();
        let rest: Vec<_> = entries.iter().filter(|(key, _)| Some(*key) > after).collect();
        let mut xml: String = rest.iter().take(PAGE_KEYS).map(|(_, xml)| xml.as_str()).collect();
        if rest.len() > PAGE_KEYS {
            let next = if query.contains_key("list-type") { "NextContinuationToken" } else { "NextMarker" };
            xml += &format!("<IsTruncated>true</IsTruncated><{next}>{}</{next}>", rest[PAGE_KEYS - 1].0);
        }
        let body = format!("<ListBucketResult xmlns='urn:any'>{}</ListBucketResult>", xml.replace('&', "&amp;"));
        Reply { status: 200, headers: String::new(), body: body.into() }
    }
}

fn tag(path: &Path) -> String {
    format!("\"{:x}\"", crc32fast::hash(&fs::read(path).unwrap()))
}

fn object(path: &Path, headers: &HashMap<&str, &str>) -> Reply {
    let Ok(bytes) = fs::read(path) else { return Reply::error(404, "NoSuchKey") };
    let (first, last) = headers["range"].strip_prefix("bytes=").unwrap().split_once('-').unwrap();
    let (first, last, tag): (usize, usize, _) = (first.parse().unwrap(), last.parse().unwrap(), tag(path));
    match bytes.get(first..=last) {
        _ if headers.get("if-match").is_some_and(|wanted| *wanted != tag) => Reply::error(412, "PreconditionFailed"),
        None => Reply::error(416, "InvalidRange"),
        Some(part) => {
            let headers = format!("etag: {tag}\r\ncontent-range: bytes {first}-{last}/{}\r\n", bytes.len());
            Reply { status: 206, headers, body: part.into() }
        }
    }
}
