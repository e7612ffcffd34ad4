//! Shows a build the installed trees of its dependencies, merged into one prefix.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_recipe::Layout;
use rocsmith_store::{tree, write_atomically};

use crate::site::Site;

pub(crate) fn stage(
    site: &mut Site<'_>,
    trees: impl ExactSizeIterator<Item = PathBuf>,
    layout: Layout,
    merged: &Path,
) -> Result<()> {
    tree::remove(merged)?;
    if trees.len() == 0 {
        return Ok(());
    }
    for installed in trees {
        // On the host nothing is read-only, and a build must not reach the cache through a link.
        match site.is_on_host() {
            true => tree::copy(&installed, merged)?,
            false => tree::link(&installed, merged)?,
        }
    }
    let prefix =
        site.mount_read_only("dependencies", merged).join(Layout::PREFIX.trim_start_matches('/'));
    for (path, metadata) in tree::list(merged)? {
        if metadata.is_file() && path.extension().is_some_and(|extension| extension == "pc") {
            let text = String::from_utf8_lossy(&fs_err::read(merged.join(&path))?).into_owned();
            write_atomically(&merged.join(path), relocate_pkg_config(&text, &prefix))?;
        }
    }
    let libraries = [prefix.join(layout.libdir()), prefix.join("lib")];
    let pkg_config =
        [&libraries[0], &libraries[1], &prefix.join("share")].map(|dir| dir.join("pkgconfig"));
    site.search_first("PATH", &[prefix.join("bin")])?;
    site.search_first("PKG_CONFIG_PATH", &pkg_config)?;
    site.search_first("LIBRARY_PATH", &libraries)?;
    site.search_first("LD_LIBRARY_PATH", &libraries)?;
    // These count as system folders, as `/usr/include` would once the dependency is installed.
    for variable in ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"] {
        site.search_first(variable, &[prefix.join("include")])?;
    }
    site.search_first("CMAKE_PREFIX_PATH", &[prefix])
}

/// Points the variables of a `.pc` file at the staged prefix.
fn relocate_pkg_config(text: &str, prefix: &Path) -> String {
    let prefix = prefix.display().to_string().replace(' ', "\\ ");
    let relocate = |line: &str| {
        let (name, value) = line.split_once('=').filter(|(name, _)| !name.contains(':'))?;
        let rest = value.trim().strip_prefix(Layout::PREFIX)?;
        (rest.is_empty() || rest.starts_with('/')).then(|| format!("{name}={prefix}{rest}"))
    };
    text.lines().map(|line| relocate(line).unwrap_or_else(|| line.into()) + "\n").collect()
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
