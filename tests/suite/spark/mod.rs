//! `stoa spark`. Only `running` needs Spark.

mod launching;
mod printing;
#[cfg(feature = "parquet")]
mod running;

use stoa::report::Report;

use crate::support::in_project;

/// The arguments that run all built-in reports on the sample shop.
fn every_report() -> Vec<String> {
    let mut arguments = vec!["report".into(), "--data".into(), in_project("testdata/shop")];
    for Report { name, parameters, .. } in Report::built_in().unwrap() {
        let unset = parameters.iter().filter(|parameter| parameter.default.is_none());
        arguments.extend(unset.map(|parameter| format!("-d{}=1", parameter.name)).chain([name]));
    }
    arguments
}
