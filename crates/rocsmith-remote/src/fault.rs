//! What can go wrong once the settings are right.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// Dead, slow or broken. Asking again would cost as much time again.
    Unavailable,
    /// The server answered, and said no.
    Refused,
    /// An entry is not what was stored. Others may be sound.
    Damaged,
    /// This machine could not read or write an entry.
    Local,
}

/// Its text holds no secret, and nothing that a server is free to choose.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub(crate) cause: String,
    pub(crate) help: Option<String>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, cause: impl fmt::Display) -> Fault {
        Fault { kind, cause: cause.to_string(), help: None }
    }

    pub(crate) fn local(cause: impl fmt::Display) -> Fault {
        Fault::new(FaultKind::Local, cause)
    }

    pub(crate) fn damaged(object: &str) -> Fault {
        Fault::new(FaultKind::Damaged, format!("{object} is damaged"))
    }

    pub(crate) fn help(self, text: impl fmt::Display) -> Fault {
        Fault { help: Some(text.to_string()), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}
