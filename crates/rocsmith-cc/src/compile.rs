//! One compile, from the driver's passes to the object and its depfile.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_os::path::Style;
use rocsmith_store::{Inputs, Key};

use crate::cache::{Cache, Made};
use crate::child;
use crate::client::Client;
use crate::driver::Pipeline;
use crate::embed::HostObject;
use crate::flags::Call;
use crate::passes::{Keyed, Outcome, Runner};
use crate::protocol::{Fact, Instructions};
use crate::reads::Reader;
use crate::relocation::Relocation;
use crate::schedule::SpareJobs;

pub(crate) struct Compile<'a> {
    pub(crate) client: &'a Client,
    pub(crate) instructions: &'a Instructions,
    pub(crate) spare_jobs: &'a SpareJobs,
    pub(crate) scratch: &'a Path,
}

/// What the compiler would have printed, and whether it would have succeeded.
pub(crate) struct Verdict {
    pub(crate) messages: String,
    pub(crate) succeeded: bool,
}

/// By the pass's index. `None` for one that was not needed.
type Outcomes = Vec<Option<Result<Outcome>>>;

impl Compile<'_> {
    /// An error is a reason to leave the call to the compiler.
    pub(crate) fn run(&self, call: &Call, mut pipeline: Pipeline) -> Result<Verdict> {
        let relocation = Relocation::of(&pipeline.passes[0].frontend, Style::HOST);
        let unit = self.unit(call, &pipeline, &relocation)?;
        if !call.has_cuid {
            // The driver's own is a hash of all arguments, and so of the GPU list.
            let args = pipeline.passes.iter_mut().flat_map(|pass| &mut pass.frontend.args);
            args.filter(|arg| arg.starts_with("-cuid="))
                .for_each(|arg| *arg = format!("-cuid={unit:.16}"));
        }
        let cache =
            Cache { dir: &self.instructions.cache, client: self.client, reader: Reader::default() };
        let runner = Runner { cache, relocation, scratch: self.scratch };
        let passes = runner.key_all(&pipeline.passes, &unit, &self.instructions.precompile)?;

        let (mut made, mut messages, mut cost) =
            (Vec::new(), pipeline.messages.clone(), Duration::ZERO);
        for (keyed, outcome) in passes.iter().zip(self.obtain(&runner, &passes)) {
            match outcome.transpose()? {
                Some(Outcome::Made(result, took)) => {
                    messages += &result.messages;
                    cost += took;
                    made.push((keyed, result));
                }
                Some(Outcome::Failed(error)) => {
                    let _ = std::fs::remove_file(&pipeline.output);
                    return Ok(Verdict { messages: messages + &error, succeeded: false });
                }
                Some(Outcome::Deferred) | None => {}
            }
        }
        self.client.note(Fact::Cost { output: pipeline.output.clone(), took: cost });
        join(&pipeline, &made)?;
        if let Some(depfile) = &pipeline.depfile {
            let reads = made.iter().rev().flat_map(|(_, made)| &made.reads).map(String::as_str);
            rocsmith_os::fs::write(
                &depfile.path,
                depfile.render([call.source.as_str()].into_iter().chain(reads)),
            )?;
        }
        Ok(Verdict { messages, succeeded: true })
    }

    /// Identifies this output among all that could be linked with it: by paths, never by contents.
    fn unit(&self, call: &Call, pipeline: &Pipeline, relocation: &Relocation) -> Result<Key> {
        let folder = std::env::current_dir()?.to_string_lossy().into_owned();
        let paths =
            [&folder, &call.source, &pipeline.output].map(|path| relocation.portable_path(path));
        let maps = pipeline.passes[0].frontend.joined("-fmacro-prefix-map=");
        let mapped_to = maps.filter_map(|map| Some(map.split_once('=')?.1));
        let mut inputs = Inputs::default();
        inputs.add("salt", &self.instructions.salt).add_each("paths", paths);
        Ok(inputs.add_each("mapped to", mapped_to).key())
    }

    /// The host's pass comes first, since it tells whether the object holds GPU code at all.
    fn obtain(&self, runner: &Runner<'_>, passes: &[Keyed<'_>]) -> Outcomes {
        let mut outcomes: Outcomes = passes.iter().map(|_| None).collect();
        let estimate = |index: usize| passes[index].history.map(|history| history.took);
        let mut order: Vec<usize> = (0..passes.len()).collect();
        order.sort_by_key(|index| (passes[*index].pass.gpu.is_some(), Reverse(estimate(*index))));
        let mut is_host_only = false;
        let mut ends_the_compile = |index: usize, outcome: &Result<Outcome>| match outcome {
            Ok(Outcome::Made(made, _)) => {
                is_host_only |= passes[index].pass.embeds_bundle && !needs_bundle(made);
                is_host_only
            }
            _ => true,
        };

        let mut pending = VecDeque::new();
        for index in order {
            let Some(made) = runner.find(&passes[index], self.instructions.has_remote) else {
                pending.push_back((index, passes.len() > 1));
                continue;
            };
            let outcome = outcomes[index]
                .insert(Ok(Outcome::Made(made, estimate(index).unwrap_or_default())));
            if ends_the_compile(index, outcome) {
                break;
            }
        }
        let work = |&(index, may_defer): &(usize, bool)| runner.run(&passes[index], may_defer);
        let jobs_if_alone = || self.client.jobs_if_alone();
        self.spare_jobs.run(jobs_if_alone, pending, work, |(index, _), outcome, pending| {
            match outcome {
                Ok(Outcome::Deferred) => pending.insert(pending.len().min(1), (index, false)),
                outcome => {
                    if ends_the_compile(index, outcomes[index].insert(outcome)) {
                        pending.clear();
                    }
                }
            }
        });

        // Also of passes that ran on a spare job meanwhile: timing must not show in the result.
        for (keyed, outcome) in passes.iter().zip(&mut outcomes) {
            if is_host_only && keyed.pass.gpu.is_some() && outcome.take().is_none() {
                self.client.note(Fact::Skipped);
            }
        }
        outcomes
    }
}

