//! Requests to one bucket, made on threads of their own, so that many are under way and no wait outlasts a cancel.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::client::Client;
use super::url::split;
use crate::error::{Error, Result};
use crate::runtime::{Runtime, lock};

/// Requests mostly wait, so their number has nothing to do with that of the cores.
pub const PARALLEL_REQUESTS: usize = 16;

const CANCEL_CHECKS: Duration = Duration::from_millis(50);

pub struct Bucket {
    /// Such as `s3://shop/`.
    pub url: String,
    pub runtime: Runtime,
    client: Client,
    queue: Mutex<Queue>,
}

type Job = Box<dyn FnOnce(&Client) + Send>;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    threads: usize,
}

/// A reply to come. If this is dropped before the request's turn, it is never made.
pub struct Pending<T> {
    reply: Mutex<Option<Result<T>>>,
    has_come: Condvar,
}

impl Bucket {
    /// The bucket of a URL, and the key in it. Nothing is contacted yet.
    pub fn of<'a>(url: &'a str, runtime: &Runtime) -> Result<(Arc<Self>, &'a str)> {
        runtime.confinement.check_network(url)?;
        let is_name = |name: &str| name.starts_with(char::is_alphanumeric) && name.chars().all(is_name_char);
        let parts = split(url).filter(|(_, name, _)| is_name(name));
        let (scheme, name, key) = parts.ok_or_else(|| Error::sql(format!("`{url}` does not name a bucket")))?;
        let (client, url) = (Client::new(scheme, name)?, format!("{scheme}://{name}/"));
        Ok((Arc::new(Self { url, runtime: runtime.clone(), client, queue: Mutex::default() }), key))
    }

    /// Requests start in the order of these calls.
    pub fn start<T: Send + 'static>(
        self: &Arc<Self>,
        request: impl FnOnce(&Client) -> Result<T> + Send + 'static,
    ) -> Arc<Pending<T>> {
        let pending = Arc::new(Pending { reply: Mutex::new(None), has_come: Condvar::new() });
        let (mut queue, wanted) = (lock(&self.queue), Arc::downgrade(&pending));
        queue.jobs.push_back(Box::new(move |client| {
            let Some(pending) = wanted.upgrade() else { return };
            let reply = catch_unwind(AssertUnwindSafe(|| request(client)));
            *lock(&pending.reply) = Some(reply.unwrap_or_else(|_| Err(Error::sql("a request to the store panicked"))));
            pending.has_come.notify_all();
        }));
        if queue.threads < PARALLEL_REQUESTS {
            queue.threads += 1;
            drop(queue);
            let bucket = self.clone();
            if std::thread::Builder::new().spawn(move || bucket.work()).is_err() {
                self.work();
            }
        }
        pending
    }

    fn work(&self) {
        loop {
            let mut queue = lock(&self.queue);
            let Some(job) = queue.jobs.pop_front() else { return queue.threads -= 1 };
            drop(queue);
            job(&self.client);
        }
    }

    pub fn wait<T: Clone>(&self, pending: &Pending<T>) -> Result<T> {
        let mut reply = lock(&pending.reply);
        loop {
            if let Some(reply) = &*reply {
                return reply.clone();
            }
            self.runtime.check_cancelled()?;
            reply = pending.has_come.wait_timeout(reply, CANCEL_CHECKS).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}
