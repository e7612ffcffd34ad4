//! Joins the shards of one run, and brings their logs together.

use std::path::{Component, Path, PathBuf};

use rocsmith_diagnostic::{Error, Reporter, Result, counted};

use crate::outcome::Outcome;
use crate::text::{short_hash, short_list};
use crate::view::grouped;
use crate::{Report, Shard};

impl Report {
    /// Fails if a shard is missing, doubled, or from another build. A whole run is its only shard.
    pub fn merge(mut shards: Vec<Report>) -> Result<Report> {
        let named: Vec<_> = shards.iter().map(|shard| (shard.part_name(), shard)).collect();
        check(&named)?;
        shards.sort_by_key(|shard| shard.part().index);
        let mut shards = shards.into_iter();
        let mut whole = Report { shard: None, ..shards.next().unwrap_or_default() };
        for shard in shards {
            let end = (whole.started + whole.seconds).max(shard.started + shard.seconds);
            whole.started = whole.started.min(shard.started);
            whole.seconds = end - whole.started;
            whole.builds.extend(shard.builds);
            whole.tests.extend(shard.tests);
            whole.spans.extend(shard.spans);
        }
        // Several shards may build one dependency, or run one host-only test. The worst counts.
        whole.builds = grouped(whole.builds, |build| build.subject.clone())
            .into_iter()
            .filter_map(|same| same.into_iter().min_by_key(|it| (Outcome::of_build(it), it.cached)))
            .collect();
        let require_gpu = whole.require_gpu;
        whole.tests = grouped(whole.tests, |test| (test.subject.clone(), test.name.clone()))
            .into_iter()
            .filter_map(|same| {
                same.into_iter().min_by_key(|it| (!it.fails_run(require_gpu), Outcome::of_test(it)))
            })
            .collect();
        Ok(whole)
    }

    /// Loads and merges the shards at `paths`, and copies their logs for a report in `dir`.
    pub fn gather(paths: &[PathBuf], dir: &Path, reporter: &dyn Reporter) -> Result<Report> {
        let files: Vec<_> = paths.iter().map(|it| Self::locate(it)).collect::<Result<_>>()?;
        let mut shards: Vec<_> = files.iter().map(|it| Self::load(it)).collect::<Result<_>>()?;
        let name = |(file, shard): (&PathBuf, &Report)| {
            format!("{} ({})", shard.part_name(), file.display())
        };
        check(&Vec::from_iter(files.iter().zip(&shards).map(name).zip(&shards)))?;
        for (file, shard) in files.iter().zip(&mut shards) {
            shard.bring_logs(file, dir, reporter)?;
        }
        Self::merge(shards)
    }

    /// Copies the logs of the report in `file` for one in `dir`. A shard's get a folder of their
    /// own, since another may use the same names.
    pub fn bring_logs(&mut self, file: &Path, dir: &Path, reporter: &dyn Reporter) -> Result<()> {
        let from = rocsmith_os::path::canonicalize(file)?.with_file_name("");
        let folder = self.shard.map(|shard| format!("shard-{}/", shard.index)).unwrap_or_default();
        let mut missing = 0;
        for test in &mut self.tests {
            let Some(log) = test.log.take() else { continue };
            // A report may come from anywhere, and what it names gets published with the page.
            let source = rocsmith_os::path::canonicalize(from.join(&log)).ok();
            match source.filter(|it| is_plainly_relative(&log) && it.starts_with(&from)) {
                Some(source) if source.is_file() => {
                    let log = format!("{folder}{log}");
                    rocsmith_store::write_atomically(&dir.join(&log), fs_err::read(source)?)?;
                    test.log = Some(log);
                }
                _ => missing += 1,
            }
        }
        if missing > 0 {
            let (logs, file) = (counted(missing, "log"), file.display());
            reporter.warn(&format!("{file} names {logs} that its folder does not hold"));
        }
        Ok(())
    }

    fn part(&self) -> Shard {
        self.shard.unwrap_or(Shard { index: 1, count: 1 })
    }

    fn part_name(&self) -> String {
        self.shard.map_or("a whole run".into(), |shard| format!("shard {shard}"))
    }

    /// What all the shards of one run agree on.
    fn identity(&self) -> [(&'static str, String); 6] {
        [
            ("the stack", self.stack.clone()),
            ("the GPUs", self.gpus.join(", ")),
            ("the tier", self.tier.clone().unwrap_or("none".into())),
            ("the build", self.build.clone()),
            ("--require-gpu", if self.require_gpu { "on" } else { "off" }.into()),
            ("the number of shards", self.part().count.to_string()),
        ]
    }
}

pub(crate) fn is_plainly_relative(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn check(shards: &[(String, &Report)]) -> Result<()> {
    let Some((first_name, first)) = shards.first() else {
        return Err(Error::failed("there are no shards to merge"));
    };
    for (name, shard) in shards {
        let mut pairs = first.identity().into_iter().zip(shard.identity());
        if let Some(((what, expected), (_, found))) = pairs.find(|(one, other)| one != other) {
            return Err(Error::failed(format!("{name} is from another build than {first_name}"))
                .detail(format!("they differ in {what}: {found:?} and {expected:?}"))
                .help("run every shard from the same commit and lock, with the same options"));
        }
    }
    let parts = grouped(shards, |(_, shard)| shard.part().index);
    if let Some([(one, _), (other, _), ..]) = parts.iter().find(|it| it.len() > 1).map(|it| &it[..])
    {
        return Err(Error::failed(format!("{one} is given twice, also as {other}"))
            .help("name each shard once; of one that was run again, name the later run"));
    }
    let count = first.part().count;
    let is_missing = |index: &usize| shards.iter().all(|(_, it)| it.part().index != *index);
    // A damaged count must not make an endless list.
    let missing = (1..=count).filter(is_missing).take(1000).map(|index| format!("{index}/{count}"));
    match &Vec::from_iter(missing)[..] {
        [] => Ok(()),
        missing => {
            let (noun, verb) = if missing.len() == 1 { ("shard", "is") } else { ("shards", "are") };
            let (list, build) = (short_list(missing), short_hash(&first.build).escape_debug());
            Err(Error::failed(format!("{noun} {list} of build {build} {verb} missing"))
                .help(format!("run with `--shard {}`, and merge again", missing[0])))
        }
    }
}
