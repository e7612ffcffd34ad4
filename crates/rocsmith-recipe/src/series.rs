//! A component's patch queue, in quilt's `series` format. Applying it is the engine's job.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result, SourceFile};

use crate::Located;
use crate::document::inner_path;

#[derive(Debug, Clone)]
pub struct Patch {
    /// As the series names it.
    pub name: String,
    pub file: PathBuf,
    /// Leading folders to drop from the paths in the patch.
    pub strip: u32,
}

/// Reads `folder/series`. A component without one has no patches.
pub(crate) fn read(folder: &Path) -> Result<Vec<Located<Patch>>> {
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
        let Some(patch) = parse_line(line, folder).map_err(|error| error.at(place.clone()))? else {
            continue;
        };
        if let Some(first) = patches.iter().find(|earlier| earlier.file == patch.file) {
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
        return Err(Error::bad_input(format!("there is no patch {}", file.display()))
            .help("add the file, or remove this line"));
    }
    Ok(Some(Patch { name, file, strip }))
}
