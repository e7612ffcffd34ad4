//! What must hold of this crate's parsers for any input. `fuzz/` feeds them.

use rocsmith_recipe::{Distro, Version};

pub use crate::lint::fuzzing::linter_output;
pub use crate::model::fuzzing::{runpath, wheel};
pub use crate::refresh::fuzzing::maintainers_file;
pub use crate::source::patches::fuzzing::portable_patch;
use crate::version;
pub use crate::zip::fuzzing::dll_imports;

/// Each distro's spelling is read back into the order that the versions have.
pub fn spelled_versions(first: &Version, second: &Version) {
    for distro in [Distro::Debian, Distro::Fedora, Distro::Gentoo] {
        let read = |it| version::order(&version::full(it, 2, distro)).expect("its own spelling");
        assert_eq!(read(first).cmp(&read(second)), first.order().cmp(&second.order()));
    }
}
