//! The `stoa` command. It uses only the library's public interface.

mod arguments;
mod listing;
mod messages;
mod reports;
mod setup;

use std::io::{self, IsTerminal, stdin};
use std::process::ExitCode;
use std::time::Instant;

use arguments::{Arguments, Command, Options};
use clap::CommandFactory;
use stoa::{Error, ErrorKind, Result, Script};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Arguments::from_environment()) {
        Err(error) if error.kind() != ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            messages::show_error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Arguments { command, script, execute, file, options }: Arguments) -> Result<()> {
    let script = match (command, execute, script.or(file)) {
        (Some(Command::Report(arguments)), None, None) => return reports::run(arguments, &options),
        (Some(_), ..) => Arguments::command()
            .error(clap::error::ErrorKind::ArgumentConflict, "give a script or a report, not both")
            .exit(),
        (None, Some(sql), _) => Script::new("", &sql),
        (None, None, Some(path)) => setup::read_script(&path)?,
        (None, None, None) if stdin().is_terminal() => return Ok(Arguments::command().print_help()?),
        (None, None, None) => {
            let unreadable = |cause| Error::new(format!("cannot read the script from standard input: {cause}"));
            Script::new("", &io::read_to_string(stdin()).map_err(unreadable)?)
        }
    };
    run_script(script, &options)
}

fn run_script(mut script: Script, options: &Options) -> Result<()> {
    let (mut session, mut output) = (options.session()?, options.destination()?);
    while script.next_line().is_some() {
        let start = Instant::now();
        let outcome = session.step(&mut script, &mut output);
        options.conclude(&mut session, start, outcome)?;
    }
    output.finish()
}
