//! Gets the result of one pass: from the cache, or by running it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_os::path::Style;
use rocsmith_store::{Inputs, Key, hash_file};
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Made};
use crate::child::{self, Ran};
use crate::driver::Pass;
use crate::job::Job;
use crate::prelude::Prelude;
use crate::protocol::{Claim, Fact, Precompile, Work};
use crate::relocation::Relocation;
use crate::{depfile, embed, identity};

/// A pass, with all that decides its result but its headers.
pub(crate) struct Keyed<'a> {
    pub(crate) pass: &'a Pass,
    key: Key,
    tools: Key,
    prelude: Option<Prelude>,
    /// Names the measurements of this output. The GPUs share one, so a new GPU has an estimate.
    history_key: Key,
    pub(crate) history: Option<Measured>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub(crate) took: Duration,
    peak_memory: u64,
}

pub(crate) enum Outcome {
    Made(Made, Duration),
    /// The compiler's messages.
    Failed(String),
    /// Another launcher is making its precompiled header.
    Deferred,
}

/// One command, or a frontend and its linker, that makes one file.
struct Task<'a> {
    kind: Work,
    name: String,
    frontend: Job,
    linker: Option<&'a Job>,
    input: Option<PathBuf>,
    memory: Option<u64>,
}

pub(crate) struct Runner<'a> {
    pub(crate) cache: Cache<'a>,
    pub(crate) relocation: Relocation,
    pub(crate) scratch: &'a Path,
}

