//! Reading from a real S3 server.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use url::Url;

use super::buckets::{assert_reads_as_local, exports};
use super::{relay, variable};
use crate::support::{Folder, Outcome, files_under, in_project, late_fraction};

/// Copies a folder's files to a bucket, which is made if need be.
fn upload(folder: &Path, name: &'static str) {
    let bucket = Bucket::new(endpoint(), UrlStyle::Path, name, variable("AWS_REGION")).unwrap();
    let keys = Credentials::new(variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"));
    let (agent, minute) = (ureq::Agent::config_builder().proxy(None).build().new_agent(), Duration::from_secs(60));
    let made = agent.put(bucket.create_bucket(&keys).sign(minute).as_str()).send_empty();
    assert!(matches!(made, Ok(_) | Err(ureq::Error::StatusCode(409))), "{made:?}");
    for path in files_under(folder) {
        let put = bucket.put_object(Some(&keys), path.strip_prefix(folder).unwrap().to_str().unwrap());
        let send = || agent.put(put.sign(minute).as_str()).send(fs::read(&path).unwrap());
        // A server that has just started answers 500 until it has made its volumes.
        let mut pauses = std::iter::repeat_n(Duration::from_millis(500), 240);
        while let Err(error) = send() {
            assert!(matches!(error, ureq::Error::StatusCode(500..)), "{error}");
            std::thread::sleep(pauses.next().expect("the server takes objects"));
        }
    }
}

fn endpoint() -> Url {
    variable("AWS_ENDPOINT_URL").parse().unwrap()
}

fn run(folder: &Folder, arguments: &[&str], changes: &[(&str, &str)]) -> Outcome {
    let usual = ["AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| (name, variable(name)));
    Outcome::of(folder.command(arguments).envs(usual).envs(changes.iter().copied()))
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn objects_read_as_files_do() {
    let folder = exports();
    upload(&folder.path("shop"), "shop");
    assert_reads_as_local(&folder, |arguments| run(&folder, arguments, &[]));
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn the_funnel_report_reads_a_bucket() {
    let (folder, data) = (Folder::with(&[]), in_project("testdata/shop"));
    upload(Path::new(&data), "funnel");
    let expected = folder.run(&["report", "funnel", "--data", &data]).ok();
    assert_eq!(run(&folder, &["report", "funnel", "--data", "s3://funnel"], &[]).ok(), expected);
    let one_table = ["report", "funnel", "--data", &data, "--table", "user=obs://funnel/user_*.csv"];
    assert_eq!(run(&folder, &one_table, &[]).ok(), expected);
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn a_folder_of_1500_objects_is_read_whole() {
    let folder = Folder::with(&[]);
    (1..=1500).for_each(|number| folder.write(format!("many/all/{number}.csv"), format!("n\n{number}\n")));
    upload(&folder.path("many"), "many");
    for path in ["s3://many/all", "obs://many/all/*.csv"] {
        let query = format!("select count(*) as files, sum(n) as total from '{path}'");
        assert_eq!(run(&folder, &["-e", &query], &[]).ok(), "files,total\n1500,1125750\n");
    }
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn a_cut_in_mid_read_is_an_error_and_replaces_nothing() {
    let folder = Folder::with(&[("cut/a.csv", &late_fraction(700_000)), ("out.csv", "old")]);
    folder.run(&["-e", "copy (select md5(string(id)) as id from range(100000)) to 'cut/a.parquet'"]).ok();
    upload(&folder.path("cut"), "cut");
    let cutting = format!("http://127.0.0.1:{}", relay::cutting(endpoint().port().unwrap(), 1 << 20));
    for query in ["select id from 's3://cut/a.csv'", "select id from 's3://cut/a.parquet'"] {
        let outcome = run(&folder, &["-e", query, "-o", "out.csv"], &[("AWS_ENDPOINT_URL", &cutting)]);
        outcome.assert_fails(1, "the connection to 127.0.0.1");
        assert_eq!(folder.read("out.csv"), "old");
    }
    let query = ["-e", "select count(*) as n from 's3://cut/a.csv'"];
    assert_eq!(run(&folder, &query, &[]).ok(), "n\n700000\n");
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn keys_and_certificates_are_checked() {
    let folder = Folder::with(&[("keys/a.csv", "n\n1\n")]);
    upload(&folder.path("keys"), "keys");
    let (https, authority) = (variable("STOA_TEST_HTTPS"), variable("STOA_TEST_AUTHORITY"));
    let query = ["-e", "select * from 's3://keys/a.csv'"];
    assert_eq!(run(&folder, &query, &[("AWS_ENDPOINT_URL", &https), ("AWS_CA_BUNDLE", &authority)]).ok(), "n\n1\n");
    let by_number = https.replace("localhost", "127.0.0.1");
    let cases: [(&[_], _); 5] = [
        (&[("AWS_SECRET_ACCESS_KEY", "stoa-test-wrong")], "access is denied (HTTP 403, SignatureDoesNotMatch)"),
        (&[("AWS_ACCESS_KEY_ID", "stoa-test-wrong")], "access is denied (HTTP 403, InvalidAccessKeyId)"),
        (&[("AWS_ACCESS_KEY_ID", ""), ("AWS_SECRET_ACCESS_KEY", "")], "access is denied without keys"),
        (&[("AWS_ENDPOINT_URL", &*https)], "invalid peer certificate: UnknownIssuer"),
        (&[("AWS_ENDPOINT_URL", &by_number), ("AWS_CA_BUNDLE", &authority)], "not valid for name"),
    ];
    for (changes, message) in cases {
        let outcome = run(&folder, &query, changes);
        outcome.assert_fails(1, message);
        assert!(!outcome.stderr.contains("stoa-test"), "{outcome:?}");
    }
    run(&folder, &["-e", "select * from 's3://absent/a.csv'"], &[]).assert_fails(1, "there is no such bucket");
}
