//! Binary packages at full depth: flags, symbols, RUNPATH, per-GPU data and `/opt`.

use serde_json::{Value, json};

use crate::harness::{Project, ROCSMITH, assert_contains};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn hardening_and_symbols_are_for_the_host_and_gpu_code_is_untouched() {
    let project = Project::kit();
    let runpath = r#"options = { CMAKE_INSTALL_RPATH = "$ORIGIN/../lib:/home/builder/lib", "#;
    project.edit("components/saxpy.toml", "options = { ", runpath);
    project.run(&["dist", "--format", "deb"]).succeeds().says(&["`/home/builder/lib` was removed"]);
    let output = project.in_shell(
        &["--install", "dist/deb"],
        "cd /usr/lib/x86_64-linux-gnu; stage=$OLDPWD/dist/stage/saxpy$PWD
         for file in saxpy-1/*.hsaco; do cmp $file \"$stage/$file\"; done
         objcopy -O binary -j .hip_fatbin libsaxpy.so.1 /tmp/packed
         objcopy -O binary -j .hip_fatbin \"$stage/libsaxpy.so.1\" /tmp/built; cmp /tmp/packed /tmp/built
         if grep -qa debug_info /tmp/packed; then echo GPU code has debug information; fi
         if grep -qa /home/builder libsaxpy.so.1; then echo the builder shows; fi
         readelf -dS libsaxpy.so.1; nm -D libsaxpy.so.1 /usr/bin/saxpy-info; saxpy-info works
         addr2line -e libsaxpy.so.1 $(nm -D libsaxpy.so.1 | awk '$3 == \"saxpy\" { print $1 }')",
    );
    let wanted = [
        "runpath: [$ORIGIN/../lib]",
        "BIND_NOW",
        "__stack_chk_fail",
        "snprintf_chk",
        "saxpy.hip:10",
    ];
    assert_contains(&output, &wanted);
    for unwanted in [".symtab", "GPU code has debug", "the builder shows"] {
        assert!(!output.contains(unwanted), "{output}");
    }
}

/// The root plays the part of a distro's builder.
#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_distros_flags_reach_host_code_alone_through_cxxflags_or_a_config_file() {
    let project = Project::saxpy("hip-device");
    project.edit(
        "components/saxpy.toml",
        "options",
        "hardening = false\ndebug-info = false\noptions",
    );
    project.write("distro.cfg", "-fcf-protection=full\n-fstack-protector-strong\n");
    std::fs::copy(ROCSMITH, project.path("rocsmith")).unwrap();
    let output = project.in_shell(
        &[],
        "mkdir /tmp/stack; cp -r stack.toml components src distro.cfg rocsmith /tmp/stack; cd /tmp/stack
         for flags in '' \"$(xargs <distro.cfg)\" --config=/tmp/stack/distro.cfg; do
           CXXFLAGS=$flags ./rocsmith build --env host --gpu gfx1100 >&2
           library=$(echo dist/stage/saxpy/usr/lib/*/libsaxpy.so.1)
           objcopy -O binary -j .hip_fatbin $library code
           echo $(nm -D $library | grep -c stack_chk) $(objdump -d --disassemble=saxpy $library | grep -c endbr64) $(md5sum <code)
         done",
    );
    let builds: Vec<Vec<&str>> = output.lines().map(|line| line.split(' ').collect()).collect();
    let gpu_code = builds[0][2];
    assert_eq!(
        builds,
        [["0", "0", gpu_code, "-"], ["1", "1", gpu_code, "-"], ["1", "1", gpu_code, "-"]]
    );
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn each_gpus_data_is_a_package_and_the_library_is_for_all() {
    let project = Project::kit();
    let gpus = "--gpu=gfx90a:xnack+,gfx90a:xnack-,gfx1100,gfx1101";
    let manifest = project.run(&["dist", "--split-gpu=family", "--format=deb,rpm", gpus, "--json"]);
    let manifest = manifest.succeeds().json();
    let gpus_of = |name: &str| {
        let mut artifacts = manifest["artifacts"].as_array().unwrap().iter();
        artifacts.find(|artifact| artifact["package"] == name).unwrap()["gpus"].clone()
    };
    for stem in ["libsaxpy1", "saxpy"] {
        assert_eq!(gpus_of(stem).as_array().unwrap().len(), 4);
        assert_eq!(gpus_of(&format!("{stem}-gfx110x")), json!(["gfx1100", "gfx1101"]));
        assert_eq!(gpus_of(&format!("{stem}-gfx90a")), json!(["gfx90a:xnack+", "gfx90a:xnack-"]));
        assert_eq!(gpus_of(&format!("{stem}-all-gpus")), json!([]));
    }
    for folder in ["dist/deb", "dist/rpm"] {
        project.run(&["verify", folder]).succeeds();
        project.run(&["verify", folder, gpus]).succeeds();
    }
    std::fs::remove_file(project.path("dist/deb/libsaxpy1-gfx110x_1.2.0-1_amd64.deb")).unwrap();
    project.run(&["verify", "dist/deb", gpus]).exits(1).says(&["scale-gfx1101.hsaco"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn packages_for_opt_install_beside_the_systems_own() {
    let project = Project::kit();
    project.run(&["dist", "--format=deb", "--out=usr"]).succeeds();
    project.run(&["dist", "--format=deb,rpm,tar", "--prefix=/opt/rocm-6.4.3"]).succeeds();
    let output = project.in_shell(
        &["--install=usr/deb", "--install=dist/deb", "--with=rpm"],
        "ldd /opt/rocm-6.4.3/bin/saxpy-info /opt/rocm-6.4.3/libexec/saxpy/test_saxpy
         cat /opt/rocm-6.4.3/lib/cmake/saxpy/*; tar -tf dist/tar/*; rpm -qp --provides dist/rpm/*",
    );
    let wanted = [
        "/opt/rocm-6.4.3/bin/../lib/libsaxpy.so.1",
        "opt/rocm-6.4.3/include/saxpy.h",
        "saxpy-devel6.4.3 = ",
    ];
    assert_contains(&output, &wanted);
    assert!(
        !output.contains("linux-gnu/libsaxpy") && !output.contains("libsaxpy.so.1()"),
        "{output}"
    );
    project.run(&["dist", "--prefix=/opt/mine"]).exits(2).says(&["/opt/rocm-6.4.3"]);
    project.run(&["dist", "--source", "--prefix=/opt/rocm-6.4"]).exits(2);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn each_package_has_a_bill_of_materials_and_the_manifest_says_what_it_came_from() {
    let project = Project::kit();
    let manifest = project.run(&["dist", "--json"]).succeeds().json();
    let patch = rocsmith_store::sha256_file(&project.path("patches/saxpy/say-so.patch")).unwrap();
    let record = &manifest["components"][0];
    assert_eq!(record["patches"], json!([{ "name": "say-so.patch", "sha256": patch }]));
    assert_eq!(
        (&record["gpus"], &record["source"]["kind"]),
        (&json!(["gfx1100", "gfx90a"]), &json!("path"))
    );
    assert_eq!(record["environment"], manifest["built_on"]);
    for artifact in
        manifest["artifacts"].as_array().unwrap().iter().filter(|it| it["package"].is_string())
    {
        let text = project.read(&format!("dist/{}", artifact["sbom"]["path"].as_str().unwrap()));
        let sbom: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(sbom["packages"][0]["checksums"][0]["checksumValue"], artifact["sha256"]);
        assert_contains(&text, &["SPDX-2.3", &patch, "PATCH_APPLIED", "BUILD_TOOL_OF"]);
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn shared_data_is_installed_once_and_two_contents_for_one_path_are_refused() {
    let project = Project::notes();
    let rules = "[install]\n'{datadir}/library' = 'gfx90a'\n'{prefix}/share/library' = 'gfx1100'\n";
    project.write("components/notes.toml", project.read("components/notes.toml") + rules);
    for gpu in ["gfx90a", "gfx1100"] {
        project.write(&format!("src/notes/{gpu}/Library_{gpu}.dat"), gpu);
        project.write(&format!("src/notes/{gpu}/Library_fallback.dat"), "for all");
    }
    project.run(&["dist", "--split-gpu", "--format=deb"]).succeeds();
    let holder = |package: &str| project.on_host(&format!("dpkg-deb -c dist/deb/{package}_*"));
    assert_contains(&holder("notes"), &["Library_fallback.dat"]);
    assert_contains(&holder("notes-gfx90a"), &["Library_gfx90a.dat"]);

    for gpu in ["gfx90a", "gfx1100"] {
        project.write(&format!("src/notes/{gpu}/TensileManifest.txt"), gpu);
    }
    let refusal = ["different contents as /usr/share/library/TensileManifest.txt", "notes.toml:"];
    project.run(&["dist", "--split-gpu"]).exits(1).says(&refusal);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_cmake_project_may_not_install_two_contents_as_one_path() {
    let project = Project::notes();
    let start = project.read("src/notes/CMakeLists.txt");
    for (folder, text) in [("gfx90a", "one"), ("same", "one"), ("gfx1100", "two")] {
        project.write(&format!("src/notes/{folder}/library/Manifest.txt"), text);
    }
    let build_with = |rule: &str| {
        let first = "install(DIRECTORY gfx90a/library DESTINATION share)";
        let last = "install(SCRIPT nested.cmake)";
        project.write("src/notes/CMakeLists.txt", format!("{start}{first}\n{rule}\n{last}\n"));
        project.run(&["build"])
    };
    // As a nested project's install script does.
    let nested = r#"string(REPLACE ";" "\n" all "${CMAKE_INSTALL_MANIFEST_FILES}")
        file(WRITE /tmp/install_manifest.txt "${all}")"#;
    project.write("src/notes/nested.cmake", nested);
    build_with(
        "install(DIRECTORY same/ DESTINATION share)
         install(DIRECTORY gfx1100/ DESTINATION share PATTERN *.txt EXCLUDE)",
    )
    .succeeds();
    for rule in [
        "install(DIRECTORY gfx1100/ DESTINATION share)",
        "install(FILES gfx1100/library/Manifest.txt DESTINATION share/library COMPONENT data)",
        "install(FILES note.txt DESTINATION share/library RENAME Manifest.txt)",
    ] {
        build_with(rule).exits(1).says(&[
            "different contents as /usr/share/library/Manifest.txt",
            "/gfx90a/library/Manifest.txt",
        ]);
    }
    let recipe = project.read("components/notes.toml");
    for (choice, left) in [
        ("'{datadir}/library/Manifest.txt' = 'gfx1100/library/Manifest.txt'", Some("two")),
        ("'{datadir}/library' = 'gfx1100/library'", Some("two")),
        ("'{datadir}/lib*' = { remove = true }", None),
    ] {
        project.write("components/notes.toml", format!("{recipe}[install]\n{choice}\n"));
        project.run(&["build"]).succeeds();
        let file = project.path("dist/stage/notes/usr/share/library/Manifest.txt");
        assert_eq!(std::fs::read_to_string(file).ok().as_deref(), left);
    }
}