impl Runner<'_> {
    /// `unit` identifies the output among all others, whatever its flags and contents.
    pub(crate) fn key_all<'p>(
        &self,
        passes: &'p [Pass],
        unit: &Key,
        precompile: &Precompile,
    ) -> Result<Vec<Keyed<'p>>> {
        let mut known: HashMap<&str, String> = HashMap::new();
        let mut keyed = Vec::new();
        for pass in passes {
            let mut tools = Inputs::default();
            let programs = [&pass.frontend]
                .into_iter()
                .chain(&pass.linker)
                .map(|job| (job.program.as_str(), true));
            let libraries = ["-mlink-builtin-bitcode", "-mlink-bitcode-file"]
                .map(|flag| pass.frontend.values(flag));
            for (file, is_program) in
                programs.chain(libraries.into_iter().flatten().map(|file| (file, false)))
            {
                if !known.contains_key(file) {
                    let hash = if is_program {
                        identity::of_tool(&self.cache, file)?.to_string()
                    } else {
                        hash_file(file.as_ref())?
                    };
                    known.insert(file, hash);
                }
                tools.add("file", &known[file]);
            }
            let prelude = Prelude::choose(&pass.frontend, pass.source(), precompile);
            let mut inputs = command_inputs(&pass.frontend, &tools.key(), &self.relocation);
            inputs
                .add("source", hash_file(pass.source().as_ref())?)
                .add("embeds", pass.embeds_bundle)
                .add_each("linker", pass.linker.iter().flat_map(|linker| &linker.args))
                .add_each(
                    "prelude",
                    prelude
                        .iter()
                        .map(|prelude| self.relocation.portable_text(&format!("{prelude:?}"))),
                );
            let history_key =
                Inputs::default().add("unit", unit).add("device", pass.gpu.is_some()).key();
            let history = self.cache.read_note(&history_key);
            keyed.push(Keyed {
                pass,
                key: inputs.key(),
                tools: tools.key(),
                prelude,
                history_key,
                history,
            });
        }
        Ok(keyed)
    }

    pub(crate) fn find(&self, keyed: &Keyed<'_>, has_remote: bool) -> Option<Made> {
        let (key, frontend, cache) = (&keyed.key, &keyed.pass.frontend, &self.cache);
        let (made, fact) = match cache.find(key, frontend, &self.relocation) {
            Some((made, files)) => (made, Fact::Cached { files }),
            None if has_remote => (cache.fetch(key, frontend, &self.relocation)?, Fact::Fetched),
            None => return None,
        };
        cache.client.note(fact);
        Some(made)
    }

    pub(crate) fn run(&self, keyed: &Keyed<'_>, may_defer: bool) -> Result<Outcome> {
        let pass = keyed.pass;
        let start = SystemTime::now();
        let mut header = None;
        let wrapper_alone = Prelude::choose(&pass.frontend, pass.source(), &Precompile::Leading(0));
        for prelude in keyed.prelude.iter().flat_map(|first| [Some(first), wrapper_alone.as_ref()])
        {
            let Some(prelude) = prelude else { break };
            match self.precompiled(keyed, prelude, may_defer)? {
                Outcome::Made(made, _)
                    if self.cache.reader.may_export_device_variables(&made.reads) =>
                {
                    if prelude.is_requested {
                        let error = "`precompile` names a header with device variables".into();
                        self.cache.client.note(Fact::NotPrecompiled { key: String::new(), error });
                    }
                    continue;
                }
                Outcome::Made(made, _) => header = Some((prelude, made)),
                Outcome::Failed(_) => {}
                Outcome::Deferred => return Ok(Outcome::Deferred),
            }
            break;
        }
        let placeholder = self.scratch.join("placeholder");
        if pass.embeds_bundle {
            fs_err::write(&placeholder, embed::PLACEHOLDER)?;
        }
        let embedding =
            ["-fcuda-include-gpubinary", &placeholder.to_string_lossy()].map(String::from);
        let attempt = |frontend: Job| {
            self.perform(Task {
                kind: Work::Pass,
                name: format!("{} ({})", pass.source(), pass.label()),
                frontend: frontend.with(embedding.iter().filter(|_| pass.embeds_bundle)),
                linker: pass.linker.as_ref(),
                input: None,
                memory: keyed.history.map(|history| history.peak_memory),
            })
        };
        let mut result = None;
        if let Some((prelude, header)) = header {
            // An error is looked for again without the header, so that it reads as the compiler's own.
            result = match attempt(prelude.user(&pass.frontend, &header.file))? {
                Ok((made, measured)) => Some(Ok((after_header(header, made), measured))),
                Err(failure) if failure.ran_out_of_memory() => Some(Err(failure)),
                Err(_) => None,
            };
        }
        match result.map_or_else(|| attempt(pass.frontend.clone()), Ok)? {
            Ok((made, measured)) => {
                self.cache.write_note(&keyed.history_key, &measured);
                self.keep(&keyed.key, &pass.frontend, &made, &self.relocation, start);
                Ok(Outcome::Made(made, measured.took))
            }
            Err(failure) => explain(pass, failure).map(Outcome::Failed),
        }
    }

    fn precompiled(
        &self,
        keyed: &Keyed<'_>,
        prelude: &Prelude,
        may_defer: bool,
    ) -> Result<Outcome> {
        // A precompiled header holds real paths, so no prefix map makes it portable.
        let (client, unmoved) = (self.cache.client, Relocation::default());
        let maker = prelude.maker(&keyed.pass.frontend);
        let key = command_inputs(&maker, &keyed.tools, &unmoved).add("text", &prelude.text).key();
        let find = || {
            let (made, files) = self.cache.find(&key, &maker, &unmoved)?;
            client.note(Fact::Used { files });
            Some(Outcome::Made(made, Duration::ZERO))
        };
        if let Some(found) = find() {
            return Ok(found);
        }
        let (claim, _lease) = client.claim(key.to_string(), !may_defer)?;
        match (claim, find()) {
            (_, Some(found)) => return Ok(found),
            (Claim::Busy, None) => return Ok(Outcome::Deferred),
            (Claim::Hopeless, None) => return Ok(Outcome::Failed(String::new())),
            (Claim::Granted, None) => {}
        }
        let (start, text) = (SystemTime::now(), self.scratch.join(key.to_string()));
        fs_err::write(&text, &prelude.text)?;
        let name = format!("precompiled header ({})", keyed.pass.label());
        let task = Task {
            kind: Work::PrecompiledHeader,
            name,
            frontend: maker.clone(),
            linker: None,
            input: Some(text),
            memory: None,
        };
        Ok(match self.perform(task)? {
            Ok((made, measured)) => {
                self.keep(&key, &maker, &made, &unmoved, start);
                Outcome::Made(made, measured.took)
            }
            Err(failure) => {
                let error = failure
                    .messages
                    .lines()
                    .find(|line| line.contains("error"))
                    .unwrap_or_default();
                client.note(Fact::NotPrecompiled { key: key.to_string(), error: error.into() });
                client.report();
                Outcome::Failed(failure.messages)
            }
        })
    }

    /// Runs a task when there is room. One that dies for want of memory gets a second try alone.
    fn perform(&self, task: Task<'_>) -> Result<Result<(Made, Measured), Ran>> {
        let folder = tempfile::tempdir_in(self.scratch)?.keep();
        let [object, linked, reads] = ["object", "linked", "reads"]
            .map(|name| folder.join(name).to_string_lossy().into_owned());
        let mut jobs = vec![task.frontend.with([
            "-o",
            &object,
            "-dependency-file",
            &reads,
            "-MT",
            "x",
            "-sys-header-deps",
        ])];
        jobs.extend(task.linker.cloned().map(|mut linker| {
            linker.replace(Pass::OBJECT, &object);
            linker.replace(Pass::LINKED, &linked);
            linker
        }));
        let attempt = |alone| -> Result<(Ran, Duration)> {
            let _room = self.cache.client.admit(task.memory, alone)?;
            let start = SystemTime::now();
            let ran = child::run_in_turn(&jobs, task.input.as_deref())?;
            let took = start.elapsed().unwrap_or_default();
            let is_lost = task.kind == Work::PrecompiledHeader && !ran.status.success();
            self.cache.client.note(Fact::Ran {
                kind: if is_lost { Work::FailedHeader } else { task.kind },
                name: task.name.clone(),
                start,
                took,
            });
            Ok((ran, took))
        };
        let (ran, took) = match attempt(false)? {
            (ran, _) if ran.ran_out_of_memory() => attempt(true)?,
            first => first,
        };
        if !ran.status.success() {
            return Ok(Err(ran));
        }
        let made = Made {
            file: if task.linker.is_some() { linked } else { object }.into(),
            reads: depfile::parse(&fs_err::read_to_string(reads)?, Style::HOST),
            messages: ran.messages,
        };
        Ok(Ok((made, Measured { took, peak_memory: ran.peak_memory })))
    }

    fn keep(
        &self,
        key: &Key,
        frontend: &Job,
        made: &Made,
        relocation: &Relocation,
        start: SystemTime,
    ) {
        let reason = match self.cache.reader.digest(frontend, &made.reads, relocation) {
            Ok(digest) if digest.is_newer_than(start) => "a file changed during the compile".into(),
            Ok(digest) => match self.cache.keep(key, made, digest.key, relocation) {
                Ok(()) => return,
                Err(error) => format!("the cache cannot be written: {}", error.message()),
            },
            Err(obstacle) => obstacle.into(),
        };
        self.cache.client.note(Fact::Uncached { reason });
    }
}

