//! Gets commits into the cache. Each is there once, however many components or submodules name it.

#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_archive::check_names_are_apart;
use rocsmith_archive::limits::MOST_SUBMODULES;
use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_environment::bundle;
use rocsmith_os::path::Style;
use rocsmith_recipe::{Origin, Source};
use rocsmith_store::{Area, tree};
use rocsmith_toolchain::Process;
use serde::{Deserialize, Serialize};

use super::Fetcher;
use super::commit::Commit;
use super::original::parts_within;

const TREE: &str = "tree";
const SUBMODULES: &str = "submodules.json";

#[derive(Serialize, Deserialize)]
struct Submodule {
    path: PathBuf,
    /// As `.gitmodules` has it, which may be relative to the parent's.
    url: String,
    rev: String,
}

/// git on the files in `work`. The user's settings must not change their bytes, or run hooks.
pub(crate) fn git(repository: &Path, work: &Path) -> Process {
    let settings = [
        "core.attributesFile=/dev/null",
        "core.autocrlf=false",
        "core.eol=lf",
        "core.hooksPath=/dev/null",
        "core.longpaths=true",
        "gc.auto=0",
    ];
    Process::new("git")
        .args(settings.into_iter().flat_map(|setting| ["-c", setting]))
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_ATTR_NOSYSTEM", "1")
        .env("GIT_LFS_SKIP_SMUDGE", "1")
        .env("GIT_DIR", repository)
        .env("GIT_WORK_TREE", work)
        .env_remove("GIT_INDEX_FILE")
        .dir(work)
}

/// Only fetching needs them, for addresses and passwords. Filters and the like would change files.
fn without_settings(git: Process) -> Process {
    let git = git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git.env_remove("GIT_CONFIG_COUNT").env_remove("GIT_CONFIG_PARAMETERS")
}

impl Fetcher<'_> {
    /// The commit's files, then those of each submodule that `origin` takes, each after its place.
    pub(super) fn checkouts(self, origin: &Origin) -> Result<Vec<(PathBuf, PathBuf)>> {
        let place = |(commit, entry): (Submodule, PathBuf)| (commit.path, entry.join(TREE));
        Ok(self.commits(origin)?.into_iter().map(place).collect())
    }

    /// The hashes of the downloads that hold those commits.
    pub(super) fn packs(self, origin: &Origin) -> Result<Vec<String>> {
        let store = self.builder.store;
        let hash = |(Submodule { url, rev, .. }, _)| {
            if bundle::pack_of(store, &rev)?.is_none() {
                self.fill(&url, &rev, store.scratch()?.path())?;
            }
            let pack = bundle::pack_of(store, &rev)?.unwrap_or_default();
            Ok(pack.file_name().unwrap_or_default().to_string_lossy().into())
        };
        self.commits(origin)?.into_iter().map(hash).collect()
    }

    /// Each with its entry in the cache.
    fn commits(self, origin: &Origin) -> Result<Vec<(Submodule, PathBuf)>> {
        let Source::Git { url, rev } = origin.value.clone() else { return Ok(Vec::new()) };
        let (mut pending, mut trees) =
            (vec![Submodule { path: PathBuf::new(), url, rev }], Vec::new());
        while let Some(Submodule { path, url, rev }) = pending.pop() {
            let entry = self.checkout(&url, &rev).map_err(|error| match trees.is_empty() {
                true => error.at(origin.place.clone()),
                false => (error.prefixed(format!("the submodule `{}`", path.display())))
                    .at(origin.place.clone())
                    .help(
                        "set `submodules = false`, and pin those that are needed as extra sources",
                    ),
            })?;
            let submodules: Vec<Submodule> =
                serde_json::from_slice(&fs_err::read(entry.join(SUBMODULES))?)
                    .context("the cache")?;
            for own in submodules.into_iter().filter(|_| origin.has_submodules) {
                let path = path.join(&own.path);
                if !parts_within(origin, &path).is_empty() {
                    let url = address(&url, &own.url).map_err(|it| it.at(origin.place.clone()))?;
                    pending.push(Submodule { path, url, rev: own.rev });
                }
            }
            if trees.len() + pending.len() > MOST_SUBMODULES {
                let cause = format!("has more submodules than the limit of {MOST_SUBMODULES}");
                return Err(Error::failed(format!("{} {cause}", origin.value))
                    .at(origin.place.clone())
                    .help("take a part of it with `only`, or set `submodules = false`"));
            }
            trees.push((Submodule { path, url, rev }, entry));
        }
        Ok(trees)
    }

    fn checkout(self, url: &str, rev: &str) -> Result<PathBuf> {
        let fill = |entry: &Path| self.fill(url, rev, entry);
        self.builder.store.find_or_make(Area::Sources, format!("commit-{rev}"), fill)
    }

    fn fill(self, url: &str, rev: &str, entry: &Path) -> Result<()> {
        let (repository, work) = (entry.join("repository"), entry.join(TREE));
        fs_err::create_dir(&work)?;
        let git = |args: &[&str]| git(&repository, &work).args(args);
        let commit = Commit { rev, repository: &repository, work: &work };
        self.builder.step(self.name, "fetch", |step| {
            let format = if rev.len() == 64 { "sha256" } else { "sha1" };
            let init = git(&["init", "--quiet", "--template=", "--object-format", format]);
            step.run(&without_settings(init))?;
            let was_kept = commit.take_pack(step, self.builder.store)?;
            if !was_kept {
                self.allow(url)?;
                // Not every server hands out a single commit.
                let branches = "+refs/heads/*:refs/remotes/origin/*";
                step.run(&git(&["fetch", "--depth=1", "--", url, rev]))
                    .or_else(|_| step.run(&git(&["fetch", "--tags", "--", url, branches])))?;
            }
            commit.measure().map_err(|error| error.prefixed(url))?;
            let checkout =
                git(&["checkout", "--quiet", "--no-recurse-submodules", "--detach", rev]);
            step.run(&without_settings(checkout)).map_err(|_| {
                Error::failed(format!("{url} has no commit {rev}")).help("correct `rev`")
            })?;
            if was_kept { Ok(()) } else { commit.keep_pack(self.builder.store) }
        })?;
        let blob = format!("{rev}:.gitmodules");
        let settings = git(&["config", "--null", "--list", "--blob", &blob]).read();
        let listing = git(&["ls-tree", "-rz", rev]).read()?;
        let files = listing.split('\0').filter_map(|entry| Some(entry.split_once('\t')?.1));
        check_names_are_apart(files).map_err(|error| error.prefixed(url))?;
        let json = serde_json::to_vec(&submodules(&listing, &settings.unwrap_or_default()));
        fs_err::write(entry.join(SUBMODULES), json.context("recording submodules")?)?;
        tree::remove(&repository)
    }

    /// The commit of each branch and tag that `url` has now, and of `HEAD`.
    pub fn references(self, url: &str) -> Result<BTreeMap<String, String>> {
        self.allow(url)?;
        let list =
            Process::new("git").args(["ls-remote", "--", url]).env("GIT_TERMINAL_PROMPT", "0");
        let listing = self.builder.step(self.name, "look up", |step| step.read(&list))?;
        // The commit behind an annotated tag follows it, under the same name with `^{}`.
        let reference = |line: &str| {
            let (commit, name) = line.split_once('\t')?;
            Some((name.trim_end_matches("^{}").into(), commit.into()))
        };
        Ok(listing.lines().filter_map(reference).collect())
    }

    fn allow(self, url: &str) -> Result<()> {
        if is_local(url) { Ok(()) } else { self.builder.environment.allow_network(url) }
    }
}

