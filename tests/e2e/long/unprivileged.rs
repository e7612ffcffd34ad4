//! The whole way from an empty cache, by a user who is not root.

use crate::harness::{Project, ROCSMITH, Run};

/// Becomes `nobody`, with `$1` as /etc/subuid and /etc/subgid in a mount namespace of its own.
const AS_NOBODY: &str = r#"
mount --bind "$1" /etc/subuid; mount --bind "$1" /etc/subgid; shift
exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@""#;

#[test]
#[ignore = "long: cargo xtask ci unprivileged"]
fn builds_and_packages_from_an_empty_cache() {
    let project = Project::saxpy("hip-language");
    let dist = ["dist", "--cache-dir", "cache"];
    if rocsmith_environment::host::is_root() {
        std::fs::copy(ROCSMITH, project.path("rocsmith")).unwrap();
        project.write("no-ids", "");
        project.write("ids", "nobody:1000000:65536\n");
        project.on_host("chown -R nobody .");
        let as_nobody = |ids| {
            let unshare = ["--mount", "sh", "-euc", AS_NOBODY, "sh", ids, "./rocsmith"];
            Run::of(
                project.command("unshare").args(unshare).args(dist).env("HOME", project.path("")),
            )
        };
        as_nobody("no-ids").exits(1).says(&["/etc/subuid has no entry for `nobody`", "usermod"]);
        as_nobody("ids").succeeds();
    } else {
        project.run(&dist).succeeds();
    }
    for folder in ["dist/deb", "dist/rpm"] {
        project.run(&["verify", folder, "--gpu", "gfx90a,gfx1100"]).succeeds();
    }
}
