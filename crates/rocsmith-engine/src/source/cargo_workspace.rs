//! Cuts a cargo workspace down to one crate, its path dependencies and their part of the lock.
//! The build sees only that, so an edit to anything else cannot matter, and rebuilds nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result, did_you_mean};
use rocsmith_recipe::{Component, InstallFrom, Placeholder, Suite};
use rocsmith_store::tree;
use toml::{Table, Value};

use super::licenses::license_files;
use super::snapshot::Snapshot;
use super::{CargoLock, read_toml};
use crate::plan::Purpose;

const MANIFEST: &str = "Cargo.toml";
const BUILD_TABLES: [&str; 3] = ["dependencies", "build-dependencies", "build_dependencies"];
const TEST_TABLES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

struct Member {
    name: String,
    manifest: Table,
    /// The names of the crates that it is built with.
    uses: BTreeSet<String>,
    /// The entries of `[workspace.dependencies]` that it inherits.
    inherits: BTreeSet<String>,
}

pub(super) fn snapshot(
    component: &Component,
    root: &Path,
    crate_name: &str,
    purpose: Purpose,
    excluded: &[&Path],
) -> Result<Snapshot> {
    let top: Table = read_toml(&root.join(MANIFEST))?;
    // A package in the root owns every file there, and overrides can point anywhere.
    if ["package", "patch", "replace"].iter().any(|key| top.contains_key(*key)) {
        return Snapshot::of_folder(root, excluded);
    }
    let at_source = |error: Error| error.at(component.source.place.clone());
    let members = find_member(root, crate_name, excluded)
        .and_then(|start| reach(root, &top, start, purpose))
        .map_err(at_source)?;

    let mut snapshot = Snapshot::empty(root);
    let extras = [".cargo".into()]
        .into_iter()
        .chain(license_files(component, root)?)
        .chain(named_files(component, purpose));
    for path in members.keys().cloned().chain(extras) {
        snapshot.include(&path, excluded)?;
    }
    let text = |table: &Table| toml::to_string(table).context("writing a Cargo.toml");
    for (folder, member) in &members {
        snapshot.replace(folder.join(MANIFEST), text(&member.manifest)?);
    }
    snapshot.replace(MANIFEST.into(), text(&narrowed(top, &members))?);
    if root.join("Cargo.lock").exists() {
        let uses =
            members.values().map(|member| (member.name.as_str(), member.uses.clone())).collect();
        let lock = CargoLock::read(&root.join("Cargo.lock"))?.restricted_to(&uses);
        snapshot
            .replace("Cargo.lock".into(), toml::to_string(&lock).context("writing a Cargo.lock")?);
    }
    Ok(snapshot)
}

/// The paths below the source's root that the recipe's commands and install map may mean.
fn named_files(component: &Component, purpose: Purpose) -> Vec<PathBuf> {
    let installed = component.install.iter().filter_map(|rule| match &rule.from {
        InstallFrom::Copy(path) | InstallFrom::Template(path) => Some(path),
        InstallFrom::Link(_) | InstallFrom::Move(_) | InstallFrom::Remove => None,
    });
    let path = |word: &rocsmith_recipe::Template| {
        let text = word.expand(|placeholder| match placeholder {
            Placeholder::Source => ".".into(),
            Placeholder::Version => component.version.to_string(),
            _ => "/".into(),
        });
        // `--input=FILE` names a file too.
        let text = text
            .split_once('=')
            .filter(|_| text.starts_with('-'))
            .map_or(&text[..], |(_, value)| value);
        normalized(Path::new(text)).filter(|_| !text.is_empty())
    };
    let build = &component.build;
    let words = build.commands.iter().chain(&build.install_commands).flatten();
    let suites = component.suites.iter().filter(|_| purpose == Purpose::Tests);
    let words = words.chain(suites.flat_map(Suite::texts));
    installed.chain(words).chain(build.env.values()).filter_map(path).collect()
}

/// The folder, below the root, of the crate with this name.
fn find_member(root: &Path, crate_name: &str, excluded: &[&Path]) -> Result<PathBuf> {
    let may_hold_crates = |path: &Path| {
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.is_dir()
            && !is_hidden
            && !excluded.contains(&path)
            && !path.join("CACHEDIR.TAG").exists()
    };
    let mut folders: Vec<_> = tree::list_where(root, may_hold_crates)?.into_keys().collect();
    // Test fixtures, which may reuse a name, lie deeper than members.
    folders.sort_by_key(|folder| folder.components().count());
    let mut names = Vec::new();
    for folder in folders.into_iter().filter(|folder| root.join(folder).join(MANIFEST).is_file()) {
        match read_toml(&root.join(&folder).join(MANIFEST)).ok().as_ref().and_then(package_name) {
            Some(name) if name == crate_name => return Ok(folder),
            other => names.extend(other),
        }
    }
    Err(Error::bad_input(format!("this workspace has no crate `{crate_name}`")).help(format!(
        "name it with `crate` in `[build]`: {}",
        did_you_mean(crate_name, names.iter().map(String::as_str))
    )))
}

