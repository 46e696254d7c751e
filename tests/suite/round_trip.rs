//! What Stoa writes as CSV or TSV, it reads back to the same values, given the same types.

use proptest::prelude::*;
use proptest::sample::select;
use stoa::{DataType, Output, Session, Value, Vector};

use crate::support::Folder;

/// Pieces of text that mean something to a CSV reader.
#[rustfmt::skip]
const PIECES: [&str; 26] = [
    "", " ", "\t", "\n", "\r", "\r\n", "\"", ",", ";", "|", "\\", "#", "\u{feff}", "NULL", "\\N", "NA", "Total", "合计",
    "sep=;", "a", "b", "007", "1.5", "2024-01-31", "é", "a value too long to lie in its view",
];

fn values_of(data_type: &DataType) -> BoxedStrategy<Value> {
    let present = match data_type {
        DataType::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        DataType::BigInt => any::<i64>().prop_map(Value::Int).boxed(),
        DataType::Double => (any::<f64>() | prop::num::f64::INFINITE).prop_map(Value::Double).boxed(),
        &DataType::Decimal { scale, .. } => {
            (1 - 10_i128.pow(30)..10_i128.pow(30)).prop_map(move |unscaled| Value::Decimal { unscaled, scale }).boxed()
        }
        DataType::Date => (-700_000..2_900_000).prop_map(Value::Date).boxed(),
        DataType::Timestamp => (-6 * 10_i64.pow(16)..25 * 10_i64.pow(16)).prop_map(Value::Timestamp).boxed(),
        _ => prop::collection::vec(select(&PIECES[..]), 0..4).prop_map(|pieces| pieces.concat().into()).boxed(),
    };
    prop_oneof![3 => present, 1 => Just(Value::Null)].boxed()
}

fn tables() -> impl Strategy<Value = (Vec<DataType>, Vec<Vec<Value>>)> {
    use DataType::*;
    let types = vec![
        String,
        String,
        String,
        String,
        Boolean,
        BigInt,
        Double,
        Decimal { precision: 30, scale: 4 },
        Date,
        Timestamp,
    ];
    prop::collection::vec(select(types), 1..4).prop_flat_map(|types| {
        (prop::collection::vec(Vec::from_iter(types.iter().map(values_of)), 0..8), Just(types))
            .prop_map(|(rows, types)| (types, rows))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reads_back_what_it_wrote(
        (types, rows) in tables(),
        file in select(&["t.csv", "t.tsv", "t.csv.gz"][..]),
        null in select(&["", "", "\\N", "NULL"][..]),
    ) {
        let (folder, mut session) = (Folder::with(&[]), Session::new());
        let names = ["a", "b", "c"].into_iter().zip(&types);
        let column = |index: usize| Vector::of(types[index].clone(), rows.iter().map(|row| row[index].clone())).unwrap();
        session.register("written", names.clone().enumerate().map(|(index, (name, _))| (name, column(index))))?;
        let mut output = Output::file(folder.path(file), None)?.with_null(null);
        session.write("SELECT * FROM written", &mut output)?;
        output.finish()?;

        // Two things cannot be told apart from NULL or from nothing, and then the user must get a note.
        let is_blank = |row: &Vec<Value>| null.is_empty() && row.iter().all(Value::is_null);
        let loses_rows = types.iter().all(|data_type| *data_type == DataType::String) && rows.iter().any(is_blank);
        let is_lossy = loses_rows || (!null.is_empty() && rows.concat().contains(&null.into()));
        prop_assert_eq!(session.take_notes().len(), usize::from(is_lossy));
        if !is_lossy {
            let columns = Vec::from_iter(names.map(|(name, data_type)| format!("{name} {data_type}"))).join(", ");
            if !null.is_empty() {
                session.set_csv_default("nullValue", null)?;
            }
            let path = folder.path(file);
            session.execute(&format!("CREATE TEMPORARY TABLE t ({columns}) USING csv OPTIONS (path '{}')", path.display()))?;
            prop_assert_eq!(session.query("SELECT * FROM t")?.into_values()?, rows);
        }
    }
}
