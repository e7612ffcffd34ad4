//! What must hold of a linter's findings, which quote the package.

use super::linters::{lintian_line, pkgcheck_line, rpmlint_line};
use super::{Finding, Severity};

/// Each line is read as it is, and then as what a finding quotes, which changes nothing else of it.
pub fn linter_output(text: &str) {
    type Reader = fn(&str) -> Option<Finding>;
    let starts: [(Reader, &str); 3] = [
        (lintian_line, "W: demo source: tag"),
        (rpmlint_line, "demo.x86_64: W: tag"),
        (pkgcheck_line, "warning|demo|tag"),
    ];
    for line in text.lines() {
        for (read, start) in starts {
            assert!(read(line).is_none_or(|it| line.ends_with(&it.detail)));
            let it = read(&format!("{start} {line}")).expect("a finding");
            let found = (it.severity, &*it.package, &*it.tag, &*it.detail);
            assert_eq!(found, (Severity::Warning, "demo", "tag", line));
        }
    }
}
