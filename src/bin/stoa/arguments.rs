//! The command line, as the user typed it.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};
use stoa::{Chart, Format, Spark};

const EXAMPLES: &str = "\
Examples:
  stoa -e \"SELECT city, sum(amount) FROM 'sales.csv' GROUP BY city\"
  stoa -f daily.sql -d day=2024-05-01 -o daily.csv
  stoa -e \"SELECT * FROM read_xlsx('book.xlsx', sheet => 'May')\" --format json
  cat sales.csv | stoa -e \"SUMMARIZE SELECT * FROM '/dev/stdin'\"
  stoa report funnel --data exports/";

type Pair = (String, String);

/// Runs Spark, Hive and Byzer SQL straight off CSV files.
///
/// With no script, it opens a shell on a terminal, and otherwise runs standard input.
#[derive(Parser)]
#[command(name = "stoa", version, after_help = EXAMPLES, disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub source: Source,

    #[command(flatten)]
    pub options: Options,
}

/// Where the script comes from. With none of these, it is standard input.
#[derive(Args)]
#[group(multiple = false)]
pub struct Source {
    /// A file of SQL to run
    #[arg(value_name = "SCRIPT")]
    pub script: Option<PathBuf>,

    /// Run this SQL
    #[arg(short, short_alias = 'c', long, value_name = "SQL", allow_hyphen_values = true)]
    pub execute: Option<String>,

    /// Run the SQL in this file
    #[arg(short, long, value_name = "SCRIPT")]
    pub file: Option<PathBuf>,
}

impl Arguments {
    /// Exits on wrong usage. Hive takes some long options with one dash, and `-hiveconf` must not be read as `-h`.
    pub fn from_environment() -> Self {
        let arguments = std::env::args_os().map(|argument| match argument.to_str() {
            Some(option @ ("-hiveconf" | "-hivevar" | "-database" | "-define")) => format!("-{option}").into(),
            Some(pasted) if is_pasted_option(pasted) => {
                let message = format!("`{pasted}` starts with an en or em dash: write `-` or `--` instead");
                Self::command().error(ErrorKind::UnknownArgument, message).exit()
            }
            _ => argument,
        });
        Self::try_parse_from(arguments).unwrap_or_else(|error| without_secret(error).exit())
    }
}

