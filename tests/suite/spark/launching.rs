//! Finding and starting Spark.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Outcome};

#[test]
fn says_how_to_get_spark() {
    let folder = Folder::with(&[]);
    let run =
        |home: &str| Outcome::of(folder.command(&["spark", "-e", "SELECT 1"]).env("PATH", "").env("SPARK_HOME", home));
    run("").assert_fails(1, "pip install pyspark");
    run("nowhere").assert_fails(1, "SPARK_HOME, `nowhere`, has no bin/spark-submit");
}

#[test]
fn hands_on_its_options_and_shows_why_spark_did_not_start() {
    let folder =
        Folder::with(&[("bin/spark-submit", "#!/bin/sh\nprintf '%s|' \"$@\" > given\necho 'no Java' >&2\nexit 1")]);
    fs::set_permissions(folder.path("bin/spark-submit"), Permissions::from_mode(0o755)).unwrap();
    let options = ["--master", "local[1]", "--queue", "a b", "--conf", "spark.x=$(y); z"];
    let mut command = folder.command(&["spark", "-e", "SELECT 1", "-o", "out.csv"]);
    Outcome::of(command.args(options).env("SPARK_HOME", folder.path(""))).assert_fails(1, "no Java");
    assert!(folder.read("given").contains(&options.join("|")), "{}", folder.read("given"));
    assert_eq!(folder.names(), ["bin/spark-submit", "given"]);
}

#[test]
fn refuses_wrong_usage() {
    let cases: [&[&str]; 3] = [
        &["spark", "--print", "-e", "SELECT 1", "-o", "a.csv"],
        &["spark", "--print", "-e", "SELECT 1", "report", "funnel"],
        &["spark", "--print", "-e", "SELECT 1", "-f", "a.sql"],
    ];
    cases.iter().for_each(|arguments| Folder::with(&[]).run(arguments).assert_fails(2, "error"));
}
