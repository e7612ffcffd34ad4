//! The TOML file that says which kernels to write.

use rocsmith_diagnostic::{Error, Result, SourceFile};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::Tiling;
use crate::index::check_library_name;

const FORMAT: u32 = 1;

/// A named set of distinct kernels, each of which fits a GPU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    name: String,
    tilings: Vec<Tiling>,
}

/// Read alone first, so that a newer file is not blamed for its new keys.
#[derive(Deserialize)]
struct Version {
    format: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "format")]
    _format: Option<u32>,
    name: Option<Spanned<String>>,
    #[serde(default)]
    kernel: Vec<Spanned<Tiling>>,
}

impl Description {
    /// The name of the built-in description, and of any that gives none.
    pub const DEFAULT_NAME: &str = "gemm";

    pub fn built_in() -> Description {
        Description { name: Self::DEFAULT_NAME.into(), tilings: Tiling::BUILT_IN.into() }
    }

    pub fn parse(file: &SourceFile) -> Result<Description> {
        let Version { format } = deserialize(file)?;
        if let Some(format) = format.filter(|format| *format.get_ref() != FORMAT) {
            return Err(Error::bad_input(format!("unknown description format {format}"))
                .at(file.place(format.span()))
                .help(format!("this gemmgen reads format {FORMAT}")));
        }
        let written: Written = deserialize(file)?;
        if let Some(name) = &written.name {
            check_library_name(name.get_ref())
                .map_err(|error| error.at(file.place(name.span())))?;
        }
        let mut tilings = Vec::new();
        for kernel in written.kernel {
            let (place, tiling) = (file.place(kernel.span()), kernel.into_inner());
            if tilings.contains(&tiling) {
                return Err(Error::bad_input("this kernel is listed twice").at(place));
            }
            tiling.check().map_err(|error| error.at(place))?;
            tilings.push(tiling);
        }
        if tilings.is_empty() {
            return Err(Error::bad_input(format!("{} lists no kernel", file.path().display()))
                .help("add a `[[kernel]]` with tile-m, tile-n, depth, thread-m and thread-n"));
        }
        let name = written.name.map_or_else(|| Self::DEFAULT_NAME.into(), Spanned::into_inner);
        Ok(Description { name, tilings })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn tilings(&self) -> &[Tiling] {
        &self.tilings
    }
}

fn deserialize<T: DeserializeOwned>(file: &SourceFile) -> Result<T> {
    toml::from_str(file.text()).map_err(|cause| {
        Error::bad_input(cause.message()).at(file.place(cause.span().unwrap_or_default()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str =
        "[[kernel]]\ntile-m = 32\ntile-n = 16\ndepth = 8\nthread-m = 4\nthread-n = 2\n";

    fn parse(text: &str) -> Result<Description> {
        Description::parse(&SourceFile::new("kernels.toml", text))
    }

    #[test]
    fn reads_the_name_and_each_size() {
        let description = parse(&format!("format = 1\nname = 'small'\n{KERNEL}")).unwrap();
        assert_eq!(description.name(), "small");
        assert_eq!(description.tilings(), ["32,16,8,4,2".parse().unwrap()]);
    }

    #[test]
    fn errors_point_at_their_line() {
        for (text, line, message) in [
            (format!("{KERNEL}width = 4"), 7, "unknown field `width`"),
            (format!("{KERNEL}{KERNEL}"), 7, "listed twice"),
            (format!("\n{}", KERNEL.replace("= 8", "= 999")), 2, "bytes of LDS"),
            (format!("\nname = '../up'\n{KERNEL}"), 2, "cannot name"),
            ("novel = true\nformat = 2".into(), 2, "unknown description format 2"),
        ] {
            let error = parse(&text).unwrap_err();
            assert!(error.message().contains(message), "{error}");
            assert_eq!(error.place().unwrap().line, line, "{error}");
        }
        assert!(parse("").unwrap_err().message().contains("lists no kernel"));
    }
}
