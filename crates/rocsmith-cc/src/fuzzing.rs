//! What must hold of this crate's parsers for any input. `fuzz/` feeds them.

use std::path::Path;

use rocsmith_os::path::Style;
use rocsmith_toolchain::{CompilerCall, Process, Quoting, Route};

use crate::depfile::DepfileRequest;
use crate::embed::HostObject;
use crate::job::Job;
use crate::protocol::{self, Request};
use crate::relocation::Relocation;
use crate::scan::Findings;
use crate::{depfile, driver, flags, leading, response};

/// One argument a line. None names a response file, which could be any file of the machine.
fn words(text: &str) -> Vec<String> {
    text.split('\n').filter(|word| !word.starts_with('@')).map(String::from).collect()
}

/// No argument is lost or changed on its way through response files, and the verdict is the same.
pub fn arguments(text: &str) {
    // A command line cannot hold a NUL.
    let args = words(&text.replace('\0', "\n"));
    let verdict = flags::parse(&args);
    if let Ok(call) = &verdict {
        assert!(args.contains(&call.source) && !call.source.starts_with('-'));
        let with = |first: &str| flags::parse(&[&[first.into()], &args[..]].concat());
        assert!(with("-save-temps").is_err() && with("other.hip").is_err());
    }
    if let Ok(call) = CompilerCall::by(Route::Batch, Process::new("hipcc.bat").args(&args)) {
        let line = Vec::from_iter(call.command().get_args().map(|it| it.display().to_string()));
        assert_eq!(response::expand(&line).as_ref(), Some(&args));
        assert_eq!(flags::parse(&line), verdict);
    }
}

/// Words that are quoted in the plainest way are split into the same again.
pub fn response_file(text: &str) {
    let gnu = response::split(Quoting::Gnu, text);
    let escaped = |word: &String| String::from_iter(word.chars().flat_map(|it| ['\\', it]));
    let respelled = Vec::from_iter(gnu.iter().map(escaped)).join(" ");
    assert_eq!(response::split(Quoting::Gnu, &respelled), gnu);

    let windows = response::split(Quoting::Windows, text);
    assert!(windows.concat().len() <= text.len());
    if !text.contains(['"', '\'', '\\']) {
        let plain = Vec::from_iter(text.split([' ', '\t', '\r', '\n']).filter(|it| !it.is_empty()));
        assert!(gnu == plain && windows == plain);
    }
}

/// The depfile that the launcher writes lists the files that it read.
pub fn depfile(text: &str) {
    for style in [Style::Unix, Style::Windows] {
        let mut files = depfile::parse(text, style);
        // Make has no spelling for these.
        files.retain(|file| !file.ends_with(['\\', '\r']));
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| seen.insert(file.clone()));
        let args = words("-dependency-file\nk.d\n-MT\nk.o\n-sys-header-deps");
        let request = DepfileRequest::take_from(&mut Job { program: "clang".into(), args }, style);
        let written = request.expect("a request").render(files.iter().map(String::as_str));
        assert_eq!(depfile::parse(&written, style), files);
    }
}

/// What `-###` prints becomes passes in the right order, whose paths can be moved and moved back.
pub fn driver_listing(text: &str) {
    let Ok(pipeline) = driver::read(text) else { return };
    let (_, earlier) = pipeline.passes.split_last().expect("a pass");
    assert!(earlier.iter().all(|pass| pass.gpu.is_some() && !pass.embeds_bundle));
    for pass in &pipeline.passes {
        assert_eq!(pass.gpu.is_some(), pass.linker.is_some());
        assert!(!pass.frontend.has("-fgpu-rdc") && pass.frontend.value("-o").is_none());
        let [unix, windows] =
            [Style::Unix, Style::Windows].map(|style| Relocation::of(&pass.frontend, style));
        // No path holds the character that marks a folder.
        for arg in pass.frontend.args.iter().filter(|_| !text.contains('\u{1}')) {
            assert_eq!(unix.local(&unix.portable_arg(arg)), *arg);
            assert!(!windows.local(&windows.portable_arg(arg)).contains('\u{1}'));
        }
    }
}

/// No text hides what follows it from the scan, and the leading includes are a fixed point.
pub fn source(bytes: &[u8], folder: &Path) {
    let findings = Findings::of(&[bytes, b"\n__TIME__ .incbin __has_include(<last.h>)"].concat());
    assert!(findings.uses_the_clock && findings.obstacle.is_some());
    assert!(findings.probed.iter().any(|name| name == "last.h"));

    let includes = |bytes: &[u8]| {
        std::fs::write(folder.join("k.hip"), bytes).expect("a scratch file");
        leading::includes("k.hip".as_ref(), folder)
    };
    let found = includes(bytes);
    if let Some(last) = found.last() {
        assert!(bytes[..last.end].ends_with(b"\n") && found.is_sorted_by(|a, b| a.end < b.end));
        assert_eq!(includes(&bytes[..last.end]), found);
    }
}

/// Returns the object, which holds the bundle, or is as it was if it needs none.
pub fn host_object(bytes: &[u8]) -> Option<Vec<u8>> {
    let bundle = b"a bundle that is longer than the placeholder".as_slice();
    let (object, mut out) = (HostObject::parse(bytes).ok()?, Vec::new());
    let needs_bundle = object.needs_bundle();
    object.write_with(&mut &*bundle, bundle.len(), &mut out).expect("writing to memory");
    assert!(if needs_bundle { memchr::memmem::find(&out, bundle).is_some() } else { out == bytes });
    Some(out)
}

/// A request that is understood is one line, and the same once it is sent again.
pub fn request(mut bytes: &[u8]) {
    let Ok(request) = protocol::receive::<Request>(&mut bytes) else { return };
    let sent = |request: &Request| {
        let mut line = Vec::new();
        protocol::send(&mut line, request).map(|()| line).expect("what was read can be sent")
    };
    let line = sent(&request);
    assert_eq!(memchr::memchr(b'\n', &line), Some(line.len() - 1));
    assert_eq!(sent(&protocol::receive(&mut &line[..]).expect("its own message")), line);
    crate::service::fuzzing::take_in(request);
}
