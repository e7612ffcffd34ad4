//! `affected` and `matrix`. Only the tests that build something need the locked environment.

mod code;
mod history;
mod matrix;
mod verdicts;

use serde_json::Value;

use crate::harness::{NOTES_PROJECT, Project, repository};

/// `top` goes among its top-level keys.
fn recipe(name: &str, top: &str) -> String {
    format!(
        "version = \"1.0\"\nsummary = \"Notes\"\nlicense = \"MIT\"\ngpu-code = \"none\"\n{top}\n\n\
         [source]\npath = \"../src/{name}\"\n\n[build]\nsystem = \"cmake\"\n"
    )
}

fn add(project: &Project, name: &str, top: &str) {
    project.write(&format!("components/{name}.toml"), recipe(name, top));
    project.write(&format!("src/{name}/CMakeLists.txt"), NOTES_PROJECT);
    for file in ["note.txt", "kernel.h", "docs/guide.md"] {
        project.write(&format!("src/{name}/{file}"), format!("{file} of {name}\n"));
    }
}

/// A committed stack without a lock: `app` needs `blas`, which needs `prim`; `rand` stands alone.
pub fn checkout() -> Project {
    let project = Project::without_lock();
    project.write(".gitignore", "/dist/\n*.log\n");
    project.write("README.md", "Demo\n");
    add(&project, "prim", "host-only = [\"docs\"]");
    add(&project, "blas", "depends = [\"prim\"]");
    add(&project, "app", "depends = [\"blas\"]");
    add(&project, "rand", "host-only = [\"docs\"]");
    project.commit(".");
    project
}

pub fn add_lock(project: &Project) {
    project.write("stack.lock", std::fs::read(repository().join("packaging/stack.lock")).unwrap());
}

/// What `affected --json` said.
struct Answer(Value);

impl Answer {
    #[track_caller]
    fn of(project: &Project, args: &[&str]) -> Answer {
        Answer(project.run(&[&["affected", "--json"], args].concat()).succeeds().json())
    }

    /// For what is not committed, which is then undone.
    #[track_caller]
    fn after(project: &Project, edit: impl FnOnce()) -> Answer {
        edit();
        let answer = Answer::of(project, &["--since=HEAD"]);
        project.with_git(".", "git reset -q --hard; git clean -qfd");
        answer
    }

    fn components(&self) -> impl Iterator<Item = &Value> {
        self.0["components"].as_array().unwrap().iter()
    }

    /// All others must be untouched.
    #[track_caller]
    fn is(self, swept: &str, independent: &str) -> Answer {
        let with = |verdict: &str| {
            let found = self.components().filter(|it| it["verdict"] == verdict);
            Vec::from_iter(found.map(|it| it["name"].as_str().unwrap())).join(" ")
        };
        assert_eq!([with("sweep"), with("asic-independent")], [swept, independent], "{:#}", self.0);
        self
    }

    /// The reason of a component, or one of its changes, holds this text.
    #[track_caller]
    fn because(self, name: &str, text: &str) -> Answer {
        let component = self.components().find(|it| it["name"] == name).unwrap();
        assert!(component.to_string().contains(text), "no {text:?} in {component:#}");
        self
    }
}