/// Of a mistyped NAME=VALUE, only the name is repeated: the rest may be a key.
fn without_secret(mut error: clap::Error) -> clap::Error {
    let text = |kind| error.get(kind).map(ToString::to_string);
    if let (Some(option), Some(value)) = (text(ContextKind::InvalidArg), text(ContextKind::InvalidValue))
        && option.contains('=')
        && let Some(end) = value.find(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'))
    {
        error.insert(ContextKind::InvalidValue, ContextValue::String(format!("{}…", &value[..end])));
    }
    error
}

/// Whether an argument is one of the options, with the dash that web pages put for hyphens.
fn is_pasted_option(argument: &str) -> bool {
    let Some(name) = argument.strip_prefix(['–', '—']).and_then(|rest| rest.split('=').next()) else {
        return false;
    };
    Arguments::command().get_arguments().any(|option| {
        option.get_long_and_visible_aliases().is_some_and(|names| names.contains(&name))
            || option.get_short().is_some_and(|letter| name.chars().eq([letter]))
    })
}

#[derive(Subcommand)]
pub enum Command {
    /// Run built-in reports or your own; with no name, list the built-in ones
    Report(ReportArguments),
    /// Run a script or report on Apache Spark, or print it as Spark SQL
    Spark(SparkArguments),

    /// Make a sample shop, run every built-in report on it, and write one page of charts
    Demo {
        /// Where the shop's files and the page go
        #[arg(value_name = "DIR", default_value = "stoa-demo")]
        folder: PathBuf,
    },

    /// Print the script that lets a shell complete Stoa's options
    #[command(after_help = "Example:\n  stoa completions bash > ~/.local/share/bash-completion/completions/stoa")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct SparkArguments {
    #[command(subcommand)]
    pub report: Option<SparkCommand>,

    #[command(flatten)]
    pub source: Source,

    /// Print the Spark SQL instead of running it
    #[arg(long, global = true)]
    pub print: bool,
}

#[derive(Subcommand)]
pub enum SparkCommand {
    /// Run built-in reports or your own on Spark
    Report(ReportArguments),
}

#[derive(Args)]
pub struct ReportArguments {
    /// A built-in or saved report, the path of a report file, or a folder of them
    #[arg(value_name = "REPORT")]
    pub names: Vec<String>,

    /// List and run the .sql files in this folder by name, beside the built-in reports
    #[arg(long = "reports", value_name = "FOLDER", env = "STOA_REPORTS")]
    pub saved: Option<OsString>,

    /// Find each input in this folder by its names, or read the only one from this file
    #[arg(long, value_name = "FOLDER", requires = "names")]
    pub data: Option<PathBuf>,

    /// Read an input from this file, glob or folder
    #[arg(long = "table", value_name = "INPUT=PATH", value_parser = pair, requires = "names")]
    pub tables: Vec<Pair>,

    /// Take a column from a column or expression of the file
    #[arg(long = "map", value_name = "[INPUT.]COLUMN=SQL", value_parser = pair, requires = "names")]
    pub columns: Vec<Pair>,

    /// Give only the result of this name
    #[arg(long, value_name = "RESULT", requires = "names")]
    pub only: Option<String>,

    /// Print the report's file instead of running it
    #[arg(long, requires = "names", conflicts_with = "output")]
    pub sql: bool,
}

/// What scripts and reports have in common.
#[derive(Args)]
pub struct Options {
    /// Write to this file, in the format of its extension
    #[arg(short, long, value_name = "FILE", global = true)]
    pub output: Option<PathBuf>,

    /// Store the result in this table, in place of its rows; also jdbc.`table` where url="…"
    #[arg(long, value_name = "TABLE", global = true, conflicts_with_all = ["output", "format"])]
    pub into: Option<String>,

    /// table, csv, tsv, json, jsonl, markdown or html [default: table on a terminal, else csv]
    #[arg(long, global = true)]
    pub format: Option<Format>,

    /// Draw each result: bar, line, pie, funnel or heatmap, or in full, 'bar: revenue by year'
    #[arg(long, value_name = "SHAPE", value_parser = chart, global = true, conflicts_with = "into")]
    pub chart: Option<Chart>,

    /// On a terminal, show only the first and last of more rows than this
    #[arg(long, value_name = "N", default_value = "60", global = true)]
    pub max_rows: NonZeroUsize,

    /// Write NULL as this text
    #[arg(long, value_name = "TEXT", global = true, allow_hyphen_values = true)]
    pub null: Option<String>,

    /// Set a default for reading CSV, such as encoding=gbk
    #[arg(long, value_name = "OPTION=VALUE", value_parser = pair, global = true)]
    pub csv: Vec<Pair>,

    /// Set the variable ${NAME}
    #[arg(short, long, visible_alias = "hivevar", value_name = "NAME=VALUE", value_parser = pair, global = true)]
    pub define: Vec<Pair>,

    /// Set a setting, or the variable ${hiveconf:NAME}
    #[arg(long, visible_alias = "conf", value_name = "NAME=VALUE", value_parser = pair, global = true)]
    pub hiveconf: Vec<Pair>,

    /// Run this file first, without showing its results
    #[arg(short, long, value_name = "SCRIPT", global = true)]
    pub init: Vec<PathBuf>,

    /// Keep stored tables in this folder [default: stoa-warehouse]
    #[arg(long, value_name = "FOLDER", env = "STOA_WAREHOUSE", global = true)]
    pub warehouse: Option<OsString>,

    /// Let a local folder stand in for a URL, such as obs://bucket=data
    #[arg(long, value_name = "URL=FOLDER", value_parser = pair, global = true)]
    pub mount: Vec<Pair>,

    /// Start in this database
    #[arg(long, value_name = "NAME", global = true)]
    pub database: Option<String>,

    /// Print no notes, only errors
    #[arg(short = 'S', long, global = true)]
    pub silent: bool,

    /// Use this many threads [default: all cores]
    #[arg(long, value_name = "N", global = true)]
    pub threads: Option<NonZeroUsize>,

    /// Hold no more than this, such as 2GB [default: 80% of the memory]
    #[arg(long, value_name = "SIZE", value_parser = size, global = true)]
    pub memory_limit: Option<usize>,

    /// Print how long each statement or report took
    #[arg(long, global = true)]
    pub timing: bool,

    #[command(flatten)]
    pub cluster: Cluster,

    /// Where queries go under `stoa spark`.
    #[arg(skip)]
    pub spark: Option<Spark>,
}

/// Where Spark is to run. Without `stoa spark` these are accepted, so that spark-sql's command lines work unchanged.
#[derive(Args, Default)]
pub struct Cluster {
    /// With `stoa spark`: the cluster, such as yarn or spark://host:7077 [default: Spark's own]
    #[arg(long, value_name = "URL", global = true)]
    pub master: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub deploy_mode: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub name: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub queue: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub num_executors: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub executor_cores: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub executor_memory: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub driver_cores: Option<String>,
    #[arg(long, global = true, hide = true)]
    pub driver_memory: Option<String>,
}

/// Exits, as for any other wrong usage.
pub fn misuse(message: &str) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}

fn pair(text: &str) -> Result<Pair, &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

fn chart(text: &str) -> Result<Chart, String> {
    text.parse().map_err(|error: stoa::Error| format!("{}; {}", error.message(), error.help().unwrap_or_default()))
}

fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).map_err(|_| "expected a size such as 2GB")?;
    Ok(usize::try_from(bytes).unwrap_or(usize::MAX))
}
