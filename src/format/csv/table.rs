//! CSV files as a table, whose types are guessed from a sample and corrected once all rows have had their say.

use std::path::PathBuf;
use std::sync::Mutex;

use super::dataset::Dataset;
use super::datetime::Order;
use super::evidence::{Doubt, Verdict};
use super::layout::excerpt;
use super::options::CsvOptions;
use super::pass::Tuning;
use super::portable;
use super::reading::{DateStyle, Reading};
use super::scan::{CsvScan, Named, invalid_bytes};
use crate::column::{DataType, Field, Zone};
use crate::error::{Error, ErrorKind, Result};
use crate::format::outline::Outline;
use crate::format::prune::{KeepAll, Pruner};
use crate::format::table::{FILE_NAME_COLUMN, Scan, Table};
use crate::runtime::{Runtime, lock};
use crate::storage::DataFile;

pub struct CsvTable {
    label: String,
    data: Dataset,
    /// One for each column. A verdict that is not tentative is final.
    verdicts: Mutex<Vec<Verdict>>,
    /// Held while types are verified, so that two callers do not both read the files.
    verifying: Mutex<()>,
}

impl CsvTable {
    /// A table of files that are listed already. With declared columns there may be none; without, they are found.
    /// `zone` is `None` until one is set.
    pub fn of_files(
        label: &str,
        files: Vec<DataFile>,
        options: &CsvOptions,
        declared: &[Field],
        zone: Option<&Zone>,
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self::new(label, Dataset::open(files, options, declared, zone, Tuning::default(), runtime)?, runtime))
    }

    /// Like [`Self::of_files`], for text that was made from the files.
    #[cfg(feature = "excel")]
    pub fn of_sources(
        label: &str,
        opened: Vec<(crate::storage::Source, DataFile)>,
        options: &CsvOptions,
        declared: &[Field],
        zone: Option<&Zone>,
        runtime: &Runtime,
    ) -> Result<Self> {
        Ok(Self::new(label, Dataset::of_sources(opened, options, declared, zone, Tuning::default(), runtime)?, runtime))
    }

    pub(super) fn new(label: &str, data: Dataset, runtime: &Runtime) -> Self {
        let (evidence, is_whole) = data.sample(runtime);
        let verdict = |(column, evidence)| {
            let verdict = data.verdict(column, evidence);
            Verdict { is_tentative: verdict.is_tentative && !is_whole, ..verdict }
        };
        let verdicts = Mutex::new(evidence.iter().enumerate().map(verdict).collect());
        Self { label: label.into(), data, verdicts, verifying: Mutex::new(()) }
    }

    /// Fails if the name of a column that is read is not text, since it would be shown as another.
    fn check_name(&self, column: usize) -> Result<()> {
        for (file, field) in self.data.files.iter().zip(&self.data.columns[column].fields) {
            if let (Some(header), &Some(field)) = (&file.layout.header, field)
                && self.data.columns[column].name.contains(char::REPLACEMENT_CHARACTER)
                && str::from_utf8(&header.names[field]).is_err()
            {
                let error = invalid_bytes(&format!("the name of column {}", field + 1));
                return Err(file.source.on_line(header.line, error));
            }
        }
        Ok(())
    }

    /// Fails at the first fault in these columns that is one whatever their guessed types turn out to be.
    #[cold]
    fn check_for_faults(&self, columns: &[usize], verdicts: &[Verdict], runtime: &Runtime) -> Result<()> {
        let named = columns.iter().filter(|&&column| column != FILE_NAME_COLUMN).map(|&column| {
            let Verdict { reading, is_tentative, .. } = verdicts[column].clone();
            let data_type = if is_tentative { DataType::String } else { reading.data_type };
            self.check_name(column)?;
            Ok(Named { column, reading: Reading { data_type, ..reading }, is_settled: true })
        });
        let scan = CsvScan::new(&self.data, &self.label, named.collect::<Result<_>>()?, &KeepAll, runtime);
        let mut reader = scan.reader();
        std::iter::from_fn(|| reader.claim().map(|_| reader.read(&mut |_| Ok(())))).collect()
    }
}

/// Text is never found unfit, so a scan cannot show that such a guess was wrong.
fn is_open(verdict: &Verdict) -> bool {
    verdict.is_tentative && verdict.reading.data_type == DataType::String
}

impl Table for CsvTable {
    fn fields(&self) -> Vec<Field> {
        let verdicts = lock(&self.verdicts);
        let types = verdicts.iter().map(|verdict| verdict.reading.data_type.clone());
        self.data.columns.iter().zip(types).map(|(column, data_type)| Field::new(&column.name, data_type)).collect()
    }

    fn label(&self) -> String {
        self.label.clone()
    }

    fn estimated_rows(&self) -> u64 {
        self.data.files.iter().map(|file| file.layout.rows).sum()
    }

