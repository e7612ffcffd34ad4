//! A failure: a status for programs, and a message for people.

use std::fmt::{self, Display};

pub type Result<T> = std::result::Result<T, Error>;

/// The values of `solver_status`. They never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Status {
    Success = 0,
    InvalidArgument = 1,
    NotApplicable = 2,
    NoRuntime = 3,
    NoDevice = 4,
    NoKernels = 5,
    RuntimeError = 6,
    InternalError = 7,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub(crate) status: Status,
    message: String,
}

impl Error {
    pub(crate) fn new(status: Status, message: impl Display) -> Error {
        Error { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl Display) -> Error {
        Error::new(Status::InvalidArgument, message)
    }

    /// Says what the failure is about.
    pub(crate) fn about(self, subject: impl Display) -> Error {
        Error::new(self.status, format!("{subject}: {self}"))
    }
}

impl From<hip::Error> for Error {
    fn from(error: hip::Error) -> Error {
        use hip::Error::*;
        match error {
            NoRuntime(_) => Error::new(
                Status::NoRuntime,
                format!("{error}; install it, or name its file in SOLVER_HIP_RUNTIME"),
            ),
            NoDevice | UnknownDevice(_) => Error::new(Status::NoDevice, error),
            NulInName | TruncatedCode | Overrun { .. } | Call { .. } => {
                Error::new(Status::RuntimeError, error)
            }
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
