//! What Stoa writes reads back the same, in Stoa and in the `parquet` crate.

use parquet::basic::Encoding;
use parquet::file::reader::{FileReader, SerializedFileReader};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use stoa::{DataType, Field, IntervalUnit, Value, Vector};

use super::files::{Bench, footer, own_file};

fn any_type() -> impl Strategy<Value = DataType> {
    use DataType::{
        BigInt, Boolean, Date, Decimal, Double, Float, Int, Interval, SmallInt, String, Timestamp, TinyInt,
    };
    let mut scalars = vec![Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, String, String, Date, Timestamp];
    scalars.extend([9, 18, 19, 38].map(|precision| Decimal { precision, scale: 3 }));
    scalars.push(Interval { start: IntervalUnit::Year, end: IntervalUnit::Month });
    scalars.push(Interval { start: IntervalUnit::Day, end: IntervalUnit::Second });
    let nest = |(scalar, depth)| (0..depth).fold(scalar, |element, _| DataType::array(element));
    (select(scalars), select(vec![0, 0, 0, 1, 2])).prop_map(nest)
}

fn any_value(data_type: &DataType) -> BoxedStrategy<Value> {
    let value = match *data_type {
        DataType::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        DataType::Float => proptest::num::f32::ANY.prop_map(|it| Value::Double(it.into())).boxed(),
        DataType::Double => proptest::num::f64::ANY.prop_map(Value::Double).boxed(),
        DataType::String => "(a long and often shared prefix, 前缀 )?.{0,20}".prop_map(Value::String).boxed(),
        DataType::Date => any::<i32>().prop_map(Value::Date).boxed(),
        DataType::Timestamp => any::<i64>().prop_map(Value::Timestamp).boxed(),
        DataType::Interval { end: IntervalUnit::Month, .. } => {
            any::<i32>().prop_map(|it| Value::Months(it.into())).boxed()
        }
        DataType::Interval { .. } => any::<i64>().prop_map(Value::Micros).boxed(),
        DataType::Decimal { precision, scale } => {
            let greatest = 10_i128.pow(precision.into()) - 1;
            (-greatest..=greatest).prop_map(move |unscaled| Value::Decimal { unscaled, scale }).boxed()
        }
        DataType::Array(ref element) => vec(any_value(element), 0..4).prop_map(Value::Array).boxed(),
        _ => {
            let (least, greatest) = data_type.integer_range().unwrap();
            prop_oneof![least..=greatest, Just(least), Just(greatest)].prop_map(Value::Int).boxed()
        }
    };
    prop_oneof![5 => value, 1 => Just(Value::Null)].boxed()
}

