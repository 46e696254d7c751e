//! Files that change under a query, writes that the system refuses, and processes that are killed.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use stoa::{Output, Session};

use crate::support::Folder;

const ROWS: usize = 60_000;
const TEXT: &str = "concat(md5(string(id)), repeat('é', 100))";

/// A file so large that a query pauses in its midst until its rows are taken.
fn large(folder: &Folder, name: &str) -> String {
    let path = folder.path(name).display().to_string();
    let codec = if name.ends_with("parquet") { "(compression 'none')" } else { "" };
    Session::new().execute(&format!("COPY (SELECT {TEXT} AS text FROM range({ROWS})) TO '{path}' {codec}")).unwrap();
    path
}

/// Reads a file's rows, and calls `change` after the first batch. Every row that arrives must be the old file's.
fn count_while(path: &str, change: impl FnOnce(&File)) -> stoa::Result<usize> {
    let mut session = Session::new();
    session.set_threads(2);
    let (mut change, mut count) = (Some(change), 0);
    for batch in session.query(&format!("SELECT text FROM '{path}', range(3)"))? {
        change.take().into_iter().for_each(|change| change(&File::options().write(true).open(path).unwrap()));
        let batch = batch?;
        let texts = &batch.columns()[0];
        assert!((0..texts.len()).all(|row| texts.value(row).as_str().unwrap().ends_with(&"é".repeat(100))));
        count += texts.len();
    }
    Ok(count)
}

#[test]
fn a_file_that_changes_under_a_query_is_an_error_that_names_it() {
    let changes: [fn(&File); 3] = [
        |file| file.set_len(0).unwrap(),
        |file| file.set_len(file.metadata().unwrap().len() / 4 * 3).unwrap(),
        |file| file.write_all_at(&[0xF0; 1 << 20], file.metadata().unwrap().len() - (2 << 20)).unwrap(),
    ];
    let folder = Folder::with(&[]);
    for name in ["a.csv", "a.parquet"] {
        let original = large(&folder, name);
        let path = original.replace("/a.", "/copy.");
        for change in changes {
            fs::copy(&original, &path).unwrap();
            let error = count_while(&path, change).unwrap_err().to_string();
            assert!(error.contains("the file changed") && error.contains(&path), "{error}");
        }
        let replace = |_: &File| fs::rename(&path, &original).unwrap();
        assert_eq!(count_while(&original, replace).unwrap(), 3 * ROWS);
    }
}

/// Runs itself again as a program that has mapped a file of its own, and truncates that.
#[test]
fn a_bus_error_elsewhere_goes_to_the_programs_own_handler() {
    const ROLE: &str = "STOA_TEST_HANDLER";
    extern "C" fn exit(_: i32) {
        // SAFETY: `_exit` may be called in a handler.
        unsafe { libc::_exit(42) }
    }
    let Ok(role) = std::env::var(ROLE) else {
        for (role, expected) in [("own", (Some(42), None)), ("none", (None, Some(libc::SIGBUS)))] {
            let folder = Folder::with(&[("a.csv", "n\n1\n")]);
            let mut program = Command::new(std::env::current_exe().unwrap());
            program.arg("a_bus_error_elsewhere").env(ROLE, role).current_dir(folder.path(""));
            let status = program.output().unwrap().status;
            assert_eq!((status.code(), status.signal()), expected);
        }
        return;
    };
    let handler = if role == "own" { exit as extern "C" fn(i32) as usize } else { libc::SIG_DFL };
    // SAFETY: the handler only ends the process.
    unsafe { libc::signal(libc::SIGBUS, handler) };
    Session::new().execute("SELECT * FROM 'a.csv'").unwrap();
    // SAFETY: the only use of the mapping is the read that is meant to end this process.
    let map = unsafe { memmap2::Mmap::map(&File::open("a.csv").unwrap()) }.unwrap();
    File::create("a.csv").unwrap();
    std::hint::black_box(map[0]);
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn a_refused_write_is_an_error_and_loses_nothing() {
    let rows = "SELECT md5(string(id)) AS text FROM range(20000)";
    let cases = [
        (format!("COPY ({rows}) TO 'old.csv'"), "cannot write"),
        (format!("COPY ({rows}) TO 'new.parquet'"), "cannot write"),
        (format!("INSERT OVERWRITE t {rows}"), "too large"),
        (format!("SET stoa.alwaysSpill = true; {rows} ORDER BY 1"), "temporary file"),
    ];
    let folder = Folder::with(&[("old.csv", "a\n1\n")]);
    folder.run(&["-e", "CREATE TABLE t AS SELECT 'old' AS text"]).ok();
    let names = folder.names();
    for (sql, message) in cases {
        let limited = ["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" -e \"$1\"", env!("CARGO_BIN_EXE_stoa"), &sql];
        let mut shell = Command::new("sh");
        let output = shell.args(limited).env_remove("STOA_WAREHOUSE").current_dir(folder.path("")).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && error.contains(message), "{sql}: {error}");
        assert_eq!((&folder.names(), &*folder.read("old.csv")), (&names, "a\n1\n"));
    }
    assert_eq!(folder.run(&["-e", "SELECT * FROM t"]).ok(), "text\nold\n");
}

#[cfg(target_os = "linux")]
#[test]
fn output_has_no_name_until_it_is_whole() {
    let folder = Folder::with(&[]);
    let mut output = Output::file(folder.path("new.csv"), None).unwrap();
    Session::new().write("SELECT 1 AS n", &mut output).unwrap();
    assert!(folder.names().is_empty());
    output.finish().unwrap();
    assert_eq!((folder.names(), &*folder.read("new.csv")), (vec!["new.csv".into()], "n\n1\n"));

    let mut stoa = Command::new(env!("CARGO_BIN_EXE_stoa"));
    stoa.arg("-o").arg(folder.path("new.csv")).args(["-e", "SELECT * FROM '/dev/stdin'"]);
    let mut running = stoa.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so the query has begun when it returns.
    running.stdin.as_mut().unwrap().write_all("1,2\n".repeat(300_000).as_bytes()).unwrap();
    running.kill().unwrap();
    running.wait().unwrap();
    assert_eq!((folder.names(), &*folder.read("new.csv")), (vec!["new.csv".into()], "n\n1\n"));
}
