//! Gets pinned sources into the cache, and unpacks them.

use std::io::Read;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Component, Source};
use rocsmith_store::{Area, tree};
use rocsmith_toolchain::{Access, Process, Step};

use crate::Builder;

/// The archive with this hash: from the cache, else Debian's archive, else its URL.
pub(super) fn download(
    builder: &Builder<'_>,
    component: &Component,
    sha256: &str,
) -> Result<PathBuf> {
    if let Some(cached) = builder.store.find_download(sha256)? {
        return Ok(cached);
    }
    let (url, debian) = match &component.source.value {
        Source::Archive { url, debian, .. } => (url.as_deref(), debian.as_deref()),
        _ => (None, None),
    };
    let result = builder.step(&component.name, "download", |step| {
        let version = component.version.to_string().replace('-', "~");
        match (
            debian
                .map(|name| builder.environment.fetch_debian_source(step, name, &version, sha256)),
            url,
        ) {
            (Some(Err(first)), Some(url)) => from_url(builder, step, url, sha256)
                .map_err(|error| error.detail(format!("before that: {}", first.message()))),
            (Some(result), _) => result,
            (None, url) => from_url(builder, step, url.unwrap_or_default(), sha256),
        }
    });
    result.map_err(|error| error.at(component.source.place.clone()))
}

fn from_url(builder: &Builder<'_>, step: &Step<'_>, url: &str, sha256: &str) -> Result<PathBuf> {
    let scratch = builder.store.scratch()?;
    let file = scratch.path().join("download");
    let curl = Process::new("curl")
        .args(["--fail", "--location", "--silent", "--show-error", "--globoff", "--retry", "2"])
        // Gives up on a connection that has been silent for a minute.
        .args(["--connect-timeout", "60", "--speed-limit", "1", "--speed-time", "60", "--output"])
        .arg(&file)
        .args(["--url", url]);
    step.run(&curl).map_err(|error| error.prefixed(url).help("check the URL and the network"))?;
    builder.store.add_download(&file, sha256).map_err(|error| {
        error
            .prefixed(url)
            .help("if the file was meant to change, put the hash that was found into `sha256`")
    })
}

/// Unpacks to the new folder `to`. An archive's only top folder is dropped, and its name returned.
pub(super) fn unpack(
    builder: &Builder<'_>,
    component: &Component,
    sha256: &str,
    to: &Path,
) -> Result<Option<String>> {
    const ZIP: &[u8] = b"PK\x03\x04";
    const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
    let archive = download(builder, component, sha256)?;
    let mut magic = Vec::new();
    fs_err::File::open(&archive)?.take(4).read_to_end(&mut magic)?;

    let unpacked = to.with_extension("unpacked");
    fs_err::create_dir_all(&unpacked)?;
    // In the sandbox, so that no path or link in the archive can reach the host.
    let mut sandbox = builder.environment.sandbox(&[])?;
    let command = match &magic[..] {
        ZIP | ZSTD => Process::new("cmake").args(["-E", "tar", "xf"]),
        _ => Process::new("tar").args(["--extract", "--no-same-owner", "--file"]),
    };
    let command = command
        .arg(sandbox.mount("archive", &archive, Access::ReadOnly))
        .dir(sandbox.mount("source", &unpacked, Access::Writable));
    builder.step(&component.name, "unpack", |step| step.run(&sandbox.wrap(command)))?;

    let entries: Vec<_> = fs_err::read_dir(&unpacked)?.collect::<Result<_, _>>()?;
    let top_folder = match &entries[..] {
        [only] if only.file_type()?.is_dir() => Some(only.file_name()),
        _ => None,
    };
    fs_err::rename(top_folder.as_ref().map_or(unpacked.clone(), |name| unpacked.join(name)), to)?;
    tree::remove(&unpacked)?;
    Ok(top_folder.map(|name| name.to_string_lossy().into()))
}

/// The files of a commit, without `.git`.
pub(super) fn checkout(
    builder: &Builder<'_>,
    component: &Component,
    url: &str,
    rev: &str,
) -> Result<PathBuf> {
    let fill = |entry: &Path| {
        let git = |args: &[&str]| {
            Process::new("git")
                // The user's settings must not change the bytes, or run hooks.
                .args([
                    "-c",
                    "core.autocrlf=false",
                    "-c",
                    "core.eol=lf",
                    "-c",
                    "core.hooksPath=/dev/null",
                ])
                .args(args)
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_DIR", entry.join(".git"))
                .env("GIT_WORK_TREE", entry)
                .env_remove("GIT_INDEX_FILE")
                .dir(entry)
        };
        builder.step(&component.name, "fetch", |step| {
            let format =
                if rev.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
            step.run(&git(&["init", "--quiet", format]))?;
            // Not every server hands out a single commit.
            step.run(&git(&["fetch", "--depth=1", "--", url, rev])).or_else(|_| {
                step.run(&git(&[
                    "fetch",
                    "--tags",
                    "--",
                    url,
                    "+refs/heads/*:refs/remotes/origin/*",
                ]))
            })?;
            step.run(&git(&["checkout", "--quiet", "--detach", rev])).map_err(|_| {
                Error::failed(format!("{url} has no commit {rev}")).help("correct `rev`")
            })
        })?;
        tree::remove(&entry.join(".git"))
    };
    builder
        .store
        .find_or_make(Area::Sources, format!("git-{rev}"), fill)
        .map_err(|error| error.at(component.source.place.clone()))
}
