//! Builds a component at both revisions. Comparing what they install is the job of `installed`.

use std::path::PathBuf;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Component, GpuCode, Stack};
use rocsmith_target::TargetList;

use super::Base;
use super::installed::{self, Finding};
use crate::{Builder, Output, Plan, tasks};

pub struct CodeComparison<'a> {
    pub builder: &'a Builder<'a>,
    pub base: &'a Base,
    pub source_date_epoch: Option<u64>,
}

impl CodeComparison<'_> {
    /// One GPU at a time, so that the first difference spares the other builds.
    pub(super) fn run(
        &self,
        earlier: &Stack,
        stack: &Stack,
        component: &Component,
        gpus: &TargetList,
    ) -> Result<Finding> {
        let mut gravest = Finding::Same(match component.gpu_code {
            GpuCode::Required => format!("its GPU code and data are the same for {gpus}"),
            GpuCode::None => "it installs no GPU code, and the same headers and data".into(),
        });
        for gpu in gpus {
            let alone = &TargetList::from_iter([gpu]);
            let build = |stack, which: &str| {
                self.build(stack, &component.name, alone).map_err(|error| {
                    let name = &component.name;
                    self.builder.reporter.warn(&format!("{name} is not compared: {error}"));
                    let cause = self.base.as_in_checkout(error.message());
                    Finding::Unbuilt(format!(
                        "the {which} revision does not build for {gpu}: {cause}"
                    ))
                })
            };
            let trees =
                build(stack, "present").and_then(|now| Ok((build(earlier, "earlier")?, now)));
            let found = match trees {
                Ok((_, now))
                    if component.gpu_code == GpuCode::Required
                        && !installed::holds_gpu_code(&now)? =>
                {
                    Some(Finding::Unbuilt(format!("no GPU code was found in its build for {gpu}")))
                }
                Ok((before, now)) => installed::compare(&before, &now, gpu)?,
                Err(finding) => Some(finding),
            };
            gravest = found.into_iter().fold(gravest, Finding::or_graver);
            if matches!(gravest, Finding::Differs(_) | Finding::Unbuilt(_)) {
                break;
            }
        }
        Ok(gravest)
    }

    /// Returns its installed tree, in the cache.
    fn build(&self, stack: &Stack, name: &str, gpu: &TargetList) -> Result<PathBuf> {
        let Builder { environment, store, .. } = *self.builder;
        let mut tasks = tasks(stack, &[name.into()], gpu, store)?;
        tasks.iter_mut().for_each(|task| task.is_chosen = false);
        let plan = Plan::new(tasks, environment, store, self.source_date_epoch)?;
        let unused = store.scratch()?;
        let products = self.builder.build(&plan, &Output::create(unused.path(), stack)?)?;
        Ok(products[name].tree(environment.layout()))
    }
}
