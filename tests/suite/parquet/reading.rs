//! Types, encodings, codecs and arrays as another writer stores them.

use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterVersion};

use super::files::{Bench, Leaf, footer, foreign_file};

#[test]
fn gives_each_stored_type_its_sql_type() {
    let cases = [
        ("boolean c", "true NULL false", "boolean", "true;NULL;false"),
        ("int32 c (INTEGER(8,true))", "-128 127", "tinyint", "-128;127"),
        ("int32 c (INT_16)", "-32768", "smallint", "-32768"),
        ("int32 c (INTEGER(8,false))", "255", "smallint", "255"),
        ("int32 c (UINT_16)", "65535", "int", "65535"),
        ("int32 c (INTEGER(32,false))", "4294967295 1", "bigint", "4294967295;1"),
        ("int64 c (UINT_64)", "18446744073709551615 0", "decimal(20,0)", "18446744073709551615;0"),
        ("float c", "0.1 NaN -inf", "float", "0.1;NaN;-Infinity"),
        ("int32 c (DECIMAL(9,2))", "-123456789", "decimal(9,2)", "-1234567.89"),
        ("int64 c (DECIMAL(18,18))", "5", "decimal(18,18)", "0.000000000000000005"),
        (
            "binary c (DECIMAL(5,1))",
            "0xff 0x0100 0xffffffffffffffffffffffffffffffffff80",
            "decimal(5,1)",
            "-0.1;25.6;-12.8",
        ),
        ("fixed_len_byte_array(9) c (DECIMAL(21,0))", "0xff0000000000000000", "decimal(21,0)", "-18446744073709551616"),
        ("int32 c (DATE)", "-1 19753", "date", "1969-12-31;2024-01-31"),
        ("int64 c (TIMESTAMP_MILLIS)", "-1", "timestamp", "1969-12-31 23:59:59.999"),
        ("int64 c (TIMESTAMP(MICROS,true))", "1", "timestamp", "1970-01-01 00:00:00.000001"),
        (
            "int64 c (TIMESTAMP(NANOS,false))",
            "-1 1999",
            "timestamp",
            "1969-12-31 23:59:59.999999;1970-01-01 00:00:00.000001",
        ),
        ("int96 c", "2440587/3600000001000 5373484/0", "timestamp", "1969-12-31 01:00:00.000001;9999-12-31 00:00:00"),
        ("binary c", "bare 0xe7bbbfe88cb6", "string", "bare;绿茶"),
        ("binary c (ENUM)", "red", "string", "red"),
        ("fixed_len_byte_array(2) c", "ab é", "string", "ab;é"),
        ("int32 c (UNKNOWN)", "NULL NULL", "void", "NULL;NULL"),
    ];
    let mut bench = Bench::new();
    for (column, cells, type_name, expected) in cases {
        for dictionary in [false, true] {
            let properties = WriterProperties::builder().set_dictionary_enabled(dictionary);
            bench
                .load(&foreign_file(&format!("optional {column};"), properties, &[vec![Leaf::flat(cells.split(' '))]]))
                .unwrap();
            assert_eq!(bench.session.query("SELECT c FROM t").unwrap().fields()[0].data_type.to_string(), type_name);
            bench.expect("SELECT c FROM t", expected);
        }
    }
}

