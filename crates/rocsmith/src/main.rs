use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = rocsmith::run_launcher_if_called() {
        return code;
    }
    let cli: rocsmith::Cli = rocsmith::parse();
    rocsmith::run(&cli.options, &cli.verb, None)
}
