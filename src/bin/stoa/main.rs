//! The `stoa` command. It uses only the library's public interface.

mod arguments;
mod demo;
mod inert;
mod listing;
mod messages;
mod progress;
mod reports;
mod setup;
mod shell;

use std::io::{self, IsTerminal, Write, stdin};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;
use stoa::{Error, ErrorKind, Result, Script};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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

fn run(Arguments { command, script, execute, file, options }: Arguments) -> Result<()> {
    let is_redirected = options.output.is_some() || options.into.is_some();
    let script = match (command, execute, script.or(file)) {
        (Some(Command::Report(arguments)), None, None) => return reports::run(arguments, &options),
        (Some(Command::Demo { .. }), ..) if is_redirected => {
            misuse("the demo writes only into its folder: stoa demo DIR")
        }
        (Some(Command::Demo { folder }), None, None) => return demo::run(&folder, &options),
        (Some(Command::Completions { shell }), None, None) => return print_completions(shell),
        (Some(_), ..) => misuse("give a script or a report, not both"),
        (None, Some(sql), _) => Script::new("", &sql),
        (None, None, Some(path)) => setup::read_script(&path)?,
        (None, None, None) if stdin().is_terminal() => match is_redirected {
            true => misuse("-o and --into need a script; in the shell, use COPY or CREATE TABLE"),
            false => return shell::run(options),
        },
        (None, None, None) => {
            let unreadable = |cause| Error::new(format!("cannot read the script from standard input: {cause}"));
            Script::new("", &io::read_to_string(stdin()).map_err(unreadable)?)
        }
    };
    let output = options.destination()?;
    options.write_script(script, &mut options.session_for(Some(&output))?, output)
}

fn misuse(message: &str) -> ! {
    Arguments::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "stoa", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
