//! A package holds GPU code for exactly the GPUs that it declares.
//! That is read from the bytes twice: in the installed tree, and in the finished package.

use std::collections::BTreeMap;
use std::path::Path;

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_inspect::{Options, Reservation, check_component, reservations_among};
use rocsmith_inspect::{inspect, inspect_with};
use rocsmith_recipe::Layout;
use rocsmith_target::TargetList;

use crate::Built;
use crate::model::{Model, Package};

/// The GPUs that a component must hold code for.
pub(crate) fn declared(built: &Built) -> TargetList {
    built.component.gpus_to_hold(&built.gpus)
}

/// Returns the GPUs of each file that holds code, by its path below `root`.
pub(crate) fn check_tree(
    built: &Built,
    layout: Layout,
    root: &Path,
) -> Result<BTreeMap<String, TargetList>> {
    let (inventory, verdict) = check_component(built.component, &built.gpus, layout, root)?;
    verdict.into_result()?;
    Ok(inventory.files().map(|file| (file.path.clone(), file.code.targets())).collect())
}

/// Reads all of a model's files back from where they were laid out. Returns their GPUs.
pub(crate) fn check_laid_out(built: &Built, model: &Model, root: &Path) -> Result<TargetList> {
    let mut inventory = inspect_with(root, &Options::for_installed_tree())?;
    inventory.reserve(model.packages.iter().flat_map(|package| reservations(model, package)));
    inventory.check_exact(&declared(built)).into_result()?;
    Ok(inventory.targets())
}

/// What `package` declares of its files that are meant for some GPUs only.
pub(crate) fn reservations(model: &Model, package: &Package) -> Vec<Reservation> {
    let paths = Vec::from_iter(package.regular_files().map(|(path, _)| path));
    reservations_among(model.component, model.layout, &paths)
}

/// Reads a deb, an rpm or a zip back: it must hold code for `gpus`, and say so.
pub(crate) fn check_package(file: &Path, gpus: &TargetList) -> Result<()> {
    let check = || {
        let inventory = inspect(file)?;
        inventory.check_exact(gpus).into_result()?;
        match inventory.declared().unwrap_or_default() {
            declared if declared == *gpus => Ok(()),
            declared => Err(Error::failed(format!("it declares [{declared}], but holds [{gpus}]"))),
        }
    };
    check().context(format!("reading {} back", file.file_name().unwrap_or_default().display()))
}
