//! What else the build tool that started this launcher is running, read from `/proc`.

/// A process's name and its parent.
fn describe(id: u32) -> Option<(String, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    Some((name.into(), rest.split_whitespace().nth(1)?.parse().ok()?))
}

/// Ninja then starts nothing more until this launcher has finished.
pub(crate) fn is_ninjas_only_command() -> bool {
    let parent = std::os::unix::process::parent_id();
    // Ninja runs each command through a shell, which may or may not have made way for it.
    let ninja = match describe(parent) {
        Some((name, grandparent)) if name == "sh" => grandparent,
        _ => parent,
    };
    let children = std::fs::read_to_string(format!("/proc/{ninja}/task/{ninja}/children"));
    describe(ninja).is_some_and(|(name, _)| name == "ninja")
        && children.is_ok_and(|list| list.split_whitespace().count() == 1)
}
