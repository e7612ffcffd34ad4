//! AMD GPU target IDs: their spellings, families and compatibility.
//! Nothing here does I/O; a caller that allows `native` supplies the devices.

mod family;
mod list;
mod processor;
mod request;
mod target;

pub use list::TargetList;
pub use processor::{MatrixUnit, PROCESSORS, Processor};
pub use request::{Expansion, Request, SpellingError};
pub use target::Target;
