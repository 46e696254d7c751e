//! Properties that hold the vector scan equal to `csv-core`, and the vector conversions equal to plain parsing.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::blocks::Block;
use super::dialect::Dialect;
use super::index::Index;
use super::isa;
use super::masks::VectorIndexer;
use super::oracle::{assert_all_ways_agree, levels};
use super::split::Splitter;
use crate::column::Value;

/// A field that is plain, quoted or has an inch mark, with `padding` around it.
fn field(padding: &'static str) -> impl Strategy<Value = String> {
    let quoted = "[ab ,\"\r\né]{0,20}|[a\n,\"]{25,200}".prop_map(|text| format!("\"{}\"", text.replace('"', "\"\"")));
    (padding, prop_oneof![9 => "[a-cé]{1,18}", 9 => quoted, 1 => "a[a\"]{1,3}"], padding)
        .prop_map(|(left, text, right)| left + &text + &right)
}

/// Rows of one width, with line ends of every kind.
fn table(padding: &'static str) -> impl Strategy<Value = String> {
    let row = move |width| (vec(field(padding), width), select(&["\n", "\r\n", "\r"][..]));
    (1..5usize)
        .prop_flat_map(move |width| vec(row(width), 1..80))
        .prop_map(|rows| rows.into_iter().map(|(fields, end)| fields.join(",") + end).collect())
}

/// Columns that are mostly of one kind each, with a stray value or byte now and then.
fn untidy_table() -> impl Strategy<Value = Vec<u8>> {
    const KINDS: [&str; 12] = [
        "-?[1-9][0-9]{0,5}",
        "[1-9][0-9]{13,19}",
        "-?[1-9]\\.[0-9]{1,3}",
        "\"[1-9],[0-9]{2,3}\"",
        "[$€]?[1-9](\\.[0-9]{3})?",
        "[+0]?[1-9]( 100|e3|e-3)?",
        "2024-0[1-3]-[0-3][1-9]( [01][0-9]:30(:00)?Z?)?",
        "[01]?[1-4]/[01]?[1-3]/(20)?24",
        "true|FALSE",
        "|NA|\"\"|NaN",
        " ?[a-c]{0,14} ?",
        "\"[a,\n]{0,6}(\"\"|\\\\\")?\"",
    ];
    let cell = |kind: &'static str| prop_oneof![25 => kind, 1 => select(&KINDS[..]).prop_flat_map(|other| other)];
    let row = move |kinds: &Vec<&'static str>| kinds.iter().map(|kind| cell(kind)).collect::<Vec<_>>();
    let rows = vec(select(&KINDS[..]), 1..4).prop_flat_map(move |kinds| vec(row(&kinds), 1..30));
    (rows, vec((any::<usize>(), select(&b"\"\n\r,# \xFF"[..])), 0..3)).prop_map(|(rows, strays)| {
        let header = ["x", "y", "z"][..rows[0].len()].join(",");
        let mut text = rows.iter().fold(header, |text, row| text + "\n" + &row.join(",")).into_bytes();
        strays.into_iter().for_each(|(at, byte)| text.insert(at % text.len(), byte));
        text
    })
}

fn read_with_csv_core(mut text: &[u8]) -> Vec<Vec<String>> {
    let (mut reader, mut rows, mut row, mut value) = (csv_core::Reader::new(), Vec::new(), Vec::new(), [0; 1024]);
    while let (csv_core::ReadFieldResult::Field { record_end }, read, written) = reader.read_field(text, &mut value) {
        text = &text[read..];
        row.push(format!("{:?}", Value::from(str::from_utf8(&value[..written]).unwrap())));
        rows.extend(record_end.then(|| std::mem::take(&mut row)));
    }
    rows
}

