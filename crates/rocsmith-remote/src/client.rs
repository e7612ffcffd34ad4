//! GET and PUT of one object, within a time limit. What an object holds is left to `objects`.

use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use ureq::Agent;
use ureq::http::{self, Method};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::credentials::Credentials;
use crate::health::Pace;
use crate::settings::TIMEOUT_VARIABLE;
use crate::{Fault, FaultKind, Settings, sigv4};

/// A request gets the timeout, and as much again for each of these that it may carry.
const BYTES_PER_TIMEOUT: f64 = (2 << 20) as f64;

/// Before each further try of a request that may only have been unlucky.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

const MOST_ERROR_BYTES: u64 = 4096;

/// The only words of a server that a message repeats: S3's errors also quote credentials.
const S3_ERRORS: [(&str, &str); 9] = [
    ("NoSuchBucket", "make the bucket, or correct its name"),
    ("InvalidAccessKeyId", "check AWS_ACCESS_KEY_ID"),
    ("SignatureDoesNotMatch", "check AWS_SECRET_ACCESS_KEY"),
    ("ExpiredToken", "renew the credentials"),
    ("InvalidToken", "check AWS_SESSION_TOKEN"),
    ("RequestTimeTooSkewed", "set this machine's clock"),
    ("PermanentRedirect", "set AWS_REGION to the bucket's region"),
    ("AuthorizationHeaderMalformed", "set AWS_REGION to the bucket's region"),
    ("AccessDenied", "reading takes s3:GetObject and s3:ListBucket, and writing s3:PutObject"),
];

pub(crate) struct Client {
    pub(crate) settings: Settings,
    /// Made when first needed: a launcher with a local hit should not read certificates.
    agent: OnceLock<Agent>,
    pace: Pace,
    pub(crate) received: AtomicU64,
    pub(crate) sent: AtomicU64,
}

struct Answer {
    status: u16,
    body: Vec<u8>,
}

impl Client {
    pub(crate) fn new(settings: Settings) -> Client {
        let (agent, pace, received, sent) = Default::default();
        Client { settings, agent, pace, received, sent }
    }

    /// `None` if there is no such object. Reading ends one byte after `most`.
    pub(crate) fn get(&self, name: &str, most: usize) -> Result<Option<Vec<u8>>, Fault> {
        let answer = self.exchange(Method::GET, name, &[], most)?;
        match answer.status {
            200 => {
                self.received.fetch_add(answer.body.len() as u64, Ordering::Relaxed);
                Ok(Some(answer.body))
            }
            404 if answer.s3_error().is_none() => Ok(None),
            _ => Err(answer.fault(false)),
        }
    }

    pub(crate) fn put(&self, name: &str, body: &[u8]) -> Result<(), Fault> {
        let answer = self.exchange(Method::PUT, name, body, 0)?;
        if !(200..300).contains(&answer.status) {
            return Err(answer.fault(true));
        }
        self.sent.fetch_add(body.len() as u64, Ordering::Relaxed);
        Ok(())
    }

    /// Whether it has lately been in time, but so slow that building is likely to be faster.
    pub(crate) fn check_pace(&self) -> Result<(), Fault> {
        match self.pace.is_too_slow(self.settings.timeout) {
            true => Err(self.too_slow("it keeps answering slowly")),
            false => Ok(()),
        }
    }

    fn too_slow(&self, cause: &str) -> Fault {
        let seconds = self.settings.timeout.as_secs_f64();
        Fault::new(FaultKind::Unavailable, cause)
            .help(format!("{TIMEOUT_VARIABLE} is {seconds} seconds; raise it to wait longer"))
    }

    fn time_for(&self, bytes: usize) -> Duration {
        self.settings.timeout.mul_f64(bytes as f64 / BYTES_PER_TIMEOUT)
    }

