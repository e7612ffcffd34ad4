//! Why the runtime could not do something.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The library is absent or unusable, with the loader's reason.
    NoRuntime(String),
    NoDevice,
    /// The device's name for itself is not a known target.
    UnknownDevice(String),
    /// A kernel name that C cannot be given.
    NulInName,
    /// A code object ends before its own headers say.
    TruncatedCode,
    /// More bytes than a buffer holds.
    Overrun {
        bytes: usize,
        capacity: usize,
    },
    Call {
        function: &'static str,
        code: u32,
        description: String,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::NoRuntime(reason) => write!(f, "cannot load the HIP runtime: {reason}"),
            Error::NoDevice => f.write_str("the HIP runtime finds no AMD GPU"),
            Error::UnknownDevice(name) => write!(f, "the GPU `{name}` is not a known target"),
            Error::NulInName => f.write_str("a name for the HIP runtime holds a NUL byte"),
            Error::TruncatedCode => f.write_str("the code object is cut short"),
            Error::Overrun { bytes, capacity } => {
                write!(f, "{bytes} bytes do not fit a buffer of {capacity}")
            }
            Error::Call { function, code, description } => {
                write!(f, "{function} failed: {description} (HIP error {code})")
            }
        }
    }
}

impl std::error::Error for Error {}
