//! The order reports on each shop system's export, with figures worked out by hand.

use super::{rows, run};
use crate::support::Folder;

const REPORTS: [&str; 4] = ["sales", "cohorts", "rfm", "basket"];
const PLAIN: &str = "order_id,customer,ordered_at,product,quantity,amount";

fn plain(more_columns: &str, lines: &str) -> Folder {
    Folder::with(&[("orders.csv", &format!("{PLAIN}{more_columns}\n{lines}"))])
}

/// In each, one customer buys two teas at 5 and a mug at 12 in January, and a tea in March. Another order is void.
#[test]
fn reads_each_export_without_a_mapping() {
    let exports = [
        (
            "orders_export_1.csv",
            "Name,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Cancelled at,Id
#1,a@example.com,paid,27.00,2024-01-20 10:00:00 -0500,2,Tea,5.00,,71
#1,,,,,1,Mug,12.00,,
#2,b@example.com,paid,22.00,2024-02-20 10:00:00 -0500,1,Tea,5.00,2024-02-21 10:00:00 -0500,72
#2,b@example.com,,,2024-02-20 10:00:00 -0500,1,Mug,12.00,,
#3,A@Example.com,paid,10.00,2024-03-20 10:00:00 -0400,1,Tea,5.00,\"\",73",
        ),
        (
            "orders-2024-04-01-09-30-00.csv",
            "Order Number,Order Status,Order Date,Email (Billing),Order Total Amount,Item #,Name,Quantity (- Refund),Item Cost
1,Completed,2024-01-20 10:00,a@example.com,27,1,Tea,2,5
1,Completed,2024-01-20 10:00,a@example.com,27,2,Mug,1,12
2,Failed,2024-02-20 10:00,b@example.com,17,1,Mug,1,12
3,Processing,2024-03-20 10:00,a@example.com,10,1,Tea,1,5",
        ),
        (
            "woocommerce.csv",
            "order_id,order_date,status,order_total,customer_id,billing_email,item_name,item_quantity,item_total
1,2024-01-20 10:00:00,wc-completed,27,0,a@example.com,Tea,2,10
1,2024-01-20 10:00:00,wc-completed,27,0,a@example.com,Mug,1,12
2,2024-02-20 10:00:00,wc-refunded,17,0,b@example.com,Mug,1,12
3,2024-03-20 10:00:00,wc-on-hold,10,4,a@example.com,Tea,1,5",
        ),
        (
            "Sample - Superstore.csv",
            "Row ID,Order ID,Order Date,Ship Date,Customer ID,Customer Name,Product ID,Product Name,Sales,Quantity,Discount
1,CA-2024-1,1/20/2024,1/22/2024,AB-1,Al Bo,T-1,Tea,10,2,0.2
2,CA-2024-1,1/20/2024,1/22/2024,AB-1,Al Bo,M-1,Mug,12,1,0
3,CA-2024-3,3/20/2024,3/22/2024,AB-1,Al Bo,T-1,Tea,5,1,0",
        ),
        (
            "Online Retail.csv",
            "InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country
536365,85123A,Tea,2,1/20/2024 8:26,5,17850,United Kingdom
536365,71053,Mug,1,1/20/2024 8:26,12,17850,United Kingdom
536366,85123A,Tea,3,3/20/2024 8:26,5,17850,United Kingdom
C536367,85123A,Tea,-2,3/21/2024 9:00,5,17850,United Kingdom",
        ),
        (
            "sales_data_sample.csv",
            "ORDERNUMBER,QUANTITYORDERED,PRICEEACH,SALES,ORDERDATE,STATUS,PRODUCTCODE,CUSTOMERNAME
1,2,4,10,1/20/2024 0:00,Shipped,Tea,Al Bo
2,1,12,12,2/20/2024 0:00,Cancelled,Mug,Cy Do
3,1,4,5,3/20/2024 0:00,On Hold,Tea,Al Bo
1,1,4,12,1/20/2024 0:00,Shipped,Mug,Al Bo",
        ),
    ];
    for (name, text) in exports {
        let folder = Folder::with(&[(name, text)]);
        let months = ["2024-01,22.00,1,1,22.00,,,", "2024-02,0.00,0,0,,-1.0,,", "2024-03,5.00,1,1,5.00,,,"];
        assert_eq!(rows(&folder, "sales", "months", &[]), months, "{name}");
        assert_eq!(rows(&folder, "sales", "products", &[]), ["Tea,3,15.00,0.5556,A", "Mug,1,12.00,0.4444,A"], "{name}");
        assert_eq!(
            rows(&folder, "cohorts", "retention", &[]),
            ["2024-01,0,1,1.0", "2024-01,1,0,0.0", "2024-01,2,1,1.0"]
        );
        assert!(rows(&folder, "rfm", "customers", &[])[0].ends_with(",2024-03-20,0,2,27.00,5,2,5"), "{name}");
        assert_eq!(rows(&folder, "basket", "pairs", &[]), ["Mug + Tea,1,0.5,1.0,1.0"], "{name}");
    }
}

