//! The command's allocator: `mimalloc`, with small arenas, and kept off huge pages until it is asked for something large.
//!
//! Large queries need those pages. But clearing three takes as long as a small query does, and several times that
//! where a hypervisor must first supply the memory. Both are settled at the first allocation, which comes before `main`.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::c_long;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;
use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

/// The index of one full block of CSV takes more than this.
const LARGE_BYTES: usize = 512 << 10;

/// While an arena has room, each kind of size spreads over parts of its own, and an export takes a third more memory.
/// `mimalloc` makes later arenas larger.
const ARENA_KILOBYTES: c_long = 64 << 10;

/// The least allocation that calls for a change: any at first, then a large one, and then none.
static NEXT_CHANGE: AtomicUsize = AtomicUsize::new(0);

pub struct Allocator;

/// Only speed is at stake, so a refusal changes nothing. What the user has turned off stays off.
#[cold]
fn change() {
    if NEXT_CHANGE.load(Relaxed) > 0 {
        return allow_huge_pages();
    }
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, ARENA_KILOBYTES);
    let is_deferred =
        transparent_huge_pages_are_disabled() == Ok(false) && disable_transparent_huge_pages(true).is_ok();
    NEXT_CHANGE.store(if is_deferred { LARGE_BYTES } else { usize::MAX }, Relaxed);
}

/// Must come before another program is started, which would inherit the setting.
pub fn allow_huge_pages() {
    if NEXT_CHANGE.swap(usize::MAX, Relaxed) == LARGE_BYTES {
        _ = disable_transparent_huge_pages(false);
    }
}

#[inline(always)]
fn allocator_for(bytes: usize) -> MiMalloc {
    if bytes >= NEXT_CHANGE.load(Relaxed) {
        change();
    }
    MiMalloc
}

// SAFETY: each call is passed on as it is, and `change` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        unsafe { allocator_for(layout.size()).alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { allocator_for(layout.size()).alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { allocator_for(bytes).realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
