//! Keeps a short run off huge pages.
//!
//! The allocator asks for them, which large queries need. But clearing three takes as long as a small query does, and
//! several times that where a hypervisor must first supply the memory.

use std::time::Duration;

use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

/// A run that is not over by then is likely to gain from huge pages.
const SHORT_RUN: Duration = Duration::from_millis(5);

/// Only speed is at stake, so a refusal changes nothing.
pub fn defer() {
    if transparent_huge_pages_are_disabled() != Ok(false) || disable_transparent_huge_pages(true).is_err() {
        return;
    }
    let allow = || _ = disable_transparent_huge_pages(false);
    let timer = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(SHORT_RUN);
        allow();
    });
    if timer.is_err() {
        allow();
    }
}
