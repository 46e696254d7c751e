//! Mappings that outlive the truncation of their file.
//!
//! Touching a page that its file no longer has, or that the disk cannot give, raises SIGBUS. The handler here puts
//! zeros in place of the rest of that mapping and marks the file's version as lost, which fails the statement.
//! Every other SIGBUS goes to whoever handled it before.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock};
use std::{io, mem, ptr};

use libc::{SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGBUS, sigaction, siginfo_t};
use memmap2::Mmap;

use crate::runtime::{FileVersion, lock};

/// The end and the file of each mapping, by its start.
///
/// The handler may lock this: a fault interrupts only the thread that caused it, and no thread touches a mapping
/// while it holds the lock.
static MAPPINGS: Mutex<BTreeMap<usize, (usize, Arc<FileVersion>)>> = Mutex::new(BTreeMap::new());

/// The action that the handler has displaced.
static PREVIOUS: OnceLock<sigaction> = OnceLock::new();

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

pub struct GuardedMap(Mmap);

impl GuardedMap {
    pub fn open(version: &Arc<FileVersion>) -> io::Result<Self> {
        PREVIOUS.get_or_init(install);
        let file = File::open(&version.path)?;
        let metadata = file.metadata()?;
        if !version.matches(&metadata) {
            version.lose();
        }
        // SAFETY: the pages stay readable whatever happens to the file. No program can keep another from changing
        // their bytes, so the statement's `Watch` keeps back all that was made from such bytes.
        let map = unsafe { memmap2::MmapOptions::new().len(metadata.len() as usize).map(&file) }?;
        let range = map.as_ptr_range();
        lock(&MAPPINGS).insert(range.start.addr(), (range.end.addr(), version.clone()));
        Ok(Self(map))
    }
}

impl Deref for GuardedMap {
    type Target = Mmap;

    fn deref(&self) -> &Mmap {
        &self.0
    }
}

impl Drop for GuardedMap {
    fn drop(&mut self) {
        lock(&MAPPINGS).remove(&self.0.as_ptr().addr());
    }
}

fn install() -> sigaction {
    // SAFETY: zeros are a valid `sigaction`, with an empty mask, and the handler has the type that its flags state.
    unsafe {
        let (mut action, mut previous): (sigaction, sigaction) = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_bus_error as Handler as usize, SA_SIGINFO | SA_ONSTACK);
        sigaction(SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid `info`, which has an address if its code is that of a fault.
    let address = unsafe { ((*info).si_code == libc::BUS_ADRERR).then(|| (*info).si_addr().addr()) };
    if address.is_some_and(fill_with_zeros) {
        return;
    }
    // SAFETY: a handler is called by the type that its flags state. `signal` and `raise` may be called in a handler.
    unsafe {
        match PREVIOUS.get().map_or((SIG_DFL, 0), |action| (action.sa_sigaction, action.sa_flags & SA_SIGINFO)) {
            (SIG_IGN, _) if address.is_none() => {}
            (SIG_DFL | SIG_IGN, _) => _ = (libc::signal(signal, SIG_DFL), libc::raise(signal)),
            (handler, 0) => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
            (handler, _) => mem::transmute::<usize, Handler>(handler)(signal, info, context),
        }
    }
}

/// Returns whether the address lies in one of these mappings, and can now be read.
fn fill_with_zeros(address: usize) -> bool {
    let mappings = lock(&MAPPINGS);
    let found = mappings.range(..=address).next_back().filter(|(_, (end, _))| address < *end);
    let Some((_, (end, version))) = found else { return false };
    version.lose();
    // SAFETY: this only reads a number that the C library has kept since the process started.
    let page = address - address % unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the pages belong to a mapping that the faulting thread is reading, so it cannot go meanwhile.
    unsafe {
        libc::mmap(ptr::without_provenance_mut(page), end - page, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED
    }
}
