//! The scan, each operator and the writers, timed through the library on one thread.
//!
//! Operators read a cached table, so that their times do not include the scan's. `cargo bench -- join` runs one group.

use std::io::sink;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stoa::{Format, Output, Session};
use tempfile::TempDir;

const ROWS: u64 = 1_000_000;

/// Multiplying by a large prime scatters the ids, without a random seed.
const ORDERS: &str = "
    SELECT id, id * 7919 % 200003 AS customer, CAST(id * 104729 % 1009 AS INT) AS product,
           id * 15485863 % 100000 / 100 AS price, date_add(DATE '2024-01-01', CAST(id % 366 AS INT)) AS day,
           element_at(array('paid', 'shipped', 'refunded'), CAST(id % 3 + 1 AS INT)) AS status,
           concat('Cotton shirt, size ', id * 7919 % 50021) AS title";

/// Each group's queries, by name. `file` is the CSV file, and `orders` the same rows in memory.
const QUERIES: [(&str, &[(&str, &str)]); 7] = [
    (
        "scan",
        &[
            ("count", "SELECT count(*) FROM file"),
            ("integers", "SELECT id, customer, product FROM file"),
            ("doubles", "SELECT price FROM file"),
            ("dates", "SELECT day FROM file"),
            ("quoted_text", "SELECT title FROM file"),
            ("filter_first", "SELECT * FROM file WHERE product = 7"),
        ],
    ),
    (
        "project",
        &[
            ("filter", "SELECT id FROM orders WHERE price > 500 AND status = 'paid'"),
            ("arithmetic", "SELECT price * product + 1 FROM orders"),
            ("text", "SELECT upper(substr(title, 8, 12)) FROM orders WHERE title LIKE '%1%'"),
            ("union", "SELECT id + 1 FROM orders UNION ALL SELECT customer FROM orders"),
            ("stack", "SELECT stack(2, id, customer) FROM orders"),
            ("explode", "SELECT explode(array(id, customer)) FROM orders"),
        ],
    ),
    (
        "aggregate",
        &[
            ("no_keys", "SELECT sum(price), max(customer) FROM orders"),
            ("few_groups", "SELECT status, avg(price) FROM orders GROUP BY status"),
            ("many_groups", "SELECT customer, product, count(*) FROM orders GROUP BY customer, product"),
            ("text_keys", "SELECT title, sum(price) FROM orders GROUP BY title"),
            ("distinct", "SELECT day, count(DISTINCT customer) FROM orders GROUP BY day"),
        ],
    ),
    (
        "join",
        &[
            ("small_build", "SELECT o.id FROM orders o JOIN range(500) p ON o.product = p.id"),
            ("large_build", "SELECT a.id, b.price FROM orders a LEFT JOIN orders b ON a.customer * 5 = b.id"),
            ("semi_on_text", "SELECT id FROM orders WHERE title IN (SELECT title FROM orders WHERE product < 20)"),
        ],
    ),
    (
        "sort",
        &[
            ("numbers", "SELECT id FROM orders ORDER BY price, id"),
            ("text", "SELECT id FROM orders ORDER BY title"),
            ("top_k", "SELECT id FROM orders ORDER BY price DESC, id LIMIT 10"),
        ],
    ),
    (
        "window",
        &[
            ("lag", "SELECT lag(price) OVER (PARTITION BY customer ORDER BY id) FROM orders"),
            ("wide_frame", "SELECT max(price) OVER (ORDER BY id ROWS 1000 PRECEDING) FROM orders"),
        ],
    ),
    ("subquery", &[("correlated", "SELECT (SELECT avg(price) FROM orders WHERE product = o.product) FROM orders o")]),
];

fn session_with_orders(folder: &TempDir) -> stoa::Result<Session> {
    let (mut session, path) = (Session::new(), folder.path().join("orders.csv"));
    let mut file = Output::file(&path, None)?;
    session.write(&format!("{ORDERS} FROM range({ROWS})"), &mut file)?;
    file.finish()?;
    session.execute(&format!("CREATE TEMPORARY VIEW file AS SELECT * FROM '{}'", path.display()))?;
    session.execute("CACHE TABLE orders AS SELECT * FROM file")?;
    session.set_threads(1);
    Ok(session)
}

fn engine(criterion: &mut Criterion) {
    let folder = TempDir::new().unwrap();
    let mut session = session_with_orders(&folder).unwrap();
    for (name, queries) in QUERIES {
        let mut group = criterion.benchmark_group(name);
        for (name, sql) in queries {
            group
                .throughput(Throughput::Elements(ROWS))
                .bench_function(*name, |timer| timer.iter(|| session.execute(sql).unwrap()));
        }
    }
    let mut group = criterion.benchmark_group("write");
    for (name, format) in [("csv", Format::Csv), ("jsonl", Format::JsonLines)] {
        let mut write = || session.write("SELECT * FROM orders", &mut Output::new(sink(), format)).unwrap();
        group.throughput(Throughput::Elements(ROWS)).bench_function(name, |timer| timer.iter(&mut write));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = engine
}
criterion_main!(benches);
