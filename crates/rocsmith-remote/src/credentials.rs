//! Who the client says it is. Credentials come from variables and files, and from nowhere else.

use base64::Engine;
use rocsmith_diagnostic::{Error, Result};

use crate::Variables;
use crate::sigv4::Keys;

const TOKEN: &str = "ROCSMITH_REMOTE_CACHE_TOKEN";
const USER: &str = "ROCSMITH_REMOTE_CACHE_USER";
const PASSWORD: &str = "ROCSMITH_REMOTE_CACHE_PASSWORD";

/// Has neither `Debug` nor `Display`, so that it cannot be printed by mistake.
pub(crate) enum Credentials {
    None,
    /// The value of `Authorization`.
    Header(String),
    Aws(Keys),
}

pub(crate) fn for_http(variables: Variables<'_>) -> Result<Credentials> {
    let secret = |name| secret(variables, name);
    match (secret(TOKEN)?, variables.get(USER), secret(PASSWORD)?) {
        (None, None, None) => Ok(Credentials::None),
        (Some(token), None, None) => {
            Ok(Credentials::Header(format!("Bearer {}", one_word(TOKEN, token)?)))
        }
        (None, Some(user), Some(password)) => {
            let pair = base64::prelude::BASE64_STANDARD.encode(format!("{user}:{password}"));
            Ok(Credentials::Header(format!("Basic {pair}")))
        }
        _ => Err(Error::bad_input("the remote cache's credentials do not fit together")
            .help(format!("set either {TOKEN}, or both {USER} and {PASSWORD}"))),
    }
}

/// The variable `name`, or else the contents of the file that `name_FILE` names.
fn secret(variables: Variables<'_>, name: &str) -> Result<Option<String>> {
    let (None, Some(file)) = (variables.get(name), variables.get(&format!("{name}_FILE"))) else {
        return Ok(variables.get(name));
    };
    // Without the path, which is the secret itself where the two variables were mixed up.
    let text = std::fs::read_to_string(file).map_err(|cause| {
        Error::bad_input(format!("cannot read the file that {name}_FILE names: {cause}"))
            .help("name a file that holds the secret and nothing else")
    })?;
    Ok(Some(text.trim_end_matches(['\r', '\n']).into()))
}

/// `value`, if it can stand in a header.
pub(crate) fn one_word(name: &str, value: String) -> Result<String> {
    if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(value);
    }
    Err(Error::bad_input(format!("{name} is not one word of ASCII"))
        .help("give the value alone, on one line"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::tests::read;

    fn header(variables: &[(&str, &str)]) -> Result<String> {
        match read("http://localhost", variables)?.credentials {
            Credentials::Header(value) => Ok(value),
            _ => Ok(String::new()),
        }
    }

    #[test]
    fn a_secret_comes_from_a_variable_or_a_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "open sesame\n").unwrap();
        let in_file = ("ROCSMITH_REMOTE_CACHE_PASSWORD_FILE", file.path().to_str().unwrap());
        // The example of RFC 7617.
        let basic = "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==";
        assert_eq!(header(&[(USER, "Aladdin"), in_file]).unwrap(), basic);
        assert_eq!(header(&[(TOKEN, "abc\n"), (PASSWORD, "")]).unwrap(), "Bearer abc");
        assert_eq!(
            header(&[("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b")]).unwrap(),
            ""
        );
    }

    #[test]
    fn wrong_credentials_are_refused_and_not_repeated() {
        for variables in [
            &[(PASSWORD, "hunter2")][..],
            &[(TOKEN, "hunter2"), (USER, "me")],
            &[(TOKEN, "hunter2\nmore")],
            &[("ROCSMITH_REMOTE_CACHE_TOKEN_FILE", "hunter2")],
        ] {
            assert!(!header(variables).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
