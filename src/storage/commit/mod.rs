//! Changes to a folder that are all or nothing, for readers in any process and after a crash.
//!
//! A writer first takes its *turn*: it makes a hidden work folder and locks it. It stages new files there while
//! readers go on. To commit, it waits for the readers to leave, syncs a journal of renames, and carries them out.
//! Whoever finds a work folder that nobody has locked finishes its journal, if it has one, and removes it.
//!
//! A reader holds a shared lock until its query ends, so it may list and open files as late as it likes, and needs
//! one descriptor however many there are. Waits cannot form a cycle: a writer takes its turn before it reads anything,
//! lets go of all that it has read before it commits, and waits for nothing once it has shut readers out.

mod journal;
mod site;
mod sync;

pub use site::{ReadLock, Site, Turn};
pub use sync::cannot_change;
