//! CMake's language as a list of commands. Nothing is evaluated here.

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Command {
    /// In lower case.
    pub name: String,
    /// Inner parentheses are arguments of their own.
    pub args: Vec<Argument>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Argument {
    pub text: String,
    pub is_quoted: bool,
}

/// It never fails: what it cannot read, it passes over.
pub(super) fn parse(mut text: &str) -> Vec<Command> {
    let (mut commands, mut name, mut depth) = (Vec::<Command>::new(), String::new(), 0_usize);
    while let Some((argument, rest)) = token(text) {
        text = rest;
        let is = |mark: &str| !argument.is_quoted && argument.text == mark;
        let before = depth;
        depth = (depth + usize::from(is("("))).saturating_sub(usize::from(is(")")));
        match (before, depth, commands.last_mut()) {
            (0, 0, _) => name = argument.text.to_lowercase(),
            (0, _, _) => {
                commands.push(Command { name: std::mem::take(&mut name), args: Vec::new() })
            }
            (_, 1.., Some(command)) => command.args.push(argument),
            _ => {}
        }
    }
    commands
}

fn token(mut text: &str) -> Option<(Argument, &str)> {
    text = text.trim_start();
    while let Some(comment) = text.strip_prefix('#') {
        text = bracketed(comment).or(comment.split_once('\n')).unwrap_or_default().1.trim_start();
    }
    let found =
        |text: &str, is_quoted, rest| Some((Argument { text: text.into(), is_quoted }, rest));
    if let Some((inner, rest)) = bracketed(text) {
        return found(inner, true, rest);
    }
    let (mut is_escaped, mut is_in_quotes) = (false, false);
    let mut ends = |c: char| {
        let is_plain = !std::mem::take(&mut is_escaped);
        is_escaped = is_plain && c == '\\';
        is_in_quotes ^= is_plain && c == '"';
        is_plain && !is_in_quotes && (c.is_whitespace() || "()#".contains(c))
    };
    let length =
        if text.starts_with(['(', ')']) { 1 } else { text.find(&mut ends).unwrap_or(text.len()) };
    let (word, rest) = text.split_at(length);
    match word.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(inner) => found(&inner.replace("\\\"", "\""), true, rest),
        None => found(word, false, rest).filter(|_| length > 0),
    }
}

/// What is inside `[=[…]=]`, and what follows.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    let (signs, rest) = text.strip_prefix('[')?.split_once('[')?;
    signs.chars().all(|c| c == '=').then(|| rest.split_once(&format!("]{signs}]")))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotes_and_parentheses_are_told_apart() {
        let text =
            "#[=[ gone(a)\n]=] IF (NOT (A)) # b(c)\nset(X \"a) \\\"#\" [[(]] -D\"a b\"\n)\nbroken(";
        let flat =
            |it: Command| [vec![it.name], it.args.into_iter().map(|it| it.text).collect()].concat();
        assert_eq!(
            Vec::from_iter(parse(text).into_iter().map(|it| flat(it).join("|"))),
            ["if|NOT|(|A|)", "set|X|a) \"#|(|-D\"a b\"", "broken"]
        );
    }
}
