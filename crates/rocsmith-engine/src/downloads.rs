//! A build may not download. This keeps it from trying on the host too, and names what it wanted.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::tree;

use crate::system::cmake_trace::{self, Call};

/// No tool knows this kind of proxy, so each gives up before it connects to anything.
const NO_PROXY: &str = "rocsmith-offline://rocsmith-offline.invalid";

pub(crate) const VARIABLES: [(&str, &str); 10] = [
    ("http_proxy", NO_PROXY),
    ("https_proxy", NO_PROXY),
    ("ftp_proxy", NO_PROXY),
    ("HTTP_PROXY", NO_PROXY),
    ("HTTPS_PROXY", NO_PROXY),
    ("no_proxy", ""),
    ("NO_PROXY", ""),
    ("GIT_ALLOW_PROTOCOL", "file:http:https"),
    ("PIP_NO_INDEX", "1"),
    ("CARGO_NET_OFFLINE", "true"),
];

/// How curl, git, wget, pip and Python say that they got nowhere.
const REFUSALS: [&str; 7] = [
    "rocsmith-offline",
    "Unsupported proxy",
    "in name resolution",
    "Name or service not known",
    "Network is unreachable",
    "No matching distribution found",
    "fatal: transport '",
];
const REFUSAL: &str = "it tried to download";
/// The lines around a refusal in which the address is looked for.
const REACH: usize = 12;

fn refusal(wanted: &str) -> Error {
    Error::failed(format!("{REFUSAL} {wanted}, and a build has no network")).help(
        "pin that as a `[[source.extra]]` and point the project at it, or add what it is to \
         `depends` or `packages`",
    )
}

/// A step's `failure` as a refused download, if its log shows one.
pub(crate) fn explain(failure: Error, log: &Path) -> Error {
    let text = std::fs::read(log).unwrap_or_default();
    match wanted_in(&String::from_utf8_lossy(&text)) {
        Some(wanted) if !failure.message().starts_with(REFUSAL) => {
            failure.details().iter().fold(refusal(&wanted), Error::detail)
        }
        _ => failure,
    }
}

fn wanted_in(log: &str) -> Option<String> {
    let lines = Vec::from_iter(log.lines());
    let is_refusal =
        |line: &&str| !line.starts_with("$ ") && REFUSALS.iter().any(|it| line.contains(it));
    let at = lines.iter().position(is_refusal)?;
    let nearest_first =
        (0..=REACH).flat_map(|distance| [at.saturating_sub(distance), at + distance]);
    let url = nearest_first.filter_map(|index| lines.get(index)).find_map(|line| address_in(line));
    Some(url.map_or_else(|| format!("something (`{}`)", lines[at].trim()), String::from))
}

fn address_in(line: &str) -> Option<&str> {
    let mut words = line.split(|c: char| c.is_whitespace() || "'\"`()<>=;".contains(c));
    words.find(|word| is_remote(word)).map(|word| word.trim_end_matches([':', ',', '.', '/']))
}

fn is_remote(address: &str) -> bool {
    let starts = ["http://", "https://", "ftp://", "git://", "ssh://", "git@", "git+"];
    starts.iter().any(|start| address.starts_with(start))
}

/// The project's CMake files that may download. Tracing these alone costs nothing.
pub(crate) fn suspects(source: &Path) -> Result<Vec<PathBuf>> {
    let is_suspect = |path: &PathBuf| {
        let is_cmake =
            path.ends_with("CMakeLists.txt") || path.extension().is_some_and(|it| it == "cmake");
        let text = || std::fs::read(source.join(path)).unwrap_or_default().to_ascii_lowercase();
        is_cmake && {
            let text = text();
            ["download", "fetchcontent_", "externalproject_", "git_repository"]
                .iter()
                .any(|word| memchr::memmem::find(&text, word.as_bytes()).is_some())
        }
    };
    let files = tree::list(source)?.into_iter().filter(|(_, metadata)| metadata.is_file());
    Ok(files.map(|(path, _)| path).filter(is_suspect).collect())
}

/// The outcome of a configuration in the light of its trace. `is_served` tells whether
/// FetchContent has a folder for a name.
pub(crate) fn judge(
    mut result: Result<()>,
    trace: &str,
    is_served: impl Fn(&str) -> bool,
) -> Result<()> {
    let calls = cmake_trace::calls(trace);
    let is_asked_for = |name: &String| {
        let asks =
            |it: &&Call| it.is("FetchContent_MakeAvailable") || it.is("FetchContent_Populate");
        calls.iter().filter(asks).flat_map(|it| &it.args).any(|it| it.eq_ignore_ascii_case(name))
    };
    for (call, url) in calls.iter().filter_map(|call| Some((call, address(call)?))) {
        let (name, is_declared) = (&call.args[0], call.is("FetchContent_Declare"));
        // FetchContent is told to get nothing, not even a file that is at hand.
        let is_missing =
            if is_declared { is_asked_for(name) && !is_served(name) } else { is_remote(url) };
        if !is_missing {
            continue;
        }
        let place = format!("{}() in {}:{}", call.cmd, call.file, call.line);
        let may_be_found = call.args.iter().any(|it| it == "FIND_PACKAGE_ARGS");
        let error = match is_declared {
            true if !may_be_found => refusal(url).help(format!(
                "pin it as a `[[source.extra]]` with `fetch-content = \"{name}\"`, or add what it is \
                 to `depends` or `packages`"
            )),
            false if call.is("file") => refusal(url),
            _ => {
                result = result.map_err(|it| it.detail(format!("{place} may have wanted to download {url}")));
                continue;
            }
        };
        return Err(result
            .err()
            .iter()
            .flat_map(Error::details)
            .fold(error.detail(place), Error::detail));
    }
    result
}

fn address(call: &Call) -> Option<&str> {
    call.after(&["DOWNLOAD", "URL", "GIT_REPOSITORY"]).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_nearest_to_a_refusal_is_named() {
        let command = format!("$ env https_proxy={NO_PROXY} make\nsee https://example.org/docs\n");
        assert_eq!(wanted_in(&format!("{command}error: no such type\n")), None);
        let log =
            format!("{command}curl 'https://example.org/a.zip'\ncurl: (5) Unsupported proxy\n");
        assert_eq!(wanted_in(&log).unwrap(), "https://example.org/a.zip");
        let pip = wanted_in("ERROR: No matching distribution found for joblib\n").unwrap();
        assert!(pip.contains("joblib"));
    }
}
