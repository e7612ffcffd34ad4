//! The lock, and what a build can and cannot reach.

use rocsmith_recipe::{Lock, LockedPackage};

use crate::harness::{Project, ROCSMITH, Run, assert_contains};

fn lock(project: &Project) -> Lock {
    Lock::read(&project.path("stack.lock")).unwrap().unwrap()
}

/// Pins `name` to something that no mirror has.
fn pin(project: &Project, name: &str, sha256: String) -> Lock {
    let mut lock = lock(project);
    lock.layers.insert(name.into(), [name.to_string()].into());
    let file = format!("pool/main/x/{name}/{name}_0.1_all.deb");
    lock.packages.insert(
        name.into(),
        LockedPackage { version: "0.1".into(), file, sha256, repository: None },
    );
    project.write("stack.lock", lock.to_toml().unwrap());
    lock
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_first_run_writes_a_lock_without_an_address() {
    let project = Project::without_lock();
    project.add_notes("notes", "");
    project
        .run(&["build", "--locked"])
        .exits(1)
        .says(&["`--locked` forbids", "there is none"])
        .did_no_work();
    project.run(&["plan"]).succeeds().says(&["pinned"]);
    let text = project.read("stack.lock");
    assert!(lock(&project).packages.contains_key("hipcc") && !text.contains("://"));
    project.run(&["plan"]).succeeds().did_no_work();
    assert_eq!(project.read("stack.lock"), text);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_component_sees_its_own_packages_and_its_dependencies() {
    let project = Project::new();
    let before = lock(&project);
    let uses_hello = "commands = [[\"hello\"]]";
    project.add_notes("asks", "packages = [\"hello\"]");
    project.add_notes("inherits", uses_hello);
    project.edit("components/inherits.toml", "license", "depends = [\"asks\"]\nlicense");
    project.add_notes("stranger", uses_hello);
    project.run(&["build", "asks", "--locked"]).exits(1).says(&["does not pin `hello`"]);
    project.run(&["build", "inherits"]).succeeds();
    assert_eq!(lock(&project).packages["hipcc"], before.packages["hipcc"]);
    project.run(&["build", "stranger"]).exits(1).says(&["hello: No such file"]);

    project.edit("components/asks.toml", "hello", "no-such-package");
    project
        .run(&["build", "asks"])
        .exits(2)
        .says(&["`no-such-package` cannot be installed", "asks.toml:11:13"]);
    assert!(lock(&project).packages.contains_key("hello"), "a failure changed the lock");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_pin_that_is_nowhere_is_resolved_again_loudly_unless_locked() {
    let project = Project::new();
    project.add_notes("notes", "packages = [\"hello\"]");
    let pinned = pin(&project, "hello", "0".repeat(64));
    project
        .run(&["build", "--locked"])
        .exits(1)
        .says(&["`hello` 0.1 is in neither the cache nor a mirror"]);
    assert_eq!(lock(&project), pinned);
    project
        .run(&["build"])
        .succeeds()
        .says(&["warning: stack.lock is RESOLVED AGAIN", "hello 0.1 -> "]);
    let mut moved = lock(&project).packages;
    moved.retain(|name, package| pinned.packages.get(name) != Some(package));
    assert_eq!(Vec::from_iter(moved.keys()), ["hello"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_snapshot_mirror_serves_what_the_mirror_dropped() {
    let project = Project::new();
    project.add_notes(
        "notes",
        "packages = [\"dropped\"]\ncommands = [[\"test\", \"-f\", \"/usr/share/dropped\"]]",
    );
    let control = "Package: dropped\nVersion: 0.1\nArchitecture: all\nMaintainer: a <a@example.org>\nDescription: x\n";
    project.write("deb/DEBIAN/control", control);
    project.write("deb/usr/share/dropped", project.unique());
    project.on_host("chmod -R 755 deb; dpkg-deb --root-owner-group --build deb dropped.deb");
    let lock = pin(
        &project,
        "dropped",
        rocsmith_store::sha256_file(&project.path("dropped.deb")).unwrap(),
    );

    let snapshots = tempfile::tempdir().unwrap();
    let file = snapshots.path().join(&lock.date).join(&lock.packages["dropped"].file);
    rocsmith_store::write_atomically(&file, std::fs::read(project.path("dropped.deb")).unwrap())
        .unwrap();
    let mirror = format!("file://{}/{{date}}", snapshots.path().display());
    Run::of(
        project
            .command(ROCSMITH)
            .args(["build", "--locked"])
            .env("ROCSMITH_SNAPSHOT_MIRROR", mirror),
    )
    .succeeds();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_build_has_no_network_no_host_variables_and_a_read_only_root() {
    let project = Project::new();
    let probe =
        "cut -d: -f1 -s /proc/net/dev | xargs; echo [$SECRET]; touch /usr/probe 2>&1; ls /home";
    let recipe = format!(
        "commands = [[\"sh\", \"-c\", \"({probe}) > seen\"]]\n[install]\n\"/etc/seen\" = \"seen\""
    );
    project.add_notes("notes", &recipe);
    Run::of(project.command(ROCSMITH).arg("build").env("SECRET", "x")).succeeds();
    let seen = project.read("dist/stage/notes/etc/seen");
    assert_contains(&seen, &["[]\n", "Read-only file system"]);
    // A kernel may add its own unconfigured tunnels to every namespace.
    let is_inert = |name: &str| {
        name == "lo"
            || ["tun", "sit", "gre", "vti", "erspan", "tnl"].iter().any(|kind| name.contains(kind))
    };
    assert!(seen.lines().next().unwrap().split(' ').all(is_inert), "{seen}");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_shell_keeps_the_users_paths_and_the_exit_code() {
    let project = Project::notes();
    project.run(&["shell", "--", "sh", "-c", "exit 7"]).exits(7);
    let folder = project.in_shell(&[], "hipcc --version > version 2>&1; printf %s/ \"$PWD\"");
    assert_eq!(folder, project.path("").display().to_string());
    assert_contains(&project.read("version"), &["HIP version"]);
    let doctor = project.run(&["doctor", "--json"]).succeeds().json();
    assert!(
        doctor["checks"].as_array().unwrap().iter().any(|check| check["name"] == "user namespaces")
    );
}