    /// All tries together keep to one time limit.
    fn exchange(
        &self,
        method: Method,
        name: &str,
        body: &[u8],
        most: usize,
    ) -> Result<Answer, Fault> {
        let agent = self.agent.get_or_init(|| agent(&self.settings));
        let (start, timeout) = (Instant::now(), self.settings.timeout);
        let limit = timeout + self.time_for(body.len() + most);
        let mut pauses = PAUSES.into_iter();
        let result = loop {
            let left = limit.saturating_sub(start.elapsed());
            let result = self.try_once(agent, &method, name, body, most, left);
            let may_be_unlucky = match &result {
                Ok(answer) => matches!(answer.status, 429 | 500 | 502..=504),
                Err(error) => is_cut_off(error),
            };
            match pauses.next().filter(|pause| may_be_unlucky && start.elapsed() + *pause < limit) {
                Some(pause) => std::thread::sleep(pause),
                None => break result,
            }
        };
        let answer = result.map_err(|error| match error {
            ureq::Error::Timeout(_) => self.too_slow("it did not answer in time"),
            ureq::Error::Io(cause) => Fault::new(FaultKind::Unavailable, cause),
            ureq::Error::Protocol(_) => {
                Fault::new(FaultKind::Unavailable, "its answer is not HTTP")
            }
            other => Fault::new(FaultKind::Unavailable, other),
        })?;
        self.pace.add(start, timeout / 5 + self.time_for(body.len() + answer.body.len()));
        Ok(answer)
    }

    fn try_once(
        &self,
        agent: &Agent,
        method: &Method,
        name: &str,
        body: &[u8],
        most: usize,
        limit: Duration,
    ) -> Result<Answer, ureq::Error> {
        let Settings { base, credentials, timeout, .. } = &self.settings;
        let mut headers = vec![("host", base.authority().map_or("", |it| it.as_str()).to_string())];
        match credentials {
            Credentials::None => {}
            Credentials::Header(value) => headers.push(("authorization", value.clone())),
            Credentials::Aws(keys) => {
                let (method, path) = (method.as_str(), &format!("{}{name}", base.path()));
                headers =
                    keys.sign(sigv4::Request { method, path, headers, body }, SystemTime::now());
            }
        }
        let request = http::Request::builder().method(method).uri(format!("{base}{name}"));
        let request = headers.into_iter().fold(request, |it, (name, value)| it.header(name, value));
        let response = if method == Method::GET {
            let request = agent.configure_request(request.body(())?).timeout_global(Some(limit));
            agent.run(request.timeout_per_read(Some(*timeout)).build())?
        } else {
            // Silence is no sign here: the body may still be on its way out of the system's buffer.
            let request = request.header("content-type", "application/octet-stream").body(body)?;
            agent.run(agent.configure_request(request).timeout_global(Some(limit)).build())?
        };
        let (status, mut body) = (response.status().as_u16(), Vec::new());
        let most = if status == 200 && most > 0 { most as u64 + 1 } else { MOST_ERROR_BYTES };
        response.into_body().into_reader().take(most).read_to_end(&mut body)?;
        Ok(Answer { status, body })
    }
}

/// As happens to a kept connection that the server has closed meanwhile.
fn is_cut_off(error: &ureq::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error, ureq::Error::Io(cause)
        if matches!(cause.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

fn agent(settings: &Settings) -> Agent {
    let roots = match settings.base.scheme_str() {
        Some("https") => rustls_native_certs::load_native_certs().certs,
        _ => Vec::new(),
    };
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds in seconds")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let host = settings.base.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_here = host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_here))
        .user_agent(concat!("rocsmith/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        // No host but the one that the user named is ever asked.
        .max_redirects(0)
        .max_idle_connections(32)
        .max_idle_connections_per_host(32)
        .timeout_resolve(Some(settings.timeout))
        .timeout_connect(Some(settings.timeout))
        .timeout_per_write(Some(settings.timeout));
    config.build().new_agent()
}

impl Answer {
    fn s3_error(&self) -> Option<(&'static str, &'static str)> {
        let text = String::from_utf8_lossy(&self.body);
        S3_ERRORS.into_iter().find(|(code, _)| text.contains(&format!("<Code>{code}</Code>")))
    }

    fn fault(&self, is_upload: bool) -> Fault {
        let status = self.status;
        let kind = if status >= 500 || status == 429 {
            FaultKind::Unavailable
        } else {
            FaultKind::Refused
        };
        let reason = http::StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason());
        let (code, help) = self.s3_error().unzip();
        let help = help.or(match status {
            300..=399 => Some("redirects are not followed: name the address that it leads to"),
            401 | 403 | 405 if is_upload => {
                Some("check the credentials, or add --remote-cache-read-only")
            }
            401 | 403 => Some("check the credentials"),
            404 | 409 => Some("make the folder that the address names"),
            413 => Some("let the server take requests of 9 MiB"),
            _ => None,
        });
        let cause = format!("it answered {status} {}", code.or(reason).unwrap_or_default());
        Fault { kind, cause: cause.trim_end().into(), help: help.map(String::from) }
    }
}
