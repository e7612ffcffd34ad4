//! Headless Chromium, driven over its debugging pipe. It opens local files and resolves no name.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::Project;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe \
    --user-data-dir=profile '--host-resolver-rules=MAP * ~NOTFOUND'";

pub struct Browser<'a> {
    project: &'a Project,
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    /// The address of all that the open page has asked for.
    pub requests: Vec<String>,
}

impl<'a> Browser<'a> {
    pub fn start(project: &'a Project) -> Self {
        let sandbox = if rocsmith_environment::host::is_root() { "--no-sandbox" } else { "" };
        let script =
            format!("exec timeout 300 chromium {FLAGS} {sandbox} 3<&0 4>&1 >&2 2>/dev/null");
        let mut shell = project.command("bash");
        let mut process = shell
            .args(["-c", &script])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Browser { project, process, answers, session: None, calls: 0, requests: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let target = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", target)["sessionId"].take());
        browser.call("Network.enable", json!({}));
        browser
    }

    /// `scheme` is `light` or `dark`.
    pub fn open(&mut self, file: &str, width: u32, scheme: &str) {
        let screen =
            json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        self.requests.clear();
        let url = format!("file://{}", self.project.path(file).display());
        self.call("Page.navigate", json!({ "url": url }));
        while self.value("location.protocol + document.readyState") != "file:complete" {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    pub fn value(&mut self, expression: &str) -> Value {
        let mut answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// An expression about each element `it` that the selector finds.
    pub fn each<T: serde::de::DeserializeOwned>(&mut self, selector: &str, what: &str) -> Vec<T> {
        let found =
            self.value(&format!("[...document.querySelectorAll({selector:?})].map(it => {what})"));
        serde_json::from_value(found).unwrap()
    }

    /// As it is rendered, so without what is folded away.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts: Vec<String> = self.each(selector, "it.innerText");
        texts.iter().map(|text| Vec::from_iter(text.split_whitespace()).join(" ")).collect()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0")
            .expect("chromium is not running");
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("chromium is not running");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.requests.extend(message["params"]["request"]["url"].as_str().map(String::from));
        }
    }
}

impl Drop for Browser<'_> {
    /// It ends when its pipe closes, which `wait` does first.
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
