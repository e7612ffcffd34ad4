//! Where the remote cache is and how to use it, from options and variables. Contacts nobody.

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rocsmith_diagnostic::{Error, Result};
use ureq::http::Uri;

use crate::aws::Profile;
use crate::credentials::{self, Credentials};

pub const URL_VARIABLE: &str = "ROCSMITH_REMOTE_CACHE";
const READ_ONLY_VARIABLE: &str = "ROCSMITH_REMOTE_CACHE_READ_ONLY";
pub(crate) const TIMEOUT_VARIABLE: &str = "ROCSMITH_REMOTE_CACHE_TIMEOUT";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const FORMS: &str = "write s3://BUCKET/PREFIX, https://HOST/FOLDER or `off`";

/// What a signature wants escaped in a path.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

/// Looks up a variable. One that is empty counts as unset, as CI systems leave absent secrets.
#[derive(Clone, Copy)]
pub struct Variables<'a>(pub &'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    pub const OF_PROCESS: Variables<'static> = Variables(&|name| std::env::var(name).ok());

    pub(crate) fn get(self, name: &str) -> Option<String> {
        (self.0)(name).map(|value| value.trim().to_string()).filter(|value| !value.is_empty())
    }
}

pub struct Settings {
    /// As the user wrote it. It holds no secret.
    pub url: String,
    pub is_read_only: bool,
    /// The HTTP address that an object's name is appended to.
    pub(crate) base: Uri,
    pub(crate) credentials: Credentials,
    pub(crate) timeout: Duration,
}

impl Settings {
    /// `url` and `is_read_only` are the command's options, which beat the variables.
    /// `None` if there is no remote cache.
    pub fn read(
        url: Option<&str>,
        is_read_only: bool,
        variables: Variables<'_>,
    ) -> Result<Option<Settings>> {
        let origin = if url.is_some() { "--remote-cache" } else { URL_VARIABLE };
        let url = url.map(|url| url.trim().into()).or_else(|| variables.get(URL_VARIABLE));
        let Some(url) = url.filter(|url| !matches!(url.as_str(), "" | "off")) else {
            return Ok(None);
        };
        let (base, credentials) = match url.strip_prefix("s3://") {
            Some(rest) => locate_bucket(rest, origin, variables)?,
            None => (folder(&url, origin)?, credentials::for_http(variables)?),
        };
        let is_read_only = is_read_only || read_only(variables)?;
        Ok(Some(Settings { url, is_read_only, base, credentials, timeout: timeout(variables)? }))
    }
}

/// An HTTP address, with a slash at its end. No error repeats it: it may hold a secret.
fn folder(url: &str, origin: &str) -> Result<Uri> {
    let refuse = |cause| Error::bad_input(format!("{origin}: {cause}"));
    if url.contains('@') || url.contains(['?', '#']) {
        return Err(refuse("an HTTP address may hold no user, password or query").help(
            "set ROCSMITH_REMOTE_CACHE_TOKEN, or ROCSMITH_REMOTE_CACHE_USER and \
             ROCSMITH_REMOTE_CACHE_PASSWORD; write an @ in the path as %40",
        ));
    }
    let is_sound = |uri: &Uri| {
        let host = uri.host().unwrap_or_default();
        let has_no_port = uri.authority().is_some_and(|authority| authority == host);
        matches!(uri.scheme_str(), Some("http" | "https"))
            && !host.is_empty()
            && (has_no_port || uri.port().is_some())
    };
    let uri = format!("{}/", url.trim_end_matches('/')).parse().ok().filter(is_sound);
    uri.ok_or_else(|| refuse("this is not an address").help(FORMS))
}

/// `text` is `BUCKET/PREFIX?endpoint=URL&region=NAME`.
fn locate_bucket(text: &str, origin: &str, variables: Variables<'_>) -> Result<(Uri, Credentials)> {
    let refuse = |cause| Error::bad_input(format!("{origin}: {cause}"));
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    };
    let (place, query) = text.split_once('?').unwrap_or((text, ""));
    let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
    if !is_name(bucket) || prefix.contains('@') {
        return Err(refuse("an S3 address holds a bucket's name and a prefix, and no keys").help(
            "write s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        ));
    }
    let (mut endpoint, mut region) = (None, None);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let decoded = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        match pair.split_once('=') {
            Some(("endpoint", value)) => endpoint = decoded(value).map(|url| (url, origin)),
            Some(("region", value)) => region = decoded(value),
            _ => {
                return Err(refuse("an S3 address takes only `endpoint` and `region`")
                    .help("write s3://BUCKET/PREFIX?endpoint=https://HOST&region=NAME"));
            }
        }
    }
    let profile = Profile::load(variables)?;
    let region = region.unwrap_or_else(|| profile.region());
    if !is_name(&region) {
        return Err(refuse("the region is not a name").help("write one such as eu-west-1"));
    }
    let root = match endpoint.or_else(|| profile.endpoint()) {
        Some((url, origin)) => format!("{}{bucket}/", folder(&url, origin)?),
        // Amazon's certificate does not cover a host name with more dots.
        None if bucket.contains('.') => format!("https://s3.{region}.amazonaws.com/{bucket}/"),
        None => format!("https://{bucket}.s3.{region}.amazonaws.com/"),
    };
    let prefix: Vec<_> = prefix.split('/').filter(|part| !part.is_empty()).collect();
    let base = root + &utf8_percent_encode(&prefix.join("/"), ESCAPED).to_string();
    let credentials = profile.keys(region)?.map_or(Credentials::None, Credentials::Aws);
    Ok((folder(&base, origin)?, credentials))
}

