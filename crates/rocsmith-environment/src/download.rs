//! Files from a URL, and unpacking the archives among them.

use std::io::Read;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_os::IS_WINDOWS;
use rocsmith_os::path::Style;
use rocsmith_store::{sha256_file, tree};
use rocsmith_toolchain::{Access, Process, Sandbox, Step};

use crate::Settings;

/// Brings a file into the cache, where its name is its SHA-256. Without `sha256`, any file will do.
pub(crate) fn from_url(
    settings: &Settings<'_>,
    step: &Step<'_>,
    url: &str,
    sha256: Option<&str>,
) -> Result<PathBuf> {
    if !url.starts_with("file:") {
        settings.allow_network(url)?;
    }
    let scratch = settings.store.scratch()?;
    let file = scratch.path().join("download");
    let curl = Process::new("curl")
        .args(["--fail", "--location", "--silent", "--show-error", "--globoff", "--retry", "2"])
        // Gives up on a connection that has been silent for a minute.
        .args(["--connect-timeout", "60", "--speed-limit", "1", "--speed-time", "60", "--output"])
        .arg(&file)
        .args(["--url", url]);
    step.run(&curl).map_err(|error| error.prefixed(url).help("check the URL and the network"))?;
    let sha256 =
        sha256.map_or_else(|| sha256_file(&file), |pinned| Ok::<_, Error>(pinned.into()))?;
    settings.store.add_download(&file, &sha256).map_err(|error| {
        error
            .prefixed(url)
            .help("if the file was meant to change, put the hash that was found into `sha256`")
    })
}

/// Unpacks to the new folder `to`. An archive's only top folder is dropped, and its name returned.
/// It happens in `sandbox`, so that no path or link in the archive can reach the host.
pub fn unpack(
    step: &Step<'_>,
    mut sandbox: Sandbox,
    archive: &Path,
    to: &Path,
) -> Result<Option<String>> {
    const ZIP: &[u8] = b"PK\x03\x04";
    const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
    let mut magic = Vec::new();
    rocsmith_os::fs::open(archive)?.take(4).read_to_end(&mut magic)?;

    if IS_WINDOWS {
        let list = Process::new("cmake").args(["-E", "tar", "tf"]).arg(archive);
        check_names_are_apart(step.read(&list)?.lines().filter(|name| !name.ends_with('/')))?;
    }
    let unpacked = to.with_added_extension("unpacked");
    fs_err::create_dir_all(&unpacked)?;
    let command = match &magic[..] {
        ZIP | ZSTD => Process::new("cmake").args(["-E", "tar", "xf"]),
        // Git's tar would take a drive letter for the name of a machine.
        _ if IS_WINDOWS => Process::new("cmake").args(["-E", "tar", "xf"]),
        _ => Process::new("tar").args(["--extract", "--no-same-owner", "--file"]),
    };
    let command = command
        .arg(sandbox.mount("archive", archive, Access::ReadOnly))
        .dir(sandbox.mount("source", &unpacked, Access::Writable));
    step.run(&sandbox.wrap(command))?;

    let entries: Vec<_> = fs_err::read_dir(&unpacked)?.collect::<Result<_, _>>()?;
    let top_folder = match &entries[..] {
        [only] if only.file_type()?.is_dir() => Some(only.file_name()),
        _ => None,
    };
    rocsmith_os::fs::rename(
        top_folder.as_ref().map_or(unpacked.clone(), |name| unpacked.join(name)),
        to,
    )?;
    tree::remove(&unpacked)?;
    Ok(top_folder.map(|name| name.to_string_lossy().into()))
}

/// Or one of a source's files would silently replace another.
pub fn check_names_are_apart<'a>(files: impl Iterator<Item = &'a str>) -> Result<()> {
    let Some([one, other]) = Style::HOST.first_collision(files) else { return Ok(()) };
    Err(Error::failed(format!(
        "`{one}` and `{other}` differ only by letter case, and are one here"
    ))
    .help("rename one in the source, or build it on Linux with `--platform windows`"))
}
