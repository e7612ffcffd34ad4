//! Reads what test runners report of their cases.

use rocsmith_report::{Case, TestState};
use roxmltree::{Document, Node};

use super::verdict::last_lines;

/// The JUnit files of GoogleTest and ctest. A case that is switched off is left out.
pub(super) fn from_junit(xml: &str) -> Option<Vec<Case>> {
    // ctest copies a test's control characters into the file, and XML forbids them.
    let xml = xml.replace(|c: char| c.is_control() && !c.is_whitespace(), "");
    let document = Document::parse(&xml).ok()?;
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let is_off = |node: &Node<'_, '_>| {
        node.attribute("status") == Some("disabled")
            || node.attribute("result") == Some("suppressed")
    };
    Some(cases.filter(|node| !is_off(node)).map(junit_case).collect())
}

fn junit_case(node: Node<'_, '_>) -> Case {
    let child = |name| node.children().find(|child| child.has_tag_name(name));
    let said =
        |node: Node<'_, '_>| node.attribute("message").unwrap_or_default().trim().to_string();
    let output = child("system-out").and_then(|it| it.text()).unwrap_or_default();
    let (state, message) = match (child("failure").or(child("error")), child("skipped")) {
        (Some(_), _) if !output.trim().is_empty() => (TestState::Failed, last_lines(output)),
        (Some(failure), _) => (TestState::Failed, said(failure)),
        // ctest writes a test that it could not start as skipped.
        (_, Some(skip))
            if node.attribute("status") == Some("notrun") && !said(skip).starts_with("SKIP_") =>
        {
            (TestState::Failed, said(skip))
        }
        (_, Some(skip)) => (TestState::Skipped, said(skip)),
        _ if tells_of_no_run(output) => {
            (TestState::Skipped, "GoogleTest ran none of its cases".into())
        }
        _ => (TestState::Passed, String::new()),
    };
    let name = node.attribute("name").unwrap_or_default();
    let class = node.attribute("classname").filter(|class| *class != name && !class.is_empty());
    Case {
        name: class.map_or(name.into(), |class| format!("{class}.{name}")),
        seconds: node.attribute("time").and_then(|it| it.parse().ok()).unwrap_or(0.0),
        state,
        message,
        ..Case::default()
    }
}

/// Whether GoogleTest says so, which then exits with 0.
pub(super) fn tells_of_no_run(output: &str) -> bool {
    let mut counts = output.lines().filter_map(|line| line.split_once("[  PASSED  ] ")).peekable();
    counts.peek().is_some()
        && counts.all(|(_, count)| {
            count.trim_start_matches("\u{1b}").trim_start_matches("[m").starts_with("0 test")
        })
}

/// The output of one of cargo's test executables, which is called `program`.
pub(super) fn from_libtest(program: &str, output: &str) -> Vec<Case> {
    let case = |line: &str| {
        let (name, outcome) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
        let name = name.trim_end_matches(" - should panic");
        let (state, message) = match outcome.split_once(", ").unwrap_or((outcome, "")) {
            ("ok", _) => (TestState::Passed, String::new()),
            ("ignored", reason) => (TestState::Skipped, reason.into()),
            ("FAILED", _) => {
                let said =
                    output.split_once(&format!("---- {name} stdout ----\n")).unwrap_or_default().1;
                let end = ["\n---- ", "\nfailures:"].iter().filter_map(|it| said.find(it)).min();
                (TestState::Failed, last_lines(&said[..end.unwrap_or(said.len())]))
            }
            _ => return None,
        };
        Some(Case { name: format!("{program}::{name}"), state, message, ..Case::default() })
    };
    output.lines().filter_map(case).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_that_was_cut_short_is_none() {
        assert!(from_junit("<testsuites><testsuite><testcase name='a'/>").is_none());
    }

    #[test]
    fn colours_do_not_hide_that_nothing_ran() {
        assert!(tells_of_no_run("\u{1b}[0;32m[  PASSED  ] \u{1b}[m0 tests.\n"));
        assert!(!tells_of_no_run("[  PASSED  ] 0 tests.\n[  PASSED  ] 10 tests.\n"));
        assert!(!tells_of_no_run("all is well"));
    }
}
