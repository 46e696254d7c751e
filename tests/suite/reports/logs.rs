//! The reports on events, actions and comments, with figures worked out by hand.

use super::{rows, run};
use crate::support::Folder;

/// How far one user gets, whose events are letters, each followed by its minute.
fn depth(events: &str, steps: &str) -> usize {
    let line = |event: &str| format!("u,{},2024-01-01 10:{:0>2}:00\n", &event[..1], &event[1..]);
    let log: String = events.split(' ').map(line).collect();
    let folder = Folder::with(&[("events.csv", &format!("user_id,event,time\n{log}"))]);
    let counts = rows(&folder, "event-funnel", "steps", &["-d", &format!("steps={steps}"), "-d", "window=10 minutes"]);
    assert_eq!(counts.len(), steps.split(',').count());
    counts.iter().filter(|row| row.split(',').nth(1) == Some("1")).count()
}

#[test]
fn a_funnel_takes_steps_in_order_within_the_window() {
    let cases = [
        ("a0 b5 c10", "a,b,c", 3),
        ("a0 b5 c11", "a,b,c", 2),
        ("a0 c1 b2", "a,b,c", 2),
        ("b0 c1", "a,b,c", 0),
        ("c3 b3 a3", "a,b,c", 3),
        ("a0 b1 a20 b21 c22", "a,b,c", 3),
        ("a0 b1 a9 c12", "a,b,c", 2),
        ("a0 b1", "a,a,b", 1),
        ("a0 a1 b2", "a,a,b", 3),
        ("A0 x1 b2", "a, B", 2),
        ("a0 b1", "a", 1),
        ("a0 b1 c2 d3 e4 f5 g6 h7", "a,b,c,d,e,f,g,h", 8),
    ];
    for (events, steps, expected) in cases {
        assert_eq!(depth(events, steps), expected, "{events} through {steps}");
    }
    let folder = Folder::with(&[("events.csv", "user_id,event,time\n1,a,2024-01-01\n")]);
    run(&folder, "event-funnel", "steps", &["-d", "steps=a,b,c,d,e,f,g,h,i"]).assert_fails(1, "up to eight steps");
    let steps = rows(&folder, "event-funnel", "steps", &["-d", "steps=a,crat"]);
    assert_eq!(steps, ["a,1,,,1.0", "crat (never occurs),0,1,1.0,0.0"]);
}

#[test]
fn reviews_takes_each_products_latest_row() {
    let comments = "2016-02-08,1,4,1,0.02\n2016-02-01,1,3,1,0.5\n,1,2,1,0.9\n2016-02-01,2,0,0,0\n2016-02-01,3,57,0,0\n\
        2016-02-01,,1,0,0\n2016-02-01,4,1,1,\n2016-02-01,5,4,1,0.1\n2016-02-01,5,4,0,0\n";
    let folder = Folder::with(&[("comment.csv", comments)]);
    assert_eq!(rows(&folder, "reviews", "totals", &[]), ["3,2,2,0.06"]);
    assert_eq!(rows(&folder, "reviews", "rates", &[])[..4], ["0%,0", "up to 2%,1", "up to 5%,0", "up to 10%,1"]);
    let left_out = ["bad_comment_rate is not from 0 to 1,1", "comment_num is not a band from 0 to 4,1", "no product,1"];
    assert_eq!(rows(&folder, "reviews", "left-out", &[]), left_out);
}

#[test]
fn activity_takes_a_category_from_wherever_it_is() {
    let actions = "sku_id,time,type,cate\n1,2016-02-01 23:59:59,1,4\n2,2016-02-03 00:00:00,4,5\n2,,1,5\n3,2016-02-03 00:10:00,6,\n";
    let folder = Folder::with(&[("action.csv", actions)]);
    assert_eq!(rows(&folder, "activity", "days", &[]), ["2016-02-01,1,0", "2016-02-02,0,0", "2016-02-03,0,1"]);
    assert_eq!(rows(&folder, "activity", "left-out", &[]), ["1,0"]);
    assert_eq!(rows(&folder, "activity", "categories", &[]), ["4,1,0,0.0", "5,1,1,1.0", "unknown,0,0,"]);
    folder.write("product.csv", "product_id,category\n1,Tea\n1,Tea\n");
    assert_eq!(rows(&folder, "activity", "categories", &[]), ["5,1,1,1.0", "Tea,1,0,0.0", "unknown,0,0,"]);
    folder.write("action.csv", "7,1,2016-02-01 10:00:00,,order\n");
    assert_eq!(rows(&folder, "activity", "categories", &[]), ["Tea,0,1,"]);
}
