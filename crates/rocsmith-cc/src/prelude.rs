//! What a pass takes from a precompiled header, and how its command line changes for that.

use std::path::Path;

use crate::job::Job;
use crate::leading;
use crate::protocol::Precompile;

const HIP_WRAPPER: &str = "__clang_hip_runtime_wrapper.h";

#[derive(Debug, PartialEq)]
pub(crate) struct Prelude {
    /// What is compiled after the forced headers.
    pub(crate) text: String,
    /// How many bytes at the start of the source that stands for.
    replaced_bytes: usize,
    /// The user asked for it, and so accepts other bytes than a plain compile's.
    pub(crate) is_requested: bool,
}

impl Prelude {
    pub(crate) fn choose(frontend: &Job, source: &str, precompile: &Precompile) -> Option<Prelude> {
        let is_hip = frontend.value("-x") == Some("hip");
        match precompile {
            Precompile::Nothing => None,
            Precompile::Named(headers) => is_hip.then(|| Prelude {
                text: headers.iter().map(|header| format!("#include \"{header}\"\n")).collect(),
                replaced_bytes: 0,
                is_requested: true,
            }),
            Precompile::Leading(count) => {
                // With debug information, or unoptimised, a precompiled header changes the bytes.
                let is_optimised = frontend.joined("-O").last().is_some_and(|level| level != "0");
                let is_neutral =
                    is_optimised && frontend.joined("-debug-info-kind=").next().is_none();
                let mut includes = if *count > 0 {
                    leading::includes(source.as_ref(), Path::new(""))
                } else {
                    Vec::new()
                };
                includes.truncate(*count);
                let has_contents = !includes.is_empty() || frontend.has(HIP_WRAPPER);
                (is_hip && is_neutral && has_contents).then(|| Prelude {
                    text: includes
                        .iter()
                        .map(|include| format!("{}\n", include.directive))
                        .collect(),
                    replaced_bytes: includes.last().map_or(0, |include| include.end),
                    is_requested: false,
                })
            }
        }
    }

    /// The job that precompiles [`Self::text`] from standard input. Nothing in it names the source.
    pub(crate) fn maker(&self, frontend: &Job) -> Job {
        let mut job = frontend.clone();
        job.args.retain(|arg| !arg.starts_with("-cuid="));
        job.take("-main-file-name");
        job.args.pop();
        for action in ["-emit-obj", "-emit-llvm-bc"] {
            job.replace(action, "-emit-pch");
        }
        // Templates that the headers themselves use are then instantiated once, not in every file.
        job.with(self.is_requested.then_some("-fpch-instantiate-templates"))
            .with(["-fno-pch-timestamp", "-"])
    }

    /// `frontend`, reading the precompiled header in place of what it holds.
    pub(crate) fn user(&self, frontend: &Job, header: &Path) -> Job {
        let mut job = frontend.clone();
        job.take("-include");
        // clang would compare modification times. The cache has compared contents.
        job.with(["-include-pch", &header.to_string_lossy(), "-fno-validate-pch"]).with(
            (self.replaced_bytes > 0).then(|| format!("-preamble-bytes={},1", self.replaced_bytes)),
        )
    }
}