#[test]
fn accounts_for_every_line() {
    let folder = plain(
        ",status",
        "1,a,2024-01-01,Tea,1,10,shipped\n1,a,2024-01-01,Mug,1,20,Canceled by buyer\n2,Guest,2024-01-02,Tea,1,40,\n\
         3,b,2024-01-03,,1,80,paid\n3,b,2024-01-03,Tea,1,,\n,c,2024-01-04,Tea,1,160,paid\n4,c,,Tea,1,320,paid\n\
         5,c,2024-01-05,Tea,1,640,已退款\n",
    );
    assert_eq!(rows(&folder, "sales", "totals", &[]), ["130.00,3,2,43.33"]);
    assert_eq!(rows(&folder, "sales", "products", &[]), ["(no product),1,80.00,0.6154,A", "Tea,3,50.00,0.3846,A"]);
    let left_out = [
        "cancelled or refunded lines of counted orders,,1,20.00",
        "no date,,1,320.00",
        "no order number,,1,160.00",
        "已退款,,1,640.00",
    ];
    assert_eq!(rows(&folder, "sales", "left-out", &[]), left_out);
    let remarks = ["a line has no amount,1,80.00", "\"no customer: in revenue, not among customers\",1,40.00"];
    assert_eq!(rows(&folder, "sales", "remarks", &[]), remarks);
    assert_eq!(rows(&folder, "basket", "pairs", &[]), [""; 0]);
}

#[test]
fn never_adds_two_currencies() {
    let folder =
        plain(",currency", "1,a,2024-01-01,Tea,1,9000,JPY\n2,b,2024-01-01,Tea,1,5,usd\n3,b,2024-01-01,Tea,1,6,USD\n");
    assert_eq!(rows(&folder, "sales", "totals", &[]), ["11.00,2,1,5.50"]);
    assert_eq!(rows(&folder, "sales", "left-out", &[]), ["another currency,JPY,1,9000.00"]);
    assert_eq!(rows(&folder, "sales", "totals", &["-d", "currency=jpy"]), ["9000.00,1,1,9000.00"]);
    assert_eq!(rows(&folder, "cohorts", "totals", &[]), ["2,1,0.5,1.5"]);
}

#[test]
fn exports_that_overlap_are_refused() {
    let (january, february) = ("1,a,2024-01-31,Tea,1,5\n", "2,a,2024-02-01,Tea,1,7\n");
    let folder = plain("", january);
    folder.write("orders_2.csv", format!("{PLAIN}\n{february}1,a,2024-01-31,Mug,1,9\n"));
    assert_eq!(rows(&folder, "sales", "totals", &[]), ["21.00,2,1,10.50"]);
    folder.write("orders_2.csv", format!("{PLAIN}\n{january}{february}"));
    run(&folder, "sales", "totals", &[]).assert_fails(1, "order 1 is in more than one file");
}

#[test]
fn equal_products_share_a_class() {
    let lines = [("a", 70), ("c", 10), ("b", 10), ("d", 6), ("e", 4), ("f", -3)];
    let folder = plain("", &lines.map(|(product, amount)| format!("1,x,2024-01-01,{product},1,{amount}\n")).concat());
    let classes = ["A,3,90.00,0.9278", "B,1,6.00,0.0619", "C,2,1.00,0.0103"];
    assert_eq!(rows(&folder, "sales", "classes", &[]), classes);
    assert_eq!(rows(&folder, "sales", "products", &["-d", "top=2"])[1], "b,1,10.00,0.1031,A");
}

