//! Signs a request to S3 with AWS Signature Version 4.

use std::time::SystemTime;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

pub(crate) struct Keys {
    pub(crate) id: String,
    pub(crate) secret: String,
    pub(crate) session_token: Option<String>,
    pub(crate) region: String,
}

pub(crate) struct Request<'a> {
    pub(crate) method: &'a str,
    /// Escaped as it is sent. No request has a query.
    pub(crate) path: &'a str,
    /// With names in lower case. They include `host`.
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: &'a [u8],
}

impl Keys {
    /// The request's headers, with those that sign it.
    pub(crate) fn sign(
        &self,
        request: Request<'_>,
        now: SystemTime,
    ) -> Vec<(&'static str, String)> {
        let Request { method, path, mut headers, body } = request;
        let time = humantime::format_rfc3339_seconds(now).to_string().replace(['-', ':'], "");
        let body_hash = hex(&Sha256::digest(body));
        headers.extend([("x-amz-content-sha256", body_hash.clone()), ("x-amz-date", time.clone())]);
        headers.extend(self.session_token.clone().map(|token| ("x-amz-security-token", token)));
        headers.sort();

        let lines: String =
            headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
        let names = Vec::from_iter(headers.iter().map(|(name, _)| *name)).join(";");
        let canonical = format!("{method}\n{path}\n\n{lines}\n{names}\n{body_hash}");
        let scope = [&time[..8], &self.region, "s3", "aws4_request"];
        let key =
            scope.iter().fold(format!("AWS4{}", self.secret).into_bytes(), |key, it| mac(&key, it));
        let scope = scope.join("/");
        let text =
            format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex(&Sha256::digest(canonical)));
        let (id, signature) = (&self.id, hex(&mac(&key, &text)));
        headers.push((
            "authorization",
            format!(
                "AWS4-HMAC-SHA256 Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}"
            ),
        ));
        headers
    }
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// "Example: GET Object" in the S3 API reference.
    #[test]
    fn signs_amazons_example_as_amazon_does() {
        let keys = Keys {
            id: "AKIAIOSFODNN7EXAMPLE".into(),
            secret: "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into(),
            session_token: None,
            region: "us-east-1".into(),
        };
        let headers =
            vec![("range", "bytes=0-9".into()), ("host", "examplebucket.s3.amazonaws.com".into())];
        let request = Request { method: "GET", path: "/test.txt", headers, body: &[] };
        let signed = keys.sign(request, humantime::parse_rfc3339("2013-05-24T00:00:00Z").unwrap());
        assert_eq!(
            signed.last().unwrap().1,
            "AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, \
             SignedHeaders=host;range;x-amz-content-sha256;x-amz-date, \
             Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"
        );
    }
}
