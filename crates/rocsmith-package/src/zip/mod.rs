//! The package for Windows: all of a component in one reproducible zip, with `bin`, `lib` and
//! `include` at its top. Its comment declares what a deb's control file would.

#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod imports;
mod names;

use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use rocsmith_diagnostic::{Error, Result};
use rocsmith_inspect::Reservation;
use rocsmith_target::TargetList;

use crate::gpu_code;
use crate::job::{Job, Output};
use crate::model::{Entry, File, Files, is_below, link_destination};

/// The folder of an installed tree that becomes the zip's top.
const TOP: &str = "usr/";

/// 1980-01-01, before which a zip knows no time.
const EARLIEST: u64 = 315_532_800;

pub(crate) fn write(job: &Job, out: &Path) -> Result<Vec<Output>> {
    let (model, component) = (job.model, job.component());
    let name = model.name();
    let mut installed: Files = model.files().map(|(path, it)| (path.clone(), it.clone())).collect();
    installed.extend(model.licenses.iter().map(|(license, path)| {
        (format!("{TOP}share/licenses/{name}/{license}"), Entry::copy_of(path))
    }));
    let files = without_links(&installed)?;
    let files = Vec::from_iter(files.iter().map(|(path, file)| (in_zip(path), *file)));
    names::check(files.iter().map(|(path, _)| *path))?;
    imports::check(job, &files)?;
    warn_of_fixed_paths(job, &files)?;

    let gpus: TargetList = files.iter().flat_map(|(_, file)| &file.gpus).collect();
    let (version, revision) = (&component.version, component.revision);
    let file = format!("{name}-{version}-{revision}-windows-x64.zip");
    pack(&files, &declaration(job, &gpus)?, job.epoch, &out.join(&file))?;
    gpu_code::check_package(&out.join(&file), &gpu_code::declared(job.built))?;
    Ok(vec![Output { path: file.into(), package: Some(name), gpus }])
}

fn in_zip(installed: &str) -> &str {
    installed.strip_prefix(TOP).unwrap_or(installed)
}

/// Making a link takes a privilege on Windows, so each becomes a copy of what it leads to.
fn without_links(files: &Files) -> Result<Vec<(String, &File)>> {
    const MOST_LINKS: usize = 40;
    let mut pending = Vec::from_iter(files.keys().map(|path| (path.clone(), path.as_str(), 0)));
    let mut plain = Vec::new();
    while let Some((name, path, links)) = pending.pop() {
        match &files[path] {
            Entry::File(file) => plain.push((name, file)),
            Entry::Folder => {}
            Entry::Link(text) => {
                let target = link_destination(path, text);
                if let Some((program, _)) = files.get_key_value(&format!("{target}.exe"))
                    && !files.contains_key(&target)
                    && links < MOST_LINKS
                {
                    let name = format!("{}.exe", name.trim_end_matches(".exe"));
                    pending.push((name, program, links + 1));
                    continue;
                }
                let found = files.keys().filter(|it| **it == target || is_below(it, &target));
                let found = Vec::from_iter(found);
                if found.is_empty() || links == MOST_LINKS || is_below(path, &target) {
                    let message = format!("/{path} is a link to `{text}`, which cannot be copied");
                    return Err(Error::failed(message)
                        .detail("a zip holds no links, only copies of the component's own files")
                        .help("remove it under `[install.platform.windows]`, or link to a file"));
                }
                let moved = |it: &'_ String| format!("{name}{}", &it[target.len()..]);
                pending.extend(found.into_iter().map(|it| (moved(it), it.as_str(), links + 1)));
            }
        }
    }
    plain.sort_by(|(one, _), (other, _)| in_zip(one).cmp(in_zip(other)));
    Ok(plain)
}

/// A zip is unpacked anywhere.
fn warn_of_fixed_paths(job: &Job, files: &[(&str, &File)]) -> Result<()> {
    for (path, file) in files.iter().filter(|(path, _)| path.ends_with(".cmake")) {
        let names_a_place = |line: &&str| {
            ["IMPORTED_", "INTERFACE_"].iter().any(|it| line.trim_start().starts_with(it))
                && ["\"/usr/", ";/usr/", "\"/build/", ";/build/"].iter().any(|it| line.contains(it))
        };
        if let Some(line) = file.text()?.lines().find(names_a_place) {
            job.warn(format!("{path} names a folder that Windows lacks: {}", line.trim()));
        }
    }
    Ok(())
}

fn declaration(job: &Job, gpus: &TargetList) -> Result<String> {
    let (model, component) = (job.model, job.component());
    let mut gpu_files = Vec::new();
    for it in model.packages.iter().flat_map(|package| gpu_code::reservations(model, package)) {
        let moved = it.pattern().strip_prefix('/').map(|rest| format!("/{}", in_zip(rest)));
        let pattern = moved.as_deref().unwrap_or(it.pattern());
        gpu_files.push(Reservation::new(pattern, it.gpus().clone())?.to_word());
    }
    let depends = Vec::from_iter(job.run_time_foundations().iter().map(|it| it.name()));
    let fields = [
        ("Package", model.name()),
        ("Version", format!("{}-{}", component.version, component.revision)),
        ("Depends", depends.join(", ")),
        ("X-External-DLLs", component.external_dlls.join(", ")),
        ("X-ROCm-GPU-Architecture", gpus.join(" ")),
        ("X-ROCm-GPU-Files", gpu_files.join(" ")),
    ];
    let filled = fields.iter().filter(|(_, value)| !value.is_empty());
    Ok(filled.map(|(field, value)| format!("{field}: {value}\r\n")).collect())
}

fn pack(files: &[(&str, &File)], comment: &str, epoch: u64, archive: &Path) -> Result<()> {
    let time = UtcDateTime::from_unix(epoch.max(EARLIEST).try_into().unwrap_or(i64::MAX));
    let mut zip = ZipArchiveWriter::new(BufWriter::new(fs_err::File::create(archive)?));
    zip.set_comment(comment);
    for (path, file) in files {
        // For whoever unpacks it on Linux. A build on Windows has no modes to go by.
        let mode = if path.ends_with(".exe") { 0o100_755 } else { 0o100_644 };
        let header = zip.new_file(*path).last_modified(time).unix_permissions(mode);
        let (mut entry, config) =
            header.compression_method(CompressionMethod::DEFLATE).start().map_err(Error::failed)?;
        let mut contents = config.wrap(DeflateEncoder::new(&mut entry, Compression::new(3)));
        file.copy_into(&mut contents)?;
        let (encoder, descriptor) = contents.finish().map_err(Error::failed)?;
        encoder.finish()?;
        entry.finish(descriptor).map_err(Error::failed)?;
    }
    Ok(zip.finish().map_err(Error::failed)?.flush()?)
}