fn package_name(manifest: &Table) -> Option<String> {
    Some(manifest.get("package")?.get("name")?.as_str()?.into())
}

/// The crate in `start`, and all that it needs by path.
fn reach(
    root: &Path,
    top: &Table,
    start: PathBuf,
    purpose: Purpose,
) -> Result<BTreeMap<PathBuf, Member>> {
    let shared = top.get("workspace").and_then(|workspace| workspace.get("dependencies"));
    let mut members = BTreeMap::new();
    let mut pending = vec![start.clone()];
    while let Some(folder) = pending.pop() {
        if members.contains_key(&folder) {
            continue;
        }
        let mut manifest: Table = read_toml(&root.join(&folder).join(MANIFEST))?;
        if purpose != Purpose::Tests || folder != start {
            manifest = without_dev_dependencies(manifest);
        }
        let (mut uses, mut inherits) = (BTreeSet::new(), BTreeSet::new());
        for (key, own) in dependencies(&manifest) {
            let inherited = own.get("workspace").and_then(|_| shared?.get(key));
            inherits.extend(inherited.map(|_| key.clone()));
            let (entry, base) =
                inherited.map_or((own, folder.as_path()), |entry| (entry, Path::new("")));
            uses.insert(entry.get("package").and_then(Value::as_str).unwrap_or(key).into());
            if let Some(path) = entry.get("path").and_then(Value::as_str) {
                pending.push(normalized(&base.join(path)).ok_or_else(|| {
                    Error::bad_input(format!(
                        "the crate `{key}` lies outside the source, in `{path}`"
                    ))
                    .help("let `path` name a folder that holds the workspace and all of its crates")
                })?);
            }
        }
        let name = package_name(&manifest).unwrap_or_default();
        members.insert(folder, Member { name, manifest, uses, inherits });
    }
    Ok(members)
}

fn dependencies(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let platforms =
        manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let scopes = std::iter::once(manifest).chain(platforms.filter_map(Value::as_table));
    scopes
        .flat_map(|scope| {
            BUILD_TABLES.iter().chain(&TEST_TABLES).filter_map(|name| scope.get(*name)?.as_table())
        })
        .flatten()
}

fn without_dev_dependencies(mut manifest: Table) -> Table {
    let is_needed = |key: &str, _: &mut Value| !TEST_TABLES.contains(&key);
    manifest.retain(is_needed);
    for (_, platform) in
        manifest.get_mut("target").and_then(Value::as_table_mut).into_iter().flatten()
    {
        platform.as_table_mut().into_iter().for_each(|platform| platform.retain(is_needed));
    }
    let kept: BTreeSet<String> = dependencies(&manifest).map(|(key, _)| key.clone()).collect();
    // A feature may switch on one of a dependency that has just gone.
    for (_, enables) in
        manifest.get_mut("features").and_then(Value::as_table_mut).into_iter().flatten()
    {
        let owner = |item: &Value| {
            Some(item.as_str()?.split_once('/')?.0.trim_end_matches('?').to_string())
        };
        if let Some(enables) = enables.as_array_mut() {
            enables.retain(|item| owner(item).is_none_or(|name| kept.contains(&name)));
        }
    }
    manifest
}

fn narrowed(mut top: Table, members: &BTreeMap<PathBuf, Member>) -> Table {
    if let Some(workspace) = top.get_mut("workspace").and_then(Value::as_table_mut) {
        let folders: Vec<Value> =
            members.keys().map(|folder| folder.display().to_string().into()).collect();
        workspace.insert("members".into(), folders.into());
        workspace.remove("default-members");
        if let Some(shared) = workspace.get_mut("dependencies").and_then(Value::as_table_mut) {
            shared.retain(|key, _| members.values().any(|member| member.inherits.contains(key)));
        }
    }
    top
}

/// Without `.` and `..`. `None` if the path is absolute or climbs out of its start.
fn normalized(path: &Path) -> Option<PathBuf> {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::Normal(name) => result.push(name),
            std::path::Component::CurDir => {}
            std::path::Component::ParentDir if result.pop() => {}
            _ => return None,
        }
    }
    Some(result)
}
