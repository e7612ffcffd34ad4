//! Reads the command line, where clap alone would surprise a script.

use std::ffi::OsString;

use clap::{Command, Parser};
use serde_json::json;

/// Like `T::parse`, and exits likewise.
pub fn parse<T: Parser>() -> T {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    // clap drops the values of `--gpu` before the verb if there are more after it.
    if let Some(verb) = position_of_verb(&T::command(), &args) {
        args[1..=verb].rotate_right(1);
    }
    T::try_parse_from(&args).unwrap_or_else(|error| {
        if error.use_stderr() && args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json") {
            let text = error.render().to_string();
            let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let document = json!({ "error": { "message": message, "place": null, "details": [], "help": "see `--help`" } });
            let _ = std::io::Write::write_all(&mut std::io::stdout(), format!("{document:#}\n").as_bytes());
        }
        error.exit()
    })
}

/// `None` unless only options for every verb stand before it.
fn position_of_verb(command: &Command, args: &[OsString]) -> Option<usize> {
    let mut at = 1;
    while let Some(word) = args.get(at)?.to_str()?.strip_prefix('-') {
        let (name, has_value) = match word.strip_prefix('-') {
            Some(long) => long.split_once('=').map_or((long, false), |(name, _)| (name, true)),
            None => (word.get(..1)?, word.len() > 1),
        };
        let is_named = |option: &&clap::Arg| {
            option.get_long() == Some(name)
                || option.get_short().is_some_and(|short| short.to_string() == name)
        };
        at += 1 + usize::from(
            command.get_arguments().find(is_named)?.get_action().takes_values() && !has_value,
        );
    }
    command.find_subcommand(&args[at]).map(|_| at)
}
