//! A recipe's extra sources as files of a source package, and the shell that puts them in place.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_recipe::Extra;
use rocsmith_store::tree;

use super::script::Dialect;
use super::{Upstream, pack, public_url, upstream};
use crate::Pristine;
use crate::job::Job;

const UNPACKING: &str = ".unpacking";

pub(crate) struct ExtraFile<'a> {
    /// A plain file name, to go after that of the package.
    pub name: String,
    pub url: Option<String>,
    /// `None` if it is packed from the folder.
    pub download: Option<&'a Path>,
    folder: PathBuf,
    top_folder: Option<String>,
    extra: &'a Extra,
}

/// None if `upstream` is packed from the whole tree, and so holds them.
pub(crate) fn of<'a>(
    job: &Job<'a>,
    pristine: &'a Pristine,
    upstream: &Upstream,
) -> Result<Vec<ExtraFile<'a>>> {
    let mut files: Vec<ExtraFile> = Vec::new();
    let extras = job.component().tree.extras.iter().zip(&pristine.extra_archives);
    for (extra, archive) in extras.filter(|_| upstream.is_download()) {
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"._+".contains(c);
        let mut name = extra.to.to_string_lossy().replace(is_odd, "-");
        if extra.is_unpacked {
            let ending =
                archive.as_ref().map_or(Ok("tar.gz"), |(file, _)| upstream::ending(file))?;
            name += &format!(".{ending}");
        }
        if name == "vendor.tar.gz" || files.iter().any(|it| it.name == name) {
            name = format!("{}-{name}", files.len() + 1);
        }
        files.push(ExtraFile {
            name,
            url: archive.as_ref().and_then(|_| public_url(&extra.origin)),
            download: archive.as_ref().map(|(file, _)| file.as_path()),
            folder: pristine.folder.join(&extra.to),
            top_folder: archive.as_ref().map_or(Some("source".into()), |(_, top)| top.clone()),
            extra,
        });
    }
    Ok(files)
}

impl ExtraFile<'_> {
    pub fn write(&self, to: &Path) -> Result<()> {
        fs_err::create_dir_all(to.parent().unwrap_or(to))?;
        match self.download {
            Some(file) => _ = fs_err::copy(file, to)?,
            None => pack(&self.folder, self.top_folder.as_deref().unwrap_or_default(), to)?,
        }
        tree::set_mode(to, 0o644)
    }

    /// Commands for the source's root. `file` is this one, as a word of shell.
    pub fn placing(&self, dialect: &Dialect, file: &str) -> Vec<String> {
        let word = |path: &Path| dialect.word(&format!("./{}", path.display()));
        let (to, parent) = (word(&self.extra.to), self.extra.to.parent().unwrap_or(Path::new("")));
        let mut lines = vec![format!("rm -rf {to}")];
        if !self.extra.is_unpacked {
            lines.push(format!("install -D -m 644 {file} {to}"));
            return lines;
        }
        let unpacked = Path::new(UNPACKING).join(self.top_folder.as_deref().unwrap_or_default());
        lines.extend([
            format!("mkdir -p {UNPACKING} {}", word(parent)),
            match self.name.ends_with(".zip") {
                true => format!("unzip -q {file} -d {UNPACKING}"),
                false => format!("tar -xof {file} -C {UNPACKING}"),
            },
            format!("mv {} {to}", word(&unpacked)),
            format!("rm -rf {UNPACKING}"),
        ]);
        lines
    }
}
