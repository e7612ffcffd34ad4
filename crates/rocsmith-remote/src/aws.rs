//! AWS's variables and its two files. Ways to get keys that ask a server or run a program are
//! left out on purpose.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rocsmith_diagnostic::{Error, Result};

use crate::Variables;
use crate::credentials::one_word;
use crate::sigv4::Keys;

/// As variables. The files spell them in lower case.
const KEYS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

const EXPORT: &str = "`aws configure export-credentials --format env` prints keys for any profile";

pub(crate) struct Profile<'a> {
    variables: Variables<'a>,
    name: String,
    values: BTreeMap<String, String>,
}

impl<'a> Profile<'a> {
    pub(crate) fn load(variables: Variables<'a>) -> Result<Profile<'a>> {
        let chosen = variables.get("AWS_PROFILE");
        let name = chosen.clone().unwrap_or("default".into());
        let mut sections = Vec::new();
        for (variable, usual, titles) in [
            ("AWS_CONFIG_FILE", ".aws/config", &[name.clone(), format!("profile {name}")][..]),
            ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", std::slice::from_ref(&name)),
        ] {
            let home = variables.get("HOME").or_else(|| variables.get("USERPROFILE"));
            let at_home = || Some(PathBuf::from(home?).join(usual));
            let named = variables.get(variable).map(PathBuf::from);
            let text = match named {
                Some(file) => fs_err::read_to_string(file).map_err(|cause| {
                    Error::bad_input(format!("{variable}: {cause}")).help("correct it, or unset it")
                })?,
                None => {
                    at_home().and_then(|it| std::fs::read_to_string(it).ok()).unwrap_or_default()
                }
            };
            sections.extend(section(&text, titles));
        }
        if chosen.is_some() && sections.is_empty() {
            return Err(Error::bad_input(format!("AWS_PROFILE: there is no profile `{name}`"))
                .help("add it to ~/.aws/credentials, or unset AWS_PROFILE"));
        }
        Ok(Profile { variables, name, values: sections.into_iter().flatten().collect() })
    }

    pub(crate) fn region(&self) -> String {
        let set = ["AWS_REGION", "AWS_DEFAULT_REGION"].iter().find_map(|it| self.variables.get(it));
        set.or_else(|| self.values.get("region").cloned()).unwrap_or("us-east-1".into())
    }

    /// With where it was found.
    pub(crate) fn endpoint(&self) -> Option<(String, &'static str)> {
        let variables = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"].into_iter();
        (variables.filter_map(|name| Some((self.variables.get(name)?, name))).next())
            .or_else(|| Some((self.values.get("endpoint_url")?.clone(), "endpoint_url")))
    }

    /// `None` if there are none, which serves for a public bucket.
    pub(crate) fn keys(&self, region: String) -> Result<Option<Keys>> {
        let in_variables = KEYS.map(|name| self.variables.get(name));
        let (origin, values) = match in_variables[..2] {
            [None, None] => (
                format!("the AWS profile `{}`", self.name),
                KEYS.map(|name| self.values.get(&name.to_lowercase()).cloned()),
            ),
            _ => ("the environment".into(), in_variables),
        };
        let indirect = ["role_arn", "credential_process", "sso_session", "sso_start_url"];
        match (values, indirect.iter().find(|key| self.values.contains_key(**key))) {
            ([Some(id), Some(secret), token], _) => Ok(Some(Keys {
                id: one_word(KEYS[0], id)?,
                secret,
                session_token: token.map(|token| one_word(KEYS[2], token)).transpose()?,
                region,
            })),
            ([None, None, _], None) => Ok(None),
            ([None, None, _], Some(key)) => {
                Err(Error::bad_input(format!("{origin} has `{key}` in place of keys")).help(EXPORT))
            }
            _ => Err(Error::bad_input(format!("{origin} has only half of an access key"))
                .help(format!("set both {} and {}", KEYS[0], KEYS[1]))),
        }
    }
}

/// The values under any of `titles` in an INI file. `None` if it has no such section.
fn section(text: &str, titles: &[String]) -> Option<BTreeMap<String, String>> {
    let (mut values, mut is_inside) = (None, false);
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some((title, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            is_inside = titles.iter().any(|it| it.split_whitespace().eq(title.split_whitespace()));
        }
        if is_inside {
            let pair = line.split_once('=').filter(|(_, value)| !value.trim().is_empty());
            let pair = pair.map(|(key, value)| (key.trim().to_lowercase(), value.trim().into()));
            values.get_or_insert_with(BTreeMap::new).extend(pair);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use crate::credentials::Credentials;
    use crate::settings::tests::read;

    const CREDENTIALS: &str = "[default]\r\naws_access_key_id=A\r\naws_secret_access_key = a\r\n\
        [ci] ; for pipelines\n# aws_access_key_id = old\nAWS_ACCESS_KEY_ID = B\n\
        aws_secret_access_key = b=\naws_session_token = t\n[half]\naws_secret_access_key = hunter2";
    const CONFIG: &str = "[profile  ci]\nregion = r\nendpoint_url = http://localhost:1\n\
        [profile sso]\nsso_session = work\n";

    #[test]
    fn variables_beat_the_chosen_profile() {
        let home = tempfile::tempdir().unwrap();
        for (name, text) in [(".aws/credentials", CREDENTIALS), (".aws/config", CONFIG)] {
            rocsmith_store::write_atomically(&home.path().join(name), text).unwrap();
        }
        let found = |variables: &[(&str, &str)]| {
            let variables = [variables, &[("HOME", home.path().to_str().unwrap())]].concat();
            match read("s3://b", &variables).map(|it| (it.credentials, it.base)) {
                Ok((Credentials::Aws(it), base)) => {
                    format!("{} {} {:?} {} {base}", it.id, it.secret, it.session_token, it.region)
                }
                Ok(_) => "anonymous".into(),
                Err(error) => error.message().into(),
            }
        };
        let profile = |name| ("AWS_PROFILE", name);
        let keys = [("AWS_ACCESS_KEY_ID", "C"), ("AWS_SECRET_ACCESS_KEY", "c"), profile("ci")];
        assert!(found(&[]).starts_with("A a None us-east-1 "));
        assert_eq!(found(&[profile("ci")]), "B b= Some(\"t\") r http://localhost:1/b/");
        assert_eq!(found(&keys), "C c None r http://localhost:1/b/");
        assert_eq!(found(&[("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")]), "anonymous");
        assert_eq!(found(&keys[1..]), "the environment has only half of an access key");
        assert_eq!(
            found(&[profile("half")]),
            "the AWS profile `half` has only half of an access key"
        );
        assert!(found(&[profile("sso")]).ends_with("has `sso_session` in place of keys"));
        assert!(found(&[profile("other")]).ends_with("there is no profile `other`"));
    }
}