#[test]
fn stray_spaces_make_no_second_product_or_customer() {
    let folder = plain("", "1,Al Bo,2024-01-01,Green tea,1,5\n2,Al\u{a0}Bo,2024-01-02,\"Green\u{a0}tea \",1,5\n");
    assert_eq!(rows(&folder, "sales", "products", &[]), ["Green tea,2,10.00,1.0,A"]);
    assert_eq!(rows(&folder, "cohorts", "totals", &[]), ["1,1,1.0,2.0"]);
}

#[test]
fn guesses_neither_an_order_total_nor_a_name() {
    let folder = Folder::with(&[("orders.csv", "Name,Date,Product,Total\nAl,2024-01-01,Tea,9\nAl,2024-01-01,Mug,9\n")]);
    run(&folder, "sales", "totals", &[]).assert_fails(1, "--map orders.order_id=");
    let mapped = ["--map", "order_id=concat(Name, Date)", "--map", "customer=Name"];
    run(&folder, "sales", "totals", &mapped).assert_fails(1, "--map orders.amount=");
    assert_eq!(rows(&folder, "cohorts", "totals", &mapped), ["1,0,0.0,1.0"]);
    let priced = [&mapped[..], &["--map", "price=4.5", "--map", "quantity=1"]].concat();
    assert_eq!(rows(&folder, "sales", "totals", &priced), ["9.00,1,1,9.00"]);
}

#[test]
fn an_unclear_amount_or_date_is_an_error() {
    run(&plain("", "1,a,2024-01-01,Tea,1,\"1,250\"\n"), "sales", "totals", &[]).assert_fails(1, "decimal");
    run(&plain("", "1,a,03/04/2024,Tea,1,5\n"), "sales", "totals", &[]).assert_fails(1, "dateFormat");
    let folder = Folder::with(&[("orders.csv", "order;customer;date;product;qty;price\n1;a;2024-01-01;Tea;1;1.250\n")]);
    run(&folder, "sales", "totals", &[]).assert_fails(1, "decimal");
    let unneeded = plain(",price", "1,a,2024-01-01,Tea,1,5,\"1,250\"\n");
    assert_eq!(rows(&unneeded, "sales", "totals", &[]), ["5.00,1,1,5.00"]);
}

#[test]
fn months_follow_the_time_zone() {
    let folder = plain("", "1,a,2024-01-31 21:30:00 -0500,Tea,1,5\n");
    let zoned = rows(&folder, "sales", "months", &["--conf", "spark.sql.session.timeZone=America/New_York"]);
    assert_eq!(zoned, ["2024-01,5.00,1,1,5.00,,,"]);
}

#[test]
fn runs_on_no_orders_and_on_a_file_of_any_name() {
    for lines in ["", "1,a,2024-01-01,Tea,1,5,void\n"] {
        let folder = Folder::with(&[("may.csv", &format!("{PLAIN},status\n{lines}"))]);
        let all = folder.run(&[&["report", "--data", "may.csv"], &REPORTS[..]].concat()).ok();
        assert!(all.starts_with("revenue,orders,customers,order_value\n0.00,0,0,\nmonth,"), "{all}");
    }
}

#[test]
fn two_orders_of_one_number_are_refused() {
    let folder = plain("", "1001,a@example.com,2024-01-31,Tea,1,5\n");
    for other in ["b@example.com,2024-01-31", "a@example.com,2024-02-01"] {
        folder.write("orders_2.csv", format!("{PLAIN}\n1001,{other},Mug,1,9\n"));
        for report in REPORTS {
            run(&folder, report, "totals", &[]).assert_fails(1, "1001 has different customers or dates");
        }
    }
    let apart = ["--map", "order_id=concat(input_file_name(), order_id)"];
    assert_eq!(rows(&folder, "sales", "totals", &apart), ["14.00,2,1,7.00"]);
    folder.write("orders_2.csv", format!("{PLAIN}\n1001,A@Example.com,,Mug,1,9\n"));
    assert_eq!(rows(&folder, "sales", "totals", &[]), ["14.00,1,1,14.00"]);
}