#[test]
fn refuses_a_column_only_when_it_is_read() {
    let cases = [
        ("optional int64 c (TIME(MICROS,false));", "1", "of type time"),
        ("optional fixed_len_byte_array(16) c (UUID);", "0123456789abcdef", "of type uuid"),
        ("optional fixed_len_byte_array(2) c (FLOAT16);", "0x003c", "of type float16"),
        ("optional fixed_len_byte_array(12) c (INTERVAL);", "0123456789ab", "of type interval"),
        ("optional binary c (DECIMAL(40,2));", "0x01", "of type decimal(40,2)"),
        ("optional group c { required int32 x; }", "1", "of type struct"),
        ("optional group c (MAP) { repeated group key_value { required int32 key; } }", "", "of type map"),
        ("optional group c (LIST) { repeated group array { required int32 x; } }", "", "of type array<struct>"),
        ("optional binary c;", "0xff", "not UTF-8"),
        ("optional fixed_len_byte_array(1) c;", "0xc3", "not UTF-8"),
        ("optional int32 c (INT_8);", "128", "range of tinyint"),
        ("optional int32 c (DECIMAL(2,0));", "-100", "range of decimal(2,0)"),
        ("optional int64 c (TIMESTAMP_MILLIS);", "9223372036854776", "range of timestamp"),
    ];
    let mut bench = Bench::new();
    for (column, cell, message) in cases {
        let leaf = if cell.is_empty() { Leaf::nested("1", "2", "0") } else { Leaf::flat([cell]) };
        let schema = format!("{column} required int32 after;");
        bench.load(&foreign_file(&schema, WriterProperties::builder(), &[vec![leaf, Leaf::flat([7])]])).unwrap();
        bench.expect("SELECT after FROM t", "7");
        bench.expect("SELECT * FROM t", &format!("error: {message}"));
        bench.expect("SELECT count(c) FROM t", "error: t.parquet");
    }
}

#[test]
fn a_character_may_not_span_two_values() {
    let file = foreign_file(
        "required fixed_len_byte_array(1) c;",
        WriterProperties::builder(),
        &[vec![Leaf::flat(["0xc3", "0xa9"])]],
    );
    let mut bench = Bench::new();
    bench.load(&file).unwrap();
    bench.expect("SELECT c FROM t", "error: not UTF-8");
}

