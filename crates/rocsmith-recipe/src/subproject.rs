//! A component that is built inside another's tree, rewritten as one with a single source:
//! the parent's, with its own as an extra. Builds and package formats then need no special case.

use std::path::Path;

use rocsmith_diagnostic::{Error, Result};

use crate::graph::{self, Components};
use crate::{BuildSystem, Component, Extra, HipDriver, Located, Patch, SourceTree, Substitution};
use crate::{Values, settings};

/// Returns the components that it rewrote, as they were.
pub(crate) fn nest_all(components: &mut Components) -> Result<Components> {
    let mut nested = Vec::new();
    for own in components.values() {
        let Some(named) = &own.tree.parent else { continue };
        let parent = components.get(&named.component).ok_or_else(|| {
            graph::unknown_component(components, &named.component).at(named.place.clone())
        })?;
        if parent.tree.parent.is_some() {
            let message = format!("`{}` is itself built inside a tree", parent.name);
            return Err(Error::bad_input(message)
                .at(named.place.clone())
                .help("name the outermost component, and give the whole path in `at`"));
        }
        nested.push(nest(own, parent, &named.at));
    }
    let replace =
        |new: Component| Some((new.name.clone(), components.insert(new.name.clone(), new)?));
    Ok(nested.into_iter().filter_map(replace).collect())
}

fn nest(own: &Component, parent: &Component, at: &Path) -> Component {
    let mut nested = own.clone();
    nested.source = parent.source.clone();
    nested.tree = nest_tree(own, parent.tree.clone(), at);
    let moved =
        |patch: &Located<Patch>| patch.with(Patch { folder: at.into(), ..patch.value.clone() });
    nested.patches = parent.patches.iter().cloned().chain(own.patches.iter().map(moved)).collect();
    for file in &mut nested.license_files {
        file.value = at.join(&file.value);
    }

    // The parent's project is configured, so all that it needs is needed.
    let is_new = |name: &str| name != own.name && own.depends.iter().all(|it| it.name != name);
    nested.depends.extend(parent.depends.iter().filter(|it| is_new(&it.name)).cloned());
    nested.build.packages.extend(parent.build.packages.iter().cloned());
    nested.build.env = parent.build.env.clone().into_iter().chain(own.build.env.clone()).collect();
    nested.build.gpu_separator = own.build.gpu_separator.or(parent.build.gpu_separator);
    if own.build.compiler == HipDriver::default() {
        nested.build.compiler = parent.build.compiler;
    }
    if let (BuildSystem::Cmake(cmake), Some(outer)) =
        (&mut nested.build.system, parent.build.cmake())
    {
        let tables = cmake.gpu_options.iter().map(|table| &table.options);
        let own_names =
            Vec::from_iter(tables.chain([&cmake.options]).flat_map(Values::keys).cloned());
        for mut table in outer.gpu_options.iter().cloned() {
            table.value.options.retain(|name, _| !own_names.contains(name));
            cmake.gpu_options.push(table);
        }
        let own_options = std::mem::replace(&mut cmake.options, outer.options.clone());
        settings::overlay(&mut cmake.options, own_options);
        cmake.dir = cmake.dir.take().or(outer.dir.clone());
    }
    nested
}

fn nest_tree(own: &Component, mut tree: SourceTree, at: &Path) -> SourceTree {
    // The parent may pin its own copy of this source there.
    tree.extras.retain(|extra| !extra.to.starts_with(at));
    let origin = own.source.clone();
    tree.extras.push(Extra { origin, to: at.into(), is_unpacked: true, fetch_content: None });
    tree.extras
        .extend(own.tree.extras.iter().map(|it| Extra { to: at.join(&it.to), ..it.clone() }));
    tree.substitutions.extend(
        (own.tree.substitutions.iter())
            .map(|it| it.with(Substitution { file: at.join(&it.file), ..it.value.clone() })),
    );
    let below = |pattern: &glob::Pattern| {
        glob::Pattern::new(&format!("{}/{pattern}", glob::Pattern::escape(&at.to_string_lossy())))
    };
    tree.unneeded_pointers.extend(own.tree.unneeded_pointers.iter().flat_map(below));
    tree.git_tag = own.tree.git_tag.clone().or(tree.git_tag);
    tree.parent = own.tree.parent.clone();
    tree
}
