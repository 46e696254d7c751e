//! The progress bar. It shows on a terminal once a session has worked for a second with nothing printed.
//!
//! The bar shares the terminal with results, messages and the prompt, so all of those go through [`aside`].

use std::io::{self, IsTerminal, Write, stderr, stdout};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use stoa::{Monitor, Progress};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const BAR_CELLS: usize = 24;

/// `None` unless standard error is a terminal.
static BAR: Mutex<Option<Bar>> = Mutex::new(None);

struct Bar {
    sessions: Vec<Monitor>,
    quiet_since: Instant,
    /// How many characters of it are on the screen.
    drawn: usize,
}

fn bar() -> MutexGuard<'static, Option<Bar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets the bar show this session's work.
pub fn watch(session: Monitor) {
    if !stderr().is_terminal() {
        return;
    }
    let start = || {
        // Without the thread there is no bar, which is no reason to stop.
        drop(thread::Builder::new().spawn(|| {
            loop {
                thread::sleep(TICK);
                bar().iter_mut().for_each(Bar::tick);
            }
        }));
        Bar { sessions: Vec::new(), quiet_since: Instant::now(), drawn: 0 }
    };
    bar().get_or_insert_with(start).sessions.push(session);
}

/// Erases the bar, and keeps it away during `work` and for a second after.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    let mut bar = bar();
    bar.iter_mut().for_each(|bar| bar.draw(""));
    let outcome = work();
    bar.iter_mut().for_each(|bar| bar.quiet_since = Instant::now());
    outcome
}

impl Bar {
    fn tick(&mut self) {
        let elapsed = self.quiet_since.elapsed();
        let progress = self.sessions.iter().find_map(Monitor::progress).filter(|_| elapsed >= PATIENCE);
        self.draw(&progress.map_or(String::new(), |progress| line(progress, elapsed)));
    }

    /// Uses only a carriage return and spaces, which every terminal knows.
    fn draw(&mut self, line: &str) {
        let room = terminal_size::terminal_size_of(stderr()).map_or(usize::MAX, |(width, _)| usize::from(width.0) - 1);
        let covered = std::mem::replace(&mut self.drawn, line.chars().count().min(room));
        if covered + self.drawn > 0 {
            drop(stderr().write_all(format!("\r{line:covered$.*}\r", self.drawn).as_bytes()));
        }
    }
}

fn line(Progress { pass, fraction, .. }: Progress, elapsed: Duration) -> String {
    let (filled, percent) = match fraction {
        Some(share) => (0..(share * BAR_CELLS as f64) as usize, format!("{:.0}%", (share * 100.0).floor())),
        None => {
            let at = (elapsed.as_millis() / TICK.as_millis()) as usize % BAR_CELLS;
            (at..at + 3, String::new())
        }
    };
    let cells = String::from_iter((0..BAR_CELLS).map(|cell| if filled.contains(&cell) { '█' } else { '░' }));
    format!("{cells} {percent:>3}  pass {}  {:.1} s", pass.max(1), elapsed.as_secs_f64())
}

/// Standard output. What goes to a pipe may reach the terminal too, as through `less`, so only a file spares the bar.
pub struct Stdout {
    is_file: bool,
}

impl Stdout {
    pub fn new() -> Self {
        Self { is_file: std::fs::metadata("/dev/stdout").is_ok_and(|target| target.is_file()) }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_file { stdout().write(bytes) } else { aside(|| stdout().write(bytes)) }
    }

    fn flush(&mut self) -> io::Result<()> {
        stdout().flush()
    }
}
