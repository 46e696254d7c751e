//! The `stoa` command. It uses only the library's public interface.

#[cfg(target_os = "linux")]
mod allocator;
mod arguments;
mod demo;
mod inert;
mod launcher;
mod listing;
mod messages;
mod progress;
mod reports;
mod setup;
mod shell;
mod spark;

use std::io::{self, Write};
use std::process::ExitCode;

#[cfg(target_os = "linux")]
use allocator::Allocator;
use arguments::{Arguments, Command, misuse};
use clap::CommandFactory;
#[cfg(not(target_os = "linux"))]
use mimalloc::MiMalloc as Allocator;
use stoa::{ErrorKind, Result};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    let outcome = run(Arguments::from_environment());
    progress::aside(|| ());
    match outcome {
        Err(error) if error.kind() != ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            messages::show_error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Arguments { command, source, options }: Arguments) -> Result<()> {
    let is_redirected = options.output.is_some() || options.into.is_some();
    match command {
        Some(_) if source.is_given() => misuse("give a script or a report, not both"),
        Some(Command::Report(arguments)) => reports::run(arguments, &options),
        Some(Command::Spark(arguments)) => spark::run(arguments, options),
        Some(Command::Demo { .. }) if is_redirected => misuse("the demo writes only into its folder: stoa demo DIR"),
        Some(Command::Demo { folder }) => demo::run(&folder, &options),
        Some(Command::Completions { shell }) => print_completions(shell),
        None => match source.read()? {
            Some(script) => options.run_alone(script),
            None if !is_redirected => shell::run(options),
            None => misuse("-o and --into need a script; in the shell, use COPY or CREATE TABLE"),
        },
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "stoa", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
