//! Shows a build the installed trees of its dependencies, merged into one prefix.
//! Paths in text files are pointed at that prefix on the way in, and back on the way out.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_os::path::forward_slashes;
use rocsmith_recipe::Layout;
use rocsmith_store::{tree, write_atomically};

use crate::Product;
use crate::site::Site;
use crate::system::{cross, python};

/// In the build's own folder.
pub(crate) const FOLDER: &str = "dependencies";
/// Beside it, for the native tools of a cross build.
pub(crate) const TOOLS: &str = "tools";

/// Where a build saw its dependencies.
pub(crate) struct Staged {
    prefix: String,
    layout: Layout,
}

impl Staged {
    /// `text` with the dependencies' paths as they are once installed in `layout`.
    pub(crate) fn as_installed(&self, text: &str, layout: Layout) -> String {
        let libdir = |prefix: &str, layout: Layout| format!("{prefix}/{}", layout.libdir());
        text.replace(&libdir(&self.prefix, self.layout), &libdir(&layout.prefix(), layout))
            .replace(&self.prefix, &layout.prefix())
    }
}

pub(crate) fn stage(
    site: &mut Site<'_>,
    folder: &str,
    dependencies: &[Product],
    layout: Layout,
) -> Result<Option<Staged>> {
    let merged = &site.work.join(folder);
    tree::remove(merged)?;
    if dependencies.is_empty() {
        return Ok(None);
    }
    for installed in dependencies.iter().map(|product| product.tree(layout)) {
        // On the host nothing is read-only, and a build must not reach the cache through a link.
        match site.is_on_host() {
            true => tree::copy(&installed, merged)?,
            false => tree::link(&installed, merged)?,
        }
    }
    let inside = site.mount_read_only(folder, merged);
    let prefix = inside.join(Layout::PREFIX.trim_start_matches('/'));
    site.dependencies = prefix.clone();
    for (path, _) in tree::list(merged)?.iter().filter(|(_, metadata)| metadata.is_file()) {
        let text = || std::fs::read_to_string(merged.join(path)).ok();
        let relocated = match path.extension().and_then(|extension| extension.to_str()) {
            Some("pc") => text().map(|text| relocate_pkg_config(&text, &prefix)),
            Some("cmake") => text().map(|text| relocate_cmake(&text, merged, &inside)),
            _ => None,
        };
        relocated.map(|text| write_atomically(&merged.join(path), text)).transpose()?;
    }
    let libraries = [prefix.join(layout.libdir()), prefix.join("lib")];
    site.search_first("PATH", &[prefix.join("bin")])?;
    site.search_first("LD_LIBRARY_PATH", &libraries)?;
    let packages = if folder == TOOLS {
        // Their headers and libraries are for another system, whose folders CMake does not know.
        vec![
            libraries[0].join("cmake"),
            libraries[1].join("cmake"),
            prefix.join("share"),
            prefix.join("share/cmake"),
        ]
    } else {
        offer_for_linking(site, &prefix, &libraries)?;
        vec![prefix.clone()]
    };
    site.search_first("CMAKE_PREFIX_PATH", &packages)?;
    if site.cross.is_some() {
        site.search_first(cross::ROOTS_VARIABLE, &packages)?;
    }
    let modules = python::module_folders(&merged.join(Layout::PREFIX.trim_start_matches('/')))?;
    if !modules.is_empty() {
        site.search_first("PYTHONPATH", &Vec::from_iter(modules.iter().map(|it| prefix.join(it))))?;
    }
    Ok(Some(Staged { prefix: forward_slashes(prefix), layout }))
}

fn offer_for_linking(site: &mut Site<'_>, prefix: &Path, libraries: &[PathBuf; 2]) -> Result<()> {
    let pkg_config =
        [&libraries[0], &libraries[1], &prefix.join("share")].map(|dir| dir.join("pkgconfig"));
    site.search_first("PKG_CONFIG_PATH", &pkg_config)?;
    site.search_first("LIBRARY_PATH", libraries)?;
    // These count as system folders, as `/usr/include` would once the dependency is installed.
    for variable in ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"] {
        site.search_first(variable, &[prefix.join("include")])?;
    }
    Ok(())
}

/// Points the variables of a `.pc` file at the staged prefix.
fn relocate_pkg_config(text: &str, prefix: &Path) -> String {
    let prefix = forward_slashes(prefix).replace(' ', "\\ ");
    let relocate = |line: &str| {
        let (name, value) = line.split_once('=').filter(|(name, _)| !name.contains(':'))?;
        let rest = value.trim().strip_prefix(Layout::PREFIX)?;
        (rest.is_empty() || rest.starts_with('/')).then(|| format!("{name}={prefix}{rest}"))
    };
    text.lines().map(|line| relocate(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

/// Points absolute paths at the staged tree, where it has what they name.
fn relocate_cmake(text: &str, merged: &Path, inside: &Path) -> String {
    const DELIMITERS: [char; 8] = ['"', ';', ' ', '\n', '(', ')', ':', '>'];
    let relocate = |piece: &str| {
        let path = piece
            .trim_end_matches(DELIMITERS)
            .strip_prefix('/')
            .filter(|path| path.starts_with("usr/"));
        // Folders such as `/usr/include` are the root's as much as a dependency's.
        let is_own = |path: &str| {
            merged.join(path).is_file()
                || (path.starts_with("usr/include/") && merged.join(path).is_dir())
        };
        if path.is_some_and(is_own) { forward_slashes(inside) + piece } else { piece.into() }
    };
    text.split_inclusive(DELIMITERS).map(relocate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_variables_below_the_prefix_move() {
        let text = "prefix=/usr\nlibdir=/usr/lib64\nother=/usrx\nCflags: -DDATA=/usr/share\n";
        assert_eq!(
            relocate_pkg_config(text, Path::new("/a b/usr")),
            "prefix=/a\\ b/usr\nlibdir=/a\\ b/usr/lib64\nother=/usrx\nCflags: -DDATA=/usr/share\n"
        );
    }
}
