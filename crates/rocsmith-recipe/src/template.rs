//! Text from a recipe with `{placeholders}` in it.
//! It stays in pieces, so that each consumer can quote the literal ones in its own way.

use rocsmith_diagnostic::{Error, Result, did_you_mean};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Placeholder {
    Prefix,
    Bindir,
    Libdir,
    Includedir,
    Datadir,
    Version,
    /// The root of the prepared source.
    Source,
    /// A scratch folder that starts empty.
    Build,
    /// Where cargo leaves programs and libraries.
    Artifacts,
    /// The GPUs to build for, separated by commas.
    Gpus,
    HipCompiler,
}

use Placeholder::*;

impl Placeholder {
    /// What is known of the installed tree. A template file spells these `@name@`.
    pub const INSTALLED: &[Placeholder] = &[Prefix, Bindir, Libdir, Includedir, Datadir, Version];
    /// What is known while building, which is the same for every layout.
    pub const BUILDING: &[Placeholder] = &[Source, Build, Artifacts, Gpus, HipCompiler, Version];

    pub fn name(self) -> &'static str {
        match self {
            Prefix => "prefix",
            Bindir => "bindir",
            Libdir => "libdir",
            Includedir => "includedir",
            Datadir => "datadir",
            Version => "version",
            Source => "source",
            Build => "build",
            Artifacts => "artifacts",
            Gpus => "gpus",
            HipCompiler => "hip-compiler",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
enum Piece {
    Literal(String),
    Placeholder(Placeholder),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Template(Vec<Piece>);

impl Template {
    /// `{{` and `}}` stand for the braces themselves.
    pub fn parse(text: &str, allowed: &[Placeholder]) -> Result<Template> {
        let mut pieces = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            if rest.starts_with("{{") || rest.starts_with("}}") {
                literal.push(next);
                rest = &rest[2..];
            } else if let Some((name, after)) =
                rest.strip_prefix('{').and_then(|r| r.split_once('}'))
            {
                let known = allowed.iter().find(|known| known.name() == name).ok_or_else(|| {
                    Error::bad_input(format!("`{{{name}}}` is not a placeholder here"))
                        .detail("a plain brace is written twice: `{{`")
                        .help(did_you_mean(name, allowed.iter().map(|known| known.name())))
                })?;
                pieces.push(Piece::Literal(std::mem::take(&mut literal)));
                pieces.push(Piece::Placeholder(*known));
                rest = after;
            } else {
                literal.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
        pieces.push(Piece::Literal(literal));
        pieces.retain(|piece| *piece != Piece::Literal(String::new()));
        Ok(Template(pieces))
    }

    /// The placeholder that the text starts with.
    pub fn leading(&self) -> Option<Placeholder> {
        match self.0.first()? {
            Piece::Placeholder(placeholder) => Some(*placeholder),
            Piece::Literal(_) => None,
        }
    }

    pub fn names(&self, placeholder: Placeholder) -> bool {
        self.0.contains(&Piece::Placeholder(placeholder))
    }

    pub fn expand(&self, value: impl Fn(Placeholder) -> String) -> String {
        self.render(str::to_string, value)
    }

    /// Like [`Self::expand`], with the literal text passed through `quote`.
    pub fn render(
        &self,
        quote: impl Fn(&str) -> String,
        value: impl Fn(Placeholder) -> String,
    ) -> String {
        let render = |piece: &Piece| match piece {
            Piece::Literal(text) => quote(text),
            Piece::Placeholder(placeholder) => value(*placeholder),
        };
        self.0.iter().map(render).collect()
    }
}

/// As it is written in a recipe.
impl std::fmt::Display for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quote = |text: &str| text.replace('{', "{{").replace('}', "}}");
        f.pad(&self.render(quote, |placeholder| format!("{{{}}}", placeholder.name())))
    }
}
