//! `stoa demo`.

use stoa::report::Report;

use crate::support::Folder;

#[test]
fn makes_a_shop_and_a_page_and_can_do_so_again() {
    let mine = "order_id,customer,ordered_at,product,quantity,amount\n1,me,2020-01-01,Mine,1,5\n";
    let folder = Folder::with(&[("stoa-demo/orders_2020.csv", mine)]);
    let highlights = folder.run(&["demo"]).ok();
    let (names, page) = (folder.names(), folder.read("stoa-demo/report.html"));
    for report in Report::built_in().unwrap() {
        assert!(page.contains(&report.title), "{}", report.name);
    }
    assert!(names.iter().all(|name| name.starts_with("stoa-demo/")) && !page.contains("Mine"), "{names:?}");
    // The tables that the daily job stores are not among them.
    assert!(page.contains(" rows from 14 files"));

    // The sum of the paid orders' subtotals is a way to revenue that the report does not take.
    let sql =
        "SELECT sum(Subtotal) FROM 'stoa-demo/orders.csv' WHERE `Financial Status` IN ('paid', 'partially_refunded')";
    let revenue: f64 = folder.run(&["-e", sql]).ok().lines().last().unwrap().parse().unwrap();
    assert!(highlights.contains(&format!("revenue {revenue:.2}, ")), "{highlights}");

    assert_eq!(folder.run(&["demo", "--threads", "1"]).ok(), highlights);
    assert_eq!((folder.names(), folder.read("stoa-demo/orders_2020.csv")), (names, mine.into()));

    folder.write("stoa-demo/report.html", page + "my notes");
    folder.run(&["demo"]).assert_fails(1, "refusing to overwrite `stoa-demo/report.html`");
    assert!(folder.read("stoa-demo/report.html").ends_with("my notes"));
}

#[test]
fn overwrites_nothing_that_it_did_not_make() {
    for name in ["shop/comment.csv", "shop/report.html", "shop/.stoa-demo", "shop/user.csv/inner", "shop"] {
        let folder = Folder::with(&[(name, "mine")]);
        folder.run(&["demo", "shop"]).assert_fails(1, "shop");
        assert_eq!((folder.names(), folder.read(name)), (vec![name.into()], "mine".into()));
    }
}
