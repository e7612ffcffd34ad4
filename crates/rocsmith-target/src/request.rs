//! A GPU list as somebody wrote it: the one parser for every spelling.

use std::ops::Range;

use rocsmith_diagnostic::{Error, Result, closest};

use crate::{PROCESSORS, Target, TargetList, family};

/// A parsed list. It may be empty, hold `native`, or be impossible to build as one binary.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    targets: Vec<Target>,
    expansions: Vec<Expansion>,
    wants_native: bool,
}

/// A name that stood for several targets.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Expansion {
    pub name: String,
    pub targets: TargetList,
}

/// An error, and the bytes of the list that caused it.
#[derive(Debug)]
pub struct SpellingError {
    pub error: Error,
    pub span: Range<usize>,
}

impl From<SpellingError> for Error {
    fn from(spelling: SpellingError) -> Error {
        spelling.error
    }
}

fn is_hard_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ';' | ',')
}

fn is_separator(c: char) -> bool {
    is_hard_separator(c) || c == '_'
}

impl Request {
    /// Items are separated by `;`, `,`, `_` or white space, in any letter case.
    pub fn parse(text: &str) -> Result<Request, SpellingError> {
        let lower = text.to_ascii_lowercase();
        let mut request = Request::default();
        let mut rest = lower.trim_start_matches(is_separator);
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let spelled = &text[start..];
            rest = request.take_item(rest, spelled).map_err(|error| {
                let length = spelled.find(is_hard_separator).unwrap_or(spelled.len());
                SpellingError { error, span: start..start + length }
            })?;
            rest = rest.trim_start_matches(is_separator);
        }
        Ok(request)
    }

    /// Consumes one item from the start of `text`, which is `spelled` in lower case.
    fn take_item<'a>(&mut self, text: &'a str, spelled: &str) -> Result<&'a str> {
        let word = &text[..text.find(is_separator).unwrap_or(text.len())];
        let (spelled_word, after_word) = (&spelled[..word.len()], &text[word.len()..]);
        if let Some(members) = family::members(word) {
            let targets: TargetList = members.iter().map(|id| id.parse()).collect::<Result<_>>()?;
            self.targets.extend(&targets);
            self.expansions.push(Expansion { name: spelled_word.into(), targets });
            return Ok(after_word);
        }
        match word {
            "native" => self.wants_native = true,
            // What ROCm's device enumerator prints for the CPU.
            "gfx000" => {}
            _ => {
                let (target, rest) = Target::scan(text).ok_or_else(|| unknown(spelled_word))??;
                // In `gfx950_xnack_gfx90a` one `_` is both the sign and the separator.
                let last_taken = text[..text.len() - rest.len()].ends_with('_');
                if !(rest.is_empty() || rest.starts_with(is_separator) || last_taken) {
                    return Err(trailing_text(spelled_word, target, rest));
                }
                self.targets.push(target);
                return Ok(rest);
            }
        }
        Ok(after_word)
    }

    /// The targets that were named, without those behind `native`.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    pub fn expansions(&self) -> &[Expansion] {
        &self.expansions
    }

    pub fn wants_native(&self) -> bool {
        self.wants_native
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty() && !self.wants_native
    }

    pub fn append(&mut self, other: Request) {
        self.targets.extend(other.targets);
        self.expansions.extend(other.expansions);
        self.wants_native |= other.wants_native;
    }

    /// A list that is never empty. `local_gpus` is called only if `native` was asked for.
    pub fn resolve(&mut self, local_gpus: impl FnOnce() -> Vec<Target>) -> Result<TargetList> {
        const NAME_THEM: &str = "name the targets, for example `--gpu gfx90a,gfx1100`";
        if std::mem::take(&mut self.wants_native) {
            let targets: TargetList = local_gpus().into_iter().collect();
            if targets.is_empty() {
                let message = "`native` was asked for, but this machine has no AMD GPU";
                return Err(Error::bad_input(message).help(NAME_THEM));
            }
            self.targets.extend(&targets);
            self.expansions.push(Expansion { name: "native".into(), targets });
        }
        if self.targets.is_empty() {
            return Err(Error::bad_input("the GPU list is empty").help(NAME_THEM));
        }
        Ok(self.targets.iter().copied().collect())
    }
}

fn unknown(spelled: &str) -> Error {
    let word = spelled.to_ascii_lowercase();
    if family::resembles_family(&word) {
        return Error::bad_input(format!("unknown GPU family `{spelled}`"))
            .help(format!("the families are {}", family::names().join(", ")));
    }
    let name = word.split(':').next().unwrap_or_default();
    let processors = || PROCESSORS.iter().map(|processor| processor.name);
    let near = closest(name, processors().chain(["all", "native"]))
        .or_else(|| processors().find(|known| known.strip_prefix("gfx") == Some(name)));
    Error::bad_input(format!("unknown GPU target `{spelled}`")).help(match near {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the targets are {}", processors().collect::<Vec<_>>().join(", ")),
    })
}

fn trailing_text(spelled: &str, target: Target, rest: &str) -> Error {
    if family::resembles_family(&spelled.to_ascii_lowercase()) {
        return unknown(spelled);
    }
    let extra = &rest[..rest.find(is_separator).unwrap_or(rest.len())];
    Error::bad_input(format!("unexpected `{extra}` after the GPU target `{target}`"))
        .help("the only features are `xnack` and `sramecc`; separate targets with `,`")
}
