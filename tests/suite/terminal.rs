//! The shell, the progress bar and tables for people, through a real pseudo-terminal.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use unicode_width::UnicodeWidthStr;

use crate::support::{Folder, PATIENCE};

const ENDLESS: &str = "SELECT max(id % 7) FROM range(9000000000000)";
const CTRL_C: &str = "\x03";
const UP: &str = "\x1b[A";

/// A run of `stoa`, and what a person would see of it.
struct Terminal {
    child: Child,
    keys: Arc<Pty>,
    output: Receiver<Vec<u8>>,
    screen: vt100::Parser,
}

impl Terminal {
    fn start(folder: &Folder, width: u16, change: impl FnOnce(Command) -> Command) -> Self {
        let (keys, device) = pty_process::blocking::open().unwrap();
        keys.resize(Size::new(200, width)).unwrap();
        let command = Command::new(env!("CARGO_BIN_EXE_stoa")).env_clear().current_dir(folder.path(""));
        let child = change(command.env("TERM", "xterm").env("HOME", folder.path(""))).spawn(device).unwrap();
        let (keys, (sender, output), mut buffer) = (Arc::new(keys), channel(), [0; 4096]);
        let reader = keys.clone();
        std::thread::spawn(move || {
            while let Ok(count @ 1..) = (&*reader).read(&mut buffer) {
                drop(sender.send(buffer[..count].to_vec()));
            }
        });
        Self { child, keys, output, screen: vt100::Parser::new(200.try_into().unwrap(), width.try_into().unwrap(), 0) }
    }

    fn shell(folder: &Folder) -> Self {
        let mut shell = Self::start(folder, 80, |command| command);
        shell.expect_end("stoa>");
        shell
    }

    fn text(&self) -> String {
        Vec::from_iter(self.screen.screen().contents().lines().map(str::trim_end)).join("\n").trim_end().into()
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        (&*self.keys).write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn wait_until(&mut self, is_there: impl Fn(&str) -> bool) {
        while !is_there(&self.text()) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE / 5) else { panic!("it only shows:\n{}", self.text()) };
            self.screen.process(&bytes);
        }
    }

    #[track_caller]
    fn expect_end(&mut self, end: &str) {
        self.wait_until(|text| text.ends_with(end));
    }

    /// Enters lines, and gives all that the screen gains until the next prompt.
    #[track_caller]
    fn enter(&mut self, lines: &str) -> String {
        let before = self.text().len();
        self.press(lines).press("\r").wait_until(|text| text.len() > before && text.ends_with("\nstoa>"));
        self.text()[before..].into()
    }

    /// The exit code and the last screen.
    fn finish(mut self) -> (Option<i32>, String) {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.screen.process(&bytes);
        }
        (self.child.wait().unwrap().code(), self.text())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

#[test]
fn the_shell_runs_entries_and_outlives_their_errors() {
    let folder = Folder::with(&[("my script.sql", "SELECT n + 1 AS next FROM t"), ("a.csv", "day\n2024-01-31\n")]);
    let mut shell = Terminal::shell(&folder);
    let cases = [
        ("CREATE TEMPORARY VIEW t AS -- not yet;\rSELECT 41 AS n, 'a;\rb' AS s\r;", "\n;\nstoa>"),
        ("SELECT s FROM t;", "│ a;\\nb │"),
        ("SELECT nothing FROM t;", "no column named `nothing`"),
        (".help", ".timer on|off"),
        (".help upper", "Function: upper"),
        (".tables", "│ t         │"),
        (".schema t", "│ n        │ int "),
        (".schema", "│ s        │ string "),
        (".schema a.csv", "│ date "),
        (".tabels", "did you mean `.tables`?"),
        (".timer", "write it as `.timer on|off`"),
        (".rows 2", "2\nstoa>"),
        ("SELECT * FROM range(5);", "5 rows (2 shown)"),
        (".format jsonl", "jsonl\nstoa>"),
        (".read my script.sql", "{\"next\":42}\nstoa>"),
        (".read missing.sql", "cannot read the script"),
        (".format parquet", "the formats are"),
        ("\x1b[200~.format csv\nSELECT 'a' || chr(27) || '[2J' AS t;\n.timer on\x1b[201~", "a\\u{1b}[2J\nstoa>"),
        (".format jsonl", "jsonl\nstoa>"),
        ("SELECT 1 AS a; SELECT 2 AS b;", "s\n{\"b\":2}\ntime: "),
    ];
    for (entry, expected) in cases {
        let shown = shell.enter(entry);
        assert!(shown.contains(expected), "{entry}:\n{shown}");
    }
    shell.press("\x04");
    assert_eq!(shell.finish().0, Some(0));
}

#[test]
fn ctrl_c_cancels_the_query_and_keeps_the_session() {
    let folder = Folder::with(&[]);
    let mut shell = Terminal::shell(&folder);
    shell.enter("SET kept = 7;");
    shell.press(ENDLESS).press("; SET kept = 8;\r").wait_until(|text| text.contains("0%  pass 1"));
    shell.press(CTRL_C).expect_end("error: the statement was cancelled\nstoa>");
    assert!(!shell.text().contains('░'), "{}", shell.text());
    shell.press("half typed").expect_end("typed");
    shell.press(CTRL_C).expect_end("\nstoa>");
    shell.press("SELECT ${kept} AS n;\rquit\r");
    let (code, text) = shell.finish();
    assert!(code == Some(0) && text.contains("│ 7 │"), "{text}");
}