/// To git, a colon after a slash is part of a path.
fn is_local(url: &str) -> bool {
    url.starts_with('.')
        || Style::HOST.is_absolute(url)
        || url.starts_with("file:")
        || url.split_once(':').is_none_or(|(host, _)| host.contains('/'))
}

/// From `ls-tree -rz` and `config --null --list`. A commit without an address is left out, as by git.
fn submodules(listing: &str, settings: &str) -> Vec<Submodule> {
    let settings = BTreeMap::from_iter(settings.split('\0').filter_map(|it| it.split_once('\n')));
    let submodule = |entry: &str| {
        let (rev, path) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
        let (key, _) =
            settings.iter().find(|(key, value)| key.ends_with(".path") && **value == path)?;
        let url = settings.get(format!("{}url", key.strip_suffix("path")?).as_str())?;
        Some(Submodule { path: path.into(), url: url.to_string(), rev: rev.into() })
    };
    listing.split('\0').filter_map(submodule).collect()
}

fn address(parent: &str, written: &str) -> Result<String> {
    if !written.starts_with("./") && !written.starts_with("../") {
        // A stranger's repository must not make a package of one on this machine.
        if is_local(written) && !is_local(parent) {
            return Err(Error::failed(format!("{parent} has a submodule at the local {written}"))
                .help("set `submodules = false`, and pin it as an extra source"));
        }
        return Ok(written.into());
    }
    let mut url = format!("{}/", parent.trim_end_matches('/'));
    for part in written.split('/').filter(|part| !["", "."].contains(part)) {
        match url.trim_end_matches('/').rfind(['/', ':']).filter(|_| part == "..") {
            Some(at) => url.truncate(at + 1),
            None => url += &format!("{part}/"),
        }
    }
    Ok(url.trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submodules_address_is_read_as_git_reads_it() {
        for (parent, written, url) in [
            ("https://example.org/a/lib.git/", "../fin.git", "https://example.org/a/fin.git"),
            ("git@example.org:a/lib", "../../b/fin", "git@example.org:b/fin"),
            ("/srv/lib", "./fin", "/srv/lib/fin"),
            ("/srv/lib", "/srv/fin", "/srv/fin"),
        ] {
            assert_eq!(address(parent, written).unwrap(), url);
        }
        for local in ["file:///home/me/secret", "/home/me/secret", "~/secret", "~/backup-12:00"] {
            assert!(address("https://example.org/lib", local).is_err(), "{local}");
        }
    }
}
