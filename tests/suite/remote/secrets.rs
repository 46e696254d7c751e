//! Keys and passwords stay out of all that Stoa shows or stores, and a confined session stays off the network.

use std::io::ErrorKind::PermissionDenied;

use stoa::{ErrorKind, Session};

use crate::support::Folder;

#[test]
fn no_output_or_file_holds_a_secret() {
    let folder = Folder::with(&[]);
    let save = "select 1 as n as t; save t as jdbc.`t` where";
    let cases = [
        ("connect jdbc where url='x' and password='hunter2'", "expected `AS`"),
        ("connect jdbc where password='a'hunter2 as d", "expected `AS`"),
        ("connect jdbc where password='''hunter2\n''' and user='${unset}' as d", "is not set"),
        (&format!("{save} url='jdbc:sqlite:a.db' and pasword='hunter2'"), "did you mean `password`"),
        (&format!("set x='hunter2'; {save} password='${{x}}'"), "nothing says which database"),
        (&format!("{save} url='jdbc:postgresql://me:hunter2@127.0.0.1:x/d'"), "the url is not of the form"),
        (&format!("{save} url='jdbc:postgresql://127.0.0.1:1/d?password=a&hunter2'"), "has no value"),
        ("explain select * from 'obs://hunter2:hunter2/+@shop/a.csv'", "a path cannot hold keys"),
        ("create table t(n int) location 's3a://key:hunter2@shop/t'", "a path cannot hold keys"),
        ("create table t(n int) using csv options (accessKey 'hunter2')", "accessKey"),
        ("create table t(n int) tblproperties ('fs.obs.secret.key'='hunter2'); show create table t", "was not stored"),
        ("set fs.obs.secret.key=hunter2; set u=jdbc:postgresql://h/d?password=hunter2; set; set u", "password=***"),
        ("set x='hunter2'; connect jdbc where password='${x}' as d; set", "x,***"),
    ];
    for (script, expected) in cases {
        let outcome = folder.run(&["-e", script]);
        let shown = outcome.stdout + &outcome.stderr;
        assert!(shown.contains(expected) && !shown.contains("hunter2"), "{script}\n{shown}");
    }
    let outcome = folder.run(&["-e", "select 1", "--into", "jdbc:postgresql://127.0.0.1:1/d?password=hunter2"]);
    assert!(outcome.stderr.contains("not the table") && !outcome.stderr.contains("hunter2"), "{outcome:?}");
    let connect = "connect jdbc where url='jdbc:sqlite:a.db' and password='hunter2' as d; select 1 as n as t";
    let cases: [(&[&str], _); 4] = [
        (&["--conf", "fs.s3a.secret.key:hunter2"], "'fs.s3a.secret.key…'"),
        (&["spark", "--print", "-e", connect, "--into", "d.t"], "cannot save to a database"),
        (&["spark", "--print", "-e", &format!("{connect}; save t as jdbc.`d.t`")], "cannot save to a database"),
        (
            &["spark", "--print", "-e", &format!("{connect}; save t as csv.`s3a://k:hunter2@shop/t`")],
            "cannot hold keys",
        ),
    ];
    for (arguments, expected) in cases {
        let shown = format!("{:?}", folder.run(arguments));
        assert!(shown.contains(expected) && !shown.contains("hunter2"), "{shown}");
    }
    assert!(!folder.names().is_empty() && folder.names().iter().all(|name| !folder.read(name).contains("hunter2")));
}

#[test]
fn a_confined_session_reaches_only_its_own_databases() {
    let (folder, mut session) = (Folder::with(&[("in/a.csv", "n\n1\n")]), Session::new());
    session.confine([folder.path("in")]).unwrap();
    let save = |url: String| format!("select 1 as n as t; save t as jdbc.`t` where url='{url}'");
    let sqlite = |name: &str| save(format!("jdbc:sqlite:{}", folder.path(name).display()));
    session.execute(&sqlite("in/a.db")).unwrap();
    for script in [sqlite("a.db"), save("jdbc:postgresql://127.0.0.1:1/d".into())] {
        assert_eq!(session.execute(&script).unwrap_err().kind(), ErrorKind::Io(PermissionDenied), "{script}");
    }
    // As a path, a URL lies in the working folder. This one names no bucket, so it could never be fetched.
    session.confine(["."]).unwrap();
    assert_eq!(session.execute("select * from 's3://-/a.csv'").unwrap_err().kind(), ErrorKind::Io(PermissionDenied));
    assert_eq!(folder.names(), ["in/a.csv", "in/a.db"]);
}
