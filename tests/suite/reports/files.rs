//! Report files and their inputs. The sample shop's expected results are worked out by `testdata/make_shop`, without SQL.

use std::fs;

use stoa::report::{ChartKind, Report};

use crate::support::{Folder, Outcome, in_project};

type Files<'a> = &'a [(&'a str, &'a str)];

const ACTIONS: &str = "user_id,product_id,type\n1,7,like\n2,7,like\n2,8,click\n";
const PRODUCTS: &str = "product_id,brand\n7,70\n8,80\n";
const BRANDS: [&str; 6] = ["report", "top-liked", "--data", ".", "--only", "brands"];

const OWN: &str = "\
-- @title Mine
-- @author someone
-- @parameter least = 0: the smallest amount
-- @input orders: sales
-- @column day date: ordered_at
-- @column amount number: total | = qty * price
-- @column note text optional
-- @input refunds optional
-- @column amount number

-- @result sum: The *sum*
-- @chart bar: amount by day
SELECT sum(amount) AS amount, count(note) AS notes FROM orders WHERE amount >= ${least};
-- @result refunds
SELECT count(*) AS refunds FROM refunds";

fn expected(name: &str) -> String {
    fs::read_to_string(in_project(&format!("testdata/expected/{name}.csv"))).unwrap()
}

#[test]
fn every_report_and_its_printed_copy_give_the_shops_figures() {
    let (folder, shop) = (Folder::with(&[]), in_project("testdata/shop"));
    let listing = folder.run(&["report"]).ok();
    for Report { name, parameters, .. } in Report::built_in().unwrap() {
        let unset = parameters.iter().filter(|parameter| parameter.default.is_none());
        let given: Vec<_> = unset.map(|parameter| format!("-d{}=1", parameter.name)).collect();
        assert!(listing.contains(&format!("{name}: ")), "{listing}");
        folder.write("copy.sql", folder.run(&["report", &name, "--sql"]).ok());
        for (report, threads) in [(&*name, "1"), ("copy.sql", "4")] {
            assert_eq!(
                Outcome::of(folder.command(&["report", report, "--data", &shop, "--threads", threads]).args(&given))
                    .ok(),
                expected(&name),
                "{name}"
            );
        }
    }
    let both = folder.run(&["report", "worst-rated", "top-liked", "--data", &shop]).ok();
    assert_eq!(both, expected("worst-rated") + &expected("top-liked"));
}

#[test]
fn a_byzer_script_gives_the_same_funnel() {
    let data = format!("data={}", in_project("testdata/shop"));
    let funnel = Folder::with(&[]).run(&[&in_project("testdata/funnel.byzer"), "-d", &data]).ok();
    assert_eq!(funnel.lines().count(), 5);
    assert!(expected("funnel").starts_with(&funnel), "{funnel}");
}

#[test]
fn finds_inputs_however_they_are_named_and_split() {
    let cases: &[(Files, &[&str])] = &[
        (&[("ACTION.CSV", ACTIONS), ("action_notes.csv", "x\n"), ("action.pdf", "")], &[]),
        (
            &[
                ("JData_Action_201602.csv", "sku_id,type\n7,5\n"),
                ("JData_Action_201603.tsv", "Type\tSKU ID\n5\t7\n6\t7\n"),
            ],
            &[],
        ),
        (&[("Action/part-0.csv", "1,7,2016-02-01 10:00:00,,like\n2,7,2016-02-01 11:00:00,3,Follow\n")], &[]),
        (&[("action.csv", "product_id,time,type\n7,1/2/2016,like\n7,3/4/2016,like\n")], &[]),
        (&[("action.csv", "other,table\n1,2\n"), ("JData_Action.csv", ACTIONS)], &[]),
        (&[("it's ${x} [1].csv", ACTIONS)], &["--table", "action=it's ${x} [1].csv"]),
        (
            &[("action.csv", "Item No,kind\n7,L\n7,L\n8,C\n")],
            &["--map", "action.product_id=item no", "--map", "type=if(kind = 'L', 'like', 'click')"],
        ),
    ];
    for (files, arguments) in cases {
        let folder = Folder::with(&[files, &[("product.csv", PRODUCTS)][..]].concat());
        let outcome = folder.run(&[&BRANDS, *arguments].concat());
        assert!(outcome.stderr.contains("product: ./product.csv\n"), "{outcome:?}");
        assert_eq!(outcome.ok(), "brand,likes\n70,2\n", "{files:?}");
    }
}