/// An object that cannot be read is left for [`join`] to refuse.
fn needs_bundle(host: &Made) -> bool {
    let bytes = std::fs::read(&host.file).unwrap_or_default();
    HostObject::parse(&bytes).map_or(true, |object| object.needs_bundle())
}

/// Writes the output from the passes' results.
fn join(pipeline: &Pipeline, made: &[(&Keyed<'_>, Made)]) -> Result<()> {
    let devices: Vec<_> = made.iter().filter(|(keyed, _)| keyed.pass.gpu.is_some()).collect();
    let bundle = match &pipeline.bundler {
        Some((bundler, bundle)) if !devices.is_empty() => {
            let mut bundler = bundler.clone();
            for (keyed, made) in &devices {
                bundler.replace(
                    &format!("-input={}", keyed.pass.output),
                    &format!("-input={}", made.file.display()),
                );
            }
            if !child::run_in_turn(&[bundler], None)?.status.success() {
                return Err(Error::failed("the bundler failed"));
            }
            Some(bundle)
        }
        _ => None,
    };
    let Some((last, result)) = made.last().filter(|_| bundle != Some(&pipeline.output)) else {
        return Ok(());
    };

    // Beside the output, and then renamed: a build system must never find half of an object.
    let staged = format!("{}.{}.tmp", pipeline.output, std::process::id());
    let mut out = fs_err::File::create(&staged)?;
    let bytes = rocsmith_os::fs::read(&result.file)?;
    let written = match bundle.filter(|_| last.pass.embeds_bundle) {
        Some(bundle) => {
            let mut bundle = rocsmith_os::fs::open(bundle)?;
            let size = bundle.metadata()?.len() as usize;
            HostObject::parse(&bytes)
                .and_then(|object| object.write_with(&mut bundle, size, &mut out))
        }
        None => out.write_all(&bytes).map_err(Error::from),
    };
    written
        .and_then(|()| Ok(rocsmith_os::fs::rename(&staged, &pipeline.output)?))
        .inspect_err(|_| drop(std::fs::remove_file(&staged)))
}
