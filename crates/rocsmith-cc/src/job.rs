//! One command that the compiler's driver would run, as data that can be edited.

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Job {
    pub(crate) program: String,
    pub(crate) args: Vec<String>,
}

impl Job {
    /// Reads a line of `-###`: words in double quotes, with `\` before `"`, `\` and `$`.
    pub(crate) fn parse(line: &str) -> Option<Job> {
        let mut words = shlex::split(line.strip_prefix(' ').filter(|rest| rest.starts_with('"'))?)?;
        Some(Job { program: words.remove(0), args: words })
    }

    pub(crate) fn is_frontend(&self) -> bool {
        self.args.first().is_some_and(|first| first == "-cc1")
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg == flag)
    }

    /// The arguments that follow each `flag`.
    pub(crate) fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.args.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub(crate) fn value<'a>(&'a self, flag: &'a str) -> Option<&'a str> {
        self.values(flag).last()
    }

    /// The rest of each argument that starts with `prefix`.
    pub(crate) fn joined<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.args.iter().filter_map(move |arg| arg.strip_prefix(prefix))
    }

    /// Removes each `flag` with its value, and returns the values.
    pub(crate) fn take(&mut self, flag: &str) -> Vec<String> {
        let mut values = Vec::new();
        while let Some(at) = self.args.windows(2).position(|pair| pair[0] == flag) {
            values.extend(self.args.drain(at..at + 2).skip(1));
        }
        values
    }

    /// Removes a flag without a value, and says whether it was there.
    pub(crate) fn take_bare(&mut self, flag: &str) -> bool {
        let was_there = self.has(flag);
        self.args.retain(|arg| arg != flag);
        was_there
    }

    /// Replaces each argument that equals `old`.
    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        self.args.iter_mut().filter(|arg| *arg == old).for_each(|arg| *arg = new.into());
    }

    #[must_use]
    pub(crate) fn with(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Job {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }
}
