//! A digest of all that a pass read or looked for, made without the preprocessor.
//!
//! It covers the contents of the files that the pass read. It also covers which other files exist
//! under the same names in any folder that is searched, so a new header that would shadow an old
//! one changes it, as does one that a failed `__has_include` would now find.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rocsmith_os::path::Style;
use rocsmith_store::{Inputs, Key, hash_bytes};

use crate::job::Job;
use crate::relocation::Relocation;
use crate::scan::Findings;

const STYLE: Style = Style::HOST;

const SYSTEM_SEARCH: [&str; 7] = [
    "-isystem",
    "-internal-isystem",
    "-internal-externc-isystem",
    "-idirafter",
    "-c-isystem",
    "-cxx-isystem",
    "-isystem-after",
];

pub(crate) fn system_folders(frontend: &Job) -> impl Iterator<Item = &str> {
    SYSTEM_SEARCH.iter().flat_map(|flag| frontend.values(flag))
}

fn search_folders(frontend: &Job) -> impl Iterator<Item = &str> {
    let joined = frontend.joined("-I").filter(|folder| !folder.is_empty());
    system_folders(frontend)
        .chain(frontend.values("-I"))
        .chain(joined)
        .chain(frontend.values("-iquote"))
}

/// A depfile names `./late/a.h` as `late/a.h`.
fn as_in_depfile(folder: &str) -> &str {
    let mut folder = folder.trim_end_matches('/');
    while let Some(rest) = folder.strip_prefix("./") {
        folder = rest.trim_start_matches('/');
    }
    folder
}

/// `mv` and `cp -p` keep a file's modification time, but not that of its last change of status.
/// The latter says nothing of a file with hard links, since each new link changes it too.
fn last_change(path: &str, metadata: &Metadata) -> std::io::Result<SystemTime> {
    let status = rocsmith_os::fs::status(path.as_ref(), metadata)?;
    if status.links > 1 { metadata.modified() } else { Ok(status.changed) }
}

struct Header {
    stamp: (u64, SystemTime),
    hash: String,
    findings: Findings,
}

/// Remembers files, since every pass of a compile reads mostly the same ones.
#[derive(Default)]
pub(crate) struct Reader {
    headers: Mutex<HashMap<String, Arc<Header>>>,
}

pub(crate) struct Digest {
    pub(crate) key: Key,
    modified: Vec<SystemTime>,
}

impl Digest {
    /// Whether a file changed while a pass ran, so that nobody knows which contents it saw.
    pub(crate) fn is_newer_than(&self, start: SystemTime) -> bool {
        let window = start..=SystemTime::now();
        self.modified.iter().any(|time| window.contains(time))
    }
}

impl Reader {
    fn header(&self, path: &str) -> std::io::Result<Arc<Header>> {
        let metadata = std::fs::metadata(path)?;
        let stamp = (metadata.len(), last_change(path, &metadata)?);
        let mut headers = self.headers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = headers.get(path).filter(|known| known.stamp == stamp) {
            return Ok(known.clone());
        }
        let bytes = rocsmith_os::fs::read(path)?;
        let header =
            Arc::new(Header { stamp, hash: hash_bytes(&bytes), findings: Findings::of(&bytes) });
        headers.insert(path.into(), header.clone());
        Ok(header)
    }

    /// Whether host code in one of `files` may use a device variable. The compiler then has to
    /// export that variable, and a precompiled header does not record this.
    pub(crate) fn may_export_device_variables(&self, files: &[String]) -> bool {
        let is_hips_own = |file: &str| file.contains("/include/hip/") || file.contains("/clang/");
        let mut others = files.iter().filter(|file| !is_hips_own(file));
        others.any(|file| self.header(file).is_ok_and(|it| it.findings.names_device_variables))
    }

    /// `files` have forward slashes. An error says why a pass that read them cannot be cached.
    pub(crate) fn digest(
        &self,
        frontend: &Job,
        files: &[String],
        relocation: &Relocation,
    ) -> Result<Digest, &'static str> {
        let headers = files.iter().map(|file| self.header(file)).collect::<Result<Vec<_>, _>>();
        let headers = headers.map_err(|_| "a header that cannot be read")?;
        let (mut inputs, mut modified) = (Inputs::default(), Vec::new());
        let mut names: HashSet<Cow<'_, str>> =
            frontend.values("-include").map(|name| STYLE.forward_slashes(name)).collect();
        for header in &headers {
            if let Some(obstacle) = header.findings.obstacle {
                return Err(obstacle);
            }
            if header.findings.uses_the_clock {
                inputs.add(
                    "time",
                    frontend.value("-source-date-epoch").ok_or("__DATE__ or __TIME__")?,
                );
            }
            inputs.add("contents", &header.hash);
            modified.push(header.stamp.1);
            names.extend(header.findings.probed.iter().map(|name| STYLE.forward_slashes(name)));
        }

