//! Completes the installed trees: applies the recipe's `[install]` map, and evens out modes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{InstallFrom, InstallRule, Layout, Placeholder, Template};
use rocsmith_store::tree;

use crate::Product;
use crate::dependencies::Staged;
use crate::site::Site;

const LARGEST_TEXT: u64 = 4 << 20;

/// Moves the tree of the site's present layout into `product`.
pub(crate) fn finish(site: &Site<'_>, staged: &[Staged], product: &Product) -> Result<()> {
    let (component, layout, root) = (site.task.component, site.layout, site.destination().outside);
    check_no_link_to(site, &root)?;
    let mut placed = BTreeMap::new();
    for rule in &component.install {
        apply(site, rule, &root)
            .and_then(|written| check_agrees(&root, written, &mut placed))
            .map_err(|error| error.prefixed(&component.name).at(rule.place.clone()))?;
    }
    let listing = tree::list(&root)?;
    if listing.values().all(|metadata| metadata.is_dir()) {
        return Err(Error::failed(format!("`{}` was built, but installs nothing", component.name))
            .help(format!(
                "add install rules to the project, or an `[install]` table to {}",
                component.file.display()
            )));
    }
    for (path, metadata) in listing.iter().filter(|(_, metadata)| !metadata.is_symlink()) {
        let path = root.join(path);
        for staged in staged.iter().filter(|_| metadata.is_file() && metadata.len() <= LARGEST_TEXT)
        {
            point_back(&path, staged, layout)?;
        }
        // The user's umask must not show in what is shipped.
        tree::set_mode(&path, if tree::is_executable(metadata) { 0o755 } else { 0o644 })?;
        // CMake keeps only whole seconds, and a staged copy is told from another by its times.
        tree::touch(&path)?;
    }
    Ok(rocsmith_os::fs::rename(root, product.tree(layout))?)
}

/// A config file may record where the build found a dependency, which is not where users have it.
fn point_back(file: &Path, staged: &Staged, layout: Layout) -> Result<()> {
    let Some(text) = std::fs::read_to_string(file).ok().filter(|text| !text.contains('\0')) else {
        return Ok(());
    };
    match staged.as_installed(&text, layout) {
        installed if installed == text => Ok(()),
        installed => rocsmith_store::write_atomically(file, installed),
    }
}

/// Whether a rule removes or replaces what the build system installs as the absolute `path`.
pub(crate) fn decides(site: &Site<'_>, path: &Path) -> bool {
    let component = site.task.component;
    component.install.iter().any(|rule| {
        match (&rule.from, path.strip_prefix(site.expand(&rule.to))) {
            (InstallFrom::Remove, _) => {
                path.ancestors().any(rule.matcher(site.layout, &component.version))
            }
            (_, Ok(below)) if below.as_os_str().is_empty() => true,
            (InstallFrom::Copy(from), Ok(below)) => {
                locate(site, from).is_ok_and(|folder| folder.join(below).exists())
            }
            _ => false,
        }
    })
}

/// Two rules may put the same file in one place, but the later must not silently win.
fn check_agrees(
    root: &Path,
    written: Vec<PathBuf>,
    placed: &mut BTreeMap<PathBuf, String>,
) -> Result<()> {
    for path in written {
        let contents = tree::describe(&path, &fs_err::symlink_metadata(&path)?)?;
        if placed.insert(path.clone(), contents.clone()).is_some_and(|other| other != contents) {
            let path = path.strip_prefix(root).unwrap_or(&path).display();
            return Err(Error::failed(format!("two rules install different contents as /{path}"))
                .help("give each its own place, or install only one of them"));
        }
    }
    Ok(())
}

/// Returns the paths that it wrote.
fn apply(site: &Site<'_>, rule: &InstallRule, root: &Path) -> Result<Vec<PathBuf>> {
    let value = |placeholder| site.layout.value(placeholder, &site.task.component.version);
    let place = |template: &Template| -> Result<PathBuf> {
        // Without a slash at its end, which would make a link stand for its target.
        let path = root.join(template.expand(value).trim_start_matches('/'));
        let path = PathBuf::from_iter(path.components());
        stay_inside(path.ancestors().skip(1).find(|it| it.exists()).unwrap_or(root), root)?;
        Ok(path)
    };
    if let Some(respelled) = as_built_for_windows(site, rule) {
        return apply(site, &respelled, root);
    }
    let to = place(&rule.to)?;
    let is_in_place = matches!(&rule.from, InstallFrom::Move(from) if place(from)? == to);
    if !is_in_place && !matches!(rule.from, InstallFrom::Remove) {
        fs_err::create_dir_all(to.parent().unwrap_or(root))?;
        if !to.symlink_metadata().is_ok_and(|old| old.is_dir()) {
            tree::remove(&to)?;
        }
    }
    match &rule.from {
        InstallFrom::Remove => return remove(site, rule, root).map(|()| Vec::new()),
        InstallFrom::Move(from) if place(from)?.symlink_metadata().is_err() => {
            Err(not_installed(from, root))
        }
        InstallFrom::Move(from) => Ok(rocsmith_os::fs::rename(place(from)?, &to)?),
        InstallFrom::Link(target) => tree::symlink(Path::new(&target.expand(value)), &to),
        InstallFrom::Copy(from) => match locate(site, from)? {
            from if from.is_dir() => {
                tree::copy(&from, &to)?;
                return Ok(tree::list(&from)?.keys().map(|path| to.join(path)).collect());
            }
            from => tree::copy_entry(&from, &to, &fs_err::metadata(&from)?),
        },
        InstallFrom::Template(from) => {
            let from = locate(site, from)?;
            let fill = |text: String, known: &Placeholder| {
                text.replace(&format!("@{}@", known.name()), &value(*known))
            };
            fs_err::write(
                &to,
                Placeholder::INSTALLED.iter().fold(fs_err::read_to_string(&from)?, fill),
            )?;
            tree::set_mode(&to, tree::mode(&fs_err::metadata(&from)?))
        }
    }?;
    Ok(vec![to])
}

