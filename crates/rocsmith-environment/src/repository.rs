//! A stack's further apt repositories, as apt's settings and as the lock records them.

use std::collections::BTreeMap;
use std::path::Path;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::Repository;
use rocsmith_store::{Inputs, hash_bytes, write_atomically};

use crate::apt::Stanza;

/// What decides which packages each repository gives. Its host does not, as a mirror's does not,
/// but its path may name a release.
pub(crate) fn digests(repositories: &[Repository]) -> Result<BTreeMap<String, String>> {
    let digest = |repository: &Repository| {
        let mut inputs = Inputs::default();
        let path = repository.url.trim_end_matches('/').splitn(4, '/').nth(3);
        inputs
            .add_each("path", path.filter(|_| !repository.url.starts_with("file:")))
            .add("distribution", &repository.distribution)
            .add("priority", repository.priority)
            .add("key", hash_bytes(&key(repository)?.0));
        Ok((repository.name.clone(), inputs.key().to_string()))
    };
    repositories.iter().map(digest).collect()
}

/// The key as apt reads it, and the ending by which apt tells its form.
fn key(repository: &Repository) -> Result<(Vec<u8>, &'static str)> {
    const ARMOUR: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
    let text = rocsmith_diagnostic::SourceFile::read(&repository.key).ok();
    match text.filter(|file| file.text().contains(ARMOUR)) {
        Some(file) => Ok((file.text().into(), "asc")),
        None => Ok((fs_err::read(&repository.key)?, "gpg")),
    }
}

/// Adds `repositories` to the state of apt in `dir`. Each key vouches for its own repository alone.
pub(crate) fn configure(dir: &Path, repositories: &[Repository]) -> Result<()> {
    let lists = dir.join("etc/apt/sources.list.d");
    rocsmith_store::tree::empty(&lists)?;
    for repository in repositories {
        let Repository { name, url, distribution, .. } = repository;
        let (bytes, ending) = key(repository)?;
        let file = dir.join(format!("own-keys/{name}.{ending}"));
        let path = file.display().to_string();
        if path.contains([' ', ',', '[', ']', '#']) {
            return Err(Error::bad_input(format!("apt cannot name the key {path}")).help(
                "with `--cache-dir`, choose a folder without spaces, commas, `#` or brackets",
            ));
        }
        write_atomically(&file, bytes)?;
        let line = format!("deb [signed-by={path}] {url} {distribution}\n");
        write_atomically(&lists.join(format!("{name}.list")), line)?;
    }
    Ok(())
}

/// An entry of apt's preferences. `release` has the fields of the repository's Release file, which
/// tell it from others on its host.
pub(crate) fn pin(repository: &Repository, release: &Stanza) -> String {
    let fields = [("o", "Origin"), ("l", "Label"), ("n", "Codename")].into_iter();
    let fields = fields
        .filter_map(|(key, name)| Some((key, release.get(name).filter(|it| !it.contains(','))?)));
    let pin = match Vec::from_iter(fields.map(|(key, value)| format!("{key}={value}"))).join(",") {
        named if named.starts_with(['o', 'l']) => format!("release {named}"),
        _ => format!("origin \"{}\"", host(&repository.url)),
    };
    format!("Package: *\nPin: {pin}\nPin-Priority: {}\n\n", repository.priority)
}

/// Empty for a folder.
fn host(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or_default();
    let address = authority.rsplit('@').next().unwrap_or_default();
    address.split(':').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_names_the_bare_host() {
        let urls = ["https://me:secret@example.org:8443/apt/6.4", "file:///srv/apt"];
        assert_eq!(urls.map(host), ["example.org", ""]);
    }
}