        // An include in quotes is looked for beside the file that has it.
        let parents =
            files.iter().map(|file| file.rsplit_once('/').map_or(".", |(folder, _)| folder));
        let searched = Vec::from_iter(search_folders(frontend).map(|it| STYLE.forward_slashes(it)));
        let folders: HashSet<&str> =
            searched.iter().map(|it| &**it).chain(parents).map(as_in_depfile).collect();
        let known: HashSet<_> = folders.iter().map(|folder| STYLE.comparable(folder)).collect();
        for file in files {
            let below_a_folder = (file.match_indices('/'))
                .filter(|(at, _)| known.contains(&STYLE.comparable(&file[..*at])));
            names.extend(below_a_folder.map(|(at, _)| file[at..].trim_start_matches('/').into()));
            names.extend((!STYLE.is_absolute(file)).then_some(file.into()));
        }
        let forced = frontend.values("-include").map(String::from);
        let mut present = BTreeSet::new();
        for path in candidates(&folders, &names).into_iter().chain(forced) {
            if let Some(metadata) =
                std::fs::metadata(&path).ok().filter(|metadata| !metadata.is_dir())
            {
                modified.extend(last_change(&path, &metadata));
                present.insert(relocation.portable_path(&path));
            }
        }
        Ok(Digest { key: inputs.add_each("present", present).key(), modified })
    }
}

/// The paths `FOLDER/NAME` that may exist. One listing per folder rules out nearly all of them.
fn candidates(folders: &HashSet<&str>, names: &HashSet<Cow<'_, str>>) -> Vec<String> {
    let (mut paths, mut by_first_part) = (Vec::new(), HashMap::<_, Vec<&str>>::new());
    for name in names {
        let first_part = STYLE.comparable(name.split('/').next().unwrap_or(name));
        match STYLE.is_absolute(name) {
            true => paths.push(name.to_string()),
            false => by_first_part.entry(first_part).or_default().push(name),
        }
    }
    for folder in folders {
        let entries =
            std::fs::read_dir(Path::new(&format!("{folder}/"))).into_iter().flatten().flatten();
        let entries = entries.filter_map(|entry| entry.file_name().into_string().ok());
        for first_part in entries.chain([".".into(), "..".into()]) {
            let names = by_first_part.get(&*STYLE.comparable(&first_part)).into_iter().flatten();
            paths.extend(names.map(|name| format!("{folder}/{name}")));
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rocsmith_os::path::forward_slashes;

    use super::*;

    #[test]
    fn a_header_that_is_replaced_by_an_older_file_counts_as_changed() {
        let dir = tempfile::tempdir().unwrap();
        let header = dir.path().join("a.h");
        // File times come from a clock that lags a little.
        let start = SystemTime::now() - Duration::from_secs(1);
        std::fs::File::create(&header).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let frontend = Job { program: "clang".into(), args: Vec::new() };
        let files = [forward_slashes(&header)];
        let digest = Reader::default().digest(&frontend, &files, &Relocation::default());
        assert!(digest.unwrap().is_newer_than(start));
    }

    #[test]
    fn only_files_that_could_be_found_change_the_digest() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name: &str| forward_slashes(dir.path().join(name));
        let write = |name: &str, text: &str| {
            rocsmith_store::write_atomically(path(name).as_ref(), text).unwrap()
        };
        write("src/k.hip", "#include \"lib/a.h\"\n#if __has_include(<extra/b.h>)\n#endif\n");
        write("late/lib/a.h", "");
        let frontend = Job {
            program: "clang".into(),
            args: vec!["-I".into(), path("early"), "-isystem".into(), path("late")],
        };
        let files = [path("src/k.hip"), path("late/lib/a.h")];
        let digest =
            || Reader::default().digest(&frontend, &files, &Relocation::default()).unwrap().key;

        let mut seen = BTreeSet::from([digest()]);
        for unrelated in ["early/lib/other.h", "src/k.o", "late/extra/c.h"] {
            write(unrelated, "");
            assert!(seen.contains(&digest()), "{unrelated}");
        }
        for decisive in ["early/lib/a.h", "src/lib/a.h", "late/extra/b.h", "late/lib/a.h"] {
            write(decisive, "x");
            assert!(seen.insert(digest()), "{decisive}");
        }
    }

    #[test]
    #[cfg(windows)]
    fn a_header_shadows_another_whatever_their_case_and_slashes() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name: &str| dir.path().join(name);
        rocsmith_store::write_atomically(&path("late/lib/a.h"), "").unwrap();
        let search = |name| format!("-I{}\\", path(name).display()).to_uppercase();
        let frontend = Job { program: "clang".into(), args: ["early", "late"].map(search).into() };
        let files = [forward_slashes(path("late/lib/a.h"))];
        let digest =
            || Reader::default().digest(&frontend, &files, &Relocation::default()).unwrap().key;
        let before = digest();
        rocsmith_store::write_atomically(&path("early/LIB/A.H"), "").unwrap();
        assert_ne!(digest(), before);
    }
}