/// Whether each instruction set takes `text`. Panics if one that does disagrees with `csv-core`.
fn is_indexed_by_vectors(text: &str, escape: Option<u8>) -> bool {
    let dialect = Dialect { separator: b',', quote: Some(b'"'), escape, comment: None, trims: true };
    let block = Block::joined(&[text.as_bytes()], 0, false);
    let (mut expected, mut index) = (Index::default(), Index::default());
    Splitter::new(None).split(&block.bytes, block.range(), dialect, false, &mut expected);
    levels().all(|level| {
        let indexer = VectorIndexer { bytes: &block.bytes, range: block.range(), dialect, index: &mut index };
        let is_regular = isa::run(level, indexer);
        let same =
            (&index.bounds, index.rows, &index.misquoted) == (&expected.bounds, expected.rows, &expected.misquoted);
        assert!(same || !is_regular, "{level:?}");
        is_regular
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn well_formed_text_reads_as_in_csv_core(text in table(""), seed in 0..10_000usize) {
        let options = [("sep", ","), ("header", "false"), ("inferSchema", "false")];
        let (_, rows, _) = assert_all_ways_agree(text.as_bytes(), &options, seed).unwrap();
        prop_assert_eq!(rows, read_with_csv_core(text.as_bytes()));
    }

    #[test]
    fn padding_quotes_and_line_ends_stay_on_the_vector_path(text in table("[ \t]{0,2}| {0,90}")) {
        prop_assert!(is_indexed_by_vectors(&text, None));
    }

    #[test]
    fn fields_of_any_density_are_all_found(text in "[a,]{0,200}|[a-h,]{0,200}|[,\n]{0,200}") {
        prop_assert!(is_indexed_by_vectors(&text, None));
    }

    #[test]
    fn vectors_refuse_what_they_would_misread(filler in 4_070..4_100usize, text in "[a\", \r\n]{0,30}|\"[a\"\\\\]{0,9}\",a") {
        // The text straddles two tiles.
        for escape in [None, Some(b'\\')] {
            let is_regular = is_indexed_by_vectors(&("a".repeat(filler) + "," + &text), escape);
            prop_assert!(is_regular || text.contains('"'));
        }
    }

    #[test]
    fn untidy_files_read_the_same_in_every_way(
        text in untidy_table(),
        option in select(&[
            ("multiLine", "true"), ("mode", "DROPMALFORMED"), ("mode", "PERMISSIVE"), ("skipFooter", "2"), ("comment", "#"),
            ("nullValue", "NA"), ("dateFormat", "d/M/y"), ("decimal", ","), ("quote", ""), ("encoding", "latin1"),
        ][..]),
        seed in 0..10_000usize,
    ) {
        if let Err(message) = assert_all_ways_agree(&text, &[option], seed) {
            prop_assert!(message.contains(", line ") && message.contains("hint: "), "{}", message);
        }
    }

    #[test]
    fn plain_numbers_convert_exactly(
        numbers in vec("-?(0|[1-9][0-9]{0,6})(\\.[0-9]{1,2})?", 1..40),
        long in vec("-?[1-9][0-9]{0,14}(\\.[0-9]{1,9})?|0\\.[0-9]{1,17}", 0..3),
        has_signs: bool,
        seed in 0..10_000usize,
    ) {
        let mut numbers = [numbers, long].concat();
        numbers.iter_mut().for_each(|number| number.retain(|c| has_signs || c != '-'));
        let cents = |number: &str| crate::column::parse::decimal(number.as_bytes(), 18, 2).unwrap();
        let row = |number: &String| {
            let whole = number.split('.').next().unwrap();
            let text = format!("{number},{number},{whole},{whole}.00,\"{}\"\n", number.replace('.', ","));
            let (double, whole) = (Value::Double(number.parse().unwrap()), Value::Int(whole.parse().unwrap()));
            let values = [double.clone(), Value::Decimal { unscaled: cents(number), scale: 2 }, whole.clone(), whole, double];
            (text, values.map(|value| format!("{value:?}")).to_vec())
        };
        let (text, expected): (String, Vec<_>) = numbers.iter().chain([&"0.5".into()]).map(row).unzip();
        let types = ("types", "_c0 DOUBLE, _c1 DECIMAL(18, 2), _c3 BIGINT");
        let (_, rows, _) = assert_all_ways_agree(text.as_bytes(), &[types, ("header", "false")], seed).unwrap();
        prop_assert_eq!(rows, expected);
    }
}
