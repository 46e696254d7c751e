//! A bucket seen as folders. It has only keys, but a store can list them as far as their next `/`.

use std::path::Path;
use std::sync::Arc;

use glob::Pattern;

use super::object::Object;
use super::reply::{Page, Version};
use super::requests::{Bucket, PARALLEL_REQUESTS};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::storage::names::{self, Entry, is_glob, is_hidden};
use crate::storage::partition::parse_folder;

/// What lies directly in a folder, in no order. `None` if no key starts with the folder's.
pub fn entries(url: &str, runtime: &Runtime) -> Result<Option<Vec<Entry>>> {
    let (bucket, key) = Bucket::of(url, runtime)?;
    let folder = as_folder(key);
    let Some(Page { objects, folders, .. }) = list(&bucket, &folder, "")? else { return Ok(None) };
    let keys = objects.iter().map(|object| (&*object.key, false)).chain(folders.iter().map(|key| (&**key, true)));
    let entry = |(key, is_folder): (&str, bool)| Entry { path: url_of(&bucket, key).into(), is_folder };
    Ok(Some(keys.map(entry).collect()))
}

/// The objects that a URL stands for, as a local path would. `None` if it is no object, folder or glob.
pub fn find(url: &str, runtime: &Runtime) -> Result<Option<Vec<Object>>> {
    let (bucket, key) = Bucket::of(url, runtime)?;
    let named = if key == as_folder(key) { None } else { version(&bucket, key)? };
    // Some stores show a folder as an empty object.
    let mut versions = match named.clone().filter(|version| version.size > 0) {
        Some(version) => Some(vec![version]),
        None => walk(&bucket, as_folder(key), &[])?.or(named.map(|empty| vec![empty])),
    };
    if versions.is_none() && is_glob(key) {
        let pattern = names::with_any_case_extension(key);
        let parts: Vec<_> = pattern.trim_end_matches('/').split('/').collect();
        let (root, parts) = parts.split_at(parts.iter().take_while(|part| !is_glob(part)).count());
        let patterns: Result<Vec<_>, _> = parts.iter().map(|part| Pattern::new(part)).collect();
        let patterns = patterns.map_err(|cause| names::invalid_glob(url, &cause))?;
        versions = Some(walk(&bucket, as_folder(&root.join("/")), &patterns)?.unwrap_or_default());
    }
    Ok(versions.map(|versions| versions.into_iter().map(|version| Object::new(&bucket, version)).collect()))
}

fn as_folder(key: &str) -> String {
    if key.is_empty() || key.ends_with('/') { key.into() } else { format!("{key}/") }
}

fn url_of(bucket: &Bucket, key: &str) -> String {
    format!("{}{}", bucket.url, key.trim_end_matches('/'))
}

fn version(bucket: &Arc<Bucket>, key: &str) -> Result<Option<Version>> {
    let wanted = key.to_owned();
    let version = bucket.wait(&bucket.start(move |client| client.version(&wanted)));
    version.map_err(|error| error.in_file(Path::new(&url_of(bucket, key))))
}

/// All that lies directly in `folder` and has a name that begins with `start`. `None` if there is no such key.
fn list(bucket: &Arc<Bucket>, folder: &str, start: &str) -> Result<Option<Page>> {
    let mut all = Page::default();
    loop {
        let (prefix, cursor) = (format!("{folder}{start}"), all.next.take());
        let page = bucket.wait(&bucket.start(move |client| client.list(&prefix, cursor.as_ref())));
        let page = page.map_err(|error: Error| error.in_file(Path::new(&url_of(bucket, folder))))?;
        all.objects.extend(page.objects);
        all.folders.extend(page.folders);
        all.next = page.next;
        if all.next.is_none() {
            let exists = folder.is_empty() || !all.objects.is_empty() || !all.folders.is_empty();
            // Consoles mark a folder with an object of its name.
            all.objects.retain(|object| object.key != folder);
            all.folders.retain(|key| key.len() > folder.len());
            return Ok(exists.then_some(all));
        }
    }
}

/// The data files below `root` that match `patterns`, one for each level. The folders of a level are listed together.
fn walk(bucket: &Arc<Bucket>, root: String, patterns: &[Pattern]) -> Result<Option<Vec<Version>>> {
    let runtime = bucket.runtime.with_threads(PARALLEL_REQUESTS);
    let (mut level, mut found) = (vec![(root, patterns)], None);
    while !level.is_empty() {
        let listed = runtime.map(std::mem::take(&mut level), |(folder, patterns)| {
            let start = patterns.first().and_then(|pattern| pattern.as_str().split(is_wildcard).next());
            Ok(list(bucket, &folder, start.unwrap_or_default())?.map(|page| (folder, patterns, page)))
        })?;
        for (folder, patterns, page) in listed.into_iter().flatten() {
            let name = |key: &str| key.strip_prefix(&folder).map(|name| name.trim_end_matches('/').to_owned());
            let name = |key: &str| name(key).filter(|name| !is_hidden(name));
            // `**` stands for any number of folders, or none.
            let (deep, patterns) =
                (patterns, &patterns[patterns.iter().take_while(|it| it.as_str() == "**").count()..]);
            let is_deep = deep.len() > patterns.len();
            let matches = |name: &str| patterns.first().is_none_or(|pattern| pattern.matches(name));
            let is_data = |object: &Version| object.size > 0 && name(&object.key).is_some_and(|name| matches(&name));
            found
                .get_or_insert_with(Vec::new)
                .extend(page.objects.into_iter().filter(|it| patterns.len() < 2 && is_data(it)));
            for (name, key) in page.folders.into_iter().filter_map(|key| Some((name(&key)?, key))) {
                level.extend(is_deep.then(|| (key.clone(), deep)));
                match patterns {
                    [] if is_deep => {}
                    [] if parse_folder(&name).is_none() => {
                        runtime.note(names::left_out(Path::new(&url_of(bucket, &key))))
                    }
                    _ if matches(&name) => level.push((key, patterns.get(1..).unwrap_or_default())),
                    _ => {}
                }
            }
        }
    }
    Ok(found)
}

fn is_wildcard(c: char) -> bool {
    is_glob(c.encode_utf8(&mut [0; 4]))
}
