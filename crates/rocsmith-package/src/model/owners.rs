//! No two components may install one file.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Component, Distro, Layout};
use rocsmith_store::tree;

use crate::Built;

pub(crate) fn check_one_owner_per_file(all: &[Built], layout: Layout) -> Result<()> {
    let mut owners = BTreeMap::<_, &Component>::new();
    for Built { component, trees, .. } in all {
        let Some(root) = trees.get(&layout) else { continue };
        let left_out = component.claims.iter().filter(|claim| claim.role.is_none());
        let left_out = Vec::from_iter(left_out.map(|it| it.matcher(layout, &component.version)));
        for (path, _) in tree::list(root)?.iter().filter(|(_, metadata)| !metadata.is_dir()) {
            let path = format!("/{}", super::files::portable(path)?);
            if left_out.iter().any(|matches| matches(&path)) {
                continue;
            }
            let as_seen =
                if layout == Layout::Windows { path.to_lowercase() } else { path.clone() };
            // Two spellings within one component are the name check's to report.
            let other = owners.insert(as_seen, component).filter(|it| it.name != component.name);
            // A zip cannot declare a conflict.
            let keeps_apart = |it: &Component| layout != Layout::Windows && conflicts(it);
            if let Some(other) = other.filter(|it| !keeps_apart(it) && !keeps_apart(component)) {
                let (one, other) = (&component.name, &other.name);
                return Err(Error::failed(format!("both `{one}` and `{other}` install {path}"))
                    .help(
                        "only one package can own a file: list it under `left-out` in one recipe's \
                     `[files]`, or declare the conflict with `Conflicts` for Debian and Fedora",
                    ));
            }
        }
    }
    Ok(())
}

/// Whether its recipe says that it cannot be installed beside something else.
fn conflicts(component: &Component) -> bool {
    let edits = [Distro::Debian, Distro::Fedora].map(|distro| &component.overrides(distro).edits);
    edits.into_iter().flatten().any(|edit| edit.field.eq_ignore_ascii_case("Conflicts"))
}
