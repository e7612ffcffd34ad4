//! Files that are meant for some GPUs only, as a flag, a recipe or a package says.

use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern};
use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::{Request, Target, TargetList};
use serde::{Serialize, Serializer};

/// The files that match a pattern need to serve only these GPUs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Reservation {
    #[serde(serialize_with = "as_text")]
    pattern: Pattern,
    gpus: TargetList,
}

fn as_text<S: Serializer>(pattern: &Pattern, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(pattern.as_str())
}

impl Reservation {
    /// A pattern that starts with `/` is a whole path. Any other may match at any depth.
    pub fn new(pattern: &str, gpus: TargetList) -> Result<Reservation> {
        let text = pattern.trim_start_matches("./").trim_end_matches('/');
        let refusal = |cause: &str| {
            Error::bad_input(format!("`{pattern}` is not a pattern: {cause}"))
                .help("`*` and `?` match within a name, and `[[]` is a plain bracket")
        };
        if text.is_empty() {
            return Err(refusal("it names no file"));
        }
        Ok(Reservation { pattern: Pattern::new(text).map_err(|cause| refusal(cause.msg))?, gpus })
    }

    pub fn pattern(&self) -> &str {
        self.pattern.as_str()
    }

    pub fn gpus(&self) -> &TargetList {
        &self.gpus
    }

    /// Whether `path`, which starts at the root, matches itself or through a folder above it.
    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..Default::default() };
        let path = format!("/{}", path.trim_start_matches('/'));
        let tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        let starts = match self.pattern().starts_with('/') {
            true => vec![path.as_str()],
            false => tails.collect(),
        };
        let mut candidates = starts.into_iter().flat_map(|start| Path::new(start).ancestors());
        candidates.any(|path| self.pattern.matches_path_with(path, options))
    }

    /// The part of `wanted` that its files are meant for.
    pub(crate) fn narrow(&self, wanted: &TargetList) -> TargetList {
        let common = |wanted: Target, meant: Target| match () {
            _ if meant.runs_on(wanted) => vec![wanted],
            _ if wanted.runs_on(meant) => vec![meant],
            _ => wanted.devices().into_iter().filter(|&device| meant.runs_on(device)).collect(),
        };
        let pairs = wanted.iter().flat_map(|one| self.gpus.iter().map(move |other| (one, other)));
        pairs.flat_map(|(wanted, meant)| common(wanted, meant)).collect()
    }

    /// As a package declares it: `/usr/lib/a%20b.so*@gfx90a-xnack-@gfx942`. Neither dpkg nor rpm
    /// gives any of its characters a meaning, except rpm's `%`.
    pub fn to_word(&self) -> String {
        let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/._-+*".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let gpus = self.gpus.iter().map(|gpu| format!("@{}", gpu.file_name()));
        self.pattern().bytes().map(encode).chain(gpus).collect()
    }

    pub(crate) fn from_word(word: &str) -> Option<Reservation> {
        let (pattern, gpus) = word.split_once('@')?;
        let mut parts = pattern.split('%');
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            let (digits, rest) = part.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            bytes.extend(rest.bytes());
        }
        let gpus = gpus.split('@').map(|name| name.parse().ok()).collect::<Option<_>>()?;
        Reservation::new(str::from_utf8(&bytes).ok()?, gpus).ok()
    }
}

/// Reads `PATTERN=LIST`.
impl FromStr for Reservation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Reservation> {
        const FORM: &str = "write a pattern and its GPUs, such as `libmfma.so*=gfx90a,gfx942`";
        let (pattern, list) = text.rsplit_once('=').unwrap_or((text, ""));
        let request = Request::parse(list)?;
        if request.wants_native() || request.is_empty() {
            return Err(Error::bad_input(format!("`{text}` names no GPUs")).help(FORM));
        }
        Reservation::new(pattern, request.targets().iter().copied().collect())
    }
}
