//! Starts the user's own Spark when the first statement needs it, and talks to `spark_driver.py` there.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use stoa::{Error, ErrorKind, Result, SparkConnection, redact};
use tempfile::TempDir;

use crate::messages::say;

const DRIVER: &str = include_str!("spark_driver.py");

const HOW_TO_GET_SPARK: &str = "`pip install pyspark` and Java 17 or later are enough; or set SPARK_HOME, \
                                or put spark-submit on the PATH. --print needs no Spark";

/// How many of the last lines of Spark's log an error shows.
const LOG_LINES: usize = 12;

pub struct Launcher {
    program: PathBuf,
    /// For spark-submit.
    arguments: Vec<String>,
    driver: Option<Driver>,
}

struct Driver {
    process: Child,
    socket: BufReader<UnixStream>,
    /// Holds the script, the socket and the log. Only its owner can enter it.
    folder: TempDir,
}

impl Launcher {
    /// Fails if there is no Spark.
    pub fn find(arguments: Vec<String>) -> Result<Self> {
        let (folders, message) = match env::var_os("SPARK_HOME").filter(|home| !home.is_empty()) {
            Some(home) => (
                vec![Path::new(&home).join("bin")],
                format!("SPARK_HOME, `{}`, has no bin/spark-submit", home.display()),
            ),
            None => (
                env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
                "Spark is not installed: SPARK_HOME is not set, and spark-submit is not on the PATH".into(),
            ),
        };
        let program = folders.iter().map(|folder| folder.join("spark-submit")).find(|program| program.is_file());
        let missing = || Error::of_kind(ErrorKind::Io(io::ErrorKind::NotFound), message).hint(HOW_TO_GET_SPARK);
        Ok(Self { program: program.ok_or_else(missing)?, arguments, driver: None })
    }

    fn start(&self) -> Result<Driver> {
        let folder =
            tempfile::Builder::new().prefix("stoa-").permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        let [script, socket, log, catalog] =
            ["stoa.py", "socket", "log", "catalog"].map(|name| folder.path().join(name));
        fs::write(&script, DRIVER)?;
        let (listener, log) = (UnixListener::bind(&socket)?, File::create(log)?);
        #[cfg(target_os = "linux")]
        crate::allocator::allow_huge_pages();
        let mut command = Command::new(&self.program);
        // Stoa names every table by its folder, so no metastore is opened or changed.
        command
            .args(["--name", "stoa"])
            .args(&self.arguments)
            .args(["--conf", "spark.sql.catalogImplementation=in-memory"]);
        command.arg("--conf").arg(format!("spark.sql.warehouse.dir={}", catalog.display())).args([script, socket]);
        // Java takes the encoding of file names from the locale.
        let locale =
            ["LC_ALL", "LC_CTYPE", "LANG"].iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
        if !locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8")) {
            command.env("LC_ALL", "C.UTF-8");
        }
        // The scripts that pip installs find Spark through the Python beside them.
        if env::var_os("SPARK_HOME").is_some_and(|home| home.is_empty()) {
            command.env_remove("SPARK_HOME");
        }
        let python = self.program.with_file_name("python3");
        if python.is_file() && env::var_os("PYSPARK_PYTHON").is_none() {
            command.env("PYSPARK_PYTHON", python);
        }
        let unstartable = |cause| Error::new(format!("cannot start Spark: {cause}")).in_file(&self.program);
        let mut process =
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn().map_err(unstartable)?;

        listener.set_nonblocking(true)?;
        while process.try_wait()?.is_none() {
            if let Ok((socket, _)) = listener.accept() {
                socket.set_nonblocking(false)?;
                return Ok(Driver { process, socket: BufReader::new(socket), folder });
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(failure("Spark did not start", &folder)
            .hint("it needs Java 17 or later, Python 3, and a --master that answers"))
    }
}

/// Whether a line of Spark's is only part of a stack trace.
fn is_trace(line: &str) -> bool {
    line.trim().is_empty()
        || line.starts_with([' ', '\t', ':']) && ["at ", "... "].iter().any(|it| line.trim_start().starts_with(it))
}

/// Shows the end of the log, and gives the error.
fn failure(message: &str, folder: &TempDir) -> Error {
    let log = String::from_utf8_lossy(&fs::read(folder.path().join("log")).unwrap_or_default()).into_owned();
    let lines = Vec::from_iter(log.lines().filter(|line| !is_trace(line) && !line.contains(" INFO ")));
    lines[lines.len().saturating_sub(LOG_LINES)..].iter().for_each(|line| say(&format!("spark: {}", redact(line))));
    Error::new(format!("{message}; the end of its log is above"))
}

/// The cause in one of Spark's errors, without its plan and stack trace. Most start with a class in brackets.
fn cause(error: &str) -> String {
    let classed = error.lines().find_map(|line| {
        line.match_indices('[').find_map(|(at, _)| {
            let class = line[at + 1..].split_once(']')?.0;
            (class.len() > 3 && class.chars().all(|c| c.is_ascii_uppercase() || "_.".contains(c))).then(|| &line[at..])
        })
    });
    let root = error.lines().rfind(|line| line.starts_with("Caused by: "));
    let first = || error.lines().find(|line| !line.starts_with("An error occurred while calling"));
    let mut lines = Vec::from_iter(classed.or_else(first).into_iter().chain(root));
    lines.dedup_by(|root, first| root.contains(*first));
    lines.join(" ")
}

impl SparkConnection for Launcher {
    fn run(&mut self, sql: &str, row: &mut dyn FnMut(String) -> Result<()>) -> Result<()> {
        let mut driver = self.driver.take().map_or_else(|| self.start(), Ok)?;
        // A reply that is not read to its end would pass for the next, so any other failure stops the driver.
        let mut outcome = None;
        if writeln!(driver.socket.get_mut(), "{}", serde_json::Value::from(sql)).is_ok() {
            for line in (&mut driver.socket).lines().map_while(Result::ok) {
                match line.split_at_checked(1) {
                    Some(("+", text)) => row(text.into())?,
                    _ => {
                        outcome = Some(line);
                        break;
                    }
                }
            }
        }
        let outcome = outcome.ok_or_else(|| failure("Spark has stopped", &driver.folder))?;
        self.driver = Some(driver);
        outcome.strip_prefix('!').map_or(Ok(()), |error| {
            Err(Error::new(format!("Spark: {}", cause(&serde_json::from_str::<String>(error).unwrap_or(error.into())))))
        })
    }
}

impl Drop for Driver {
    /// The driver ends when its socket does. How it ends changes nothing by now.
    fn drop(&mut self) {
        drop(self.socket.get_ref().shutdown(Shutdown::Both));
        drop(self.process.wait());
    }
}
