//! `repo`: the packages in OUT as repositories.

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::host;
use rocsmith_package::repository::{self, Repository, Signer};
use rocsmith_package::{Format, Manifest};
use serde_json::json;

use crate::Invocation;
use crate::cli::RepoArgs;

pub(super) fn run(invocation: &Invocation<'_>, args: &RepoArgs) -> Result<()> {
    let (stack, store, out) = (invocation.stack()?, invocation.store()?, invocation.out_dir()?);
    let manifest = Manifest::require(&out)?;
    let has = |formats: &[Format]| manifest.artifacts.iter().any(|it| formats.contains(&it.format));
    if manifest
        .artifacts
        .iter()
        .all(|artifact| matches!(artifact.format, Format::Tar | Format::Zip))
    {
        return Err(Error::bad_input(format!(
            "{} holds nothing for a package manager",
            out.display()
        ))
        .help("run `dist` with deb, rpm or ebuild among its formats"));
    }
    let mut signer = None;
    if !args.unsigned {
        invocation.require(&[host::GPG])?;
        signer = Some(Signer::find(args.key.as_deref())?);
        if has(&[Format::Rpm, Format::Srpm]) {
            invocation.require(&[host::RPMSIGN])?;
        }
    }
    let logs = out.join("logs");
    let mut environment = invocation.environment_with(&stack, &store, &logs, repository::TOOLS)?;
    environment.secure(&[repository::TOOLS.to_vec()])?;
    let folder = args.folder.clone().unwrap_or_else(|| out.join("repo"));
    let ledger = Repository {
        out: &out,
        manifest: &manifest,
        folder: &folder,
        url: args.url.as_deref(),
        signer,
        replaces: args.replace,
        now: crate::invocation::now()?,
        sandbox: environment.sandbox(repository::TOOLS)?,
        reporter: invocation.console,
    }
    .write()?;
    let answer = json!({ "folder": folder.to_string_lossy(), "key": ledger.key, "packages": ledger.packages });
    invocation.console.answer(&answer, folder.display())
}