fn command_inputs(frontend: &Job, tools: &Key, relocation: &Relocation) -> Inputs {
    let mut frontend = frontend.clone();
    // It matters only to a file that asks for the time, and the digest of reads covers that.
    frontend.take("-source-date-epoch");
    let mut inputs = Inputs::default();
    inputs
        .add("tools", tools)
        .add_each("arguments", frontend.args.iter().map(|arg| relocation.portable_arg(arg)));
    inputs
}

/// Adds what was read and said while the precompiled header was made.
fn after_header(header: Made, mut made: Made) -> Made {
    let known: std::collections::HashSet<String> = made.reads.iter().cloned().collect();
    made.reads.extend(header.reads.into_iter().filter(|file| !known.contains(file)));
    Made { messages: header.messages + &made.messages, ..made }
}

/// The messages for a failed pass. A crash is an error, so that the driver gets to report it.
fn explain(pass: &Pass, failure: Ran) -> Result<String> {
    if failure.ran_out_of_memory() {
        return Ok(format!(
            "{}rocsmith-cc: error: the {} pass of {} was killed twice, the second time with no other pass of its run beside it: \
             probably out of memory (it had reached {} MB)\n\
             help: give the machine or its container more memory, or split this file\n",
            failure.messages,
            pass.label(),
            pass.source(),
            failure.peak_memory / 1_000_000,
        ));
    }
    match failure.status.code() {
        Some(1) => Ok(failure.messages),
        _ => Err(Error::failed("the compiler crashed")),
    }
}