#[test]
fn reads_every_encoding_codec_and_page_version() {
    use Encoding::{
        BYTE_STREAM_SPLIT, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, PLAIN, RLE, RLE_DICTIONARY,
    };
    type Cell = fn(i64) -> String;
    let integers = &[PLAIN, RLE_DICTIONARY, DELTA_BINARY_PACKED, BYTE_STREAM_SPLIT][..];
    let floats = &[PLAIN, RLE_DICTIONARY, BYTE_STREAM_SPLIT, Encoding::ALP][..];
    let cases: [(&str, Cell, &[Encoding]); 7] = [
        ("boolean", |n| (n % 3 == 0 || n > 300).to_string(), &[PLAIN, RLE]),
        ("int32", |n| (n as i32).wrapping_pow(7).to_string(), integers),
        ("int64", |n| n.wrapping_pow(9).to_string(), integers),
        ("float", |n| format!("{n}.5"), floats),
        ("double", |n| format!("-{n}.25"), floats),
        (
            "binary",
            |n| "长名字".repeat(n as usize % 19) + &n.to_string(),
            &[PLAIN, RLE_DICTIONARY, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
        ),
        (
            "fixed_len_byte_array(5)",
            |n| format!("{n:05}"),
            &[PLAIN, RLE_DICTIONARY, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT],
        ),
    ];
    let codecs = ["uncompressed", "snappy", "gzip(1)", "brotli(1)", "lz4", "lz4_raw", "zstd(1)"];
    let mut codecs = codecs.iter().map(|name| name.parse::<Compression>().unwrap()).cycle();
    let mut bench = Bench::new();
    for (physical, cell, encodings) in cases {
        let is_null = |row| row % 7 == 3 || (400..700).contains(&row);
        let cells: Vec<_> = (0..1500).map(|row| if is_null(row) { "NULL".into() } else { cell(row / 2) }).collect();
        for (&encoding, version) in
            encodings.iter().flat_map(|it| [(it, WriterVersion::PARQUET_1_0), (it, WriterVersion::PARQUET_2_0)])
        {
            let properties = WriterProperties::builder()
                .set_writer_version(version)
                .set_compression(codecs.next().unwrap())
                .set_write_batch_size(50)
                .set_data_page_row_count_limit(150)
                .set_dictionary_enabled(encoding == RLE_DICTIONARY)
                // The dictionary overflows part of the way through.
                .set_dictionary_page_size_limit(1000);
            let properties = if encoding == RLE_DICTIONARY { properties } else { properties.set_encoding(encoding) };
            let schema = format!("optional {physical} c; required int32 n;");
            let properties = properties.set_column_encoding("n".into(), PLAIN);
            let file = foreign_file(&schema, properties, &[vec![Leaf::flat(&cells), Leaf::flat(0..1500)]]);
            let is_used = footer(&file).row_group(0).column(0).encodings().any(|used| used == encoding);
            assert!(is_used || physical.starts_with("fixed") && version == WriterVersion::PARQUET_1_0, "{encoding}");
            bench.load(&file).unwrap();
            for batch_rows in [7, 4096] {
                bench.session.execute(&format!("SET stoa.batchRows = {batch_rows}")).unwrap();
                bench.expect("SELECT c FROM t", &cells.join(";"));
                let few = Vec::from_iter(cells.iter().step_by(370).map(String::as_str));
                bench.expect("SELECT c FROM t WHERE n % 370 = 0", &few.join(";"));
            }
        }
    }
}

#[test]
fn reads_arrays_in_the_standard_and_the_older_forms() {
    let list = |inner: &str| format!("group c (LIST) {{ repeated {inner} }}");
    let standard = list("group list { optional int32 element; }");
    let cases = [
        (format!("optional {standard}"), Leaf::nested("1 2 3", "323013", "011000"), r#""[1, null, 2]";NULL;[];[3]"#),
        (
            format!("required {}", list("group bag { required int32 x; }")),
            Leaf::nested("1 2", "011", "001"),
            r#"[];"[1, 2]""#,
        ),
        (format!("optional {}", list("int32 array;")), Leaf::nested("1 2", "2201", "0100"), r#""[1, 2]";NULL;[]"#),
        ("repeated int32 c;".into(), Leaf::nested("1 2 3", "1101", "0100"), r#""[1, 2]";[];[3]"#),
        (
            format!("optional {}", list(&format!("group list {{ optional {standard} }}"))),
            Leaf::nested("1 2", "5423501", "0211100"),
            r#""[[1, null], null, [], [2]]";NULL;[]"#,
        ),
    ];
    let mut bench = Bench::new();
    for (schema, leaf, expected) in cases {
        let properties = WriterProperties::builder().set_write_batch_size(1).set_data_page_row_count_limit(1);
        bench.load(&foreign_file(&schema, properties, &[vec![leaf]])).unwrap();
        for batch_rows in [1, 100] {
            bench.expect(&format!("SET stoa.batchRows = {batch_rows}; SELECT c FROM t"), expected);
        }
    }
}

#[test]
fn a_time_without_a_zone_shows_the_same_clock_in_any_zone() {
    let schema = "required int64 clock (TIMESTAMP(MILLIS,false)); required int64 instant (TIMESTAMP(MILLIS,true));";
    let mut bench = Bench::new();
    bench.load(&foreign_file(schema, WriterProperties::builder(), &[vec![Leaf::flat([0]); 2]])).unwrap();
    let query = "SET TIME ZONE 'Asia/Shanghai'; SELECT * FROM t WHERE clock = TIMESTAMP '1970-01-01 00:00:00'";
    bench.expect(query, "1970-01-01 00:00:00,1970-01-01 08:00:00");
}

#[test]
fn refuses_dates_that_the_legacy_calendar_would_shift() {
    let mut bench = Bench::new();
    for (day, expected) in [(-141_427, "1582-10-15"), (-141_428, "error: legacy calendar")] {
        let note = KeyValue::new("org.apache.spark.legacyDateTime".into(), String::new());
        let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![note]));
        bench.load(&foreign_file("required int32 c (DATE);", properties, &[vec![Leaf::flat([day])]])).unwrap();
        bench.expect("SELECT c FROM t", expected);
    }
}
