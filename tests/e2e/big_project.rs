//! What large projects need, on one stack that has it all.

use serde_json::json;

use crate::harness::{Project, assert_contains};

/// Runs the installed programs, and lists what the fix-ups left.
pub const SHOW: &str =
    "blas-about; blas-driver; cat /usr/share/blas/*; ls /usr/share/blas /usr/*.txt 2>&1 || true";

#[track_caller]
pub fn shows(output: &str, gpus: &str, libdir: &str) {
    let mfma = if gpus.contains("gfx90a") { "yes, with (MFMA)" } else { "" };
    let facts = format!("v2.1 for {gpus}; it's #1, $plain; MFMA: {mfma}; {libdir}/blas; HIP 6.");
    let driver = format!("patched driver: {libdir}/blas 3");
    let files = ["factor: 3", "'/usr/*.txt': No such file", "/usr/share/blas:\ntuning.txt"];
    assert_contains(output, &[&facts, " & a|b; tiny, patched; factor 3", &driver]);
    assert_contains(output, &files);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn it_is_built_and_its_packages_work() {
    let project = Project::big();
    let manifest = project.run(&["dist", "--format=deb,rpm", "--json"]).succeeds().json();
    assert_eq!(manifest["components"][0]["extra_sources"]["third-party/tiny"]["kind"], "archive");
    let output = project.in_shell(
        &["--with=blas", "--install=dist/deb"],
        &format!("{SHOW}; python3 -c 'import kernelgen'"),
    );
    shows(&output, "gfx1100,gfx90a", "/usr/lib/x86_64-linux-gnu");
    project.run(&["verify", "dist/deb"]).succeeds();

    let fields = project.in_shell(
        &["--with=rpm"],
        "dpkg-deb -f dist/deb/python3-kernelgen_1.0-1_all.deb Depends
         rpm -qp --requires --list dist/rpm/python3-kernelgen-1.0-1.noarch.rpm
         rpm2archive -n - < dist/rpm/blas-tools-2*.rpm | tar -xO | strings | grep /usr/lib",
    );
    assert_contains(
        &fields,
        &[
            "python3-yaml, python3:any",
            "python3dist(pyyaml)",
            "/site-packages/kernelgen/",
            "/usr/lib64/blas",
        ],
    );
    // A tool is needed by neither the packages nor the dependants of what it helped to build.
    assert!(!project.on_host("dpkg-deb -f dist/deb/libblas2_*.deb").contains("kernelgen"));
    project.add_notes("user", "commands = [['kernelgen']]");
    project.edit("components/user.toml", "license", "depends = ['blas']\nlicense");
    project.run(&["build", "user"]).exits(1).says(&["kernelgen: No such file"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_script_compiles_through_the_cache_and_a_stale_fix_up_is_an_error() {
    let project = Project::big();
    project.append("src/made/made.hip", &format!("// {}\n", project.unique()));
    let compiled = |gpus| {
        let answer = project.run(&["build", "made", "--json", "--gpu", gpus]).succeeds().json();
        answer["components"][0]["passes"]["compiled"].clone()
    };
    assert_eq!([compiled("gfx90a"), compiled("gfx90a,gfx1100")], [json!(2), json!(1)]);

    for (table, says) in [
        (
            "[install]\n'{bindir}/x' = { move = '{prefix}/x' }",
            "nothing was installed as `{prefix}/x`",
        ),
        (
            "[install]\n'{datadir}/*.la' = { remove = true }",
            "nothing was installed as `{datadir}/*.la`",
        ),
        (
            "[[source.substitute]]\nfile = 'note.txt'\nfind = '/opt'\nwith = ''",
            "`note.txt` does not hold `/opt`",
        ),
    ] {
        project.add_notes("notes", table);
        project.run(&["build", "notes"]).exits(1).says(&[says, "notes.toml:1"]);
    }
}
