use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = rocsmith::Cli::parse();
    rocsmith::run(&cli.options, &cli.verb, None)
}