#[test]
fn a_status_is_void_by_its_words() {
    let void = "Order cancelled,Canceled by buyer,wc-refunded,Fully refunded,expired,Payment failed,checkout-draft,\
        Refund,voided,Cancelled - partially refunded";
    let standing = "Cancellation declined,Refund request rejected,Cancellation requested,partially_refunded,\
        Not cancelled,Return requested,Avoidable delay,paid";
    for (statuses, totals) in [(void, "0.00,0,0,"), (standing, "8.00,8,1,1.00")] {
        let line = |(id, status)| format!("{id},a,2024-01-01,Tea,1,1,{status}\n");
        let folder = plain(",status", &String::from_iter(statuses.split(',').enumerate().map(line)));
        assert_eq!(rows(&folder, "sales", "totals", &[]), [totals]);
    }
}

#[test]
fn an_amount_that_is_no_number_is_an_error_in_its_file() {
    let cases = [
        ("NaN", "`amount` holds NaN or Infinity"),
        ("-Infinity", "NULL)' (./orders.csv)"),
        ("two", "`two` in the column `amount` cannot be read as DOUBLE (./orders.csv, line 3)"),
    ];
    let with = |amount| plain("", &format!("1,a,2024-01-01,Tea,1,5\n2,a,2024-01-01,Tea,1,{amount}\n"));
    for (amount, message) in cases {
        run(&with(amount), "sales", "totals", &[]).assert_fails(1, message);
    }
    assert_eq!(rows(&with("NaN"), "sales", "remarks", &["--csv", "nullValue=NaN"]), ["a line has no amount,1,0.00"]);
}

#[test]
fn a_mapping_never_takes_a_columns_name_for_text() {
    let folder = plain(",Billing Name,Unit Cost", "1,a,2024-01-01,Tea,2,5,Al,3\n2,a,2024-01-01,Tea,1,5,Bo,4\n");
    let map = |mapping| run(&folder, "sales", "totals", &["--map", mapping]);
    for mapping in [r#"customer="Billing Name""#, "customer='billing name'", "customer=lower(`Billing Name`)"] {
        assert!(map(mapping).ok().ends_with("\n10.00,2,2,5.00\n"), "{mapping}");
    }
    map(r#"customer=lower("Billing Name")"#).assert_fails(1, "backticks, as in `Billing Name`");
    map("amount=Unit Cost * quantity").assert_fails(1, "backticks, as in `Unit Cost`");
}

#[test]
fn advice_names_options_and_is_given_once() {
    run(&plain("", "1,a,03/04/2024,Tea,1,5\n"), "sales", "totals", &[]).assert_fails(1, "--csv dateFormat='d/M/y'");
    let folder = plain(",cancelled_at", "1,a,2024-01-31 21:30:00 -0500,Tea,1,5,2024-02-01 09:00:00 -0500\n");
    let told = folder.run(&["report", "sales", "rfm", "--data", "."]).stderr;
    assert!(told.matches("offsets").count() == 1 && told.contains("--conf spark.sql.session.timeZone="), "{told}");
}

#[test]
#[cfg(feature = "html")]
fn names_the_files_that_it_passes_over() {
    let folder = plain("", "1,a,2024-01-01,Tea,1,5\n");
    ["orders (1).csv", "Orders_march.csv", "other.csv"].into_iter().for_each(|name| folder.write(name, PLAIN));
    let told = folder.run(&["report", "sales", "--data", ".", "-o", "page.html"]).stderr;
    assert!(told.contains("note: left out of `orders`: `./orders (1).csv`, `./Orders_march.csv`;"), "{told}");
    assert!(folder.read("page.html").contains("Orders_march.csv"));
}

#[test]
#[cfg(feature = "excel")]
fn takes_a_sheet_or_a_glob_for_its_data() {
    let folder = plain("", "1,a,2024-01-01,Tea,1,5\n");
    folder.sql("COPY (SELECT * FROM 'orders.csv') TO 'My shop.xlsx'");
    for data in ["My shop.xlsx#1", "o*.csv"] {
        assert!(
            folder.run(&["report", "sales", "--data", data, "--only", "totals"]).ok().ends_with("\n5.00,1,1,5.00\n")
        );
    }
}

#[test]
fn three_orders_score_no_higher_than_three() {
    let line = |(id, customer)| format!("{id},{customer},2024-01-01,Tea,1,5\n");
    let folder = plain("", &String::from_iter("aabbccddd".char_indices().map(line)));
    assert!(rows(&folder, "rfm", "customers", &[])[0].ends_with(",3,15.00,5,3,5"));
}
