//! The real clang and hipcc read the response files that rocsmith writes.

use rocsmith_toolchain::{CompilerCall, Process, Route};

use crate::harness::{Project, assert_contains};

pub const AWKWARD: [&str; 9] = [
    r"--rocm-path=C:\hip build",
    r"C:\ends in\",
    r#"say "hi" \"twice\\""#,
    "it's",
    "%OS% !OS! a&b a^b <a|b> (a)",
    "Größe 漢字",
    "#hash\ttab",
    "two\r\nlines",
    "",
];

/// The jobs that `driver` would run, given `args` by way of `route`, or else as they are.
fn jobs(project: &Project, driver: &str, route: Option<Route>, args: &[String]) -> String {
    let process = Process::new(driver).arg("-###").args(args);
    let call = route.map(|route| CompilerCall::by(route, process.clone()).unwrap());
    assert!(call.iter().all(CompilerCall::has_response_files));
    let command = call.as_ref().map_or_else(|| process.command(), CompilerCall::command);
    // The root has a temporary folder of its own.
    let within_reach = |(number, arg): (usize, &str)| match arg.strip_prefix("@/") {
        Some(file) => {
            project.write(&format!("{number}.rsp"), std::fs::read(format!("/{file}")).unwrap());
            format!("@{number}.rsp")
        }
        None => arg.into(),
    };
    let line = command.get_args().map(|arg| arg.to_str().unwrap()).enumerate().map(within_reach);
    let line: Vec<String> =
        ["shell", "--", driver].map(String::from).into_iter().chain(line).collect();
    let said = project.run(&Vec::from_iter(line.iter().map(String::as_str))).succeeds().stderr;
    said.split_once("InstalledDir").unwrap().1.into()
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn clang_gets_the_same_words_from_a_response_file_in_either_quoting() {
    let project = Project::new();
    project.write("a.c", "");
    project.write("the user's", "\"-DINCOMING=a b\"\r\n");
    for quoting in ["--rsp-quoting=posix", "--rsp-quoting=windows"] {
        let words = AWKWARD.iter().flat_map(|word| ["-Xclang", word]);
        let args = words.chain(["@the user's", quoting, "-c", "a.c"]);
        let args = Vec::from_iter(args.map(String::from));
        let through_files = jobs(&project, "clang", Some(Route::Batch), &args);
        assert_contains(&through_files, &[r#""INCOMING=a b""#, r#""C:\\ends in\\""#, "漢字"]);
        assert_eq!(through_files, jobs(&project, "clang", None, &args));
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_link_of_thousands_of_objects_reaches_the_linker_in_order() {
    let project = Project::new();
    let objects = Vec::from_iter((0..3000).map(|n| format!("{}/{n}.o", "long name ".repeat(20))));
    objects.iter().for_each(|object| project.write(object, ""));
    let listing = jobs(&project, "clang", Some(Route::Unix), &objects);
    assert!(listing.contains(&objects.join("\" \"")));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn hipcc_keeps_the_gpus_whichever_words_leave_its_line() {
    let project = Project::new();
    for source in ["plain.cpp", "two words.hip"] {
        project.write(source, "");
        let args = ["-DNOTE=a&b c", "--offload-arch=gfx1100", "-c", source].map(String::from);
        let listing = jobs(&project, "hipcc", Some(Route::Batch), &args);
        assert_contains(&listing, &[r#""NOTE=a&b c""#, r#""-target-cpu" "gfx1100""#]);
    }
}
