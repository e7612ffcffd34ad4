//! What `--since` makes of branches, shallow clones, submodules and files that git does not know.

use super::{Answer, checkout};
use crate::harness::{Project, ROCSMITH, Run};

#[test]
fn what_the_other_branch_did_since_the_fork_does_not_count() {
    let project = checkout();
    let fork = project.with_git(
        ".",
        "git rev-parse HEAD; git checkout -qb target; echo >>src/prim/kernel.h; git commit -qam theirs
         git checkout -qb topic HEAD~; echo >>src/rand/kernel.h; git commit -qam ours
         echo >>src/app/kernel.h; git add src/app",
    );
    let index = project.sha256(".git/index");
    let answer = Answer::of(&project, &["--since=target"]).is("app rand", "");
    assert_eq!(answer.0["base"], fork.as_str());
    assert_eq!(project.sha256(".git/index"), index);
    assert_eq!(project.with_git(".", "git status --short"), "M  src/app/kernel.h");
}

#[test]
fn a_revision_that_is_not_there_is_explained() {
    let project = checkout();
    project.with_git(
        ".",
        "git branch -m target; git checkout -qb topic; git commit -q --allow-empty -m more
         git clone -q --depth=1 --no-single-branch \"file://$PWD\" shallow
         git branch unrelated $(git commit-tree -m apart 'HEAD^{tree}')",
    );
    let since = |stack: &str, revision: &str| {
        project.run(&["affected", "--stack", stack, &format!("--since={revision}")]).exits(2)
    };
    since(".", "nowhere").says(&["this repository has no commit `nowhere`", "git fetch"]);
    since(".", "target..topic").says(&["not a range"]);
    since(".", "--all").says(&["no commit `--all`"]);
    since(".", "HEAD:README.md").says(&["no commit"]);
    since(".", "unrelated").says(&["share no commit", "forks from"]);
    since("shallow", "target").says(&["did you mean `origin/target`?"]);
    since("shallow", "HEAD~").says(&["this shallow clone has no commit", "--unshallow"]);
    since("shallow", "origin/target").says(&["in this shallow clone", "fetch-depth: 0"]);
    project.on_host("rm -rf .git");
    since(".", "HEAD").says(&["is not in a git checkout"]);
}

#[test]
fn an_earlier_stack_that_is_missing_or_broken_means_a_sweep() {
    let project = checkout();
    project.with_git(
        ".",
        "echo '[' >>components/app.toml; git commit -qam broken; git tag broken
         git rm -q stack.toml; git commit -qm none; git checkout -q HEAD~2 -- .",
    );
    let all = "prim blas app rand";
    Answer::of(&project, &["--since=HEAD"]).is(all, "").because("app", "the stack is new");
    Answer::of(&project, &["--since=broken"]).is(all, "").because("rand", "cannot be read");
    project.run(&["affected", "--since=broken"]).succeeds().says(&["--> components/app.toml:"]);
}

#[test]
fn a_source_whose_past_is_not_in_the_repository_is_swept() {
    let (project, elsewhere) = (checkout(), Project::empty());
    elsewhere.write("CMakeLists.txt", "");
    project.on_host("cp -r src/rand untracked.log");
    let recipe = project.read("components/rand.toml");
    for (path, why) in [
        (elsewhere.path(""), "does not say what"),
        (project.path("src/rand"), "does not say what"),
        ("../untracked.log".into(), "its earlier source cannot be read"),
    ] {
        project
            .write("components/rand.toml", recipe.replace("../src/rand", path.to_str().unwrap()));
        project.commit(".");
        Answer::of(&project, &["--since=HEAD"]).is("rand", "").because("rand", why);
    }
}

#[test]
fn submodules_links_and_line_ends_are_read_as_git_checks_them_out() {
    let project = &checkout();
    project.with_git(
        ".",
        "git init -q src/rand/sub; echo >src/rand/sub/k.h; git -C src/rand/sub add k.h
         git -C src/rand/sub commit -qm one
         echo >shared.h; ln -s \"$PWD/shared.h\" src/app/shared.h
         echo 'note.txt text eol=crlf' >.gitattributes; git add -A 2>/dev/null; git commit -qm more
         rm src/*/note.txt; git checkout -q .",
    );
    assert!(project.read("src/app/note.txt").ends_with("\r\n"));
    Answer::of(project, &["--since=HEAD"]).is("", "");
    Answer::after(project, || project.append("shared.h", "edited")).is("app", "");
    project.with_git("src/rand/sub", "echo >>k.h; git commit -qam two");
    Answer::of(project, &["--since=HEAD"]).is("rand", "").because("rand", "`sub/k.h` changed");
    project.with_git(".", "git commit -qam moved; rm -rf src/rand/sub; mkdir src/rand/sub");
    Answer::of(project, &["--since=HEAD"]).is("", "");
    Answer::of(project, &["--since=HEAD~"]).is("rand", "").because("rand", "`sub/commit ");
}

#[test]
fn a_cache_in_the_checkout_and_a_hooks_variables_do_no_harm() {
    let project = checkout();
    project.append("src/rand/kernel.h", "edited");
    let mut command = project.command(ROCSMITH);
    command.args(["affected", "--since=HEAD", "--json", "--cache-dir=dist/cache"]);
    command.env("GIT_DIR", ".git").env("GIT_INDEX_FILE", ".git/index");
    Answer(Run::of(&mut command).succeeds().json()).is("rand", "");
    assert_eq!(project.files("dist/cache/work-v1"), [""; 0]);
}
