//! Damaged files give an error that names them.

use parquet::basic::Encoding;
use parquet::file::properties::{WriterProperties, WriterVersion};

use super::files::{Bench, Leaf, footer, foreign_file, own_file};

/// Each byte of `file` in `places`, changed in two ways.
fn mutations(file: &[u8], places: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Vec<u8>)> {
    places.flat_map(move |at| {
        [1 << (at % 8), 0xFF].map(|flipped| {
            let mut copy = file.to_vec();
            copy[at] ^= flipped;
            (at, copy)
        })
    })
}

/// `None` if reading fails, as it then must in the file's name.
fn read(bench: &mut Bench, file: &[u8]) -> Option<String> {
    bench.replace(file);
    let rows = bench.values("SELECT * FROM '${dir}/t.parquet'");
    let rows = rows.inspect_err(|error| assert!(error.to_string().contains("t.parquet"), "{error}"));
    rows.ok().map(|rows| format!("{rows:?}"))
}

#[test]
fn a_changed_page_of_stoas_own_never_gives_another_value() {
    let mut bench = Bench::new();
    let query = "SELECT id * id AS n, nullif(string(id % 3), '1') AS s, 'prefix ' || id AS p, id / 2 AS d, \
                 sequence(0, id % 3) AS a FROM range(20)";
    let file = own_file(&mut bench.session, query);
    let (intact, pages) = (read(&mut bench, &file).unwrap(), footer(&file).row_group(0).compressed_size() as usize);
    for (at, damaged) in mutations(&file, 0..file.len()) {
        // The footer has no checksum, so there a change can rename a column or give it another type.
        assert!(read(&mut bench, &damaged).is_none_or(|rows| rows == intact || at >= pages + 4), "byte {at}");
    }
    for length in (0..file.len()).step_by(7) {
        assert_eq!(read(&mut bench, &file[..length]), None, "{length} bytes");
    }
}

#[test]
fn pages_without_checksums_are_checked_as_they_are_decoded() {
    let texts = || Leaf::flat(["alpha", "alphabet and more", "NULL", "beta", "alpha"]);
    let numbers = || Leaf::flat([1, 100, -7, 100, 9]);
    let cases = [
        ("optional binary c;", texts(), Encoding::PLAIN),
        ("optional binary c;", texts(), Encoding::RLE_DICTIONARY),
        ("optional binary c;", texts(), Encoding::DELTA_BYTE_ARRAY),
        ("optional binary c;", texts(), Encoding::DELTA_LENGTH_BYTE_ARRAY),
        ("required int64 c;", numbers(), Encoding::DELTA_BINARY_PACKED),
        ("required float c;", numbers(), Encoding::BYTE_STREAM_SPLIT),
        ("required double c;", numbers(), Encoding::ALP),
        ("optional boolean c;", Leaf::flat(["true", "NULL", "false"]), Encoding::RLE),
        ("optional group c (LIST) { repeated int32 array; }", Leaf::nested("1 2 3", "22012", "01000"), Encoding::PLAIN),
    ];
    let (mut bench, mut versions) =
        (Bench::new(), [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0].into_iter().cycle());
    for (schema, leaf, encoding) in cases {
        let properties = WriterProperties::builder().set_writer_version(versions.next().unwrap());
        let properties = match encoding {
            Encoding::RLE_DICTIONARY => properties,
            _ => properties.set_dictionary_enabled(false).set_encoding(encoding),
        };
        let file = foreign_file(schema, properties, &[vec![leaf]]);
        assert!(read(&mut bench, &file).is_some());
        let pages = 4..4 + footer(&file).row_group(0).compressed_size() as usize;
        let refused = mutations(&file, pages).filter(|(_, damaged)| read(&mut bench, damaged).is_none());
        assert!(refused.count() > 20, "{encoding}");
    }
}
