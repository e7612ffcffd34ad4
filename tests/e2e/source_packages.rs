//! Source packages, built by each distro's own tools and judged by its own linter.

use serde_json::json;

use crate::harness::{Project, assert_contains, gentoo_tree};

/// Text that make, rpm or a shell would act on if it were not kept as text.
const AWKWARD: &str = "it's \"$(touch ran)\" `id` $(shell id) %{name} %(id) #1 \\ é\n%files";

fn kit_with_awkward_option() -> Project {
    let project = Project::kit();
    // The distro's hardening has to survive the recipe's own flags.
    let own =
        "CMAKE_CXX_FLAGS = '-DOWN', CMAKE_HIP_FLAGS = '-DOWN', CMAKE_INSTALL_RPATH = '/stray'";
    let option = format!("options = {{ {own}, GREETING = {}, ", toml::Value::from(AWKWARD));
    project.edit("components/saxpy.toml", "options = { ", &option);
    project
}

fn holds_exactly(project: &Project, path: &str, gpus: &[&str]) {
    assert_eq!(project.run(&["inspect", path, "--json"]).succeeds().json()["targets"], json!(gpus));
    project.run(&["verify", path, "--gpu", &gpus.join(",")]).succeeds();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn debian_builds_its_source_package() {
    let project = kit_with_awkward_option();
    project.run(&["dist", "--source", "--format", "deb"]).succeeds();
    let output = project.as_distro(
        "saxpy",
        "ROCM_TARGET_ARCH_FIXED='gfx1030 gfx942' tests/distros/debian.sh dist/dsc built saxpy
         saxpy-info works; cp /usr/lib/*/saxpy-1/greeting.txt .
         nm -D /usr/lib/*/libsaxpy.so.1; readelf -dn /usr/lib/*/libsaxpy.so.1
         sh -c \"$(sed -n 's/^Test-Command: //p' dist/dsc/saxpy/debian/tests/control)\" || echo test $?",
    );
    assert_contains(&output, &["patched works", "__stack_chk_fail", "test 77"]);
    assert!(!output.contains("runpath: [/stray]"), "{output}");
    assert_eq!(project.read("greeting.txt"), AWKWARD);
    let names =
        ["libsaxpy-dev_", "libsaxpy1_", "libsaxpy1-dbgsym_", "libsaxpy1-tests_", "saxpy-tools_"];
    assert_contains(&project.files("built").join(" "), &names);
    holds_exactly(&project, "built", &["gfx1030", "gfx942"]);
    project.run(&["verify", "built"]).succeeds();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn fedora_builds_its_source_package() {
    let project = kit_with_awkward_option();
    project.run(&["dist", "--source", "--format", "rpm"]).succeeds();
    let output = project.as_distro(
        "saxpy",
        "RPMBUILD_OPTIONS='--with check' tests/distros/fedora.sh dist/srpm built saxpy
         cp /usr/lib64/saxpy-1/greeting.txt .; nm -D /usr/lib64/libsaxpy.so.1",
    );
    assert_contains(&output, &["patched ran", "__stack_chk_fail"]);
    assert_eq!(project.read("greeting.txt"), AWKWARD);
    let names =
        ["saxpy-1.2.0-1.", "saxpy-debuginfo-", "saxpy-devel-", "saxpy-test-", "saxpy-tools-"];
    assert_contains(&project.files("built").join(" "), &names);
    holds_exactly(&project, "built", &["gfx1100", "gfx90a:xnack+"]);
    project.run(&["verify", "built"]).succeeds();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn portage_builds_the_ebuild_as_its_flags_say() {
    let project = kit_with_awkward_option();
    project.run(&["dist", "--source", "--format", "ebuild"]).succeeds();
    project.as_distro(
        "saxpy",
        "AMDGPU_TARGETS=gfx942 USE=-tools tests/distros/gentoo.sh dist/ebuild built saxpy",
    );
    holds_exactly(&project, "built", &["gfx942"]);
    assert_eq!(project.read("built/saxpy/usr/lib64/saxpy-1/greeting.txt"), AWKWARD);
    assert!(!project.path("built/saxpy/usr/bin").exists());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_split_carries_over_into_the_source_packages() {
    let project = Project::kit();
    project.run(&["dist", "--source", "--split-gpu", "--format", "deb,rpm"]).succeeds();
    project.as_distro(
        "saxpy",
        "tests/distros/debian.sh dist/dsc debs saxpy; dpkg --purge $(ls debs | cut -d_ -f1)
         tests/distros/fedora.sh dist/srpm rpms saxpy",
    );
    for (folder, name) in [("debs", "libsaxpy1-gfx90a_"), ("rpms", "saxpy-gfx90a-1")] {
        let file = project.files(folder).into_iter().find(|file| file.starts_with(name)).unwrap();
        holds_exactly(&project, &format!("{folder}/{file}"), &["gfx90a"]);
        holds_exactly(&project, folder, &["gfx1100", "gfx90a"]);
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_linters_pass_every_kind_of_package_and_fail_a_bad_one() {
    let project = Project::kit();
    project.run(&["dist", "--split-gpu", "--format", "deb,rpm,dsc,srpm,ebuild"]).succeeds();
    let report = project.run(&["lint", "--strict", &gentoo_tree()]).succeeds().stdout;
    assert_contains(
        &report,
        &["lintian: 11 packages", "rpmlint: 11 packages", "pkgcheck: 1 packages"],
    );
    let skipped = project.run(&["lint", "pkgcheck", "--strict"]).exits(1);
    assert_contains(&skipped.stdout, &["pkgcheck: SKIPPED"]);

    let faults = format!(
        "[debian.runtime.add]\nDepends = 'bash'\n[fedora.set]\nSummary = '{}'\n\
         [gentoo.add]\nRDEPEND = 'no/such'\n",
        "Long ".repeat(20)
    );
    project.write("components/saxpy.toml", project.read("components/saxpy.toml") + &faults);
    project.run(&["dist", "--format", "deb,rpm,ebuild"]).succeeds();
    let failed = project.run(&["lint", &gentoo_tree()]).exits(1);
    assert_contains(
        &failed.stdout,
        &[
            "error: libsaxpy1: depends-on-essential",
            "summary-too-long",
            "error: sci-libs/saxpy: Nonsolvable",
        ],
    );
}
