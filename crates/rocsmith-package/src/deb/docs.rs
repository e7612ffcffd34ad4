//! The copyright file and changelog that every Debian package carries.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rocsmith_diagnostic::Result;

use super::names;
use crate::date::Date;
use crate::job::Job;
use crate::model::{Entry, Files};

pub(super) fn files(job: &Job, package: &str) -> Result<Files> {
    let mut compressed = GzEncoder::new(Vec::new(), Compression::best());
    compressed.write_all(changelog(job).as_bytes())?;
    Ok(Files::from([
        (format!("usr/share/doc/{package}/changelog.Debian.gz"), Entry::made(compressed.finish()?)),
        (format!("usr/share/doc/{package}/copyright"), Entry::made(copyright(job)?)),
    ]))
}

fn changelog(job: &Job) -> String {
    let component = job.component();
    let Date { year, month, day, weekday, time } = Date::from_epoch(job.epoch);
    let lines = [
        format!(
            "{} ({}) unstable; urgency=medium",
            names::source(job.model),
            names::full_version(component)
        ),
        format!("  * Package {} {}.", component.name, component.version),
        format!(" -- {}  {weekday}, {day:02} {month} {year} {time} +0000", job.maintainer),
    ];
    lines.join("\n\n") + "\n"
}

fn copyright(job: &Job) -> Result<String> {
    let component = job.component();
    let mut text = format!("{} is distributed under: {}\n", component.name, component.license);
    if let Some(homepage) = &component.homepage {
        text += &format!("It comes from {homepage}\n");
    }
    for (name, path) in &job.model.licenses {
        let license = String::from_utf8_lossy(&fs_err::read(path)?).replace("\r\n", "\n");
        text += &format!("\n==== {name} ====\n\n{}\n", license.trim_end());
    }
    Ok(text)
}
