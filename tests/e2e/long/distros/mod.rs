//! The repository's own stack and AMD's rocRAND, through each distro's own tools.

mod big_project;

use crate::harness::{Project, gentoo_tree};

const GPU: &str = "--gpu=gfx1100";
const IN_TREE: &str = "gemmgen solver fin solver-cudnn";
const UPSTREAM: &str = "rocprim rocrand";

/// `names` are in build order.
fn with_source_packages(names: &str) -> Project {
    let project = Project::empty();
    let dist = ["dist", "--source", GPU].into_iter().chain(names.split(' '));
    project.in_repository(&Vec::from_iter(dist)).succeeds();
    project
}

fn debian_builds(names: &str) {
    let project = with_source_packages(names);
    let script =
        format!("ROCM_TARGET_ARCH_FIXED=gfx1100 tests/distros/debian.sh dist/dsc built {names}");
    project.as_distro("solver", &script);
    project.run(&["verify", "built"]).succeeds();
    project.run(&["verify", "built", GPU]).succeeds();
}

fn fedora_builds(names: &str) {
    let project = with_source_packages(names);
    let script = format!(
        "echo '%gpu_list gfx1100' >> tests/stand-ins/fedora/macros
         tests/distros/fedora.sh dist/srpm built {names}"
    );
    project.as_distro("solver", &script);
    project.run(&["verify", "built"]).succeeds();
    project.run(&["verify", "built", GPU]).succeeds();
}

fn portage_builds(names: &str) {
    let project = with_source_packages(names);
    // Portage would download these. It checks them against the overlay's Manifest.
    let cache = crate::harness::cache();
    project.on_host(&format!(
        "mkdir -p dist/ebuild/distfiles; cp -n '{}'/sources-v1/crates-*/archives/* dist/ebuild/distfiles || true
         for file in dist/dsc/*.orig.tar.gz; do
           name=$(basename $file .orig.tar.gz); cp -n $file dist/ebuild/distfiles/${{name/_/-}}.tar.gz || true
         done",
        cache.display()
    ));
    project.as_distro("solver", &format!("tests/distros/gentoo.sh dist/ebuild built {names}"));
    project.run(&["verify", "built", GPU]).succeeds();
}

fn the_linters_pass(names: &str) {
    let project = with_source_packages(names);
    let dist = ["dist", "--format=deb,rpm", GPU].into_iter().chain(names.split(' '));
    project.in_repository(&Vec::from_iter(dist)).succeeds();
    project.in_repository(&["lint", "--strict", &gentoo_tree()]).succeeds();
}

macro_rules! for_both {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            #[ignore = "long: cargo xtask ci distros"]
            fn in_tree() {
                super::$test(super::IN_TREE);
            }

            #[test]
            #[ignore = "long: cargo xtask ci distros"]
            fn upstream() {
                super::$test(super::UPSTREAM);
            }
        }
    )*};
}

for_both!(debian_builds, fedora_builds, portage_builds, the_linters_pass);