/// The rule as this toolchain names its file, if only that makes it name something that was built:
/// a program ends in `.exe`, and MinGW calls cargo's `NAME.dll.lib` `libNAME.dll.a`.
fn as_built_for_windows(site: &Site<'_>, rule: &InstallRule) -> Option<InstallRule> {
    let InstallFrom::Copy(from) = &rule.from else { return None };
    if site.layout != Layout::Windows || locate(site, from).is_ok() {
        return None;
    }
    let (to, text) = (rule.to.clone(), from.to_string());
    let (to, from) = match text.strip_suffix(".dll.lib").and_then(|it| it.rsplit_once('/')) {
        Some((folder, name)) => (to, format!("{folder}/lib{name}.dll.a").try_into().ok()?),
        None if to.to_string().ends_with(".exe") => (to, from.clone().then_text(".exe")),
        None => (to.then_text(".exe"), from.clone().then_text(".exe")),
    };
    locate(site, &from).is_ok().then_some(InstallRule { to, from: InstallFrom::Copy(from) })
}

fn remove(site: &Site<'_>, rule: &InstallRule, root: &Path) -> Result<()> {
    let matches = rule.matcher(site.layout, &site.task.component.version);
    let mut paths = Vec::from_iter(tree::list(root)?.into_keys());
    paths.retain(|path| matches(&Path::new("/").join(path)));
    if paths.is_empty() {
        return Err(not_installed(&rule.to, root));
    }
    paths.iter().try_for_each(|path| tree::remove(&root.join(path)))
}

fn not_installed(place: &Template, root: &Path) -> Error {
    Error::failed(format!("nothing was installed as `{place}`"))
        .help(format!("correct or remove this rule; what was installed is in {}", root.display()))
}

/// The real file or folder that a rule installs.
fn locate(site: &Site<'_>, from: &Template) -> Result<PathBuf> {
    let base =
        from.leading().and_then(|leading| site.folder(leading)).unwrap_or(site.source.clone());
    let path = base.outside.join(from.expand(|placeholder| match site.folder(placeholder) {
        Some(folder) => folder.outside.display().to_string(),
        None => site.task.component.version.to_string(),
    }));
    if !path.exists() {
        return Err(Error::failed(format!("there is no `{from}` to install"))
            .help(format!("what the build left is in {}", base.outside.display())));
    }
    if !(path.is_file() || path.is_dir()) {
        return Err(Error::failed(format!("`{from}` is a FIFO or a socket"))
            .help("a package holds only files, folders and links"));
    }
    stay_inside(&path, &base.outside)
}

/// To be called before rocsmith lists, changes or takes `path`, which is below the site's folders.
/// It does so outside the sandbox, where a link that the build made could lead anywhere.
pub(crate) fn check_no_link_to(site: &Site<'_>, path: &Path) -> Result<()> {
    let is_astray = |it: &&Path| it.is_symlink() || it.file_name().is_none();
    let Some(link) = path.ancestors().take_while(|it| *it != site.work).find(is_astray) else {
        return Ok(());
    };
    let name = &site.task.component.name;
    Err(Error::failed(format!("{name}: {} is a link, or lies outside the build", link.display()))
        .help("rocsmith follows no link there: have the build leave a real folder or file"))
}

/// For a path that may lead through links, but not out of `folder`.
fn stay_inside(path: &Path, folder: &Path) -> Result<PathBuf> {
    let real = rocsmith_os::path::canonicalize(path)?;
    if real.starts_with(folder) {
        return Ok(real);
    }
    Err(Error::failed(format!("{} is a link that leads out of the build", path.display()))
        .help("install the file itself, or write `{ link = \"TARGET\" }`"))
}
