//! Servers on loopback for the remote cache: rclone's real ones, and a small one that misbehaves.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};

use rocsmith_store::Store;

use crate::harness::{Project, ROCSMITH, Run, cache};
use crate::tools::Tool;

pub const SECRET: &str = "hunter2/+secret";
pub const KEYS: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "builder"), ("AWS_SECRET_ACCESS_KEY", SECRET)];

/// One that can serve S3, which Debian 12's cannot: the machine's, or else conda-forge's.
pub fn rclone() -> &'static Path {
    static RCLONE: LazyLock<PathBuf> = LazyLock::new(|| {
        let serves_s3 = |program: &PathBuf| {
            let help = Command::new(program).args(["serve", "s3", "--help"]).output();
            help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("--auth-key"))
        };
        let within = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let rclone = Tool::CondaForge("rclone", "1");
        rclone.provide(within, &rocsmith_diagnostic::Silent, serves_s3).unwrap()
    });
    &RCLONE
}

/// `rclone serve`, over a folder that holds the empty folder `bucket`.
pub struct Server {
    process: Child,
    dir: tempfile::TempDir,
    /// Without a slash at its end.
    pub address: String,
}

impl Server {
    /// Checks each request's signature against [`KEYS`].
    pub fn s3() -> Server {
        Server::start(&["s3", &format!("--auth-key=builder,{SECRET}")])
    }

    pub fn start(args: &[&str]) -> Server {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(dir.path().join("data/bucket")).unwrap();
        let log = dir.path().join("log");
        let process = Command::new(rclone())
            .env_clear()
            .current_dir(dir.path())
            .arg("serve")
            .args(args)
            .args([
                "--addr=127.0.0.1:0",
                "--config=",
                "--cache-dir=cache",
                "--dir-cache-time=0",
                "data",
            ])
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut server = Server { process, dir, address: String::new() };
        while server.address.is_empty() {
            std::thread::sleep(std::time::Duration::from_millis(20));
            let text = std::fs::read_to_string(&log).unwrap();
            assert!(server.process.try_wait().unwrap().is_none(), "rclone ended:\n{text}");
            let address = text.split_once(" on [").and_then(|(_, rest)| rest.split_once("/]"));
            server.address = address.unwrap_or_default().0.into();
        }
        server
    }

    pub fn s3_url(&self, place: &str) -> String {
        format!("s3://{place}?endpoint={}&region=eu-test-1", self.address)
    }

    /// The files that hold the bucket's objects.
    pub fn objects(&self) -> Vec<PathBuf> {
        let bucket = self.dir.path().join("data/bucket");
        let listing = rocsmith_store::tree::list(&bucket).unwrap().into_iter();
        listing.filter(|(_, it)| it.is_file()).map(|(path, _)| bucket.join(path)).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

pub struct Request {
    pub method: String,
    pub name: String,
    pub authorization: Option<String>,
}

/// Keeps objects in memory, and lets a test answer in its place.
#[derive(Clone)]
pub struct Mock {
    pub url: String,
    pub objects: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    /// Each as `METHOD NAME`.
    pub requests: Arc<Mutex<Vec<String>>>,
}

pub fn answer(mut stream: &TcpStream, status: u16, body: &[u8]) {
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

impl Mock {
    pub fn sound() -> Mock {
        Mock::start(|_, _| false)
    }

    /// `intercept` returns whether it has dealt with the request.
    pub fn start(intercept: impl Fn(&Request, &TcpStream) -> bool + Send + Sync + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mock = Mock { url, objects: Arc::default(), requests: Arc::default() };
        let shared = Arc::new((mock.clone(), intercept));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || shared.0.serve(&stream, &shared.1));
            }
        });
        mock
    }

    fn serve(
        &self,
        stream: &TcpStream,
        intercept: impl Fn(&Request, &TcpStream) -> bool,
    ) -> Option<()> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name)).map(String::from);
        let mut body = vec![0; header("content-length: ").map_or(0, |it| it.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let (method, name) = head.first()?.strip_suffix(" HTTP/1.1")?.split_once(" /")?;
        self.requests.lock().unwrap().push(format!("{method} {name}"));
        let authorization = header("authorization: ");
        if intercept(&Request { method: method.into(), name: name.into(), authorization }, stream) {
            return None;
        }
        let mut objects = self.objects.lock().unwrap();
        match (method, objects.get(name)) {
            ("GET", Some(object)) => answer(stream, 200, object),
            ("GET", None) => answer(stream, 404, b""),
            _ => {
                objects.insert(name.into(), body);
                answer(stream, 201, b"");
            }
        }
        Some(())
    }

    pub fn count(&self, start: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| request.starts_with(start)).count()
    }
}

/// An address that refuses connections. Its port stays taken, so no other program can get it.
pub struct Dead {
    pub url: String,
    _sockets: (TcpListener, TcpStream),
}

impl Dead {
    pub fn new() -> Dead {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Dead {
            url: format!("http://{}", stream.local_addr().unwrap()),
            _sockets: (listener, stream),
        }
    }
}

/// A checkout of its own, and a cache in which nothing was ever built.
pub struct Machine {
    pub project: Project,
    pub cache: PathBuf,
    _borrowed: Option<(tempfile::TempDir, Store)>,
}

impl Machine {
    /// Its cache borrows the tests' Debian root.
    pub fn with_root(project: &Project) -> Machine {
        let store = Store::open(&cache()).unwrap();
        let dir = store.without_results().unwrap();
        Machine {
            cache: dir.path().into(),
            _borrowed: Some((dir, store)),
            ..Machine::bare(project)
        }
    }

    pub fn bare(original: &Project) -> Machine {
        let (project, _borrowed) = (Project::empty(), None);
        rocsmith_store::tree::copy(&original.path(""), &project.path("")).unwrap();
        Machine { cache: project.path("cache"), project, _borrowed }
    }

    /// Sees no credentials but `variables`.
    pub fn run(&self, variables: &[(&str, &str)], args: &[&str]) -> Run {
        let mut command = self.project.command(ROCSMITH);
        for (name, _) in std::env::vars_os() {
            if ["AWS_", "ROCSMITH_REMOTE"].iter().any(|it| name.to_string_lossy().starts_with(it)) {
                command.env_remove(name);
            }
        }
        command
            .envs(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|it| (it, "/dev/null")));
        Run::of(
            command
                .env("ROCSMITH_CACHE_DIR", &self.cache)
                .envs(variables.iter().copied())
                .args(args),
        )
    }
}
