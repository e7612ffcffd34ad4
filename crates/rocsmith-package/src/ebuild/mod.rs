//! A Gentoo overlay, whose ebuilds build each component from its source.

mod distfiles;
mod gpus;
mod license;
mod names;
mod phases;
mod recipe;
mod shell;

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_target::PROCESSORS;

use self::distfiles::Distfiles;
use crate::job::{Job, Output};
use crate::model::plain_name;
use crate::{Pristine, gpu_code};

pub(crate) fn write(job: &Job, pristine: &Pristine, out: &Path) -> Result<Vec<Output>> {
    let component = job.component();
    let folder = names::qualified(job.model);
    let distfiles = Distfiles::prepare(job, pristine, out)?;
    let ebuild =
        format!("{folder}/{}-{}.ebuild", names::package(job.model), names::full_version(component));
    let mut outputs = vec![
        Output {
            package: Some(folder.clone()),
            gpus: gpu_code::declared(job.built),
            ..Output::write(out, &ebuild, recipe::render(job, &distfiles))?
        },
        Output::write(out, &format!("{folder}/Manifest"), &distfiles.manifest)?,
        Output::write(out, &format!("{folder}/metadata.xml"), metadata(job.maintainer))?,
    ];
    for (name, patch) in names::patches(component) {
        let text = fs_err::read(&patch.file)?;
        outputs.push(Output::write(out, &format!("{folder}/files/{name}"), text)?);
    }
    outputs.extend(distfiles.shipped.map(Output::supporting));
    Ok(outputs)
}

/// The files that make a folder an overlay, and their text.
pub(crate) fn overlay_files(stack: &str) -> [(&'static str, String); 4] {
    let name = names::without_version_ending(plain_name(stack).replace('+', "_"));
    let mut flags: Vec<_> =
        PROCESSORS.iter().map(|gpu| format!("{0} - Build GPU code for {0}\n", gpu.name)).collect();
    flags.sort();
    [
        ("metadata/layout.conf", "masters = gentoo\nthin-manifests = true\n".into()),
        ("profiles/categories", format!("{}\n", names::CATEGORY)),
        ("profiles/desc/amdgpu_targets.desc", flags.concat()),
        ("profiles/repo_name", format!("{name}\n")),
    ]
}

fn metadata(maintainer: &str) -> String {
    let escape =
        |text: &str| text.trim().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (name, address) = maintainer.trim_end_matches('>').rsplit_once('<').unwrap_or_default();
    let lines = [
        r#"<?xml version="1.0" encoding="UTF-8"?>"#,
        r#"<!DOCTYPE pkgmetadata SYSTEM "https://www.gentoo.org/dtd/metadata.dtd">"#,
        "<pkgmetadata>",
        "\t<maintainer type=\"person\">",
        &format!("\t\t<email>{}</email>", escape(address)),
        &format!("\t\t<name>{}</name>", escape(name)),
        "\t</maintainer>",
        "</pkgmetadata>\n",
    ];
    lines.join("\n")
}
