//! Which file goes into which package: what the recipe claims, and else the usual conventions.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Claim, Component, InstallFrom, Layout, Located, Role};

use super::conventions::Conventions;
use super::files::{Entry, Files, is_below};

/// Under `None` are the files that the recipe leaves out.
pub(super) fn by_role(
    component: &Component,
    layout: Layout,
    files: Files,
) -> Result<BTreeMap<Option<Role>, Files>> {
    let version = &component.version;
    if layout == Layout::Windows {
        return Ok(as_one_package(component, files));
    }
    let matchers: Vec<_> =
        component.claims.iter().map(|claim| (claim, claim.matcher(layout, version))).collect();
    let unmatched = |(_, matches): &&(_, _)| !has_match(&files, matches);
    if let Some((claim, _)) = matchers.iter().find(unmatched) {
        let message = format!("nothing that is installed matches `{}`", claim.pattern);
        let help = "correct the pattern, or remove it; `build` leaves the files in OUT/stage";
        return Err(Error::failed(message).at(claim.place.clone()).help(help));
    }
    let placed: Vec<String> = (component.install.iter())
        .filter(|rule| !matches!(rule.from, InstallFrom::Remove))
        .map(|rule| rule.to.expand(|placeholder| layout.value(placeholder, version)))
        .collect();
    let conventions = Conventions::new(&files, layout);

    let (mut by_role, mut unclaimed) = (BTreeMap::<_, Files>::new(), Vec::new());
    for (path, entry) in &files {
        let absolute = format!("/{path}");
        let claims = matchers.iter().filter(|(_, matches)| matches(&absolute));
        let was_placed = placed.iter().any(|to| *to == absolute || is_below(&absolute, to));
        // A wheel is one whole: its headers and CMake files are data that its modules read.
        let usual = component.build.is_python().then_some(Role::Runtime);
        let usual = (usual.or(conventions.role_of(path)).or(was_placed.then_some(Role::Runtime)))
            // A package that the recipe spells out gets nothing else.
            .filter(|role| component.claims.iter().all(|claim| claim.role != Some(*role)));
        match only_claim(path, claims.map(|(claim, _)| *claim))?.or(usual.map(Some)) {
            Some(role) => _ = by_role.entry(role).or_default().insert(path.clone(), entry.clone()),
            None if matches!(entry, Entry::Folder) => {}
            None => unclaimed.push(absolute),
        }
    }
    if let Some(first) = unclaimed.first() {
        let message = match unclaimed.len() - 1 {
            0 => format!("no package claims {first}"),
            more => format!("no package claims {first} and {more} more"),
        };
        let rest = unclaimed.iter().skip(1).take(20);
        return Err(rest.fold(Error::failed(message), Error::detail).help(format!(
            "in `[files]` of {}, list it under `runtime`, `tools`, `development`, `tests` or `left-out`",
            component.file.display()
        )));
    }
    // A stray empty folder does not deserve a package.
    by_role.retain(|_, files| files.values().any(|entry| !matches!(entry, Entry::Folder)));
    Ok(by_role)
}

/// Windows has one package for all. A pattern that matches nothing is one for Linux.
fn as_one_package(component: &Component, files: Files) -> BTreeMap<Option<Role>, Files> {
    let left_out = component.claims.iter().filter(|claim| claim.role.is_none());
    let left_out =
        Vec::from_iter(left_out.map(|claim| claim.matcher(Layout::Windows, &component.version)));
    let mut by_role = BTreeMap::<_, Files>::new();
    for (path, entry) in files {
        let is_kept = !left_out.iter().any(|matches| matches(&format!("/{path}")));
        by_role.entry(is_kept.then_some(Role::Runtime)).or_default().insert(path, entry);
    }
    by_role
}

fn has_match(files: &Files, matches: &impl Fn(&str) -> bool) -> bool {
    files.keys().any(|path| matches(&format!("/{path}")))
}

fn only_claim<'a>(
    path: &str,
    mut claims: impl Iterator<Item = &'a Located<Claim>>,
) -> Result<Option<Option<Role>>> {
    let Some(first) = claims.next() else { return Ok(None) };
    let Some(second) = claims.find(|other| other.role != first.role) else {
        return Ok(Some(first.role));
    };
    let [one, other] = [first, second].map(|claim| claim.role.map_or("left-out", Role::name));
    Err(Error::failed(format!("both `{one}` and `{other}` claim /{path}"))
        .at(second.place.clone())
        .detail(format!("`{one}` claims it through `{}`", first.pattern))
        .help("narrow one of the two patterns"))
}
