//! The dependencies between components: checked once, then walked in build order.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result, did_you_mean};

use crate::Component;

pub(crate) type Components = BTreeMap<String, Component>;

pub(crate) fn unknown_component(components: &Components, name: &str) -> Error {
    Error::bad_input(format!("this stack has no component `{name}`"))
        .help(did_you_mean(name, components.keys().map(String::as_str)))
}

/// Refuses missing dependencies, unmet version requirements and cycles.
pub(crate) fn check(components: &Components) -> Result<()> {
    for dependency in components.values().flat_map(|component| &component.depends) {
        let name = &dependency.name;
        let found = components.get(name).ok_or_else(|| {
            unknown_component(components, name)
                .at(dependency.place.clone())
                .detail("`depends` names components; Debian packages go in `build.packages`")
        })?;
        if !found.version.satisfies(&dependency.requirement) {
            let (needed, version) = (&dependency.requirement, &found.version);
            return Err(Error::bad_input(format!(
                "`{name}` {needed} is needed, but the stack has {version}"
            ))
            .at(dependency.place.clone())
            .help(format!("change this requirement, or the version in {}", found.file.display())));
        }
    }
    walk(components, components.values()).map(drop)
}

/// `roots` and all that they need, each after its dependencies.
pub(crate) fn walk<'a>(
    components: &'a Components,
    roots: impl IntoIterator<Item = &'a Component>,
) -> Result<Vec<&'a Component>> {
    let mut order = Vec::new();
    let mut is_finished: BTreeMap<&str, bool> = BTreeMap::new();
    for root in roots {
        // An explicit stack, so that a long chain cannot overflow the real one.
        let mut path = Vec::new();
        if !is_finished.contains_key(root.name.as_str()) {
            is_finished.insert(&root.name, false);
            path.push((root, root.depends.iter()));
        }
        while let Some((component, remaining)) = path.last_mut() {
            let Some(dependency) = remaining.next() else {
                is_finished.insert(&component.name, true);
                order.push(*component);
                path.pop();
                continue;
            };
            let next = &components[&dependency.name];
            match is_finished.get(next.name.as_str()) {
                Some(true) => {}
                Some(false) => {
                    let names = path.iter().map(|(component, _)| component.name.as_str());
                    let cycle: Vec<_> = names.skip_while(|name| *name != next.name).collect();
                    let message =
                        format!("dependency cycle: {} -> {}", cycle.join(" -> "), next.name);
                    let help = "remove one of these dependencies";
                    return Err(Error::bad_input(message).at(dependency.place.clone()).help(help));
                }
                None => {
                    is_finished.insert(&next.name, false);
                    path.push((next, next.depends.iter()));
                }
            }
        }
    }
    Ok(order)
}
