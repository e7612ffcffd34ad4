//! The stack that has all that large projects need, through each distro's own tools.

use crate::big_project::{SHOW, shows};
use crate::harness::{Project, assert_contains};

const ALL: &str = "kernelgen blas driver made";
/// For `as_distro`.
const NEEDS: &str = "blas,kernelgen,pybuild-plugin-pyproject,python3-all,unzip";

#[test]
#[ignore = "long: cargo xtask ci distros"]
fn debian_builds_it() {
    let project = Project::big();
    project.run(&["dist", "--format=dsc"]).succeeds();
    let script = format!(
        "ROCM_TARGET_ARCH_FIXED=gfx90a tests/distros/debian.sh dist/dsc built {ALL}; {SHOW}"
    );
    shows(&project.as_distro(NEEDS, &script), "gfx90a", "/usr/lib/x86_64-linux-gnu");
    assert_contains(
        &project.on_host("dpkg-deb -f built/python3-kernelgen_*.deb"),
        &["python3-yaml"],
    );
    project.run(&["verify", "built", "--gpu=gfx90a"]).succeeds();
}

#[test]
#[ignore = "long: cargo xtask ci distros"]
fn fedora_builds_it() {
    let project = Project::big();
    project.run(&["dist", "--format=srpm"]).succeeds();
    assert_contains(
        &project.read("dist/srpm/blas/blas.spec"),
        &["Source10:", "third-party-tiny.zip"],
    );
    let script = format!(
        "echo '%gpu_list gfx1100' >> tests/stand-ins/fedora/macros; export LD_LIBRARY_PATH=/usr/lib64
         tests/distros/fedora.sh dist/srpm built python-{ALL}; {SHOW}"
    );
    shows(&project.as_distro(NEEDS, &script), "gfx1100", "/usr/lib64");
    project.run(&["verify", "built", "--gpu=gfx1100"]).succeeds();
}

#[test]
#[ignore = "long: cargo xtask ci distros"]
fn portage_builds_it_with_and_without_a_prefix() {
    let project = Project::big();
    project.run(&["dist", "--source", "--format=ebuild"]).succeeds();
    let script = format!(
        "export AMDGPU_TARGETS=gfx90a LD_LIBRARY_PATH=/usr/lib64
         PREFIXED=blas tests/distros/gentoo.sh dist/ebuild built {ALL}; {SHOW}
         cd built/prefixed/opt/gentoo/usr; bin/blas-info; readlink bin/blas-about; ls share/blas"
    );
    let output = project.as_distro(NEEDS, &script);
    shows(&output, "gfx90a", "/usr/lib64");
    assert_contains(
        &output,
        &["; /opt/gentoo/usr/lib64/blas;", "/opt/gentoo/usr/bin/blas-info\ntuning.txt\n"],
    );
    project.run(&["verify", "built", "--gpu=gfx90a"]).succeeds();
}