    fn scan<'a>(
        &'a self,
        columns: &[usize],
        pruner: Box<dyn Pruner>,
        runtime: &'a Runtime,
    ) -> Result<Box<dyn Scan + 'a>> {
        let verdicts = lock(&self.verdicts);
        let named = columns.iter().filter(|&&column| column != FILE_NAME_COLUMN).map(|&column| {
            let verdict = &verdicts[column];
            self.check_name(column)?;
            if is_open(verdict) {
                let name = &self.data.columns[column].name;
                return Err(Error::new(format!(
                    "the first rows of `{}` do not settle the type of `{name}`",
                    self.label
                )));
            }
            Ok(Named { column, reading: verdict.reading.clone(), is_settled: !verdict.is_tentative })
        });
        Ok(Box::new(CsvScan::new(&self.data, &self.label, named.collect::<Result<_>>()?, &*pruner, runtime)))
    }

    fn verify(&self, columns: &[usize], runtime: &Runtime) -> Result<bool> {
        let _alone = lock(&self.verifying);
        let before = lock(&self.verdicts).clone();
        let tentative = (0..before.len()).filter(|column| columns.contains(column) && before[*column].is_tentative);
        let (mut wrong, guessed): (Vec<usize>, Vec<usize>) = tentative.partition(|&column| is_open(&before[column]));
        // A malformed row ends the checking of types, and an earlier fault is named before it.
        let first_fault = |error: Error| match error.kind() {
            ErrorKind::Data => self.check_for_faults(columns, &before, runtime).err().unwrap_or(error),
            _ => error,
        };
        if !guessed.is_empty() {
            let readings: Vec<_> = guessed.iter().map(|&column| (column, &before[column].reading)).collect();
            let misfits = self.data.misfits(&readings, runtime).map_err(first_fault)?;
            wrong.extend(guessed.iter().zip(misfits).filter_map(|(&column, has_misfit)| has_misfit.then_some(column)));
        }
        let evidence =
            if wrong.is_empty() { Vec::new() } else { self.data.survey(&wrong, runtime).map_err(first_fault)? };
        let mut verdicts = lock(&self.verdicts);
        for (&column, evidence) in wrong.iter().zip(&evidence) {
            verdicts[column] = self.data.verdict(column, evidence);
        }
        guessed.iter().chain(&wrong).for_each(|&column| verdicts[column].is_tentative = false);
        Ok(!wrong.is_empty())
    }

    fn doubt(&self, column: usize) -> Option<Error> {
        let Doubt { witness, cause, fix } = lock(&self.verdicts).get(column)?.doubt.clone()?;
        let name = &self.data.columns[column].name;
        let error = Error::new(format!("the column `{name}` was read as text, because `{}` {cause}", witness.text));
        let hint = format!("{fix}; `types` sets a column's type, and try_cast makes what does not fit NULL");
        Some(self.data.files[witness.file].at(witness.offset, error.hint(hint)))
    }

    fn outline(&self, runtime: &Runtime) -> Option<Result<Outline>> {
        let readings = Vec::from_iter(lock(&self.verdicts).iter().map(|verdict| verdict.reading.clone()));
        Some(portable::outline(&self.data, &readings, runtime))
    }

    fn has_files(&self) -> bool {
        true
    }

    fn files(&self) -> Vec<PathBuf> {
        self.data.files.iter().map(|file| file.source.path().to_owned()).collect()
    }

    fn details(&self) -> Vec<(String, String)> {
        let Some(layout) = self.data.files.first().map(|file| &file.layout) else { return Vec::new() };
        let shown = |byte: Option<u8>| byte.map_or("none".into(), |byte| excerpt(&[byte]));
        let mut details = vec![
            ("files".into(), self.data.files.len().to_string()),
            ("separator".into(), shown(Some(layout.dialect.separator))),
            ("quote".into(), shown(layout.dialect.quote)),
            ("escape".into(), shown(layout.dialect.escape)),
            ("header line".into(), layout.header.as_ref().map_or("none".into(), |header| header.line.to_string())),
        ];
        if let Some(sheet) = self.data.files[0].source.sheet() {
            let row = layout.header.as_ref().map_or("none".into(), |header| sheet.row(header.line).to_string());
            details.splice(1.., [("sheet".into(), sheet.name.clone()), ("header row".into(), row)]);
        }
        for (column, Verdict { reading, doubt, .. }) in self.data.columns.iter().zip(lock(&self.verdicts).iter()) {
            let is_dated = matches!(reading.data_type, DataType::Date | DataType::Timestamp);
            let (subject, finding) = match (doubt, reading.dates) {
                (Some(Doubt { witness, cause, .. }), _) => ("doubt about", format!("`{}` {cause}", witness.text)),
                (_, DateStyle::Found(Some(Order::DayFirst))) if is_dated => ("date order of", "day first".into()),
                (_, DateStyle::Found(Some(Order::MonthFirst))) if is_dated => ("date order of", "month first".into()),
                _ if reading.data_type.is_numeric() && reading.notation.decimal == Some(b',') => {
                    ("decimal mark of", ",".into())
                }
                _ => continue,
            };
            details.push((format!("{subject} {}", column.name), finding));
        }
        details
    }
}
