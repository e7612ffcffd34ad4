//! Words, numbers and foreign text, as every form shows them. Quoting is each form's own job.

use rocsmith_diagnostic::Date;

use crate::{Failure, Report, Subject};

/// A longer list of names is cut short.
const MOST_NAMES: usize = 8;

pub(crate) fn short_list(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(MOST_NAMES).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{:.1} s", seconds.max(0.0)),
        whole @ 10..60 => format!("{whole} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

pub(crate) fn moment(epoch: f64) -> String {
    let Date { year, month, day, time, .. } = Date::from_epoch(epoch as u64);
    format!("{day} {month} {year}, {} UTC", &time[..5])
}

pub(crate) fn short_hash(hash: &str) -> &str {
    &hash[..hash.floor_char_boundary(12)]
}

/// Without escape sequences, characters that XML forbids, and those that reorder a line.
fn printable(text: &str) -> String {
    let is_unprintable = |it: char| {
        (it.is_control() && it != '\t')
            || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    // Line by line, so that a sequence which never ends hides no more than its own line.
    let lines = text.lines().flat_map(|line| line.split('\r')).map(|line| {
        anstream::adapter::strip_str(line).to_string().replace(is_unprintable, "\u{fffd}")
    });
    lines.collect::<Vec<_>>().join("\n").trim_end().into()
}

/// Nearly all text is, and a report may hold a million names.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn clean_lines(text: &mut String) {
    if !is_plain(text) {
        *text = printable(text);
    }
}

fn clean<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts.into_iter().filter(|text| !is_plain(text)) {
        *text = printable(text).replace(['\n', '\t'], " ");
    }
}

fn clean_subject(Subject { component, gpu, variant, environment }: &mut Subject) {
    clean([component, variant, environment].into_iter().chain(gpu));
}

fn clean_failure(failure: &mut Option<Failure>) {
    failure.iter_mut().for_each(|failure| clean_lines(&mut failure.excerpt));
}

impl Report {
    /// A copy that is safe to print. Only excerpts and the messages of cases keep their lines.
    pub(crate) fn printable(&self) -> Report {
        let mut copy = self.clone();
        clean([&mut copy.stack, &mut copy.build]);
        clean(copy.gpus.iter_mut().chain(&mut copy.tier));
        for build in &mut copy.builds {
            clean_subject(&mut build.subject);
            clean_failure(&mut build.failure);
            clean([&mut build.version, &mut build.key].into_iter().chain(&mut build.reason));
        }
        for test in &mut copy.tests {
            clean_subject(&mut test.subject);
            clean_failure(&mut test.failure);
            clean([&mut test.name, &mut test.reason, &mut test.host]);
            clean(&mut test.log);
            if let Some(device) = &mut test.device {
                clean([&mut device.target, &mut device.node, &mut device.driver]);
                clean(&mut device.name);
            }
            clean(test.packages.iter_mut().flat_map(|it| [&mut it.path, &mut it.sha256]));
            for case in &mut test.cases {
                clean([&mut case.name]);
                clean_lines(&mut case.message);
            }
        }
        for span in &mut copy.spans {
            clean_subject(&mut span.subject);
            clean([&mut span.name, &mut span.host]);
        }
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_terminal_would_show_is_left() {
        let raw =
            "\x1b[1;31merror\x1b[0m:\tx\r\n\x1b]0;title\x07é\u{202e}\u{ffff}\n\x1b]open\nend\n";
        assert_eq!(printable(raw), "error:\tx\né\u{fffd}\u{fffd}\n\nend");
    }

    #[test]
    fn times_keep_two_units() {
        let shown = [-1.0, 0.04, 9.96, 59.6, 754.0, 7300.0].map(duration);
        assert_eq!(shown, ["0.0 s", "0.0 s", "10 s", "1 min 0 s", "12 min 34 s", "2 h 1 min"]);
    }
}
