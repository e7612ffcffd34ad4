//! What a checkout's `.gitignore` files keep out of it, such as logs and secrets.

use std::path::{Path, PathBuf};

use rocsmith_toolchain::Process;

/// Absolute paths. None without git, or if `root` merely lies inside an unrelated checkout.
pub(super) fn by_git(root: &Path) -> Vec<PathBuf> {
    let list = |args: &[&str]| {
        let git = Process::new("git").args(["ls-files", "-z"]).args(args).dir(root);
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").read().unwrap_or_default()
    };
    let checkout = root.ancestors().find(|folder| folder.join(".git").exists());
    if checkout.is_none_or(|top| top != root && list(&["--cached"]).is_empty()) {
        return Vec::new();
    }
    // Not the user's own patterns: the same checkout must be the same source for everyone.
    let ignored =
        list(&["--others", "--ignored", "--directory", "--exclude-per-directory=.gitignore"]);
    // A library often ignores its lock, which a build cannot do without.
    ignored
        .split('\0')
        .filter(|path| !path.is_empty() && *path != "Cargo.lock")
        .map(|path| root.join(path))
        .collect()
}
