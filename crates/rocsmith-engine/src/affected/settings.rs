//! The changes that are not among a component's own inputs: its environment, its GPUs, its tests,
//! and what only its packages show.

use std::collections::BTreeSet;
use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_environment::Pins;
use rocsmith_recipe::{DependencyNames, Needs, Suite};
use toml::Table;

use super::changes::{Pair, Side};
use super::{Change, Kind, some_of};
use crate::source::read_toml;

/// Of `stack.toml`. Its other keys show in the components that they bear on.
const PACKAGE_KEYS: [&str; 3] = ["name", "maintainer", "lint"];

/// If `has_other_inputs`, the keys of the recipe that led to them are not named again.
pub(super) fn changes(pair: &Pair<'_>, has_other_inputs: bool) -> Result<Vec<Change>> {
    let (before, now) = (pair.before, pair.now);
    let mut changes = Vec::from_iter(gpus(before, now));
    let pins = moved_pins(pair, None)?;
    if !pins.is_empty() {
        let what = format!("the environment changed: {}", some_of(&pins));
        changes.push(Change::new(Kind::Environment, what));
    }
    let is_explained = has_other_inputs || !changes.is_empty();

    let recipes = [table(&before.component.file)?, table(&now.component.file)?];
    for key in differing_keys(&recipes) {
        let kind = match key {
            "host-only" | "test" | "tests" => continue,
            "gpu-code" | "gpu-files" => Kind::GpuCheck,
            _ if is_explained => continue,
            _ => Kind::Packaging,
        };
        changes.push(Change::new(kind, format!("the recipe's `{key}` changed")));
    }
    let tests = [test_tables(&recipes[0], before), test_tables(&recipes[1], now)];
    let edited = differing_keys(&tests);
    for suite in &now.component.suites {
        let kind = if suite.needs == Needs::Host { Kind::HostTest } else { Kind::GpuCheck };
        if edited.contains(suite.name.as_str()) {
            changes.push(Change::new(kind, format!("the test `{}` changed", suite.name)));
        } else if pins.is_empty() && !moved_pins(pair, Some(suite))?.is_empty() {
            let what = format!("the packages of the test `{}` changed", suite.name);
            changes.push(Change::new(kind, what));
        }
    }
    for name in edited.iter().filter(|name| now.component.suites.iter().all(|it| it.name != **name))
    {
        changes.push(Change::new(Kind::Packaging, format!("the test `{name}` is gone")));
    }

    let stacks = [table(&before.stack.file())?, table(&now.stack.file())?];
    for key in differing_keys(&stacks).iter().filter(|key| PACKAGE_KEYS.contains(key)) {
        changes.push(Change::new(Kind::Packaging, format!("the stack's `{key}` changed")));
    }
    let names = |side: Side<'_>| table(&side.stack.dir.join(DependencyNames::FILE));
    if names(before)? != names(now)? {
        changes.push(Change::new(Kind::Packaging, format!("{} changed", DependencyNames::FILE)));
    }
    Ok(changes)
}

fn gpus(before: Side<'_>, now: Side<'_>) -> Option<Change> {
    let (added, dropped) = (now.gpus.difference(before.gpus), before.gpus.difference(now.gpus));
    if !added.is_empty() {
        return Some(Change::new(Kind::GpuCheck, format!("it is now built for {added} too")));
    }
    let what = format!("it is no longer built for {dropped}");
    (!dropped.is_empty()).then(|| Change::new(Kind::Packaging, what))
}

/// In the root that it is built in, or in that of one of its tests.
fn moved_pins(pair: &Pair<'_>, suite: Option<&Suite>) -> Result<Vec<String>> {
    let pins = |side: Side<'_>, lock| {
        let mut packages = side.stack.packages_for(side.component)?;
        packages.extend(suite.iter().flat_map(|it| &it.packages).map(|name| name.as_str()));
        Pins::new(side.stack, lock, pair.environment, &packages)
    };
    Ok(pins(pair.now, &pair.locks[1])?.changes_since(&pins(pair.before, &pair.locks[0])?))
}

/// As values, so that comments and layout do not count. A missing file is an empty table.
fn table(file: &Path) -> Result<Table> {
    if file.exists() { read_toml(file) } else { Ok(Table::new()) }
}

/// By the names of their suites.
fn test_tables(recipe: &Table, side: Side<'_>) -> Table {
    let table = |suite: &Suite| {
        let own = recipe.get("tests").and_then(|tests| tests.get(&suite.name));
        Some((suite.name.clone(), own.or(recipe.get("test"))?.clone()))
    };
    side.component.suites.iter().filter_map(table).collect()
}

fn differing_keys([before, now]: &[Table; 2]) -> BTreeSet<&str> {
    let keys = before.keys().chain(now.keys()).map(String::as_str);
    keys.filter(|key| before.get(*key) != now.get(*key)).collect()
}