/// Runs of values from a pool, so that some columns suit a dictionary and some do not.
fn any_column() -> impl Strategy<Value = (DataType, Vec<Value>)> {
    any_type().prop_flat_map(|data_type| {
        let runs = vec((any::<Index>(), prop_oneof![30 => Just(1), 1 => 1..100_usize]), 0..300);
        (vec(any_value(&data_type), 1..200), runs).prop_map(move |(pool, runs)| {
            let values = runs.iter().flat_map(|(index, length)| vec![index.get(&pool).clone(); *length]);
            (data_type.clone(), values.collect())
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn any_column_survives((data_type, values) in any_column(), batch_rows in select(vec![3, 64, 4096])) {
        let mut bench = Bench::new();
        bench.session.execute(&format!("SET stoa.batchRows = {batch_rows}")).unwrap();
        bench.session.register("given", [("c", Vector::of(data_type.clone(), values.clone()).unwrap())]).unwrap();
        let file = own_file(&mut bench.session, "SELECT c FROM given");
        bench.load(&file).unwrap();
        let rows = bench.session.query("SELECT c FROM t").unwrap();
        prop_assert_eq!(rows.fields(), [Field::new("c", data_type)]);
        // Through their text, so that NaN equals NaN and the two zeros differ.
        prop_assert_eq!(format!("{:?}", rows.into_values().unwrap().concat()), format!("{values:?}"));
    }
}

#[test]
fn another_reader_gets_the_same_rows_from_each_encoding() {
    let query = "SELECT int(id * id - 7) AS n, nullif('k' || id % 3, 'k1') AS k, 'prefix ' || id AS p, id % 2 = 0 AS b, \
                 array_repeat(id, int(id % 3)) AS a FROM range(40000)";
    let file = own_file(&mut Bench::new().session, query);
    let (footer, encodings) =
        (footer(&file), [Encoding::DELTA_BINARY_PACKED, Encoding::RLE_DICTIONARY, Encoding::DELTA_BYTE_ARRAY]);
    for (column, encoding) in footer.row_group(0).columns().iter().zip(encodings) {
        assert!(column.encodings().any(|used| used == encoding), "{encoding}");
    }
    let reader = SerializedFileReader::new(bytes::Bytes::from(file)).unwrap();
    let mut rows = reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string());
    for id in 0..40000_i64 {
        let (n, k, b) = (id * id - 7, ["\"k0\"", "null", "\"k2\""][id as usize % 3], id % 2 == 0);
        let a = vec![id; id as usize % 3];
        assert_eq!(rows.next().unwrap(), format!("{{n: {n}, k: {k}, p: \"prefix {id}\", b: {b}, a: {a:?}}}"));
    }
    assert_eq!(rows.next(), None);
}

#[test]
fn a_column_that_stops_repeating_goes_on_without_its_dictionary() {
    let (late, unique) = ("if(id < 20000, NULL, id % 5)", "if(id < 40000, string(id % 3), 'v' || id)");
    let mut bench = Bench::new();
    let file = own_file(&mut bench.session, &format!("SELECT id, {late} AS late, {unique} AS u FROM range(90000)"));
    let footer = footer(&file);
    let column = footer.row_group(0).column(2);
    assert!(
        [Encoding::RLE_DICTIONARY, Encoding::DELTA_BYTE_ARRAY]
            .iter()
            .all(|it| column.encodings().any(|used| used == *it))
    );
    let statistics = column.statistics().unwrap();
    assert_eq!([statistics.min_bytes_opt(), statistics.max_bytes_opt()], [Some(&b"0"[..]), Some(b"v89999")]);

    bench.load(&file).unwrap();
    bench.expect(&format!("SELECT count_if(late <=> {late} AND u = {unique}) FROM t"), "90000");
    let reader = SerializedFileReader::new(bytes::Bytes::from(file)).unwrap();
    let last = reader.get_row_iter(None).unwrap().last().unwrap().unwrap();
    assert_eq!(last.to_string(), "{id: 89999, late: 4, u: \"v89999\"}");
}

#[test]
fn row_groups_keep_their_order_and_shrink_to_fit_the_memory() {
    let mut bench = Bench::new();
    bench.session.set_memory_limit(4 << 20);
    // The dictionaries of `slow` fill up and are replaced. That of `id` is given up. Nothing compresses `noise`.
    let file = own_file(
        &mut bench.session,
        "SELECT id, double(id div 4) AS slow, string(id % 7) AS few, rand(1) AS noise FROM range(1700000)",
    );
    assert!(footer(&file).num_row_groups() > 4);
    bench.session.set_memory_limit(1 << 30);
    bench.load(&file).unwrap();
    bench.expect("SELECT count(*), count_if(slow = id div 4 AND few = string(id % 7)) FROM t", "1700000,1700000");
    bench.expect("SELECT id FROM t WHERE id % 400000 = 1", "1;400001;800001;1200001;1600001");
}

#[test]
fn refuses_columns_that_spark_cannot_store() {
    let bench = Bench::new();
    let cases =
        [("SELECT 1 AS a, 2 AS A", "two columns named `A`"), ("SELECT array(NULL) AS a", "of type array<void>")];
    for (query, message) in cases {
        bench.folder.run(&["-e", query, "-o", "x.parquet"]).assert_fails(1, message);
        assert!(bench.folder.names().is_empty());
    }
}