fn read_only(variables: Variables<'_>) -> Result<bool> {
    match variables.get(READ_ONLY_VARIABLE).map(|text| text.to_lowercase()).as_deref() {
        None | Some("0" | "false" | "no" | "off") => Ok(false),
        Some("1" | "true" | "yes" | "on") => Ok(true),
        Some(other) => {
            Err(Error::bad_input(format!("{READ_ONLY_VARIABLE} is `{other}`"))
                .help("set it to 1 or 0"))
        }
    }
}

fn timeout(variables: Variables<'_>) -> Result<Duration> {
    let Some(text) = variables.get(TIMEOUT_VARIABLE) else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        Error::bad_input(format!("{TIMEOUT_VARIABLE} is `{text}`"))
            .help("set it to a number of seconds, such as 30")
    })
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn read(url: &str, variables: &[(&str, &str)]) -> Result<Settings> {
        let find = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_string());
        Ok(Settings::read(Some(url), false, Variables(&find))?.unwrap())
    }

    #[test]
    fn an_address_leads_to_one_folder() {
        let local = [("AWS_ENDPOINT_URL", "http://127.0.0.1:9000/")];
        for (url, variables, base) in [
            ("http://localhost:8080", &[][..], "http://localhost:8080/"),
            ("https://example.org/a/b//", &[], "https://example.org/a/b/"),
            ("s3://b", &[], "https://b.s3.us-east-1.amazonaws.com/"),
            ("s3://b/p/", &[("AWS_REGION", "r")], "https://b.s3.r.amazonaws.com/p/"),
            ("s3://b.c?region=q", &[("AWS_REGION", "r")], "https://s3.q.amazonaws.com/b.c/"),
            ("s3://b/ä b+//c", &local, "http://127.0.0.1:9000/b/%C3%A4%20b%2B/c/"),
            ("s3://b?endpoint=http%3A%2F%2F[::1]:1", &local, "http://[::1]:1/b/"),
        ] {
            assert_eq!(read(url, variables).unwrap().base, base);
        }
    }

    #[test]
    fn a_wrong_address_is_refused_and_not_repeated() {
        for url in [
            "https://me:hunter2@example.org",
            "https://me:hunter2/x@example.org",
            "https://example.org?token=hunter2",
            "https://me:hunter2",
            "s3://me:hunter2@bucket",
            "s3://bucket?secret=hunter2",
            "s3://bucket?endpoint=https://me:hunter2@example.org",
            "s3://bucket?region=hunter2/",
            "s3:///hunter2",
            "ftp://hunter2",
            "hunter2",
        ] {
            let error = read(url, &[]).err().unwrap_or_else(|| panic!("{url} was taken"));
            assert_eq!(error.kind().exit_code(), 2);
            assert!(error.next_step().is_some() && !error.to_string().contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn an_option_beats_its_variable() {
        let url = |option| {
            let find = |name: &str| (name == URL_VARIABLE).then(|| "http://localhost/a".into());
            Settings::read(option, false, Variables(&find)).unwrap().map(|settings| settings.url)
        };
        assert_eq!(url(None).unwrap(), "http://localhost/a");
        assert_eq!(url(Some("http://localhost/b")).unwrap(), "http://localhost/b");
        assert_eq!([url(Some("off")), url(Some(""))], [None, None]);
    }

    #[test]
    fn a_misspelt_variable_is_not_guessed_at() {
        let with = |name, value| read("http://localhost", &[(name, value)]);
        assert!(with(READ_ONLY_VARIABLE, "True").unwrap().is_read_only);
        assert!(with(READ_ONLY_VARIABLE, "ture").is_err());
        assert_eq!(with(TIMEOUT_VARIABLE, "0.5").unwrap().timeout.as_millis(), 500);
        for value in ["0", "-1", "NaN", "1e99", "soon"] {
            assert!(with(TIMEOUT_VARIABLE, value).is_err(), "{value}");
        }
    }
}
