//! What a page rests on: the files and rows that were read, and the dates in them.

use minijinja::{Value as View, context};

use super::notation::{counted, grouped};
use super::table::readable;
use crate::column::calendar::split_day;
use crate::column::{Zone, print};
use crate::runtime::{Period, Periods, Read};
use crate::sql::redact;

/// Of a folder, only so many files are named.
const NAMED_FILES: usize = 24;

/// The first and last day.
fn days(period: &Period, zone: &Zone) -> [i64; 2] {
    period.ends.map(|end| if period.has_time { split_day(zone.local(end)).0 } else { end })
}

fn written(days: [i64; 2]) -> String {
    let [first, last] = days.map(|day| {
        let mut text = Vec::new();
        print::date(&mut text, day);
        String::from_utf8_lossy(&text).into_owned()
    });
    if first == last { first } else { format!("{first} to {last}") }
}

pub fn periods(periods: &Periods, zone: &Zone) -> View {
    let view = |period: &Period| context! { column => readable(&period.column), days => written(days(period, zone)) };
    View::from_iter(periods.0.iter().map(view))
}

/// The numbered parts of a stored table mean nothing to a reader.
fn file_names(read: &Read) -> Vec<String> {
    let names = read.files.iter().filter_map(|path| path.file_name()).map(|name| name.to_string_lossy().into_owned());
    names.filter(|name| !name.starts_with("part-")).collect()
}

pub fn source(read: &Read, zone: &Zone) -> View {
    let mut files = file_names(read);
    if files.len() > NAMED_FILES {
        let more = format!("and {} more", files.drain(NAMED_FILES..).count());
        files.push(more);
    }
    let is_named = matches!(&files[..], [only] if read.label.contains(only.as_str()));
    context! {
        label => readable(&redact(&read.label)),
        files => (!is_named).then(|| readable(&redact(&files.join(", "))).into_owned()),
        rows => read.rows.map_or("–".into(), |rows| grouped(&rows.to_string())),
        periods => periods(&read.periods, zone),
    }
}

/// A line for under the title. It names dates only if all sources that have any are alike, and so mean one thing.
pub fn summary(reads: &[Read], zone: &Zone) -> Vec<String> {
    let mut periods = Periods::default();
    periods.extend(reads.iter().flat_map(|read| read.periods.0.clone()));
    let is_alike = reads.iter().any(|read| read.periods.0.len() == periods.0.len());
    let all = periods.0.iter().map(|period| days(period, zone)).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let dates = all.filter(|_| is_alike).map(written);
    let rows = counted(reads.iter().flat_map(|read| read.rows).sum::<u64>() as usize, "row");
    let files = Vec::from_iter(reads.iter().map(|read| file_names(read).len()));
    let origin = if files.contains(&0) { counted(reads.len(), "source") } else { counted(files.iter().sum(), "file") };
    let size = format!("{rows} from {origin}");
    let is_known = !reads.is_empty() && reads.iter().all(|read| read.rows.is_some());
    dates.into_iter().chain(is_known.then_some(size)).collect()
}