#[test]
fn tab_completes_keywords_functions_tables_columns_and_paths() {
    let folder = Folder::with(&[("exports/may sales.csv", "Unit Price,quantity,odd\x1b[2J\n1,2,3\n")]);
    let mut shell = Terminal::shell(&folder);
    shell.enter("CREATE TEMPORARY VIEW shipments AS SELECT 1 AS weight_kg;");
    let cases = [
        ("SELE\t", "SELECT"),
        ("select regexp_repl\t", "select regexp_replace"),
        ("select * from shi\t", "select * from shipments"),
        ("select weig\t", "select weight_kg"),
        ("select * from shipments s where s.\t", "select * from shipments s where s.weight_kg"),
        ("select * from 'exp\t\t", "select * from 'exports/may sales.csv"),
        ("select * from csv.`exp\t", "select * from csv.`exports/"),
        ("select * from 'exports' where quan\t", "select * from 'exports' where quantity"),
        ("from read_csv('exports') select unit\t", "from read_csv('exports') select `Unit Price`"),
        ("select * from 'exports' where odd\t!", "select * from 'exports' where odd!"),
        (".sch\t", ".schema"),
        (".read exp\t", ".read exports/"),
    ];
    for (keys, expected) in cases {
        shell.press(keys).expect_end(&format!("stoa> {expected}"));
        shell.press(CTRL_C).expect_end("\nstoa>");
    }
}

#[test]
fn history_is_private_and_holds_no_secret() {
    let folder = Folder::with(&[]);
    let mut shell = Terminal::shell(&folder);
    shell.enter("SET fs.s3a.secret.key = hunter2;");
    shell.enter("load nothing.`ftp://me:hunter2@host/` where password=\"hunter2\" as t;");
    shell.enter("SELECT 6 * 7\rAS answer;");
    drop(shell);
    let saved = folder.read(".stoa_history");
    assert!(saved.contains("fs.s3a.secret.key") && !saved.contains("hunter2"), "{saved}");
    assert_eq!(folder.path(".stoa_history").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(Terminal::shell(&folder).enter(UP).contains("│     42 │"));
}

#[test]
fn sql_is_coloured_unless_no_color_is_set() {
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let folder = Folder::with(&[]);
        let mut shell = Terminal::start(&folder, 80, |command| command.arg("-S").env("NO_COLOR", no_color));
        shell.expect_end("stoa>");
        assert!(shell.enter("select x;").starts_with(" select x;\nerror"));
        let has_colour = |row, column| shell.screen.screen().cell(row, column).unwrap().fgcolor() != Default::default();
        assert_eq!([has_colour(0, 6), has_colour(0, 13), has_colour(1, 0)], [is_coloured, false, is_coloured]);
    }
}

#[test]
fn tables_fit_the_terminal_and_say_what_is_left_out() {
    let many = Vec::from_iter((1..=30).map(|n| format!("{} AS c{n}", n * 1_000_000))).join(", ");
    let cases = [
        ("SELECT '上海' AS city, 1 AS n UNION ALL SELECT 'e\u{301}🎁', 22", "│ 上海 │  1 │", "┘"),
        ("SELECT id FROM range(3000000)", "│      29 │\n│       … │\n│ 2999970 │", "\n3000000 rows (60 shown)"),
        ("SELECT id FROM range(60)", "│ 29 │\n│ 30 │", "┘"),
        (&format!("SELECT {many}"), "│ 1000000 │ 2000000 │ … │ 30000000 │", "\n30 columns (3 shown)"),
        ("SELECT repeat('销售', 50) AS a, 123456789 AS n", "售… │ 123456789 │", "\nlong text is cut at …"),
        ("SELECT repeat('word ', 20) || 'end' AS a", " end ", "┘"),
    ];
    for (sql, part, end) in cases {
        let (code, text) = Terminal::start(&Folder::with(&[]), 41, |command| command.args(["-e", sql])).finish();
        let widths = Vec::from_iter(text.lines().filter(|line| line.ends_with(['┐', '│', '┘'])).map(str::width));
        assert!(
            code == Some(0) && text.contains(part) && text.split("\nhint: ").next().unwrap().ends_with(end),
            "{sql}:\n{text}"
        );
        assert!(widths.iter().all(|&width| width == widths[0] && width <= 41), "{sql}:\n{text}");
    }
}

#[test]
fn progress_shows_on_a_terminal_while_results_go_elsewhere() {
    let folder = Folder::with(&[]);
    let mut run = Terminal::start(&folder, 80, |command| command.args(["-e", ENDLESS]).stdout(Stdio::null()));
    run.wait_until(|text| text.starts_with('░') && text.contains("0%  pass 1"));
}

#[test]
fn completions_name_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::with(&[]).run(&["completions", shell]).ok().contains("memory-limit"), "{shell}");
    }
}

#[test]
fn the_shell_reads_its_entries_as_one_byzer_script() {
    let folder = Folder::with(&[("may.csv", "n\n7\n")]);
    let mut shell = Terminal::shell(&folder);
    shell.enter(r#"set month="may";"#);
    shell.enter(r#"load csv.`${month}.csv` where header="true" as t;"#);
    shell.enter(r#"set mark="!";"#);
    let shown = shell.enter(r#"select concat("${month}", n, "${mark}") as s from t;"#);
    assert!(shown.contains("│ may7! │"), "{}", shell.text());
}
