//! Runs the `stoa` binary in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

/// Only there to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of all files in it, hidden ones too.
    pub fn names(&self) -> Vec<String> {
        files_under(self.0.path())
            .iter()
            .map(|path| path.strip_prefix(&self.0).unwrap().display().to_string())
            .collect()
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, "")
    }

    /// The results of a script that must succeed.
    #[track_caller]
    pub fn sql(&self, script: &str) -> String {
        self.run(&["-e", script]).ok()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Outcome {
        Outcome::of(self.command(arguments).write_stdin(input))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_stoa"), arguments)
    }

    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        // No test may reach a store that this machine's user has set up.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_")) {
            command.env_remove(name);
        }
        command
            .envs([("AWS_CONFIG_FILE", "/dev/null"), ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")])
            .env_remove("STOA_WAREHOUSE")
            .env_remove("STOA_REPORTS")
            .current_dir(&self.0)
            .args(arguments)
            .write_stdin("");
        command
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        Self::within(PATIENCE, command)
    }

    pub fn within(patience: Duration, command: &mut Command) -> Self {
        let output = command.timeout(patience).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, message: &str) {
        assert!(
            self.code == Some(code) && self.stderr.contains(message),
            "expected exit {code} and {message:?}: {self:?}"
        );
    }
}

/// The Python that has pyspark and DuckDB.
pub fn python() -> PathBuf {
    std::env::var_os("STOA_PYTHON").expect("STOA_PYTHON names a Python that has the peers installed").into()
}

/// The variables under which that Python's Spark is found, and keeps to loopback.
pub fn spark_environment() -> [(&'static str, String); 4] {
    let path = format!("{}:{}", python().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let [address, locale] = ["127.0.0.1", "C.UTF-8"].map(String::from);
    [("PATH", path), ("SPARK_LOCAL_IP", address.clone()), ("SPARK_LOCAL_HOSTNAME", address), ("LC_ALL", locale)]
}

pub fn in_project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Every file at any depth, in order.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let mut files: Vec<_> = fs::read_dir(path).unwrap().flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// A column `n` of whole numbers, in which one fraction lies where no sample of the file will meet it.
pub fn late_fraction(rows: usize) -> String {
    let line = |row| format!("{row},{}\n", if row == rows / 101 * 97 { "1.5" } else { "1" });
    "id,n\n".to_owned() + &(0..rows).map(line).collect::<String>()
}
