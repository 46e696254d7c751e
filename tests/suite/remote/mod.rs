//! Buckets and databases. The tests that are ignored need real servers, which `.ci/with-servers` starts.

mod buckets;
mod mock;
mod postgres;
mod relay;
mod seaweedfs;
mod secrets;
mod sqlite;

/// Two rows with a column of each type: one of hard values, and one of NULLs.
const EVERY_TYPE: &str = r#"
    select true as yes, -128Y as tiny, 32767S as small, -2147483648 as int, 9223372036854775807 as big,
        float(0.1) as float, 0.1D + 0.2D as double, double('NaN') as nan, double('-inf') as least,
        12.50 as money, cast(12.5 as decimal(38, 2)) as total, 12345678901234567890.123456789012345678 as long,
        'tab\t "it''s" \\N 华\n' as `odd "name"; --`, '' as empty, '007' as code, date'2024-02-29' as day,
        timestamp'2024-02-29 23:59:58.000001+08:00' as at, interval '-1-2' year to month as months,
        interval '1 02:03:04.5' day to second as span, array('a,"b"\\', NULL, 'NULL') as list, NULL as nothing
    as hard;
    select * from hard union all select hard.* from range(1) left join hard on false as every_type;"#;

/// The columns of [`EVERY_TYPE`], in standard SQL.
const EVERY_COLUMN: &str = r#"yes|tiny|small|int|big|float|double|nan|least|money|total|long|odd "name"; --|empty|code|day|at|months|span|list|nothing"#;

fn variable(name: &str) -> String {
    std::env::var(name).expect("this test runs under .ci/with-servers")
}

/// What a database's own client prints.
fn printed_by(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
