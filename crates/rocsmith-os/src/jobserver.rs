//! The tokens of a GNU jobserver, in the form that ninja, make and cargo expect on this system:
//! a FIFO, or a named semaphore.

pub use crate::sys::jobserver::Tokens;

/// A pipe holds at least this many bytes, and so tokens.
pub const MOST_TOKENS: usize = 4096;
