//! What must hold of the submodules that a stranger's commit names.

use super::{address, submodules};

/// `text` is both the commit's listing and its `.gitmodules`, as git prints them but with `|` for
/// NUL. A remote repository leads only to other remote ones.
pub fn submodule_listing(text: &str) {
    let text = text.replace('|', "\0");
    for submodule in submodules(&text, &text) {
        for parent in ["https://example.org/a/lib.git", "git@example.org:lib"] {
            let Ok(url) = address(parent, &submodule.url) else { continue };
            // git's rule: a colon before any slash ends a scheme or a host.
            let first_part = url.split('/').next().unwrap_or_default();
            assert!(first_part.contains(':') && !url.starts_with("file:"), "{url}");
        }
    }
}
