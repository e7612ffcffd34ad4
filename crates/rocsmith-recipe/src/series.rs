//! A component's patch queue, in quilt's `series` format. Applying it is the engine's job.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result, SourceFile, closest, did_you_mean};

use crate::document::inner_path;
use crate::{Located, Platform, Version};

const LIMITS: [&str; 3] = ["version", "platform", "fuzz"];

#[derive(Debug, Clone, Default)]
pub struct Patch {
    /// As the series names it.
    pub name: String,
    pub file: PathBuf,
    /// Leading folders to drop from the paths in the patch.
    pub strip: u32,
    /// The folder of the source that those paths then start from.
    pub folder: PathBuf,
    /// Lines of context that may differ.
    pub fuzz: u32,
    /// Why this version or platform goes without it.
    pub left_out: Option<String>,
}

/// Reads `folder/series`. A component without one has no patches.
pub(crate) fn read(
    folder: &Path,
    version: &Version,
    platform: Platform,
) -> Result<Vec<Located<Patch>>> {
    let path = folder.join("series");
    if !path.exists() {
        return Ok(Vec::new());
    }
    let series = SourceFile::read(&path)?;
    let mut patches: Vec<Located<Patch>> = Vec::new();
    let mut line_start = 0;
    for line in series.text().split_inclusive('\n') {
        let place = series.place(line_start..line_start + line.trim_end().len());
        line_start += line.len();
        let here = |error: Error| error.at(place.clone());
        let Some(mut patch) = parse_line(line, folder).map_err(here)? else { continue };
        apply_limits(&mut patch, line, version, platform).map_err(here)?;
        let repeats = |earlier: &&Located<Patch>| {
            earlier.file == patch.file && earlier.left_out.is_none() && patch.left_out.is_none()
        };
        if let Some(first) = patches.iter().find(repeats) {
            let message =
                format!("`{}` is already applied by line {}", patch.name, first.place.line);
            return Err(Error::bad_input(message).at(place).help("list each patch once"));
        }
        patches.push(Located { value: patch, place });
    }
    Ok(patches)
}

fn parse_line(line: &str, folder: &Path) -> Result<Option<Patch>> {
    let mut words: Vec<_> =
        line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
    let mut strip = 1;
    if let [_, .., option] = words[..]
        && option.starts_with('-')
    {
        strip =
            option.strip_prefix("-p").and_then(|level| level.parse().ok()).ok_or_else(|| {
                Error::bad_input(format!("unknown patch option `{option}`"))
                    .help("the only option is `-pN`")
            })?;
        words.pop();
    }
    if words.is_empty() {
        return Ok(None);
    }
    let name = words.join(" ");
    let file = folder.join(inner_path(&name)?);
    if !file.is_file() {
        let error = Error::bad_input(format!("there is no patch {}", file.display()));
        return Err(error.help(match name.contains('[') {
            true => "put `#` before a limit, which keeps the line readable to quilt",
            false => "add the file, or remove this line",
        }));
    }
    Ok(Some(Patch { name, file, strip, ..Patch::default() }))
}

/// They stand in the line's comment, where quilt ignores them: `# [version < 7] [platform linux]`.
fn apply_limits(
    patch: &mut Patch,
    line: &str,
    version: &Version,
    platform: Platform,
) -> Result<()> {
    let comment = line.split_once('#').unwrap_or_default().1;
    for limit in comment.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0.trim()))
    {
        let (key, value) =
            limit.split_at(limit.find(|c: char| !c.is_alphabetic()).unwrap_or(limit.len()));
        let (key, value) = (key.to_lowercase(), value.trim_start_matches([':', ' ']));
        let refuse =
            |help: &str| Error::bad_input(format!("`[{limit}]` is not a limit")).help(help);
        let is_met = match key.as_str() {
            "version" => {
                // Cargo would read a bare version as one that also admits later releases.
                let exact = if value.starts_with(char::is_numeric) { "=" } else { "" };
                let range = format!("{exact}{value}").parse();
                version.satisfies(&range.map_err(|_| refuse("write `[version >= 6.4, < 7]`"))?)
            }
            "platform" => {
                let (names, name) = (Platform::ALL.map(Platform::name), value.to_lowercase());
                if !names.contains(&name.as_str()) {
                    return Err(refuse(&did_you_mean(&name, names)));
                }
                name == platform.name()
            }
            "fuzz" => {
                patch.fuzz = value.parse().map_err(|_| refuse("write `[fuzz 1]`"))?;
                true
            }
            _ => match closest(&key, LIMITS) {
                Some(meant) => return Err(refuse(&format!("did you mean `{meant}`?"))),
                None => true,
            },
        };
        patch.left_out = patch.left_out.take().or((!is_met).then(|| format!("for {key} {value}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_out(comment: &str) -> Result<Option<String>> {
        let (mut patch, version) = (Patch::default(), "6.4.3".parse()?);
        apply_limits(&mut patch, &format!("a.patch {comment}"), &version, Platform::Linux)?;
        Ok(patch.left_out)
    }

    #[test]
    fn limits_choose_by_version_and_platform() {
        for met in ["", "# see [1]", "# [version 6.4]", "#[version: >=6, <6.10] [Platform Linux]"] {
            assert_eq!(left_out(met).unwrap(), None, "{met}");
        }
        assert_eq!(left_out("# [version 6.3]").unwrap().unwrap(), "for version 6.3");
        let both = left_out("# why [platform windows] [version < 7]");
        assert_eq!(both.unwrap().unwrap(), "for platform windows");
        for slip in ["# [verison < 7]", "# [version soon]", "# [platform mac]", "# [fuzz]"] {
            assert!(left_out(slip).is_err(), "{slip}");
        }
    }
}
