//! A library that `crashes.rs` builds and preloads. It counts a process's changes to the file system, and at
//! step `FAULT_STEP` does what `FAULT` says: `kill` it, `refuse` that one step, or be `full` from then on.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const SIGKILL: c_int = 9;
const ENOSPC: c_int = 28;
const RTLD_NEXT: isize = -1;

static STEPS: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    safe fn raise(signal: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

/// Whether this step fails.
fn fails(name: &CStr) -> bool {
    let (step, faulty) = (STEPS.fetch_add(1, SeqCst) + 1, std::env::var("FAULT_STEP").unwrap().parse().unwrap());
    if step == faulty {
        eprintln!("fault at {name:?}");
    }
    match &*std::env::var("FAULT").unwrap() {
        "kill" => step >= faulty && raise(SIGKILL) == 0,
        "full" => step >= faulty && [c"write", c"mkdir"].contains(&name),
        _ => step == faulty,
    }
}

macro_rules! intercept {
    ($($name:ident $text:literal ($($argument:ident: $kind:ty),*) -> $result:ty, if $counts:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
            // SAFETY: `errno` is this thread's, and the C library's function has the signature declared here.
            unsafe {
                if $counts && fails($text) {
                    *__errno_location() = ENOSPC;
                    return -1;
                }
                let real: unsafe extern "C" fn($($kind),*) -> $result = std::mem::transmute(dlsym(RTLD_NEXT, $text.as_ptr()));
                real($($argument),*)
            }
        }
    )*};
}

intercept! {
    write c"write" (file: c_int, bytes: *const c_void, count: usize) -> isize, if file > 2;
    fsync c"fsync" (file: c_int) -> c_int, if true;
    mkdir c"mkdir" (path: *const c_char, mode: u32) -> c_int, if true;
    rename c"rename" (from: *const c_char, to: *const c_char) -> c_int, if true;
    unlink c"unlink" (path: *const c_char) -> c_int, if true;
    unlinkat c"unlinkat" (folder: c_int, path: *const c_char, flags: c_int) -> c_int, if true;
}
