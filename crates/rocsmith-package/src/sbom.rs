//! A package's bill of materials, as an SPDX 2.3 document.

use rocsmith_diagnostic::Date;
use serde_json::{Value, json};

use crate::Provenance;
use crate::job::{Job, Output};
use crate::manifest::SourceRecord;

const UNKNOWN: &str = "NOASSERTION";
const SUBJECT: &str = "SPDXRef-Package";

pub(crate) fn render(job: &Job, provenance: &Provenance, output: &Output, sha256: &str) -> String {
    let file = output.path.file_name().unwrap_or_default().to_string_lossy();
    let component = job.component();
    let (name, address) =
        job.maintainer().trim_end_matches('>').rsplit_once('<').unwrap_or_default();
    let mut subject = element(output.package.as_deref().unwrap_or(&file), &provenance.version);
    subject["SPDXID"] = SUBJECT.into();
    subject["packageFileName"] = file.as_ref().into();
    subject["supplier"] = format!("Organization: {} ({address})", name.trim()).into();
    subject["checksums"] = checksums(sha256);
    subject["summary"] = component.summary.as_str().into();
    subject["licenseDeclared"] = component.license.as_str().into();
    subject["licenseConcluded"] = job.combined_license().into();
    if !output.gpus.is_empty() {
        subject["comment"] = format!("GPUs: {}", output.gpus).into();
    }

    let mut packages = vec![subject];
    let mut relationships = vec![relationship("SPDXRef-DOCUMENT", "DESCRIBES", SUBJECT)];
    for (index, (kind, mut part)) in parts(job, provenance).into_iter().enumerate() {
        let id = format!("SPDXRef-Part-{index}");
        relationships.push(match kind {
            "GENERATED_FROM" | "DEPENDS_ON" => relationship(SUBJECT, kind, &id),
            _ => relationship(&id, kind, SUBJECT),
        });
        part["SPDXID"] = id.into();
        packages.push(part);
    }
    let document = json!({
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": file,
        "documentNamespace": format!("https://spdx.org/spdxdocs/{}-{sha256}", job.model.name()),
        "creationInfo": {
            "created": Date::from_epoch(job.epoch).iso(),
            "creators": [concat!("Tool: rocsmith-", env!("CARGO_PKG_VERSION"))],
        },
        "packages": packages,
        "relationships": relationships,
        "hasExtractedLicensingInfos": own_licenses(&job.combined_license()),
    });
    format!("{document:#}\n")
}

/// All that went into the package, each with its relationship to it.
fn parts(job: &Job, provenance: &Provenance) -> Vec<(&'static str, Value)> {
    let mut own = source(&provenance.name, &provenance.version, &provenance.source);
    own["licenseDeclared"] = job.component().license.as_str().into();
    let mut parts = vec![("GENERATED_FROM", own)];
    for (place, record) in &provenance.extra_sources {
        parts.push(("GENERATED_FROM", source(&place.to_string_lossy(), UNKNOWN, record)));
    }
    for patch in &provenance.patches {
        let mut part = element(&patch.name, &provenance.version);
        part["checksums"] = checksums(&patch.sha256);
        parts.push(("PATCH_APPLIED", part));
    }
    for component in job.foundations.iter().map(|model| model.component) {
        let mut part = element(&component.name, &component.version.to_string());
        part["licenseDeclared"] = listed_or_unknown(&component.license).into();
        parts.push(("DEPENDS_ON", part));
    }
    for it in job.crates.used() {
        let mut part = element(&it.name, &it.version);
        part["licenseDeclared"] = it.license.as_str().into();
        if let Some(sha256) = &it.sha256 {
            part["checksums"] = checksums(sha256);
            part["externalRefs"] = json!([{
                "referenceCategory": "PACKAGE-MANAGER",
                "referenceType": "purl",
                "referenceLocator": format!("pkg:cargo/{}@{}", it.name, it.version.replace('+', "%2B")),
            }]);
        }
        parts.push(("DEPENDS_ON", part));
    }
    let environment = &provenance.environment;
    let mut toolchain = element("HIP", &environment.hip_version);
    toolchain["comment"] = format!("{} on {}", environment.compiler, environment.distro).into();
    parts.push(("BUILD_TOOL_OF", toolchain));
    parts
}

fn source(name: &str, version: &str, record: &SourceRecord) -> Value {
    let mut part = element(name, version);
    part["primaryPackagePurpose"] = "SOURCE".into();
    match record {
        SourceRecord::Path { digest } => part["sourceInfo"] = format!("digest {digest}").into(),
        SourceRecord::Archive { url, sha256, .. } => {
            part["downloadLocation"] = url.as_deref().unwrap_or(UNKNOWN).into();
            part["checksums"] = checksums(sha256);
        }
        SourceRecord::Git { url, rev } => {
            let location = url.as_ref().map(|url| format!("git+{url}@{rev}"));
            part["downloadLocation"] = location.as_deref().unwrap_or(UNKNOWN).into();
            part["sourceInfo"] = format!("commit {rev}").into();
        }
    }
    part
}

fn element(name: &str, version: &str) -> Value {
    json!({ "name": name, "versionInfo": version, "downloadLocation": UNKNOWN, "filesAnalyzed": false })
}

fn checksums(sha256: &str) -> Value {
    json!([{ "algorithm": "SHA256", "checksumValue": sha256 }])
}

fn relationship(from: &str, kind: &str, to: &str) -> Value {
    json!({ "spdxElementId": from, "relationshipType": kind, "relatedSpdxElement": to })
}

/// A licence that SPDX does not list would have to be defined in this document.
fn listed_or_unknown(license: &str) -> &str {
    if license.contains("LicenseRef-") { UNKNOWN } else { license }
}

fn own_licenses(expression: &str) -> Vec<Value> {
    let words = expression.split([' ', '(', ')']).filter(|word| word.starts_with("LicenseRef-"));
    let define =
        |id| json!({ "licenseId": id, "extractedText": "See the source's licence files." });
    std::collections::BTreeSet::from_iter(words).into_iter().map(define).collect()
}