#[test]
fn says_what_is_wrong_with_the_inputs() {
    let good: &[_] = &[("action.csv", ACTIONS)];
    let cases: &[(Files, &[&str], &str)] = &[
        (
            &[],
            &[],
            "looked for action or jdata_action in ., which holds product.csv\nhint: name the file with --table action=FILE",
        ),
        (
            &[("action.csv", "item,type\n1,like\n")],
            &[],
            "which has item, type\nhint: name the column with --map action.product_id=",
        ),
        (&[("action.csv", ACTIONS), ("action.tsv", ACTIONS)], &[], "could be ./action.csv or ./action.tsv"),
        (&[("action.csv", ACTIONS), ("JData_Action.csv", ACTIONS)], &[], "could be ./action.csv or ./JData_Action.csv"),
        (good, &["--table", "actoin=action.csv"], "did you mean `action`?"),
        (good, &["--map", "tpye=kind"], "did you mean `type`?"),
        (good, &["--map", "type=kind"], "`kind`"),
        (good, &["-o", "action.csv"], "also an input"),
        (good, &["-d", "tpo=3"], "did you mean `top`?"),
    ];
    for (files, arguments, message) in cases {
        let folder = Folder::with(&[files, &[("product.csv", PRODUCTS)][..]].concat());
        folder.run(&[&BRANDS, *arguments].concat()).assert_fails(1, message);
    }
    let folder = Folder::with(&[]);
    let file = in_project("testdata/shop/user.csv");
    folder.run(&["report", "funnel", "--data", &file]).assert_fails(1, "several inputs");
    folder.run(&["report", "funel"]).assert_fails(1, "did you mean `funnel`?");
    folder.run(&["report", "funnel"]).assert_fails(1, "--data FOLDER");
    folder.run(&["report", "funnel", "--only", "step"]).assert_fails(1, "did you mean `steps`?");
    folder.run(&["report", "funnel", "-o", "out.csv"]).assert_fails(1, "--only: steps, devices");
}

#[test]
fn runs_a_users_own_file() {
    let folder =
        Folder::with(&[("mine.sql", OWN), ("sales.csv", "Ordered At,qty,price\n2024-01-31,2,3\n2024-02-01,1,4\n")]);
    let run = |more: &[&str]| folder.run(&[&["report", "mine.sql", "--data", "."], more].concat());
    assert_eq!(run(&[]).ok(), "amount,notes\n10,0\nrefunds\n0\n");
    assert_eq!(run(&["-d", "least=5", "--only", "sum"]).ok(), "amount,notes\n6,0\n");
    assert!(run(&["--format", "markdown"]).ok().starts_with("## The \\*sum\\*\n\n| amount | notes |\n"));
    run(&["--map", "day=qty"]).assert_fails(1, "`day` must be a date");
}

#[test]
fn a_reports_time_zone_applies_to_its_inputs() {
    let report = "-- @input t\n-- @column day date\nSET TIME ZONE '+08:00'; SELECT day FROM t";
    let folder = Folder::with(&[("mine.sql", report), ("t.csv", "day,n\n2024-02-01 03:00:00,1\n")]);
    assert_eq!(folder.run(&["report", "mine.sql", "--data", "."]).ok(), "day\n2024-02-01\n");
}

#[test]
fn reads_annotations_and_refuses_bad_ones() {
    let chart = Report::parse("mine", OWN).unwrap().sections.remove(0).chart.unwrap();
    assert_eq!((chart.kind, chart.measures, chart.labels), (ChartKind::Bar, vec!["amount".into()], vec!["day".into()]));
    let cases = [
        ("-- @colum a", "did you mean `column`?"),
        ("\n-- @column a", "must follow an @input (mine, line 2)"),
        ("-- @input t\n-- @column a numbre", "did you mean `number`?"),
        ("-- @result a\n-- @chart donut", "choose from: bar, line"),
        ("--\u{a0}@result\u{a0}a:\u{a0}A\n-- @result a", "already"),
        ("-- @result a\n-- @result a", "already"),
        ("-- @use mall.action: tpye", "did you mean `type`?"),
    ];
    for (text, message) in cases {
        let error = Report::parse("mine", text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn orders_by_time_follows_a_given_calendar() {
    let calendar = "date_value,weekday,date_type,year_month_number,year_quarter\n\
        2019-03-31,7,dayoff,201903,Q1\n2019-04-01,1,workday,201904,Q2\n2019-04-01,1,workday,201904,Q2\n";
    let lines = "orderid,goodsnum,goodsprice,createtime\n\
        1,2,1.25,2019-04-01 23:59:59\n1,1,3,2019-04-01 23:59:59\n2,1,9,2019-04-02 00:00:00\n3,1,1,\n";
    let folder = Folder::with(&[("dim_date.csv", calendar), ("order_goods.csv", lines)]);
    let run = |result| folder.run(&["report", "orders-by-time", "--data", ".", "--only", result]).ok();
    assert_eq!(run("months"), "month,order_count,order_money\n201903,0,0.00\n201904,1,5.50\n");
    assert_eq!(run("left-out"), "order_count,order_money\n2,10.00\n");
}

#[test]
fn an_empty_funnel_step_divides_nothing_by_zero() {
    let (visited, empty) = ("user_id,page\n1,x\n1,x\n", "user_id,page\n");
    let folder = Folder::with(&[
        ("user.csv", "user_id,date,device,sex\n1,2015-01-01,Mobile,Male\n"),
        ("home_page.csv", visited),
        ("search_page.csv", visited),
        ("payment_page.csv", empty),
        ("payment_confirmation.csv", empty),
    ]);
    let steps = folder.run(&["report", "funnel", "--data", ".", "--only", "steps"]).ok();
    let rows =
        ["home_page,1,,1,,", "search_page,1,1,0,0,0.0", "payment_page,0,1,0,1,1.0", "payment_confirmation,0,0,,0,"];
    assert_eq!(Vec::from_iter(steps.lines().skip(1)), rows);
}
