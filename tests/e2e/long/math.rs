//! AMD's large libraries: built whole for one GPU, packaged, and linked against.

use crate::harness::{Project, assert_contains};

/// `holder` starts the name of the deb that holds its GPU code.
pub fn is_packaged_and_used(name: &str, holder: Option<&str>, prints: &str) {
    let project = Project::empty();
    project.in_repository(&["dist", name, "--gpu=gfx1100"]).succeeds();
    if let Some(holder) = holder {
        let deb = project.files("dist/deb").into_iter().find(|it| it.starts_with(holder)).unwrap();
        for packages in [&format!("dist/deb/{deb}"), "dist/rpm"] {
            project.run(&["verify", packages, "--gpu=gfx1100"]).succeeds();
        }
    }
    project.copy_fixture("math-client", "client");
    let script = format!(
        "cmake -S client -B /tmp/b -G Ninja -DLIBRARY={name} -DCMAKE_HIP_ARCHITECTURES=gfx1100 -DGPU_TARGETS=gfx1100 >&2
         ninja -C /tmp/b >&2; /tmp/b/client"
    );
    assert_contains(
        &project.in_shell(&["--with", name, "--install", "dist/deb"], &script),
        &[prints],
    );
}

#[test]
#[ignore = "long: cargo xtask ci math"]
fn rocfft() {
    is_packaged_and_used("rocfft", Some("librocfft0_"), "rocFFT 1.0.32");
}

#[test]
#[ignore = "long: cargo xtask ci math"]
fn rocsparse() {
    is_packaged_and_used("rocsparse", Some("librocsparse1_"), "rocsparse_status_success");
}

#[test]
#[ignore = "long: cargo xtask ci math"]
fn rocblas() {
    is_packaged_and_used("rocblas", Some("librocblas4_"), "rocBLAS 4.4.1");
}
