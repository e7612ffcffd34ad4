//! Signed repositories, as apt and dnf use them with every check on.

use crate::harness::{Project, ROCSMITH, Run, assert_contains};

/// A home for GnuPG with one key in it, and no agent left behind.
struct Keyring(tempfile::TempDir);

impl Keyring {
    fn new(project: &Project) -> Keyring {
        let keyring = Keyring(tempfile::tempdir().unwrap());
        let generate = [
            "--batch",
            "--passphrase=",
            "--quick-generate-key",
            "Test <test@example.org>",
            "rsa2048",
        ];
        Run::of(project.command("gpg").env("GNUPGHOME", keyring.0.path()).args(generate))
            .succeeds();
        keyring
    }

    fn run(&self, project: &Project, args: &[&str]) -> Run {
        Run::of(project.command(ROCSMITH).env("GNUPGHOME", self.0.path()).args(args))
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        let mut stop = std::process::Command::new("gpgconf");
        let _ = stop.args(["--kill", "all"]).env("GNUPGHOME", self.0.path()).status();
    }
}

const APT: &str = r#"
apt() { apt-get -y -o APT::Sandbox::User=root "$@"; }
serve() { rm -rf /tmp/repo; cp -r "$1" /tmp/repo; }
files() { find /usr /etc -not -name ld.so.cache | sort; }
serve candidate; cp /tmp/repo/demo.sources /etc/apt/sources.list.d; files > /tmp/before
apt update; apt install libsaxpy1 libsaxpy1-gfx1100 saxpy-tools
echo "candidate: $(dpkg-query -Wf '${Version}' libsaxpy1)" $(ls /usr/lib/*/saxpy-1)
serve repo; apt update; apt upgrade
echo "release: $(dpkg-query -Wf '${Version}' libsaxpy1-gfx1100)" $(ls /usr/lib/*/saxpy-1); saxpy-info works
apt purge 'libsaxpy*'; apt install libsaxpy1; echo by default: $(ls /usr/lib/*/saxpy-1)
apt purge 'libsaxpy*'; files | diff /tmp/before -
(cd /tmp; apt source saxpy; ls saxpy-1.2.0/debian/rules)
sed -i s/^Label:.*/Label:\ forged/ /tmp/repo/apt/dists/demo/InRelease; rm -r /var/lib/apt/lists/*
apt update || echo forgery refused"#;

const DNF: &str = r#"
dnf() { command dnf -y --releasever=1 --refresh "$@"; }
serve() { rm -rf /tmp/repo; cp -r "$1" /tmp/repo; }
serve candidate; mkdir -p /etc/yum.repos.d; cp /tmp/repo/demo.repo /etc/yum.repos.d
tests/stand-ins/fedora/base.sh repo/dnf/Packages/*; rpm -i base.rpm
dnf install saxpy saxpy-gfx1100 saxpy-tools
echo "candidate: $(rpm -q --qf '%{VERSION}' saxpy)" $(ls /usr/lib64/saxpy-1)
serve repo; dnf upgrade
echo "release: $(rpm -q --qf '%{VERSION}-%{RELEASE}' saxpy-gfx1100)" $(ls /usr/lib64/saxpy-1); rpm -V saxpy
dnf remove 'saxpy*'; dnf install saxpy; echo by default: $(ls /usr/lib64/saxpy-1)
dnf remove 'saxpy*'; test ! -e /usr/lib64/saxpy-1
rpmkeys --checksig /tmp/repo/dnf*/Packages/*
rpmkeys --checksig dist/rpm/saxpy-1*; sed -i 's/<revision>/&1/' /tmp/repo/dnf/repodata/repomd.xml
dnf install saxpy || echo forgery refused"#;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn apt_and_dnf_install_upgrade_from_a_candidate_and_remove() {
    let project = Project::kit();
    let keyring = Keyring::new(&project);
    let publish = |version: &str, to: &str| {
        project.edit("components/saxpy.toml", version, to);
        project.run(&["dist", "--split-gpu", "--format=deb,rpm,dsc,srpm,ebuild"]).succeeds();
        keyring.run(&project, &["repo", "repo", "--url=file:///tmp/repo"]).succeeds();
    };
    publish("1.2.0", "1.2.0-rc1");
    project.on_host("cp -r repo candidate");
    publish("1.2.0-rc1", "1.2.0");

    let one_gpu = "greeting.txt scale-gfx1100.hsaco table-gfx1100.dat\n";
    for (script, candidate) in [(APT, "1.2.0~rc1-1"), (DNF, "1.2.0~rc1")] {
        let wanted = [
            &format!("candidate: {candidate} {one_gpu}"),
            &format!("release: 1.2.0-1 {one_gpu}"),
            "by default: greeting.txt scale-gfx1100.hsaco scale-gfx90a.hsaco",
            "forgery refused",
        ];
        assert_contains(&project.as_distro("saxpy", script), &wanted);
    }
    let overlay = project.on_host(
        "gpg --dearmor < repo/key.asc > key.gpg; gpgv --keyring ./key.gpg --output - repo/overlay/Manifest
         b2sum repo/overlay/sci-libs/saxpy/*.ebuild",
    );
    let (manifest, sum) = overlay.trim_end().rsplit_once('\n').unwrap();
    assert_contains(manifest, &["DATA sci-libs/saxpy/saxpy-1.2.0.ebuild", &sum[..128]]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_published_package_is_not_replaced_unasked_and_a_strangers_folder_is_left_alone() {
    let project = Project::notes();
    project.run(&["repo", "--unsigned"]).exits(2).says(&["run `dist` first"]);
    project.run(&["dist", "--format=deb"]).succeeds();
    project.run(&["repo", "src", "--unsigned"]).exits(2).says(&["not a repository"]);
    Keyring::new(&project).run(&project, &["repo", "--key=nobody"]).exits(2).says(&["`nobody`"]);
    project.run(&["repo", "--unsigned"]).succeeds();
    let ledger = project.read("dist/repo/repository.json");

    project.write("src/notes/note.txt", "two\n");
    project.run(&["dist", "--format=deb"]).succeeds();
    project
        .run(&["repo", "--unsigned"])
        .exits(1)
        .says(&["notes_1.0-1_all.deb", "raise `revision`"]);
    assert_eq!(project.read("dist/repo/repository.json"), ledger);
    project.run(&["repo", "--unsigned", "--replace"]).succeeds();
    assert_ne!(project.read("dist/repo/repository.json"), ledger);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn revisions_share_one_source_archive() {
    let project = Project::notes();
    let publish = |time: &str, options: &[&str]| {
        let mut dist = project.command(ROCSMITH);
        Run::of(dist.env("SOURCE_DATE_EPOCH", time).args(["dist", "--format=dsc"])).succeeds();
        project.run(&[&["repo", "--unsigned"], options].concat())
    };
    publish("1700000000", &[]).succeeds();
    project.edit("components/notes.toml", "summary", "revision = 2\nsummary");
    publish("1800000000", &[]).succeeds();
    project.write("src/notes/note.txt", "two\n");
    publish("1800000000", &["--replace"]).exits(1).says(&["notes_1.0.orig", "raise `version`"]);
}
